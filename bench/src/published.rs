//! The published programs that ours are measured against.

use std::path::PathBuf;

use anyhow::Result;
use cli_output::note;
use supervisor::Scratch;
use toolbox::Toolbox;

use xtask::{child, workspace};

/// The program of a package of the same name, which `cargo install` builds with `flags` into the
/// tool folder. Cargo puts it in place in one step, so one that is there is whole.
pub(super) fn install(package: &str, version: &str, flags: &[&str]) -> Result<PathBuf> {
    let root = Toolbox::from_env()?.folder().join(format!("{package}-{version}"));
    let program = root.join("bin").join(package);
    if !program.is_file() {
        note(format!("Installing {package} {version} into {}", root.display()));
        // A build in our target folder would replace our own program of that name.
        let build = Scratch::new()?;
        let job = workspace::any_cargo("install").args([package, "--version", version]).args(flags);
        let job = job.arg("--root").arg(&root).arg("--target-dir").arg(build.path());
        child::succeed(&job.output_to_stderr())?;
    }
    Ok(program)
}

/// It only starts cargo, so it need not be optimised.
pub(super) fn cargo_fuzz() -> Result<PathBuf> {
    install("cargo-fuzz", "0.13.2", &["--locked", "--debug"])
}
