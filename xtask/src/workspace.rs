//! Building this workspace's programs, and running them for the user.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use supervisor::{Exit, Job};

/// After Ctrl-C, a program writes its partial report and removes its scratch folders. That takes
/// a moment; this allows for a slow disk.
pub(crate) const GRACE: Duration = Duration::from_secs(20);

/// The top of the repository.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

/// The cargo that started us, on this workspace.
///
/// It stays in the user's folder, from which a relative `CARGO_TARGET_DIR` or `MACROONZ_TOOLS`
/// starts.
pub(crate) fn cargo(subcommand: &str) -> Job {
    Job::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .arg(subcommand)
        .arg("--manifest-path")
        .arg(root().join("Cargo.toml"))
        .grace(GRACE)
}

/// Builds a package's program in release, and returns its path.
pub(crate) fn build(package: &str, program: &str) -> Result<PathBuf> {
    build_in("release", package, program)
}

pub(crate) fn build_in(profile: &str, package: &str, program: &str) -> Result<PathBuf> {
    let built = cargo("build")
        .args(["--profile", profile, "--package", package, "--bin", program])
        .args(["--message-format", "json-render-diagnostics"])
        .inherit_stderr()
        .run()?;
    ensure!(built.exit.success(), "cannot build `{program}`: cargo {}", built.exit);

    // Only cargo knows the path, since its configuration can move the target folder.
    String::from_utf8_lossy(&built.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .filter(|message| message["target"]["name"] == program)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo did not say where it put `{program}`"))
}

/// Whether the user gave `--name` or `--name=VALUE`.
pub(crate) fn has(flags: &[OsString], name: &str) -> bool {
    flags.iter().any(|flag| flag.to_string_lossy().split('=').next() == Some(name))
}

/// Runs one of our programs on the user's terminal, and returns its exit code.
pub(crate) fn hand_over(job: Job) -> Result<ExitCode> {
    let job = job.inherit_output().grace(GRACE);
    match job.run()?.exit {
        Exit::Code(code) => Ok(u8::try_from(code)?.into()),
        exit => bail!("`{job}` {exit}"),
    }
}
