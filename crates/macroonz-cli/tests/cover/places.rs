//! Failures that only their backtraces tell apart.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::package::{PATIENT, Package, assert_has, findings};
use crate::targets::{fuzz, in_project};

/// A run of these stored inputs, and the functions of each finding's backtrace by its input.
fn run(desk: &Package, inputs: &str, flags: &str) -> (Value, BTreeMap<String, String>) {
    inputs.split(' ').for_each(|input| desk.write(&format!("corpus/{input}"), input));
    let report = fuzz(desk, 1, "corpus", &format!("places --runs 0 {flags}"));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let row = |found: &Value| {
        let frames = found["backtrace"].as_array().unwrap().iter().map(text);
        let mut functions: Vec<_> =
            frames.map(|it| it.split(' ').next().unwrap().to_owned()).collect();
        functions.dedup();
        (text(&found["input"]), functions.join(" ").replace("places::", ""))
    };
    let found = report["findings"].as_array().unwrap().iter().map(row).collect();
    (report, found)
}

#[test]
fn each_place_is_a_finding_and_reduction_stays_there() {
    let desk = Package::empty();
    let (report, found) = run(&desk, "h. t. p. q. ab. d. s. w. x. m. j.", PATIENT);
    let expected = [
        ("ab", "fuzz_target!"),
        ("d", "descend"),
        ("h", "byte header fuzz_target!"),
        ("j", "byte trailer fuzz_target!::{closure#0}"),
        ("m", "fuzz_target!"),
        ("p", "fuzz_target!"),
        ("q", "fuzz_target!"),
        ("s", "sink"),
        ("t", "byte trailer fuzz_target!"),
        ("w", "weigh fuzz_target!"),
    ];
    assert_eq!(found, expected.map(|(input, calls)| (input.into(), calls.into())).into());
    let all = report["findings"].as_array().unwrap();
    let of = |input: &str| all.iter().find(|found| found["input"] == input).unwrap();
    assert_eq!(of("m")["fingerprint"]["kind"], "memory-exhaustion");
    assert_eq!(of("h")["backtrace"][0], "places::byte at troubles/fuzz_targets/places.rs:8:5");

    // A replay file knows its callers, and one from before they were kept matches any.
    let mut record = desk.json(of("h")["replay_file"].as_str().unwrap());
    record["callers"] = of("t")["callers"].clone();
    desk.write("other.replay.json", record.to_string());
    record.as_object_mut().unwrap().remove("callers");
    desk.write("old.replay.json", record.to_string());
    let replay = |name| {
        let command =
            format!(r#"macroonz cover replay places {PATIENT} "$desk/{name}.replay.json""#);
        desk.expect(1, &in_project(&command)).out
    };
    assert_has(&replay("old"), "reproduced");
    let other = replay("other");
    assert_has(&other, "\n  in places::header at troubles/fuzz_targets/places.rs:12:");
    assert_has(&other, "called by places::header, called by fuzz_target!; it was at ");
}

#[test]
fn a_hang_is_placed_in_the_function_that_does_not_return() {
    let (_, found) = run(&Package::empty(), "l l. z", "--timeout-ms 300");
    let expected = [("l", "spin fuzz_target!"), ("z", "doze fuzz_target!")];
    assert_eq!(found, expected.map(|(input, calls)| (input.into(), calls.into())).into());
}

fn hidden(desk: &Package, code: i32, bug: &str, flags: &str) -> Value {
    desk.write("campaign.toml", format!("env.BUG = '{bug}'"));
    let flags = format!(r#"hidden --seed 1 --campaign "$desk/campaign.toml" {flags}"#);
    fuzz(desk, code, &format!("corpus-{bug}"), &flags)
}

#[test]
fn edges_counts_and_stretches_lead_to_what_regions_do_not() {
    let flags = format!("{PATIENT} --stop-at-first --runs 20000000 --max-len 300000");
    for (bug, title) in
        [("macro", "behind a macro"), ("loop", "far into a loop"), ("nest", "stack overflow")]
    {
        let report = hidden(&Package::empty(), 1, bug, &flags);
        assert_has(report["findings"][0]["title"].as_str().unwrap(), title);
    }
}

#[test]
fn hints_stay_out_of_the_corpus_and_a_later_run_resumes_them() {
    let desk = Package::empty();
    let run = |runs: u32| {
        let flags =
            format!(r#"--corpus "$desk/corpus" --artifacts "$desk/artifacts" --runs {runs}"#);
        let hints = "$CARGO_TARGET_DIR/macroonz/cover/resumed/hints";
        let run = format!(
            "BUG=none macroonz cover run resumed {PATIENT} --allow-one-path --seed 1 {flags}"
        );
        desk.expect(
            0,
            &in_project(&format!(r#"{run} && rm -rf "$desk/hints" && cp -R "{hints}" "$desk""#)),
        );
        let deepest = |folder| {
            let right =
                |input: Vec<u8>| input.iter().zip(b"K7w%Q").take_while(|(a, b)| a == b).count();
            desk.files(folder).into_values().map(right).max().unwrap()
        };
        (deepest("corpus"), deepest("hints"))
    };
    let (corpus, hints) = run(100_000);
    assert!(corpus < hints, "{corpus} bytes are right in the corpus, and {hints} in a hint");
    // A run leaves only the hints that its scouts hold.
    assert_eq!(run(1), (corpus, hints));
}

#[test]
fn a_known_hang_is_soon_left_alone() {
    let report = hidden(&Package::empty(), 1, "hang", "--timeout-ms 300 --runs 300000");
    let hits = findings(&report)["timeout"]["hits"].as_u64().unwrap();
    // One input in 30 hangs.
    assert!(hits + report["cut_off"].as_u64().unwrap() < 100, "{report}");
}

#[test]
fn only_a_sanitizer_sees_a_read_past_the_input_and_a_run_without_one_says_so() {
    let desk = Package::empty();
    let flags = format!("{PATIENT} --runs 20000 --stop-at-first");
    let blind = hidden(&desk, 0, "overrun", &flags);
    let omission = &blind["account"]["omissions"].as_array().unwrap().last().unwrap()["why"];
    assert_has(omission.as_str().unwrap(), "hidden.rs:39. Use --sanitizer address");

    let desk = Package::empty();
    let report = hidden(&desk, 1, "overrun", &format!("{flags} --sanitizer address"));
    let found = findings(&report)["sanitizer"];
    assert_eq!((&found["input"], &found["reduction"]), (&"000".into(), &"minimal".into()));
    let replayed = desk.expect(1, &in_project(found["replay"].as_str().unwrap())).out;
    assert_has(&replayed, "sanitizer report at troubles/fuzz_targets/hidden.rs:39:");
    assert_has(&replayed, "AddressSanitizer: heap-buffer-overflow\n");
    assert_has(&replayed, "| READ of size 1");
    assert!(!replayed.contains("not checked"), "{replayed}");

    for command in ["replay", "reduce", r#"report --out "$desk/a""#, r#"minimize --out "$desk/b""#]
    {
        let inputs = if command == "reduce" { "/*" } else { "" };
        let command = format!(
            r#"BUG=overrun macroonz cover {command} hidden {PATIENT} "$desk/artifacts"{inputs}"#
        );
        let said = desk.expect(0, &in_project(&command)).out;
        assert_has(&said, "a pass without one shows no fix");
        assert_has(&said, "not checked: memory errors in unsafe code");
    }
}

#[test]
fn a_sanitizer_that_is_asked_for_leaks_sees_them() {
    let desk = Package::empty();
    desk.write("input", "abc");
    let replay =
        format!(r#"macroonz cover replay hidden {PATIENT} --sanitizer address "$desk/input""#);
    desk.expect(0, &in_project(&format!("BUG=leak {replay}")));
    desk.expect(1, &in_project(&format!("BUG=leak ASAN_OPTIONS=detect_leaks=1 {replay}")));

    desk.write("corpus-leak/input", "abc");
    let flags = format!("{PATIENT} --runs 0 --sanitizer address");
    let files = r#"--corpus "$desk/corpus-leak" --artifacts "$desk/saved" --json "$desk/run.json""#;
    let run = format!("macroonz cover run hidden {flags} {files}");
    desk.expect(1, &in_project(&format!("BUG=leak ASAN_OPTIONS=detect_leaks=1 {run}")));
    let report = desk.json("run.json");
    let printed = findings(&report)["sanitizer"]["replay"].as_str().unwrap();
    desk.expect(1, &in_project(&format!("BUG=leak {printed}")));
    desk.write("saved/leak-0", "abcd");
    let said = desk.expect(0, &in_project(&format!("BUG=leak {run}"))).out;
    assert_eq!(said.matches("saved for a leak").count(), desk.files("saved").len(), "{said}");

    desk.write(".cargo/config.toml", "env = { BUG = 'leak', ASAN_OPTIONS = 'detect_leaks=1' }");
    desk.expect(1, &in_project(&format!(r#"cd "$desk"; {replay} --fuzz-dir "$OLDPWD""#)));
}

#[test]
fn memory_past_the_limit_fails_though_it_is_brief_untouched_or_refused() {
    let flags = format!("{PATIENT} --memory-mib 64 --stop-at-first");
    let is_exhausted = |report: Value| {
        assert_eq!(findings(&report)["memory-exhaustion"]["reduction"], "minimal", "{report}");
    };
    for bug in ["spike", "untouched"] {
        is_exhausted(hidden(&Package::empty(), 1, bug, &format!("{flags} --runs 200000")));
    }
    for (bug, sanitizer) in
        [("fallible", "none"), ("fallible", "address"), ("untouched", "address")]
    {
        let desk = Package::empty();
        desk.write(&format!("corpus-{bug}/hit"), b"a\x9c");
        is_exhausted(hidden(&desk, 1, bug, &format!("{flags} --runs 0 --sanitizer {sanitizer}")));
    }
    let sanitized = format!("{flags} --runs 200000 --sanitizer address");
    is_exhausted(hidden(&Package::empty(), 1, "refused", &sanitized));
    let report = hidden(&Package::empty(), 0, "fallible", &format!("{PATIENT} --runs 50"));
    assert_has(&report["account"]["omissions"].to_string(), "handles their refusal");
}

#[test]
fn the_time_of_init_is_not_the_inputs() {
    let desk = Package::empty();
    for (code, input) in [(0, "pass"), (1, "hang")] {
        desk.write(input, input);
        let replay =
            format!(r#"BUG=slow macroonz cover replay hidden --timeout-ms 300 "$desk/{input}""#);
        desk.expect(code, &in_project(&replay));
    }
}
