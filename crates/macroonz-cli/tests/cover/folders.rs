//! A corpus under unkind conditions.

use serde_json::json;

use crate::package::{PATIENT, Package, assert_has, findings};

/// Starts a run of `tokens` that only a signal ends, as `$run`, and waits until it has begun.
fn start(seed: u32) -> String {
    format!(
        "rm -f out; macroonz cover run --bin tokens {PATIENT} --seed {seed} --seconds 500 > out &
         run=$!; until grep -qs seed out; do kill -0 $run || exit 99; sleep 0.01; done"
    )
}

fn assert_whole(package: &Package) -> usize {
    let mut corpus = package.files("fuzz/corpus/tokens");
    // An empty draft may be a live run's, so it is left for a minute.
    corpus.retain(|name, bytes| !(name.starts_with('.') && bytes.is_empty()));
    for (name, input) in &corpus {
        assert_eq!(*name, sha1_smol::Sha1::from(input).digest().to_string());
    }
    corpus.len()
}

#[test]
fn a_killed_run_leaves_a_whole_corpus_and_the_next_one_tidies_up() {
    let package = Package::copy("readers");
    for (seed, pause) in (0..).zip(["0", "0.004", "0.011", "0.03", "0.07", "0.15"]) {
        package.expect(137, &format!("{}; sleep {pause}; kill -9 $run; wait $run", start(seed)));
    }
    package.write("fuzz/corpus/tokens/.macroonz-unfinished-x", "half an inp");
    let stored = package.files("fuzz/corpus/tokens").into_keys().filter(|n| !n.starts_with('.'));
    let stored = stored.count();
    let report = package.fuzz(0, &format!("--bin tokens {PATIENT} --runs 20"));
    assert_eq!(report["loaded"], stored);
    assert!(assert_whole(&package) > 0);
    assert!(package.files("target/qualification/scratch").is_empty());
}

#[test]
fn two_runs_share_a_folder_and_an_interrupted_one_writes_its_report() {
    let package = Package::copy("readers");
    let script = format!(
        "{}
         macroonz cover run --bin tokens {PATIENT} --seed 2 --runs 100 || exit 98
         kill -TERM $run; wait $run",
        start(1)
    );
    package.expect(2, &script);
    assert_has(&package.read("out"), "COULD NOT CHECK: interrupted");
    let report = package.json("target/macroonz/cover/tokens/latest.json");
    assert_eq!((&report["seed"], &report["ended"]["by"]), (&json!(1), &json!("interrupted")));
    assert!(assert_whole(&package) >= report["added"].as_u64().unwrap() as usize);
}

#[test]
fn an_interrupted_run_keeps_a_failure_as_it_was_met_and_the_next_one_reduces_it() {
    let package = Package::copy("readers");
    package.write("fuzz/corpus/planted/long", "FUZ! and more");
    let script = format!(
        "macroonz cover run --bin planted {PATIENT} --seconds 500 --json run.json 2> err &
         run=$!; until grep -qs 'found: panic' err; do kill -0 $run || exit 99; sleep 0.01; done
         kill -TERM $run; wait $run"
    );
    package.expect(2, &script);
    let report = package.json("run.json");
    let met = findings(&report)["panic"];
    assert_eq!(met["reduction"], "partial");
    assert_eq!(package.read(met["artifact"].as_str().unwrap()), "FUZ! and more");

    let ran = package.expect(1, &format!("macroonz cover run --bin planted {PATIENT} --runs 0"));
    assert_has(&ran.err, "reduced: panic at src/bin/planted.rs:9:9");
    assert!(package.files("fuzz/artifacts/planted").values().any(|input| input == b"FUZ!"));
}

#[test]
fn seeds_that_crash_flood_or_leave_children_are_all_survived() {
    let package = Package::copy("readers");
    for (name, input) in [
        ("empty", ""),
        ("a crash", "crash with more after it"),
        ("deeper/flood", "flood"),
        ("child", "child"),
        (".git/config", "reject"),
    ] {
        package.write(&format!("fuzz/corpus/unruly/{name}"), input);
    }
    let run = format!("macroonz cover run --bin unruly {PATIENT} --runs 0 --json run.json");
    let ran = package.expect(1, &format!("UNRULY_CHILD=$PWD/pid {run}"));
    assert!(!ran.out.contains('\u{1b}') && !ran.err.contains('\u{1b}'), "{ran:?}");

    let report = package.json("run.json");
    assert_eq!((&report["loaded"], &report["kept"]), (&json!(4), &json!(3)));
    let found = findings(&report);
    assert_eq!(found.len(), 1);
    assert_eq!(found["panic"]["origin"], "fuzz/corpus/unruly/a crash");
    assert_eq!(found["panic"]["input"], "crash");
    assert_eq!(package.read("fuzz/corpus/unruly/a crash"), "crash with more after it");
    // Gone, or dead and not yet collected.
    package.expect(0, "while grep -qs '(sleep) [RS]' /proc/$(cat pid)/stat; do sleep 0.1; done");
}

#[test]
fn a_subject_that_fails_on_the_empty_input_is_still_searched() {
    let package = Package::copy("readers");
    let run = format!("macroonz cover run --bin unruly {PATIENT} --runs 20 --json run.json");
    package.expect(1, &format!("UNRULY_NEEDS_INPUT=1 {run}"));
    let report = package.json("run.json");
    assert_eq!(findings(&report)["panic"]["len"], 0);
    assert!(report["points"].as_u64().unwrap() > 0);
    assert_eq!(package.files("fuzz/artifacts/unruly").into_values().collect::<Vec<_>>(), [b""]);
}

#[test]
fn an_output_that_cannot_be_written_is_no_pass_and_a_closed_pipe_changes_no_verdict() {
    let package = Package::copy("readers");
    package.write("in/bad", "crash now");
    package.write("file", "");
    let cover = |command: &str| format!("macroonz cover {command} --bin unruly {PATIENT}");
    for command in [
        "run --corpus file/x",
        "run --artifacts file/x",
        "run --json file/x",
        "reduce in/bad --out file/x",
        "minimize in --out file/x",
        "report in --out file/x",
    ] {
        let refused = package.expect(2, &cover(command));
        assert!(refused.err.contains("file") && !refused.out.contains("executions"), "{refused:?}");
    }
    package.expect(2, &cover("run --runs 0 --corpus in --json /dev/full"));
    package.expect(2, &format!("{} > /dev/full", cover("replay in")));

    // A pipe whose only reader has gone.
    let closed = "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-";
    package.expect(1, &format!("{closed}; {} >&4 2>&4", cover("run --runs 0 --corpus in")));
}
