//! Building this workspace's programs, and running them for the user.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cli_output::Exit;
use supervisor::Job;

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
pub(crate) fn hand_over(job: Job) -> Result<Exit> {
    let job = job.inherit_output().grace(GRACE);
    verdict(&job, job.run()?.exit)
}

/// The exit of a program that keeps to our three codes. Any other end is an error.
pub(crate) fn verdict(job: &Job, exit: supervisor::Exit) -> Result<Exit> {
    match exit {
        supervisor::Exit::Code(0) => Ok(Exit::Clean),
        supervisor::Exit::Code(1) => Ok(Exit::Finding),
        supervisor::Exit::Code(2) => Ok(Exit::Unchecked),
        exit => bail!("`{job}` {exit}"),
    }
}

/// The files with this extension at any depth below `folder`, in order. Builds are left out.
pub(crate) fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?
    {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("target") {
            found.extend(files(&path, extension)?);
        } else if path.extension().is_some_and(|it| it == extension) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

/// The text of a file of this repository.
pub(crate) fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
