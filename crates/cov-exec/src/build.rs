//! Building a binary with source coverage, by the user's own cargo configuration.

mod environment;
mod linked;
mod plan;
mod sanitizer;
mod wrapper;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;
use cov_preflight::ReadyPreflight;
use supervisor::Job;

use crate::binary::QUALIFICATION;
use crate::error::output_of;
use crate::provenance::{Crate, Provenance, Standing};
use crate::{Binary, Error, Root};
use linked::Linked;
use plan::Plan;
pub use sanitizer::Sanitizer;
use wrapper::{Selection, Wrapper};

/// What changes in the user's release profile. The checks find faults that would pass unseen.
/// A package's own profile and `RUSTFLAGS` outrank these, so the wrapper repeats them.
const PROFILE: [&str; 3] = [
    "--config=profile.release.debug-assertions=true",
    "--config=profile.release.overflow-checks=true",
    "--config=profile.release.strip=false",
];

/// Names and lines for inlined calls too. The optimiser must not join two calls of one function
/// into one, as it would two aborts, or neither would have a line.
const BACKTRACES: [&str; 3] =
    ["-Cdebuginfo=1", "-Csplit-debuginfo=off", "-Cllvm-args=-force-attribute=nomerge"];

/// Passes that are added to rustc's own would run again at link time.
const NO_LTO: &str = "--config=profile.release.lto=false";

/// LLVM's own counters, put on the code as it is after optimisation.
const EDGES: [&str; 3] =
    ["-Ccodegen-units=1", "-Cpasses=pgo-instr-gen instrprof", "-Cllvm-args=-disable-vp"];

/// A `cargo build` of one binary, under `target/qualification`.
///
/// It is the user's release profile, with debug assertions and overflow checks. Their lock file,
/// cargo configuration and `RUSTFLAGS` apply, but cannot take those checks from a root or a local
/// package, nor remap a path. The roots are the local packages that the binary uses, in the
/// workspace or at any other path, and the campaign's dependency roots. Only they, and the packages
/// that may instantiate their generics, are instrumented; build scripts and procedural macros never
/// are. The binary will run with the variables that `cargo run` would give it.
#[derive(Clone, Debug, Default)]
#[must_use = "a build does nothing until it is run"]
pub struct Build {
    manifest: PathBuf,
    bin: String,
    siblings: Vec<String>,
    package: Option<String>,
    cargo_args: Vec<String>,
    rustc_flags: Vec<String>,
    coverage_flags: Vec<String>,
    sanitizer: Option<Sanitizer>,
    uninstrumented: Vec<String>,
    root_packages: Option<Vec<String>>,
    env: Vec<(OsString, OsString)>,
    config_dir: Option<PathBuf>,
    source_dir: Option<PathBuf>,
    copies: Vec<(PathBuf, PathBuf)>,
    target_dir: Option<PathBuf>,
    show_progress: bool,
}

impl Build {
    /// Builds the binary `name` of the workspace that the `Cargo.toml` at `manifest` is in.
    pub fn bin(manifest: impl Into<PathBuf>, name: impl Into<String>) -> Build {
        Build { manifest: manifest.into(), bin: name.into(), ..Build::default() }
    }

    /// Names the package that has the binary.
    pub fn package(self, name: impl Into<String>) -> Build {
        Build { package: Some(name.into()), ..self }
    }

    /// Has cargo compile these binaries of the same package too, side by side, so that a later build
    /// of one finds it fresh. One that does not compile fails only its own build.
    pub fn along_with(self, bins: impl IntoIterator<Item = impl Into<String>>) -> Build {
        Build { siblings: bins.into_iter().map(Into::into).collect(), ..self }
    }

    /// Turns features on.
    pub fn features(self, features: impl IntoIterator<Item = impl Into<String>>) -> Build {
        self.cargo_args(features.into_iter().map(|name| format!("--features={}", name.into())))
    }

    /// Adds arguments for both `cargo metadata` and `cargo build`, such as `--locked`. Name
    /// features with [`Build::features`], which keeps builds with different ones apart.
    pub fn cargo_args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Build {
        self.cargo_args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Adds flags, a word each, for all that is compiled into the binary. cargo sees any `--cfg`
    /// among them when it picks dependencies.
    pub fn rustc_flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Build {
        self.rustc_flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Adds flags, a word each, for the packages that are instrumented.
    pub fn coverage_flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Build {
        self.coverage_flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Adds what a [`Backtrace`](crate::Backtrace) needs: debug information for the packages that
    /// are instrumented.
    pub fn backtraces(self) -> Build {
        self.coverage_flags(BACKTRACES)
    }

    /// Adds [counters on the edges](cov_map::CoverageMap::edge_counters) of the optimised code.
    /// They are no points. It turns LTO off.
    pub fn edges(self) -> Build {
        self.coverage_flags(EDGES).cargo_args([NO_LTO])
    }

    /// Compiles a sanitizer into every package but the [uninstrumented](Build::uninstrumented) ones
    /// and the standard library. It optimises them whatever the profile says, and turns LTO off.
    pub fn sanitizer(self, sanitizer: Sanitizer) -> Build {
        Build { sanitizer: Some(sanitizer), ..self.cargo_args([NO_LTO]) }
    }

    /// Keeps a package from being instrumented, and from being a root.
    pub fn uninstrumented(mut self, package: impl Into<String>) -> Build {
        self.uninstrumented.push(package.into());
        self
    }

    /// Makes these packages the roots in place of the local ones. `*` is all.
    pub fn root_packages(self, packages: impl IntoIterator<Item = impl Into<String>>) -> Build {
        Build { root_packages: Some(packages.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets a variable for cargo.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Build {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Runs cargo in `dir`, whose `.cargo/config.toml` then applies, and not beside the manifest.
    pub fn config_dir(self, dir: impl Into<PathBuf>) -> Build {
        Build { config_dir: Some(dir.into()), ..self }
    }

    /// Makes `dir` the root of the binary's package, for a manifest that was generated elsewhere.
    /// It is then the package's `CARGO_MANIFEST_DIR` too, for all but its build script's process.
    pub fn source_dir(self, dir: impl Into<PathBuf>) -> Build {
        Build { source_dir: Some(dir.into()), ..self }
    }

    /// Says that the source in the folder `copy` stands, line for line, for that in `original`.
    /// Points, panics and backtraces then name the original.
    pub fn copied_source(
        mut self,
        copy: impl Into<PathBuf>,
        original: impl Into<PathBuf>,
    ) -> Build {
        self.copies.push((copy.into(), original.into()));
        self
    }

    /// Puts `qualification` in `dir`, and not in the workspace's target folder.
    pub fn target_dir(self, dir: impl Into<PathBuf>) -> Build {
        Build { target_dir: Some(dir.into()), ..self }
    }

    /// Lets cargo write to standard error. A failure's error then does not repeat what it said.
    pub fn show_progress(self) -> Build {
        Build { show_progress: true, ..self }
    }

    /// The manifest of the package that has the binary. Where several have one of its name, that is
    /// the [named](Build::package) one, or else the one whose manifest was given.
    pub fn package_manifest(&self, ready: &ReadyPreflight) -> Result<PathBuf, Error> {
        let workspace = metadata(self.cargo(ready, "metadata")?.arg("--no-deps"))?;
        Ok(plan::package_of_binary(self, &workspace)?.manifest_path.clone().into())
    }

    /// Builds it with the toolchain of `ready`.
    pub fn run(&self, ready: &ReadyPreflight) -> Result<Binary, Error> {
        let (toolchain, triple) = (ready.toolchain(), ready.toolchain().triple());
        let workspace = metadata(self.cargo(ready, "metadata")?.arg("--no-deps"))?;
        let own_target_dir = workspace.target_directory.as_std_path();
        let target_dir = absolute(self.target_dir.as_deref().unwrap_or(own_target_dir))?;
        let qualification = target_dir.join(QUALIFICATION);
        let builds = qualification.join("build");
        let root = workspace.workspace_root.as_std_path();

        // Through a wrapper too, or cargo would not see the `--cfg` that it picks dependencies by.
        let wrapper = Wrapper::write(&builds, root, self, toolchain, &Selection::default())?;
        let job = self.cargo(ready, "metadata")?.args(["--filter-platform", triple]);
        let resolved = metadata(wrapper.apply(job))?;
        let plan = Plan::new(self, &resolved, ready.campaign(), &qualification)?;

        let wrapper = Wrapper::write(&builds, root, self, toolchain, &plan.selection)?;
        let in_build_dir = |subcommand| -> Result<Job, Error> {
            let job = wrapper.apply(self.cargo(ready, subcommand)?).args(PROFILE);
            let job = job
                .args(["--release", "--target", triple])
                .args([format!("--package={}", plan.package.id), format!("--bin={}", self.bin)]);
            Ok(job.arg("--target-dir").arg(&wrapper.build_dir))
        };
        let mut job = in_build_dir("build")?.arg("--message-format=json-render-diagnostics");
        if self.show_progress {
            job = job.inherit_stderr();
        }
        if !self.siblings.is_empty() {
            let bins = self.siblings.iter().map(|name| format!("--bin={name}"));
            // Whatever fails here fails again in the build that needs it.
            let _ = output_of("cargo build", &job.clone().arg("--keep-going").args(bins));
        }
        let messages = output_of("cargo build", &job)?;
        let Linked { executable, crates, generated } =
            Linked::read(&messages, &plan, &wrapper, triple)?;
        plan.check_uncounted(&crates)?;

        let mut binary = Binary::new(executable, target_dir);
        binary.env = environment::of(self, in_build_dir("run")?, triple)?;
        binary.holes.push(own_target_dir.into());
        binary.members = members(&plan.roots, &crates, &binary.holes)?;
        binary.holes.extend(plan.holes);
        binary.provenance = Some(Provenance { crates, named: plan.named, generated });
        Ok(plan.roots.into_iter().fold(binary, |binary, root| binary.root(root.name, root.dir)))
    }

    fn cargo(&self, ready: &ReadyPreflight, subcommand: &str) -> Result<Job, Error> {
        let manifest = absolute(&self.manifest)?;
        manifest.metadata().map_err(Error::io("read", &manifest))?;
        let dir = self.config_dir.as_deref().or(manifest.parent()).unwrap_or(&manifest);
        let job = Job::new(ready.toolchain().cargo())
            .args([subcommand, "--manifest-path"])
            .arg(&manifest)
            .args(&self.cargo_args)
            // CI often sets CARGO_TERM_COLOR, and an error that quotes cargo must be plain text.
            .args((!self.show_progress).then_some("--color=never"))
            .current_dir(dir);
        let job = self.env.iter().fold(job, |job, (name, value)| job.env(name, value));
        Ok(job.env("RUSTC", ready.toolchain().rustc()))
    }
}

/// The files that were compiled into each root, with its name, but for those that were generated
/// in one of the target folders `outputs`.
fn members(
    roots: &[Root],
    crates: &[Crate],
    outputs: &[PathBuf],
) -> Result<Vec<(PathBuf, String)>, Error> {
    // A folder that is not there holds no generated file.
    let outputs: Vec<_> = outputs.iter().filter_map(|dir| dir.canonicalize().ok()).collect();
    let mut members = Vec::new();
    for root in roots {
        let dir = root.dir.canonicalize().map_err(Error::io("find the root", &root.dir))?;
        // A package may itself lie in a target folder, beside its source.
        let generated = |output: &PathBuf| match dir.starts_with(output) {
            true => output.join(QUALIFICATION),
            false => output.clone(),
        };
        let generated: Vec<_> = outputs.iter().map(generated).collect();
        for Crate { standing, sources, .. } in crates {
            if matches!(standing, Standing::Root { name, .. } if *name == root.name) {
                let written =
                    sources.iter().filter(|f| !generated.iter().any(|g| f.starts_with(g)));
                members.extend(written.map(|file| (file.clone(), root.name.clone())));
            }
        }
    }
    Ok(members)
}

fn metadata(job: Job) -> Result<Metadata, Error> {
    let printed = output_of("cargo metadata", &job.arg("--format-version=1"))?;
    serde_json::from_slice(&printed)
        .map_err(|cause| Error::Output { command: "cargo metadata", cause: cause.to_string() })
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(path).map_err(Error::io("find", path))
}
