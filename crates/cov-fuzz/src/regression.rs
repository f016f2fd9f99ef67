//! Turning an input into a `#[test]` that `cargo test` runs, with no dependency on this crate.
//!
//! There are two forms. The `inline` one is a copy of a fuzz target as a plain function, in the
//! package that is fuzzed. The `process` one runs the program that cargo builds, in that program's
//! own package, and so suits any target. Whether a form compiles and shows the failure depends on
//! the package, so each is tried with `cargo test`, and the first that does is kept.

mod inline;
mod process;

use std::fs;
use std::path::{Path, PathBuf};

use cov_exec::{Class, Execution};
use cov_replay::{FailureKind, Fingerprint};
use supervisor::Job;

use crate::error::{Error, Result, shown};
use crate::folder;
use crate::listing::read_input;
use crate::target::{Program, Target, TargetSettings, nearby};

/// The digits of an input's hash in the name of its test.
const NAME_DIGITS: usize = 8;

/// The width of a byte string's lines, which leaves room for their indentation.
const LITERAL_WIDTH: usize = 72;

/// The end of cargo's words that is quoted: an error or two of the compiler's.
const QUOTED_BYTES: usize = 4096;

/// The end of a test's output that is searched for its failure.
const OUTPUT_BYTES: usize = 1 << 20;

/// A fuzz target is a page of source.
const MAX_SOURCE_BYTES: u64 = 16 << 20;

const NEEDS_PROGRAM: &str =
    "only an input that panics in a target of one file can be tested without its program";

/// What [`write_test`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RegressionTest {
    /// The test's file.
    pub file: PathBuf,
    /// The command that runs it, as text for a shell.
    pub command: String,
    /// How the input fails, if it does. The test was then seen to fail, and otherwise to pass.
    pub failure: Option<Fingerprint>,
    /// Why it is in the fuzz package, and not in the package that is fuzzed.
    pub note: Option<String>,
}

/// A test that has not been tried.
struct Draft {
    /// The folder of its package.
    package: PathBuf,
    source: String,
    cargo_flags: Vec<String>,
    /// What its output must hold, if it is to fail.
    must_say: String,
}

/// Writes `tests/NAME.rs`, which runs the input in `file` as `target` would, and has `cargo test`
/// run it. A test that does not fail when the input does, or the reverse, is removed again and is an
/// error. `settings` are those that `target` was built with.
pub fn write_test(
    target: &Target,
    settings: &TargetSettings,
    file: &Path,
    name: Option<&str>,
) -> Result<RegressionTest> {
    let input = read_input(file)?.0;
    let name = test_name(target, &input, name)?;
    let run = target.execute(&input)?;
    let failure = Fingerprint::of(&run, &target.subject);
    if run.class() == Class::Success && target.shows_no_fix(file).is_some() {
        return Err(Error::content(
            file,
            "it does not fail by itself in this build, so no test would",
        ));
    }
    if run.class() == Class::Success && target.rejected(&run) {
        return Err(Error::content(file, "the target rejects it, so a test would check nothing"));
    }
    let kind = failure.as_ref().map(Fingerprint::kind);
    let program = target.program.name().escape_debug();
    let mut heading = format!("// A regression test, from an input of `{program}`.\n");
    heading.extend(
        failure.iter().map(|it| format!("// It failed so: {}\n", comment(&it.to_string()))),
    );

    let mut flags: Vec<_> = settings.features.iter().map(|it| format!("--features={it}")).collect();
    flags.extend(settings.all_features.then(|| "--all-features".into()));
    flags.extend(settings.no_default_features.then(|| "--no-default-features".into()));
    let (mut drafts, mut note) = (Vec::new(), None);
    if let Program::FuzzTarget(program) = &target.program {
        let project = settings.project()?;
        let (source, required) = project.source_of(program)?;
        flags.extend(required.iter().map(|it| format!("--features={it}")));
        // Any other failure takes the process of the tests with it, or never ends. And only a copy
        // that fails is known to have kept what it takes to, such as the features and the hook.
        if let (Some(FailureKind::Panic), Some(package)) = (kind, project.fuzzed_package()) {
            drafts = inline_drafts(target, source, package, &run, &name)?;
        }
        note = Some(NEEDS_PROGRAM.into());
    }
    let (package, source) = (target.package.clone(), process::source(target, &input, &name, kind));
    let last =
        Draft { package, source, cargo_flags: flags, must_say: process::must_say(&run, kind) };

    let attempt = |draft: &Draft| draft.attempt(target, &name, &heading, failure.clone());
    for draft in &drafts {
        match attempt(draft)? {
            Ok(test) => return Ok(test),
            Err(why) => {
                note =
                    Some(format!("as a copy of the target in the fuzzed package, {}", brief(&why)))
            }
        }
    }
    match attempt(&last)? {
        Ok(test) => Ok(RegressionTest { note, ..test }),
        Err(why) => Err(Error::content(file, format!("no test was kept: {why}"))),
    }
}

fn inline_drafts(
    target: &Target,
    source: &Path,
    package: &Path,
    run: &Execution,
    name: &str,
) -> Result<Vec<Draft>> {
    let code = storage::read_text(source, MAX_SOURCE_BYTES).map_err(Error::io("read", source))?;
    let message = run.symptoms().panic.as_ref().and_then(|panic| panic.message.lines().next());
    let draft = |source| Draft {
        package: package.into(),
        source,
        cargo_flags: Vec::new(),
        must_say: message.unwrap_or_default().into(),
    };
    let value = cov_cargo::brief_input(&target.subject, run.candidate())?;
    Ok(inline::sources(&code, run.candidate(), value.as_deref(), name)
        .into_iter()
        .map(draft)
        .collect())
}

impl Draft {
    /// Gives the test, or why it was removed again.
    fn attempt(
        &self,
        target: &Target,
        name: &str,
        heading: &str,
        failure: Option<Fingerprint>,
    ) -> Result<Result<RegressionTest, String>> {
        let tests = self.package.join("tests");
        let (file, is_new_folder) = (tests.join(format!("{name}.rs")), folder::is_gone(&tests));
        if !folder::is_gone(&file) {
            let file = shown(&nearby(file));
            return Err(Error::Settings(format!("`{file}` exists; give the test another --name")));
        }
        let manifest = nearby(self.package.join("Cargo.toml"));
        let mut words = vec!["test".into(), "--test".into(), PathBuf::from(name)];
        if manifest != Path::new("Cargo.toml") {
            words.extend(["--manifest-path".into(), manifest]);
        }
        words.extend(self.cargo_flags.iter().map(Into::into));

        folder::write(&file, format!("{heading}\n{}", self.source).as_bytes())?;
        let flaw = self.flaw(target, &words, failure.is_some());
        if !matches!(flaw, Ok(None)) {
            fs::remove_file(&file).map_err(Error::io("remove", &file))?;
            if is_new_folder {
                // The user may have put something there since.
                let _ = fs::remove_dir(&tests);
            }
        }
        let command = words
            .iter()
            .fold("cargo".into(), |line, it| format!("{line} {}", storage::shell_word(it)));
        Ok(flaw?
            .map_or(Ok(RegressionTest { file: nearby(file), command, failure, note: None }), Err))
    }

    fn flaw(&self, target: &Target, words: &[PathBuf], must_fail: bool) -> Result<Option<String>> {
        let toolchain = target.subject.ready().toolchain();
        let cargo = Job::new(toolchain.cargo()).args(words).args(["--quiet", "--color=never"]);
        let cargo = cargo.env("RUSTC", toolchain.rustc());
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        let built = cargo.clone().arg("--no-run").run()?;
        if !built.exit.success() {
            let said = text(&built.stderr);
            let errors = said.find("\nerror").map_or(&*said, |at| &said[at + 1..]);
            let errors = &errors[..errors.floor_char_boundary(QUOTED_BYTES)];
            return Ok(Some(format!("it does not compile:\n{errors}")));
        }
        let ran = cargo.keep_tail(OUTPUT_BYTES).run()?;
        let said = text(&ran.stdout);
        Ok(match (must_fail, ran.exit.success()) {
            (_, true) if said.contains(" 0 passed;") => Some("it holds no test that runs".into()),
            (true, true) => Some(
                "it passes under `cargo test`, which has no sanitizer and no `--cfg fuzzing`, \
                 and sees no panic that a hook hides, though the input fails"
                    .into(),
            ),
            (true, false) if said.contains(&self.must_say) => None,
            (false, true) => None,
            _ => Some(format!("it fails in another way than the input:\n{said}")),
        })
    }
}

/// Its heading, and the first error of the compiler's.
fn brief(why: &str) -> String {
    why.lines().take(2).collect::<Vec<_>>().join(" ")
}

/// It names a file, a crate and a function.
fn test_name(target: &Target, input: &[u8], given: Option<&str>) -> Result<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    match given {
        Some(name) if name.starts_with(char::is_alphabetic) && name.chars().all(is_plain) => {
            Ok(name.into())
        }
        Some(name) => Err(Error::Settings(format!(
            "{name:?} is no name for a test: use a letter, then letters, digits and `_`"
        ))),
        None => {
            let program = target.program.name().replace(|c| !is_plain(c), "_").to_lowercase();
            Ok(format!("regression_{program}_{}", &folder::name("", input)[..NAME_DIGITS]))
        }
    }
}

/// One line, with nothing that rustc refuses in a comment.
fn comment(text: &str) -> String {
    let shown =
        |c: char| if c.is_ascii_graphic() { c.into() } else { c.escape_debug().to_string() };
    text.chars().map(shown).collect()
}

/// A byte string, over several lines if it is long.
fn literal(bytes: &[u8]) -> String {
    let mut lines = vec![String::new()];
    for byte in bytes {
        let is_full = lines.last().is_some_and(|line| line.len() >= LITERAL_WIDTH);
        lines.extend(is_full.then(String::new));
        let last = lines.len() - 1;
        // rustc skips the white space at the start of a continued line.
        lines[last] += &match *byte {
            b' ' if is_full => "\\x20".into(),
            _ => byte.escape_ascii().to_string(),
        };
    }
    format!("b\"{}\"", lines.join("\\\n        "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_and_titles_stay_text() {
        assert_eq!(literal(b"\"; evil()\\\n\xff"), r#"b"\"; evil()\\\n\xff""#);
        let long = [&[b'a'; LITERAL_WIDTH][..], b"  z"].concat();
        assert!(literal(&long).ends_with("a\\\n        \\x20 z\""));
        assert_eq!(comment("a \"b\"\nfn c\u{202e}"), "a \"b\"\\nfn c\\u{202e}");
    }
}
