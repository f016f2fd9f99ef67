//! What the tests share.

use std::fs;
use std::time::{Duration, Instant};

use supervisor::Job;

/// Only a hang takes this long, however loaded the machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn sh(script: &str) -> Job {
    Job::new("sh").args(["-c", script]).deadline(PATIENCE)
}

pub(crate) fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

/// Waits for the processes that `pids` lists to end. A zombie has ended: reaping an orphan is up
/// to init.
#[track_caller]
pub(crate) fn assert_all_end(pids: &str) {
    assert!(!pids.trim().is_empty(), "no process was started");
    for pid in pids.split_whitespace() {
        let pid: u32 = pid.parse().unwrap();
        let started = Instant::now();
        while fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|s| !s.contains(") Z ")) {
            assert!(started.elapsed() < PATIENCE, "process {pid} is still running");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

const ROLE: &str = "SUPERVISOR_TEST_ROLE";

/// Signals and sweeps concern a whole process, so a test of them needs one of its own. This is a
/// job that runs the calling test again, with [`role`] set.
pub(crate) fn rerun_as(role: &str) -> Job {
    rerun_under(Job::new("env"), role)
}

/// The same, through a program such as `nohup`.
pub(crate) fn rerun_under(launcher: Job, role: &str) -> Job {
    launcher
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", "--nocapture", std::thread::current().name().unwrap()])
        .env(ROLE, role)
        .deadline(PATIENCE)
}

pub(crate) fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// Runs a job from [`rerun_as`], whose own assertions must hold.
#[track_caller]
pub(crate) fn assert_passes(job: Job) {
    let finished = job.run().unwrap();
    let (stdout, stderr) = (text(&finished.stdout), text(&finished.stderr));
    assert!(finished.exit.success() && stdout.contains("1 passed"), "{stdout}{stderr}");
}
