//! This repository: its files, and the building of its programs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use supervisor::Job;

use crate::child::GRACE;

/// The programs that a user installs, each after its package.
pub const PROGRAMS: [(&str, &str); 2] =
    [("macroonz-cli", "macroonz"), ("rucc-verify", "rucc-verify")];

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

/// The folder that cargo builds into, which this program lies two levels below.
pub fn target_folder() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    Ok(program.ancestors().nth(2).context("xtask is not in a target folder")?.into())
}

/// The cargo that started us.
pub fn any_cargo(subcommand: &str) -> Job {
    Job::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .arg(subcommand)
        .grace(GRACE)
}

/// That cargo, on this workspace.
pub fn cargo(subcommand: &str) -> Job {
    cargo_on(root(), subcommand)
}

/// It stays in the user's folder, from which a relative `CARGO_TARGET_DIR` or `MACROONZ_TOOLS`
/// starts.
pub fn cargo_on(workspace: &Path, subcommand: &str) -> Job {
    let job = any_cargo(subcommand).arg("--manifest-path").arg(workspace.join("Cargo.toml"));
    // A recipe mostly builds from cold, where an incremental cache is only a cost.
    job.env("CARGO_INCREMENTAL", "0")
}

/// The `macroonz` that a flag names, or else a release build.
pub fn macroonz(ready: Option<&Path>) -> Result<PathBuf> {
    ready.map_or_else(|| build("macroonz-cli", "macroonz"), |path| Ok(std::path::absolute(path)?))
}

/// Builds a package's program in release, and returns its path.
pub fn build(package: &str, program: &str) -> Result<PathBuf> {
    build_in("release", package, program)
}

/// The same in any profile.
pub fn build_in(profile: &str, package: &str, program: &str) -> Result<PathBuf> {
    let args = ["--profile", profile, "--package", package, "--bin", program];
    built(cargo("build").args(args), program)
}

/// Runs a `cargo build`, and returns the path of one of the programs that it makes.
pub fn built(cargo_build: Job, program: &str) -> Result<PathBuf> {
    let built =
        cargo_build.args(["--message-format", "json-render-diagnostics"]).inherit_stderr().run()?;
    ensure!(built.exit.success(), "cannot build `{program}`: cargo {}", built.exit);

    // Only cargo knows the path, since its configuration can move the target folder.
    String::from_utf8_lossy(&built.stdout)
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .filter(|message| message["target"]["name"] == program)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo did not say where it put `{program}`"))
}

/// The files with this extension at any depth below `folder`, in order. Builds are left out.
pub fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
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

/// The text of a file.
pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Writes a file in one step.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    storage::write_unsynced(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}
