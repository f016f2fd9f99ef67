//! `cargo xtask verify-rules [FLAGS]`: `rucc-verify` on every folder of `specs/` that has rules.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use cli_output::Exit;
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use xtask::{child, workspace};

pub(crate) fn run(flags: &[OsString]) -> Result<Exit> {
    // The solver does nearly all the work, so a release build would only be a longer wait.
    run_with(flags, || workspace::build_in("dev", "rucc-verify", "rucc-verify"))
}

/// The same with the `rucc-verify` that `verifier` gives.
pub(crate) fn run_with(flags: &[OsString], verifier: fn() -> Result<PathBuf>) -> Result<Exit> {
    if !["--help", "-h", "--solver"].into_iter().any(|name| child::has(flags, name)) {
        Toolbox::from_env()?.ensure(Tool::Z3)?;
    }
    let specs = workspace::root().join("specs");
    let files = workspace::files(&specs, "rules")?;
    // `rucc-verify` does not look into the folders of a folder.
    let mut folders: BTreeSet<_> = files.iter().filter_map(|file| file.parent()).collect();
    ensure!(!folders.is_empty(), "there is no rule file under {}", specs.display());
    // So that it names what this search did not take for a rule file.
    folders.insert(&specs);

    // A report and an annotation spell a file as it was given, so give it from the user's folder.
    let here = std::env::current_dir()?;
    let folders = folders.iter().map(|folder| {
        let below = folder.strip_prefix(&here).ok().filter(|below| !below.as_os_str().is_empty());
        below.unwrap_or(folder)
    });
    child::hand_over(Job::new(verifier()?).args(folders).args(flags))
}
