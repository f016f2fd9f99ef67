//! Runs of cargo-fuzz targets, whose candidates come from scouts.

use json_shape::Layout;
use serde_json::{Value, json};

use crate::package::{PATIENT, Package, assert_has, findings};

/// A report of [`a_failure_that_needs_earlier_inputs_is_a_finding_and_a_kill_is_a_warning`].
pub(crate) const SAMPLE: &str =
    include_str!("../../../../fixtures/formats/cover-report/version-1.json");

/// A script that runs `command` in the fixture itself, so that its build is kept between tests.
/// The desk is `$desk`.
pub(crate) fn in_project(command: &str) -> String {
    let quoted = |path: &str| shlex::try_quote(path).unwrap().into_owned();
    let project = quoted(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/subjects/troubles"));
    let builds = quoted(concat!(env!("CARGO_TARGET_TMPDIR"), "/troubles"));
    format!("desk=$PWD; cd {project}; export CARGO_TARGET_DIR={builds}\n{command}")
}

pub(crate) fn fuzz(desk: &Package, code: i32, corpus: &str, flags: &str) -> Value {
    let files = format!(
        r#"--corpus "$desk/{corpus}" --artifacts "$desk/artifacts" --json "$desk/run.json""#
    );
    desk.expect(code, &in_project(&format!("macroonz cover run {flags} {files}")));
    desk.json("run.json")
}

#[test]
fn each_way_to_fail_is_one_finding_and_the_search_goes_on() {
    let desk = Package::empty();
    let report = fuzz(&desk, 1, "corpus", "failures --seed 1 --runs 100000 --timeout-ms 1500");
    let found = findings(&report);
    assert_eq!(
        found.keys().copied().collect::<Vec<_>>(),
        ["abort", "memory-exhaustion", "panic", "stack-overflow", "timeout"]
    );
    assert_eq!((&report["runs"], desk.files("artifacts").len()), (&json!(100_000), 5));
    assert_has(found["memory-exhaustion"]["artifact"].as_str().unwrap(), "/oom-");
    assert_eq!(found["abort"]["debug"], "(2, 20)");
    let replayed = desk.expect(1, &in_project(found["panic"]["replay"].as_str().unwrap()));
    assert_has(&replayed.out, "a shallow panic");
}

#[test]
fn a_failure_that_needs_earlier_inputs_is_a_finding_and_a_kill_is_a_warning() {
    let desk = Package::empty();
    let run = |code, corpus: &str, inputs: &[&str], flags: &str| {
        inputs.iter().for_each(|input| desk.write(&format!("{corpus}/{input}"), input));
        desk.expect(0, "rm -rf artifacts");
        fuzz(&desk, code, corpus, &format!("leaky {PATIENT} --runs 0 {flags}"))
    };

    let killed = run(0, "killed", &["a", "kill"], "");
    assert_eq!(killed["warnings"][0]["title"], "a scout was killed by SIGKILL");
    assert_eq!(std::fs::read(killed["warnings"][0]["file"].as_str().unwrap()).unwrap(), b"kill");

    let aborted = run(1, "aborted", &["a", "abort"], "");
    assert_eq!(findings(&aborted)["abort"]["reduction"], "scout-only");
    assert_eq!(desk.files("artifacts").into_values().collect::<Vec<_>>(), [b"abort"]);
    let replay = in_project(findings(&aborted)["abort"]["replay"].as_str().unwrap());
    assert_has(&desk.expect(0, &replay).out, "that shows no fix");

    for input in ["panic", "panic alone"] {
        let report =
            run(1, input.trim_start_matches("panic "), &["a", input], "--success-code 101");
        assert_eq!(findings(&report)["panic"]["input"], input);
    }
    desk.write("hushed/input", "hushed");
    let hushed = fuzz(&desk, 1, "hushed", &format!("hushed {PATIENT} --runs 0 --success-code 101"));
    assert_eq!(findings(&hushed)["panic"]["input"], "hushed");
    let twice = run(1, "confirmed", &["a", "panic", "panic alone"], "");
    assert_eq!(findings(&twice)["panic"]["input"], "panic alone");

    let report = run(1, "sample", &["a", "kill", "again", "panic", "exit alone"], "");
    let panic = findings(&report)["panic"];
    assert_has(panic["title"].as_str().unwrap(), "leaky.rs:");
    assert_has(panic["stderr"].as_str().unwrap(), "the cache holds 1 entries");
    assert_eq!((&panic["input"], &panic["reduction"]), (&json!("panic"), &json!("scout-only")));

    let [fresh, stored] = [report, serde_json::from_str(SAMPLE).unwrap()]
        .map(|report| Layout::default().shape(&report));
    assert_eq!(stored.difference(&fresh).next(), None);
}

#[test]
fn only_what_a_fresh_process_confirms_is_kept_and_a_seed_repeats() {
    let desk = Package::empty();
    let flags = format!("stateful {PATIENT} --seed 7 --runs 200000");
    let report = fuzz(&desk, 0, "first", &flags);
    let corpus = desk.files("first");
    assert!(corpus.values().any(|input| input.starts_with(b"abc")), "{corpus:?}");
    assert!(!corpus.values().any(|input| input.starts_with(b"r")), "{corpus:?}");
    assert!(report["unconfirmed_proposals"].as_u64().unwrap() > 0);
    assert_eq!(
        (&report["audit"]["points"], &report["audit"]["unstable"]),
        (&report["points"], &json!([]))
    );

    fuzz(&desk, 0, "second", &flags);
    assert_eq!(desk.files("second"), corpus);
    let shared = fuzz(&desk, 0, "third", &format!("{flags} --jobs 2"));
    assert_eq!(shared["runs"], 200_000);
}

#[test]
fn each_stored_input_gets_a_process_and_a_scout_keeps_to_the_budgets() {
    let desk = Package::empty();
    (0..300).for_each(|number| desk.write(&format!("corpus/{number}"), format!("x{number}")));
    desk.write("corpus/longest", "abc, after all the others");
    let report = fuzz(&desk, 0, "corpus", &format!("stateful {PATIENT} --runs 0"));
    assert_eq!((&report["loaded"], &report["kept"]), (&json!(301), &json!(2)));
    assert_eq!(report["fresh_processes"], 301);

    for (budget, spent) in [("attempts", "executions"), ("candidate-bytes", "executed_bytes")] {
        desk.write("campaign.toml", format!("budgets.{budget} = 50000"));
        let flags = format!(r#"stateful {PATIENT} --jobs 2 --campaign "$desk/campaign.toml""#);
        let report = fuzz(&desk, 0, budget, &flags);
        assert!((40_000..=50_000).contains(&report[spent].as_u64().unwrap()), "{report}");
        assert_has(report["ended"]["detail"].as_str().unwrap(), budget);
    }
}
