//! The nightly run, as the script in `docs/lab` drives it.

use crate::support::{Desk, Ran};

const LAB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/lab/t27-lab");

/// Runs one worker of a night with two shards. Without fixtures, the probes give findings.
fn worker(desk: &Desk, variables: &str) -> Ran {
    let night = "PATH=$PWD:$PATH LAB_DIR='my lab' RUN_ID=one CASES=2 SHARDS=2 WAIT_SECONDS=1";
    let script = shlex::try_quote(LAB).unwrap();
    desk.sh(&format!("{night} {variables} {script} --no-fixtures --no-reduce --jobs 1"))
}

#[test]
fn the_survivors_of_a_night_are_published_and_fail_it() {
    let desk = Desk::new();
    // Nothing is reduced, so nothing is to be filed. If it were, it must not reach GitHub.
    desk.script("gh", "exit 1");
    let expect = |variables: &str, code: i32| {
        let ran = worker(&desk, variables);
        assert_eq!(ran.code, code, "{variables}: {ran:?}");
        ran
    };
    expect("JOB_COMPLETION_INDEX=2", 2);
    assert!(!desk.path("my lab/latest").exists());

    assert!(expect("JOB_COMPLETION_INDEX=0", 0).out.contains("FAILED"));
    expect("JOB_COMPLETION_INDEX=2", 2);
    assert_eq!(desk.report("my lab/latest")["missing_shards"][0], "1/2");
    assert!(desk.read("my lab/latest/report.html").contains("Missing shards: 1/2"));

    expect("JOB_COMPLETION_INDEX=1", 0);
    let whole = expect("JOB_COMPLETION_INDEX=2 ISSUES_REPO=owner/name", 1);
    assert!(whole.out.contains("no new finding to file"), "{whole:?}");
    let report = desk.report("my lab/latest");
    assert_eq!((&report["cases"], &report["partial"]), (&2.into(), &false.into()));

    assert!(expect("JOB_COMPLETION_INDEX=2 ISSUES_REPO=name", 2).err.contains("OWNER/NAME"));
    assert!(expect("JOB_COMPLETION_INDEX=3", 2).err.contains("SHARDS + 1"));
    assert!(expect("CASES=many", 2).err.contains("CASES must be"));
    desk.script("file", "");
    expect("LAB_DIR=file", 2);
}
