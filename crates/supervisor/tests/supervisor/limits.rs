//! The deadline, and the caps on output, CPU time and memory.

use std::time::Duration;

use supervisor::{Exit, Finished, Job};

use crate::support::{
    PATIENCE, assert_all_end, assert_passes, rerun_as, rerun_under, role, sh, text,
};

const MIB: usize = 1 << 20;

/// Runs a script that prints something when it is set up, and then hangs. On a loaded machine a
/// short deadline can come before that, so it is doubled until it does not.
fn time_out(job: Job) -> Finished {
    let deadlines = (0..10).map(|doublings| Duration::from_millis(200 << doublings));
    let mut runs = deadlines.map(|deadline| job.clone().deadline(deadline).run().unwrap());
    let finished = runs.find(|finished| !finished.stdout.is_empty()).unwrap();
    assert_eq!(finished.exit, Exit::TimedOut);
    finished
}

#[test]
fn the_deadline_kills_grandchildren_that_ignore_sigterm() {
    let finished = time_out(sh("trap '' TERM INT; (sleep 600 & echo $$ $!; wait) & wait"));
    assert_all_end(text(&finished.stdout));
}

#[test]
fn the_deadline_holds_when_the_child_closes_its_pipes_or_stops() {
    assert_all_end(text(&time_out(sh("echo $$; exec sleep 600 >&- 2>&-")).stdout));
    assert_all_end(text(&time_out(sh("echo $$; kill -STOP $$")).stdout));
}

#[test]
fn grace_lets_a_child_tidy_up() {
    let script = "trap 'sleep 0.2; echo tidied; exit' TERM; echo ready; while :; do sleep 1; done";
    assert_eq!(text(&time_out(sh(script).grace(PATIENCE)).stdout), "ready\ntidied\n");
}

#[test]
fn grace_ends_in_a_kill() {
    let job = sh("trap '' TERM; echo $$; exec sleep 600").grace(Duration::from_millis(100));
    assert_all_end(text(&time_out(job).stdout));
}

#[test]
fn limits_too_large_to_reach_are_no_limits() {
    let job = sh("sleep 0.2; echo done").deadline(Duration::MAX).cpu_limit(Duration::MAX);
    let finished = job.memory_limit(u64::MAX).output_limit(usize::MAX).run().unwrap();
    assert_eq!((finished.exit, text(&finished.stdout)), (Exit::Code(0), "done\n"));
}

#[test]
fn a_flood_on_either_stream_is_cut() {
    let finished = sh("yes").output_limit(3 * MIB).run().unwrap();
    assert_eq!(finished.exit, Exit::OutputLimit);
    assert_eq!(finished.stdout.len(), 3 * MIB);

    let finished = sh("echo ok; yes >&2").output_limit(6).run().unwrap();
    assert_eq!(finished.exit, Exit::OutputLimit);
    assert_eq!((text(&finished.stdout), text(&finished.stderr)), ("ok\n", "y\ny\ny\n"));
}

#[test]
fn the_output_limit_is_exact() {
    let run = |limit| sh("printf 12345").output_limit(limit).run().unwrap();
    assert_eq!((run(5).exit, text(&run(5).stdout)), (Exit::Code(0), "12345"));
    assert_eq!((run(4).exit, text(&run(4).stdout)), (Exit::OutputLimit, "1234"));
    assert_eq!((run(0).exit, text(&run(0).stdout)), (Exit::OutputLimit, ""));
}

#[test]
fn the_cpu_limit_counts_grandchildren_and_not_sleep() {
    let limit = Duration::from_millis(300);
    let finished =
        sh("sh -c 'echo $$; while :; do :; done' & wait").cpu_limit(limit).run().unwrap();
    assert_eq!(finished.exit, Exit::CpuLimit);
    assert_all_end(text(&finished.stdout));

    assert_eq!(sh("sleep 1").cpu_limit(limit).run().unwrap().exit, Exit::Code(0));
}

#[test]
fn the_memory_limit_counts_the_whole_group() {
    if role().is_some() {
        let _held = std::hint::black_box(vec![1u8; 60 * MIB]);
        return std::thread::sleep(PATIENCE);
    }
    let twice = sh(r#""$@" & "$@" & wait"#).arg("sh");
    let finished = rerun_under(twice, "hog").memory_limit(100 * MIB as u64).run().unwrap();
    assert_eq!(finished.exit, Exit::MemoryLimit);
}

#[test]
fn the_memory_limit_sees_a_short_peak_and_blames_no_child_for_its_parent() {
    // In a process of its own, whose peak the other tests do not raise.
    if role().is_none() {
        return assert_passes(rerun_as("parent"));
    }
    let limit = 24 * MIB as u64;
    let brief = sh("dd if=/dev/zero of=/dev/null bs=32M count=1").memory_limit(limit);
    assert_eq!(brief.run().unwrap().exit, Exit::MemoryLimit);

    let _held = std::hint::black_box(vec![1u8; 60 * MIB]);
    for _ in 0..20 {
        assert_eq!(sh("exit 0").memory_limit(limit).run().unwrap().exit, Exit::Code(0));
    }
}

#[test]
fn the_memory_limit_ignores_address_space_that_is_only_reserved() {
    if role().is_some() {
        let _reserved = std::hint::black_box(Vec::<u8>::with_capacity(1024 * MIB));
        return std::thread::sleep(Duration::from_millis(500));
    }
    let job = rerun_as("reserver").memory_limit(100 * MIB as u64);
    assert_passes(job);
}
