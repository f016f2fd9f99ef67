//! Running a program, and what its end means.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use cli_output::Exit;
use supervisor::{Finished, Job};

/// After Ctrl-C, a program writes its partial report and removes its scratch folders. That takes
/// a moment; this allows for a slow disk.
pub const GRACE: Duration = Duration::from_secs(20);

/// Whether the user gave `--name` or `--name=VALUE`.
pub fn has(flags: &[OsString], name: &str) -> bool {
    flags.iter().any(|flag| flag.to_string_lossy().split('=').next() == Some(name))
}

/// Runs one of our programs on the user's terminal, and returns its exit code.
pub fn hand_over(job: Job) -> Result<Exit> {
    let job = job.inherit_output().grace(GRACE);
    verdict(&job, job.run()?.exit)
}

/// The exit of a program that keeps to our three codes. Any other end is an error.
pub fn verdict(job: &Job, exit: supervisor::Exit) -> Result<Exit> {
    match exit {
        supervisor::Exit::Code(0) => Ok(Exit::Clean),
        supervisor::Exit::Code(1) => Ok(Exit::Finding),
        supervisor::Exit::Code(2) => Ok(Exit::Unchecked),
        exit => bail!("`{job}` {exit}"),
    }
}

/// Runs a job that has to exit with 0.
pub fn succeed(job: &Job) -> Result<Finished> {
    let finished = job.run()?;
    ensure!(finished.exit.success(), "`{job}` {}\n{}", finished.exit, printed(&finished));
    Ok(finished)
}

/// Refuses a run of one of our programs that could not check. It may have a finding.
pub fn ensure_checked(run: &Finished) -> Result<()> {
    let checked = matches!(run.exit, supervisor::Exit::Code(0 | 1));
    ensure!(checked, "the run {}:\n{}", run.exit, printed(run));
    Ok(())
}

/// Its standard output, and then its standard error.
pub fn printed(finished: &Finished) -> String {
    String::from_utf8_lossy(&[&finished.stdout[..], &finished.stderr].concat()).trim_end().into()
}
