//! Building one target against the scout.

use std::path::Path;

use cov_exec::{Binary, Build, Sanitizer};
use cov_preflight::ReadyPreflight;

use crate::project::{LIBFUZZER, MAX_FILE_BYTES};
use crate::{Error, Project, one_input, package, toolchain, wire};

/// The counters then live in the profile file, where the scout can read them at any time.
const CONTINUOUS_MODE: &str = "-Cllvm-args=-runtime-counter-relocation";
/// The scout carries on after a panic. A run of one input ends at it in any case.
const UNWIND: &str = "--config=profile.release.panic=\"unwind\"";
/// The same, to outrank `RUSTFLAGS`.
const UNWIND_FLAG: &str = "-Cpanic=unwind";

/// What libFuzzer would call by its symbol, and what takes its place.
const UNCALLED: [(&str, &str); 3] = [
    ("LLVMFuzzerInitialize", "the `init:` of `fuzz_target!`"),
    ("LLVMFuzzerCustomMutator", "`fuzz_mutator!`"),
    ("LLVMFuzzerCustomCrossOver", "`fuzz_crossover!`"),
];

/// How lld and GNU ld say it.
const LACKS_MAIN: [&str; 2] = ["undefined symbol: main", "undefined reference to `main'"];
const NO_ENTRY: &str = "the target has no entry point: it needs a `fuzz_target!` that is not \
                        configured out, or a function at the top level of its root file that is \
                        exported as `rust_fuzzer_test_input`";

/// The choices that `cargo build` would take.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BuildOptions {
    cargo_args: Vec<String>,
    package: Option<String>,
    siblings: Vec<String>,
    sanitizer: Option<Sanitizer>,
}

impl BuildOptions {
    /// The default features, and those that the target requires.
    pub fn new() -> BuildOptions {
        BuildOptions::default()
    }

    /// Names the package that has the target. A project is one package, so any other is refused.
    pub fn package(self, name: impl Into<String>) -> BuildOptions {
        BuildOptions { package: Some(name.into()), ..self }
    }

    /// Compiles a sanitizer into the target, which should then run under its
    /// [options](Sanitizer::options).
    pub fn sanitizer(self, sanitizer: Sanitizer) -> BuildOptions {
        BuildOptions { sanitizer: Some(sanitizer), ..self }
    }

    /// Compiles these targets in the same run of cargo, as far as they require the same features.
    /// Their own builds then find them fresh.
    pub fn along_with(self, targets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        BuildOptions { siblings: targets.into_iter().map(Into::into).collect(), ..self }
    }

    /// Turns features on.
    pub fn features(mut self, features: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.cargo_args
            .extend(features.into_iter().map(|name| format!("--features={}", name.into())));
        self
    }

    /// Turns the default features off.
    pub fn no_default_features(mut self) -> BuildOptions {
        self.cargo_args.push("--no-default-features".into());
        self
    }

    /// Turns every feature on.
    pub fn all_features(mut self) -> BuildOptions {
        self.cargo_args.push("--all-features".into());
        self
    }
}

/// A fuzz target that has been built. Its program runs one input, as any other subject does.
#[derive(Clone, Debug)]
pub struct Built {
    binary: Binary,
    notes: Vec<String>,
}

impl Built {
    /// The program. Its roots are the fuzz package and all that it links, but for the scout and
    /// `arbitrary`.
    pub fn binary(&self) -> &Binary {
        &self.binary
    }

    /// What the user should be told: a toolchain that was replaced, a hook that is ignored.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

impl Project {
    /// Builds a target with `--cfg fuzzing`, debug assertions and overflow checks, as cargo-fuzz
    /// does. It writes nothing outside the [target folder](Project::target_dir).
    pub fn build(
        &self,
        name: &str,
        options: &BuildOptions,
        ready: &ReadyPreflight,
    ) -> Result<Built, Error> {
        if let Some(other) = options.package.as_ref().filter(|other| self.package.name != **other) {
            let what = format!(
                "the fuzz package here is `{}`, and not `{other}`; leave out `--package`, or run \
                 from the folder of the other",
                self.package.name
            );
            return Err(Error::Unsupported { path: self.manifest().into(), what });
        }
        let target = self.target(name)?;
        toolchain::check_release(ready.toolchain().release())?;
        let generated = package::generate(self)?;
        let is_alike = |other: &&String| {
            self.target(other).is_ok_and(|it| it.required_features == target.required_features)
        };
        let build = Build::bin(&generated.manifest, name)
            .along_with(options.siblings.iter().filter(is_alike))
            .config_dir(&self.start)
            .source_dir(self.folder())
            .target_dir(self.target_dir())
            .cargo_args(options.cargo_args.iter().map(String::as_str).chain([UNWIND]))
            .features(&target.required_features)
            .rustc_flags(["--cfg=fuzzing", "--check-cfg=cfg(fuzzing)", UNWIND_FLAG])
            .coverage_flags([CONTINUOUS_MODE])
            .edges()
            .backtraces()
            .root_packages(["*"])
            .uninstrumented(LIBFUZZER)
            .uninstrumented("arbitrary");
        let copies = generated.completed.iter();
        let build = copies.fold(build, |build, it| build.copied_source(&it.copy, &it.original));
        let build = options.sanitizer.into_iter().fold(build, Build::sanitizer);
        let binary = build.run(ready).map_err(|error| self.explained(error))?;
        let binary = binary.working_dir(&self.start).stack_probe(wire::STACK_PROBE);
        let binary = binary.init_mark(wire::INIT_MARK);
        let ignored = self.ignored_hooks(target.src_path.as_std_path(), binary.path())?;
        let notes = self.toolchain.note().into_iter().chain(generated.notes);
        let patches = package::unused_patches(&generated.manifest);
        Ok(Built { binary, notes: notes.chain(patches).chain(ignored).collect() })
    }

    /// Adds to the words of a failed build what cargo cannot know.
    fn explained(&self, mut error: cov_exec::Error) -> cov_exec::Error {
        if let cov_exec::Error::Tool { said, .. } = &mut error {
            let lacks_main = LACKS_MAIN.iter().any(|words| said.contains(words));
            for note in self.toolchain.note().into_iter().chain(lacks_main.then(|| NO_ENTRY.into()))
            {
                said.push_str(&format!("\nnote: {note}"));
            }
        }
        error
    }

    /// Safe Rust has no weak symbols, so a hook works only beside its `fuzz_target!`. Cargo's list
    /// of the program's sources tells where else to look for one.
    fn ignored_hooks(&self, source: &Path, program: &Path) -> Result<Vec<String>, Error> {
        let hooked = one_input::hooks(program)?;
        let list = program.with_added_extension("d");
        let list = storage::read_text(&list, MAX_FILE_BYTES).map_err(Error::io("read", &list))?;
        // Make's syntax, in which a backslash keeps a space inside a path.
        let list = list.replace("\\ ", "\0");
        let files = list.split_whitespace().skip(1).map(|file| file.replace('\0', " "));
        let users = files.filter(|file| {
            file.ends_with(".rs") && !Path::new(file).starts_with(self.target_dir())
        });

        let mut notes = Vec::new();
        for file in users {
            // This is only a search for advice, and a list may name a folder or a file that is gone.
            let text = storage::read_text(file.as_ref(), MAX_FILE_BYTES).unwrap_or_default();
            let has = |words: &str| {
                text.lines()
                    .any(|line| line.split("//").next().is_some_and(|it| it.contains(words)))
            };
            for (symbol, instead) in UNCALLED.iter().filter(|(symbol, _)| has(symbol)) {
                notes.push(format!("{file}: `{symbol}` is never called; use {instead}"));
            }
            for hook in ["fuzz_mutator", "fuzz_crossover"] {
                let call = format!("{hook}!");
                if !hooked.contains(hook) && has(&call) {
                    notes.push(format!(
                        "{file}: `{call}` is ignored, since it is not in the module of the \
                         `fuzz_target!` of {}",
                        source.display()
                    ));
                }
            }
        }
        Ok(notes)
    }
}
