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

#[test]
fn a_token_reaches_gh_without_what_its_file_added() {
    let desk = Desk::new();
    desk.script("gh", r#"printf '[%s|%s]' "$GH_TOKEN" "${GITHUB_TOKEN-unset}" >token; echo []"#);
    let night = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/formats/t27-run/version-1");
    assert_eq!(desk.sh(&format!("cp -r {} night", shlex::try_quote(night).unwrap())).code, 0);
    for token in ["abc", "abc\n", "\u{feff}abc\r\n"] {
        let issues = "macroonz t27 issues night --repo owner/name --gh ./gh --dry-run";
        let ran = desk.sh(&format!("unset GITHUB_TOKEN; GH_TOKEN='{token}' {issues}"));
        assert_eq!((ran.code, &*desk.read("token")), (0, "[abc|unset]"), "{ran:?}");
    }
}

#[test]
fn a_coverage_night_has_the_worst_verdict_of_its_shards_and_its_merge() {
    let desk = Desk::new();
    // Shard I exits with `$SHARD_I`, and the merge with `$MERGE`.
    desk.script(
        "macroonz",
        r#"[ -z "$GH_TOKEN" ] || exit 9
        case "$*" in *0/2*) code=$SHARD_0 ;; *1/2*) code=$SHARD_1 ;; *) code=$MERGE ;; esac
        while [ "$1" != --out ]; do shift; done
        mkdir -p "$2" && touch "$2/latest.json"; exit "${code:-0}""#,
    );
    let script = LAB.replace("t27-lab", "cover-lab");
    let script = shlex::try_quote(&script).unwrap();
    for (variables, code, verdict) in [
        ("", 0, "The night passed"),
        ("SHARD_1=1", 1, "The night found a failure"),
        ("MERGE=1", 1, "The night found a failure"),
        ("SHARD_0=137 MERGE=1", 2, "The night could not check"),
        ("SHARD_0=1 MERGE=101", 2, "The night could not check"),
    ] {
        let night = "PATH=$PWD:$PATH LAB_DIR='my lab' SHARDS=2 GH_TOKEN=secret";
        let ran = desk.sh(&format!("{night} {variables} {script}"));
        assert_eq!(
            (ran.code, desk.read("my lab/latest/exit")),
            (code, format!("{code}\n")),
            "{ran:?}"
        );
        assert!(desk.read("my lab/latest/index.html").contains(verdict), "{variables}");
    }
    let ran = desk.sh(&format!("LAB_DIR=lab ISSUES_REPO=owner/name {script}"));
    assert!(ran.code == 2 && ran.err.contains("only a t27 night"), "{ran:?}");
}
