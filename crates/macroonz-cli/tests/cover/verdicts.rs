//! Runs that could be taken for passes, and are none.

use serde_json::json;

use crate::package::{PATIENT, Package, assert_has, findings};

#[test]
fn a_binary_that_never_reads_its_input_is_refused_until_it_gets_a_file() {
    let package = Package::copy("readers");
    package.write("input", "abc");
    package.write("campaign.toml", "delivery = 'file'");
    let cover =
        |command| format!("UNRULY_NEEDS_FILE=1 macroonz cover {command} --bin unruly {PATIENT}");
    for command in ["run --runs 5", "replay input"] {
        let refusal = package.expect(2, &cover(command)).err;
        assert_has(&refusal, "`unruly` exited with code 0 without reading standard input");
        assert_has(&refusal, "\n  | usage: unruly FILE");
    }
    package.expect(1, &cover("run --runs 5 --campaign campaign.toml"));

    let idle =
        format!("macroonz cover replay --bin unruly {PATIENT} input --campaign campaign.toml");
    let refusal = package.expect(2, &format!("UNRULY_TAKES_NOTHING=1 {idle}")).err;
    assert_has(&refusal, "`unruly` exited with code 0 without opening the file of its input");
}

#[test]
fn a_panic_fails_whatever_the_exit_code_and_an_artifact_counts_whatever_its_name() {
    let package = Package::copy("readers");
    package.write("fuzz/artifacts/unruly/the old bug", "thread and more");
    package.write("fuzz/corpus/unruly/fine", "fine");
    let flags = format!("--bin unruly {PATIENT} --runs 0");
    let report = package.fuzz(1, &flags);
    let found = findings(&report)["panic"];
    assert_eq!((&found["input"], &report["kept"]), (&json!("thread"), &json!(1)));
    assert_has(&package.expect(1, found["replay"].as_str().unwrap()).out, "on the side");
    package.fuzz(0, &format!("{flags} --success-code 101"));

    package.expect(0, r#"ln -s nowhere "fuzz/corpus/unruly/$(printf 'a\n::error::b')""#);
    assert_has(&package.expect(2, &format!("macroonz cover run {flags}")).err, r"a\n::error::b");
}

#[test]
fn an_input_that_hangs_and_then_crashes_is_a_finding() {
    let package = Package::copy("readers");
    package.write("fuzz/corpus/unruly/twice", "twice");
    let run = "macroonz cover run --bin unruly --runs 0 --timeout-ms 3000 --json run.json";
    package.expect(1, &format!("UNRULY_ONCE=$PWD/once {run}"));
    assert_eq!(findings(&package.json("run.json"))["abort"]["input"], "twice");
}
