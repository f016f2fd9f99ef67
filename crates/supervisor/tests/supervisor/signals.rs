//! What is left when the supervising program is interrupted or killed.

use std::fs;
use std::path::Path;
use std::time::Duration;

use signal_hook::consts::SIGINT;
use supervisor::{Error, Exit, Job, Scratch};

use crate::support::{assert_all_end, assert_passes, rerun_as, rerun_under, role, sh, text};

const WORKERS: usize = 3;

/// Runs jobs on several threads, each with a scratch folder in `roots` and a grandchild. The job
/// that finds all of them listed in `pids` sends `signal` to this process.
fn work_until_signalled(signal: &str) -> Vec<Result<Exit, Error>> {
    // The input ends only once the job is under watch, which a kill must not come before.
    let script = format!(
        "cat; touch \"$SCRATCH/litter\"; sleep 600 & echo $$ $! >> pids
        [ $(wc -l < pids) -lt {WORKERS} ] || kill -s {signal} $PPID; wait"
    );
    let work = || {
        let scratch = Scratch::new_in("roots")?;
        Ok(sh(&script).stdin("").env("SCRATCH", scratch.path()).run()?.exit)
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..WORKERS).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    })
}

fn pids(dir: &Path) -> String {
    fs::read_to_string(dir.join("pids")).unwrap()
}

fn scratch_folders(dir: &Path) -> usize {
    fs::read_dir(dir.join("roots")).unwrap().count()
}

#[test]
fn an_interrupt_leaves_no_process_and_no_scratch_folder() {
    if let Some(signal) = role() {
        supervisor::handle_interrupts().unwrap();
        assert!(!supervisor::interrupted());
        for result in work_until_signalled(&signal) {
            assert!(matches!(result, Err(Error::Interrupted)), "{result:?}");
        }
        assert!(supervisor::interrupted());
        // While this process lives, the watchdog cannot be what ends them.
        assert_all_end(&pids(Path::new(".")));
        assert!(matches!(sh("touch late").run(), Err(Error::Interrupted)));
        return;
    }
    for signal in ["INT", "TERM", "HUP"] {
        let dir = Scratch::new().unwrap();
        // These tests may themselves run under `nohup`.
        let launcher = Job::new("env").arg("--default-signal");
        assert_passes(rerun_under(launcher, signal).current_dir(dir.path()));
        assert_eq!(scratch_folders(dir.path()), 0);
        assert!(!dir.path().join("late").exists());
    }
}

#[test]
fn after_kill_9_the_children_end_and_the_next_run_sweeps() {
    if let Some(signal) = role() {
        panic!("survived, with {:?}", work_until_signalled(&signal));
    }
    let dir = Scratch::new().unwrap();
    let finished = rerun_as("KILL").current_dir(dir.path()).run().unwrap();
    assert_eq!(finished.exit, Exit::Signal(9));
    assert_all_end(&pids(dir.path()));

    assert_eq!(scratch_folders(dir.path()), WORKERS);
    drop(Scratch::new_in(dir.path().join("roots")).unwrap());
    assert_eq!(scratch_folders(dir.path()), 0);
}

#[test]
fn a_program_that_does_not_stop_is_ended_by_insisting() {
    if role().is_none() {
        let finished = rerun_as("deaf").run().unwrap();
        assert!(text(&finished.stdout).contains("still here"), "{finished:?}");
        return assert_eq!(finished.exit, Exit::Signal(SIGINT));
    }
    supervisor::handle_interrupts().unwrap();
    loop {
        signal_hook::low_level::raise(SIGINT).unwrap();
        println!("still here");
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn nohup_still_works() {
    if role().is_none() {
        return assert_passes(rerun_under(Job::new("nohup"), "detached"));
    }
    supervisor::handle_interrupts().unwrap();
    assert_eq!(sh("kill -s HUP $PPID; sleep 0.2").run().unwrap().exit, Exit::Code(0));
    assert!(!supervisor::interrupted());
}
