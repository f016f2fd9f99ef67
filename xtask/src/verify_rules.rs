//! `cargo xtask verify-rules [FLAGS]`: `rucc-verify` on every folder of `specs/` that has rules.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use crate::workspace;

pub(crate) fn run(flags: &[OsString]) -> Result<ExitCode> {
    if !["--help", "-h", "--solver"].into_iter().any(|name| workspace::has(flags, name)) {
        Toolbox::from_env()?.ensure(Tool::Z3)?;
    }
    let specs = workspace::root().join("specs");
    let mut folders = Vec::new();
    find_rule_folders(&specs, &mut folders)?;
    ensure!(!folders.is_empty(), "there is no rule file under {}", specs.display());

    // A report and an annotation spell a file as it was given, so give it from the user's folder.
    let here = std::env::current_dir()?;
    let folders = folders.iter().map(|folder| {
        let below = folder.strip_prefix(&here).ok().filter(|below| !below.as_os_str().is_empty());
        below.unwrap_or(folder)
    });
    // The solver does nearly all the work, so a release build would only be a longer wait.
    let job = Job::new(workspace::build_in("dev", "rucc-verify", "rucc-verify")?);
    workspace::hand_over(job.args(folders).args(flags))
}

/// `rucc-verify` does not look into the folders of a folder.
fn find_rule_folders(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    if paths.iter().any(|path| path.is_file() && path.extension().is_some_and(|it| it == "rules")) {
        found.push(folder.to_owned());
    }
    paths.iter().filter(|path| path.is_dir()).try_for_each(|path| find_rule_folders(path, found))
}
