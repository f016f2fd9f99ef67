//! What a run of a plain binary finds, and how it ends.

use serde_json::json;

use crate::package::{PATIENT, Package, assert_has, findings};

#[test]
fn a_panic_a_hang_and_an_abort_are_found_reduced_and_replayed() {
    let package = Package::copy("readers");
    let report = package.fuzz(1, "--bin planted --seed 1 --runs 1200 --timeout-ms 1500");
    let found = findings(&report);
    assert_eq!(found.keys().copied().collect::<Vec<_>>(), ["abort", "panic", "timeout"]);
    let artifacts = package.files("fuzz/artifacts/planted");
    assert_eq!(artifacts.len(), 3, "{artifacts:?}");
    for (kind, prefix, input) in
        [("panic", "crash", "FUZ!"), ("timeout", "timeout", "H000"), ("abort", "crash", "AB00")]
    {
        let name = format!("{prefix}-{}", sha1_smol::Sha1::from(input).digest());
        assert_eq!(artifacts.get(&name), Some(&input.into()), "{artifacts:?}");
        let replayed = package.expect(1, found[kind]["replay"].as_str().unwrap());
        assert_has(&replayed.out, &format!("{name}: {}", found[kind]["title"].as_str().unwrap()));
    }
    assert_eq!(report["audit"]["differences"], json!([]));
    assert_eq!(report["audit"]["unstable"], json!([]));

    // They still fail, so a later run fails too, and saves nothing more.
    let again = package.fuzz(1, "--bin planted --runs 0 --timeout-ms 1500");
    assert_eq!(findings(&again).len(), 3);
    assert_eq!(package.files("fuzz/artifacts/planted"), artifacts);

    let source = package.read("src/bin/planted.rs");
    package.write("src/bin/planted.rs", source.replace("panic!", "println!"));
    let file = found["panic"]["replay_file"].as_str().unwrap();
    let fixed = package.expect(0, &format!("macroonz cover replay --bin planted {file}"));
    assert_has(&fixed.out, "passes now; it was panic at src/bin/planted.rs:9:9");
    assert_has(&fixed.out, "the target was ");
}

#[test]
fn the_printed_command_repeats_a_run_and_a_later_run_resumes_it() {
    let package = Package::copy("readers");
    let flags = format!("--bin tokens {PATIENT} --corpus \"it's \\$mine\"");
    let first = package.fuzz(0, &format!("{flags} --runs 300"));
    let corpus = package.files("it's $mine");
    assert_eq!((&first["runs"], &first["kept"]), (&json!(300), &json!(corpus.len())));
    assert!(corpus.len() > 3 && corpus.values().any(Vec::is_empty), "{corpus:?}");

    let resumed = package.fuzz(0, &format!("{flags} --runs 0"));
    assert_eq!((&resumed["points"], &resumed["added"]), (&first["points"], &json!(0)));

    package.expect(0, &format!("mv it* old\n{}", first["repeat"].as_str().unwrap()));
    assert_eq!(package.files("it's $mine"), corpus);

    let shared = package.fuzz(0, &format!("{flags} --runs 100 --jobs 3"));
    assert_eq!((&shared["runs"], &shared["loaded"]), (&json!(100), &json!(corpus.len())));
}

#[test]
fn a_budget_ends_a_run_by_name_and_an_unread_corpus_is_no_pass() {
    let package = Package::copy("readers");
    let run = |code, budget: &str| {
        package.write("campaign.toml", format!("\u{feff}[budgets]\r\n{budget}"));
        package.fuzz(code, &format!("--bin tokens {PATIENT} --seed 1 --campaign campaign.toml"))
    };
    let report = run(0, "attempts = 40");
    assert_eq!((&report["executions"], &report["ended"]["by"]), (&json!(40), &json!("budget")));
    assert_has(report["ended"]["detail"].as_str().unwrap(), "`attempts`");
    assert!(report["audit"]["points"].as_u64().unwrap() > 0);

    let report = run(2, "retained-cases = 1");
    assert_has(report["ended"]["detail"].as_str().unwrap(), "`retained-cases`");
    assert_has(report["reasons"][0].as_str().unwrap(), "only 1 of the");
}

#[test]
fn a_dictionary_gets_past_a_word_and_an_exit_code_can_be_success() {
    let package = Package::copy("readers");
    package.write("words.dict", "# one word\r\nword=\"reject\"");
    let flags = format!("--bin unruly {PATIENT} --seed 1 --dict words.dict --runs 3000");
    let ran = package.expect(1, &format!("macroonz cover run {flags} --stop-at-first"));
    assert_has(&ran.out, "input: \"reject\"");
    assert_has(&ran.out, "--success-code");
    package.expect(0, "macroonz cover replay --bin unruly --success-code 3");
}

#[test]
fn a_mistake_is_named() {
    let package = Package::copy("readers");
    package.write("bad.dict", "\n\"open");
    for (arguments, words) in [
        ("run", "--bin NAME"),
        ("run --bin nothing", "it has: "),
        ("run --bin tokens --dict bad.dict", "bad.dict"),
        ("run --bin tokens --campaign missing.toml", "missing.toml"),
        ("run tokens", "cover init"),
        ("reduce --bin tokens", "one FILE"),
    ] {
        assert_has(&package.expect(2, &format!("macroonz cover {arguments}")).err, words);
    }
}
