//! Building a binary with source coverage, by the user's own cargo configuration.

mod plan;
mod wrapper;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::{Message, Metadata};
use cov_preflight::ReadyPreflight;
use supervisor::Job;

use crate::binary::QUALIFICATION;
use crate::error::output_of;
use crate::{Binary, Error};
use plan::Plan;

/// What changes in the user's release profile. The checks find faults that would pass unseen.
const PROFILE: [&str; 3] = [
    "--config=profile.release.debug-assertions=true",
    "--config=profile.release.overflow-checks=true",
    "--config=profile.release.strip=false",
];

/// A `cargo build` of one binary, under `target/qualification`.
///
/// It is the user's release profile, with debug assertions and overflow checks. Their lock file,
/// cargo configuration and `RUSTFLAGS` apply. The roots are the workspace's members that the binary
/// uses, and the campaign's dependency roots. Only they, and the packages that may instantiate
/// their generics, are instrumented; build scripts and procedural macros never are.
#[derive(Clone, Debug, Default)]
#[must_use = "a build does nothing until it is run"]
pub struct Build {
    manifest: PathBuf,
    bin: String,
    package: Option<String>,
    cargo_args: Vec<String>,
    rustc_flags: Vec<String>,
    coverage_flags: Vec<String>,
    uninstrumented: Vec<String>,
    root_packages: Option<Vec<String>>,
    env: Vec<(OsString, OsString)>,
    config_dir: Option<PathBuf>,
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

    /// Keeps a package from being instrumented, and from being a root.
    pub fn uninstrumented(mut self, package: impl Into<String>) -> Build {
        self.uninstrumented.push(package.into());
        self
    }

    /// Makes these packages the roots in place of the workspace's members. `*` is all.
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

    /// Puts `qualification` in `dir`, and not in the workspace's target folder.
    pub fn target_dir(self, dir: impl Into<PathBuf>) -> Build {
        Build { target_dir: Some(dir.into()), ..self }
    }

    /// Lets cargo write to standard error. A failure's error then does not repeat what it said.
    pub fn show_progress(self) -> Build {
        Build { show_progress: true, ..self }
    }

    /// Builds it with the toolchain of `ready`.
    pub fn run(&self, ready: &ReadyPreflight) -> Result<Binary, Error> {
        let triple = ready.toolchain().triple();
        let job = self.cargo(ready, "metadata")?;
        let job = job.args(["--format-version=1", "--filter-platform", triple]);
        let metadata: Metadata =
            serde_json::from_slice(&output_of("cargo metadata", &job)?).map_err(|cause| {
                Error::Output { command: "cargo metadata", cause: cause.to_string() }
            })?;
        let plan = Plan::new(self, &metadata, ready.campaign().dependency_roots())?;

        let own_target_dir = metadata.target_directory.as_std_path();
        let target_dir = absolute(self.target_dir.as_deref().unwrap_or(own_target_dir))?;
        let builds = target_dir.join(QUALIFICATION).join("build");
        let (build_dir, wrapper) = wrapper::write(&builds, self, &plan.instrumented)?;
        let mut job = (self.cargo(ready, "build")?)
            .args(["--release", "--message-format=json-render-diagnostics", "--target", triple])
            .args([format!("--package={}", plan.package.id), format!("--bin={}", self.bin)])
            .args(PROFILE)
            .arg("--target-dir")
            .arg(&build_dir)
            .env("CARGO_BUILD_BUILD_DIR", &build_dir)
            .env("RUSTC_WRAPPER", wrapper)
            .env(wrapper::INNER, env::var_os("RUSTC_WRAPPER").unwrap_or_default());
        if self.show_progress {
            job = job.inherit_stderr();
        }
        let messages = output_of("cargo build", &job)?;

        let mut binary = Binary::new(self.executable(&messages)?, target_dir);
        binary.holes.push(own_target_dir.into());
        binary.holes.extend(plan.holes);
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

    fn executable(&self, messages: &[u8]) -> Result<PathBuf, Error> {
        let found = Message::parse_stream(messages).flatten().find_map(|message| match message {
            Message::CompilerArtifact(built) if built.target.name == self.bin => built.executable,
            _ => None,
        });
        let cause = "it names no executable".into();
        found.map(Into::into).ok_or(Error::Output { command: "cargo build", cause })
    }
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(path).map_err(Error::io("find", path))
}
