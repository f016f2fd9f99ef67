//! What a command says that it checked and left out, and the verdict that follows.

use serde_json::{Value, json};

use crate::package::{PATIENT, Package, assert_has, findings};
use crate::targets::in_project;

/// What every command on `unruly` and `worn` leaves out, since those can start a program.
const CHILDREN: &str = "failures of the processes that it starts, unless it passes them on";

/// Each other omission's kind, and whether it was chosen.
fn omissions(report: &Value) -> Vec<(&str, bool)> {
    let all = report["account"]["omissions"].as_array().unwrap().iter();
    let (children, others): (Vec<_>, Vec<_>) = all.partition(|it| it["what"] == CHILDREN);
    assert_eq!(children.len(), 1);
    others.iter().map(|it| (it["kind"].as_str().unwrap(), it["chosen"] == true)).collect()
}

/// A run of `unruly` with this variable set, and its summary.
#[track_caller]
fn unruly(package: &Package, code: i32, variable: &str, flags: &str) -> (Value, String) {
    let run = format!("{variable} macroonz cover run --bin unruly {flags} --json run.json");
    let summary = package.expect(code, &format!("rm -rf fuzz/artifacts; {run}")).out;
    (package.json("run.json"), summary)
}

/// A run of the target `worn` on the desk's folder `corpus`.
#[track_caller]
fn worn(desk: &Package, code: i32, wear: &str, flags: &str) -> Value {
    let files = r#"--corpus "$desk/corpus" --artifacts "$desk/saved" --json "$desk/run.json""#;
    let run = format!("DESK=$desk WEAR='{wear}' macroonz cover run worn --seed 1 {flags} {files}");
    desk.expect(0, "rm -rf saved; mkdir -p corpus saved");
    desk.expect(code, &in_project(&run));
    desk.json("run.json")
}

#[test]
fn a_binary_is_given_its_time_and_every_file_and_must_do_some_work() {
    let package = Package::copy("readers");
    let stored = format!("{PATIENT} --runs 0 --corpus in");
    package.write("in/fine", "fine");
    let (mut clean, summary) = unruly(&package, 0, "", &stored);
    assert_eq!(omissions(&clean), []);
    clean["account"]["omissions"] = json!([]);
    let done = json!({
        "given": 1, "checked": 1, "searched": 0, "failures": 0, "omissions": [], "errors": [],
    });
    assert_eq!(clean["account"], done);
    assert_eq!(summary.matches("not checked").count(), 1, "{summary}");

    // What is passed over is named.
    package.write("in/.git/HEAD", "crash");
    package.write("saved/renamed", "crash");
    let (named, summary) = unruly(&package, 0, "", &format!("{stored} --artifacts saved"));
    assert_eq!(omissions(&named), [("files", true); 2]);
    assert_has(&summary, "not checked: saved/renamed: ");
    let replay = format!("macroonz cover replay --bin unruly {PATIENT}");
    assert_has(&package.expect(0, &format!("{replay} in")).out, "not checked: in/.git: ");
    let typo = package.expect(2, "macroonz cover run --bin unruly --runs 0 --corpus typo");
    assert_has(&typo.err, "`typo`: there is no such folder");
    let typo = package.expect(2, "macroonz cover run --bin unruly --runs 1 --fuzz-dir typo");
    assert_has(&typo.err, "`typo`: there is no such folder");
    let (first, _) = unruly(&package, 0, "", &format!("{PATIENT} --runs 1 --corpus new"));
    assert!(first["account"]["omissions"].as_array().unwrap().iter().any(|it| it["what"] == "new"));

    // A replay file is its input, behind a link in a hidden folder too.
    package.write("bad/bad", "crash");
    let (failed, _) = unruly(&package, 1, "", &format!("{PATIENT} --runs 0 --corpus bad"));
    let record = findings(&failed)["panic"]["replay_file"].as_str().unwrap();
    package.expect(0, &format!("mkdir far in/.old; cp {record} far; ln -s ../../far in/.old"));
    unruly(&package, 1, "", &stored);
    package.expect(1, &format!("{replay} in"));
    package.expect(1, &format!("macroonz cover report --bin unruly {PATIENT} in"));
    package.expect(0, r#"sed -i 's/"version": *1/"version": 99/' far/*"#);
    assert_has(&unruly(&package, 2, "", &stored).1, "version 99");
    package.expect(0, "rm -r in/.old in/.git");

    // The stored inputs take none of the search's time, but they can spend its budget.
    let timed = format!("{PATIENT} --seconds 1 --corpus in --no-audit");
    let (slow, _) = unruly(&package, 0, "UNRULY_SLEEPS=1100", &timed);
    assert_eq!(
        (&slow["account"]["searched"], omissions(&slow)),
        (&json!(1), vec![("audit", true)])
    );
    package.write("one/fine", "fine");
    package.write("spent.toml", "budgets.attempts = 1");
    let (spent, _) =
        unruly(&package, 2, "", &format!("{PATIENT} --corpus one --campaign spent.toml"));
    assert_eq!(omissions(&spent), [("search", false)]);

    let flags = format!("{PATIENT} --runs 100 --corpus one");
    let (idle, summary) = unruly(&package, 2, "UNRULY_GIVES_UP=1", &flags);
    assert_eq!(omissions(&idle), [("code", false)]);
    assert_has(&summary, "COULD NOT CHECK: no input reached more than the first, of 101");
    let (allowed, _) =
        unruly(&package, 0, "UNRULY_GIVES_UP=1", &format!("{flags} --allow-one-path"));
    assert_eq!(omissions(&allowed), [("code", true)]);

    package.expect(0, "mkdir many; for n in $(seq 100); do echo $n > many/$n; done");
    let all_idle = package.expect(2, &format!("UNRULY_GIVES_UP=1 {replay} many"));
    assert_has(&all_idle.out, "no input reached more than the first, of 100");

    // One timeout that does not come again is a warning, and two are a finding.
    let flags = "--runs 0 --corpus odd --timeout-ms 1500";
    package.write("odd/fine", "fine");
    package.write("odd/1", "odd");
    let (once, _) = unruly(&package, 0, "UNRULY_ONCE=$PWD/flag", flags);
    assert_eq!(once["warnings"][0]["title"], "a fresh process timed out");
    package.write("odd/2", "odd again");
    let (twice, _) = unruly(&package, 1, "UNRULY_ONCE=$PWD/flag", flags);
    assert_eq!(findings(&twice)["timeout"]["reduction"], "flaky");
}

#[test]
fn a_failure_in_a_run_on_the_side_is_not_dropped() {
    let package = Package::copy("readers");
    package.write("one/fine", "fine");
    let flags = format!("{PATIENT} --corpus one");
    let blank = "UNRULY_NEEDS_WORDS=1";
    let (_, summary) = unruly(&package, 0, blank, &format!("{flags} --runs 0"));
    assert_has(&summary, r#"not checked: the input "\n": the binary failed"#);
    for (how, limit) in [("thread", PATIENT), ("hang", "--timeout-ms 300")] {
        let stored = format!("{limit} --corpus one --runs 0");
        let (_, summary) = unruly(&package, 0, &format!("UNRULY_NEEDS_WORDS={how}"), &stored);
        assert_has(&summary, r#"not checked: the input "\n""#);
    }
    unruly(&package, 1, blank, &format!("{flags} --runs 1 --seed 1"));

    // Two processes for the probe and for each input come before the look at their paths.
    package.expect(0, "mkdir ten; for n in $(seq 10); do echo $n > ten/$n; done");
    let replay = format!("UNRULY_LOG=$PWD/log macroonz cover replay --bin unruly {PATIENT} ten");
    assert_has(&package.expect(2, &replay).err, "passed, and then failed when it ran again");

    // Artifacts are not among the inputs that took one path.
    let run = format!("macroonz cover run --bin unruly {flags} --runs 0 --json run.json");
    package.expect(0, &format!("rm -r fuzz/artifacts/*; cp -r ten fuzz/artifacts/unruly; {run}"));
    assert_eq!(omissions(&package.json("run.json")), []);

    let low = package.expect(0, &format!("{run} --memory-mib 8")).out;
    assert_has(&low, "not checked: brief peaks of memory below");
}

#[test]
fn no_excused_input_or_lost_profile_makes_up_for_a_corpus_of_one_path() {
    let desk = Package::empty();
    desk.write("Cargo.toml", "[package]\nname = 'p'\nedition = '2024'\n[workspace]");
    let main = r#"unsafe extern "C" { fn _exit(code: i32); }
    fn main() {
        let input = std::io::read_to_string(std::io::stdin()).unwrap();
        assert!(input != "known", "a known fault");
        if input == "vanishes" { unsafe { _exit(0) } }
        if input.len() < 99 { std::process::exit(0) }
        println!("the work");
    }"#;
    desk.write("src/main.rs", main);
    desk.write("fuzz/expected-panics.toml", "version = 1\n[[panic]]\nmessage = 'known fault'");
    desk.expect(0, "mkdir in; for n in $(seq 100); do echo $n > in/$n; done; printf known > in/k");
    for command in ["replay", "report"] {
        let ran = desk.expect(2, &format!("macroonz cover {command} --bin p {PATIENT} in"));
        assert_has(&ran.out, "never ran");
    }
    desk.expect(0, "mkdir lost; printf a > lost/a; printf vanishes > lost/b");
    let ran = desk.expect(2, &format!("macroonz cover report --bin p {PATIENT} --jobs 1 lost"));
    assert_has(&ran.err, "profile");
}

#[test]
fn an_input_that_is_only_rejected_is_named() {
    let desk = Package::empty();
    desk.write("saved/crash-1", [0, 0]);
    let cover = |code, command: &str| {
        let ran = desk
            .expect(code, &in_project(&format!("WEAR=reject macroonz cover {command} {PATIENT}")));
        assert_has(&ran.out, "the target returns `Corpus::Reject`");
    };
    desk.write("corpus/.gitkeep", "");
    cover(0, r#"run worn --runs 0 --corpus "$desk/corpus" --artifacts "$desk/saved""#);
    cover(0, r#"replay worn "$desk/saved""#);
    cover(2, r#"run worn --runs 0 --corpus "$desk/saved" --artifacts "$desk/corpus""#);
    cover(2, r#"report worn "$desk/saved" --out "$desk/page""#);
}

#[test]
fn what_a_scout_meets_again_and_again_fails_the_run() {
    let desk = Package::empty();
    let flags = "--runs 100000 --stop-at-first";
    let deadlock = worn(&desk, 1, "deadlock", &format!("{flags} --timeout-ms 1500"));
    assert_eq!(findings(&deadlock)["timeout"]["reduction"], "scout-only");
    let leak = worn(&desk, 1, "leak", &format!("{flags} {PATIENT} --memory-mib 64"));
    assert_eq!(findings(&leak)["memory-exhaustion"]["reduction"], "scout-only");
    let killed = worn(&desk, 2, "kill", &format!("--runs 200 {PATIENT}"));
    assert_eq!(omissions(&killed), [("failures", false)]);
}

#[test]
fn the_end_of_the_time_drops_no_failure() {
    let early = worn(&Package::empty(), 1, "early panic", &format!("--seconds 1 {PATIENT}"));
    assert_has(findings(&early)["panic"]["title"].as_str().unwrap(), "never finished");
    let late = worn(&Package::empty(), 1, "late hang", "--seconds 1 --timeout-ms 2000");
    assert_eq!(findings(&late)["timeout"]["reduction"], "scout-only");
}

#[test]
fn a_scout_that_fails_after_its_last_input_fails_the_run() {
    let desk = Package::empty();
    desk.write("corpus/only", "a");
    for (wear, kind) in [("idle panic", "panic"), ("idle abort", "abort")] {
        desk.expect(0, "rm -f go gone");
        let report = worn(&desk, 1, wear, &format!("--runs 0 {PATIENT}"));
        assert_eq!(findings(&report)[kind]["reduction"], "scout-only");
    }
}

#[test]
fn a_scout_that_fails_at_its_exit_fails_the_run() {
    for (wear, end) in [("caught at exit", "--runs 200"), ("at exit", "--seconds 1")] {
        let report = worn(&Package::empty(), 1, wear, &format!("{end} {PATIENT}"));
        assert_eq!(findings(&report)["panic"]["reduction"], "scout-only");
    }
}

#[test]
fn a_pass_under_a_wider_limit_than_a_findings_is_no_fix() {
    let desk = Package::empty();
    desk.write("corpus/only", "a");
    let report = worn(&desk, 1, "spike", &format!("--runs 0 --memory-mib 16 {PATIENT}"));
    let file = report["findings"][0]["replay_file"].as_str().unwrap();
    let replay = in_project(&format!("WEAR=spike macroonz cover replay worn {PATIENT} '{file}'"));
    assert_has(&desk.expect(0, &replay).out, "it was saved under --memory-mib 16");
}

#[test]
fn a_stored_input_that_fails_only_alone_fails_the_run() {
    let desk = Package::empty();
    desk.write("corpus/first", "a");
    desk.write("corpus/second", "needy");
    let report = worn(&desk, 1, "needy", &format!("--runs 0 {PATIENT}"));
    assert_eq!(findings(&report)["panic"]["input"], "needy");
}

#[test]
fn a_target_must_do_its_work() {
    let flags = format!("--runs 200 {PATIENT}");
    assert_eq!(omissions(&worn(&Package::empty(), 0, "none", &flags)), []);
    let idle = [("code", false)];
    assert_eq!(omissions(&worn(&Package::empty(), 2, "return", &flags)), idle);

    let desk = Package::empty();
    let exited = worn(&desk, 1, "exit", &format!("{flags} --stop-at-first"));
    let found = findings(&exited)["exit-code"];
    assert_has(found["stderr"].as_str().unwrap(), "called exit, and did not return");
    desk.expect(1, &in_project(&format!("WEAR=exit {}", found["replay"].as_str().unwrap())));
    let allowed = worn(&desk, 2, "exit", &format!("--runs 100 {PATIENT} --success-code 0"));
    assert_eq!(omissions(&allowed), idle);
}

#[test]
fn a_target_that_calls_no_library_is_idle_only_if_there_is_code_to_call() {
    let desk = Package::empty();
    desk.write("Cargo.toml", "[package]\nname = 'p'\nedition = '2024'");
    desk.write("src/lib.rs", "//! Nothing.\n");
    let run = format!("macroonz cover run --runs 200 --no-audit {PATIENT}");
    desk.expect(0, "macroonz cover init");
    let body = "#![no_main]\nlibfuzzer_sys::fuzz_target!(|d: &[u8]| _ = std::hint::black_box(d));";
    desk.write("fuzz/fuzz_targets/fuzz_target_1.rs", body);
    desk.expect(0, &run);
    desk.write("src/lib.rs", "pub fn parse() {}");
    assert_has(&desk.expect(2, &run).out, "only the program's own file ran");
}

#[test]
fn an_exit_on_any_thread_or_a_brief_peak_of_memory_fails_a_replay() {
    let desk = Package::empty();
    desk.write("input", "a");
    desk.expect(1, &in_project(r#"WEAR='exit aside' macroonz cover replay worn "$desk/input""#));
    let spike = r#"WEAR=spike macroonz cover replay worn --memory-mib 16 "$desk/input""#;
    desk.expect(1, &in_project(spike));
}

#[test]
fn no_hook_hides_a_panic_from_a_scout() {
    let files = r#"--corpus "$desk/corpus" --artifacts "$desk/saved""#;
    let run = format!("macroonz cover run hushed --runs 200 --stop-at-first {PATIENT} {files}");
    Package::empty().expect(1, &in_project(&run));
}

#[test]
fn two_checkouts_may_share_a_target_folder() {
    let desk = Package::empty();
    let main = r#"fn main() {
        std::io::read_to_string(std::io::stdin()).unwrap();
        if std::env::args().len() > 1 { END }
        work();
    }
    fn work() { WORK }"#;
    let checkouts = [("good", "", ""), ("bad", "", "panic!()"), ("idle", "usage()", "panic!()")];
    for (name, end, work) in checkouts {
        let mut main = main.replace("END", end).replace("WORK", work);
        if name == "idle" {
            main = main.replace("> 1", "< 2") + "\nfn usage() { std::process::exit(0) }";
        }
        desk.write(&format!("{name}/Cargo.toml"), "[package]\nname = 'p'\n[workspace]");
        desk.write(&format!("{name}/src/main.rs"), &main);
    }
    let cover = |name: &str, command: &str| {
        format!("cd {name}; CARGO_TARGET_DIR=../shared macroonz cover {command} --bin p {PATIENT}")
    };
    desk.expect(0, &cover("good", "replay Cargo.toml"));
    desk.expect(1, &cover("bad", "replay Cargo.toml"));
    // Its counters say that `main` ran to its end.
    desk.expect(0, "mkdir in; for n in $(seq 100); do echo $n > in/$n; done");
    assert_has(&desk.expect(2, &cover("idle", "replay ../in")).out, "main.rs:6 never ran");
}

#[test]
fn a_binary_that_accepts_no_input_is_remarked_on() {
    let desk = Package::empty();
    desk.write("Cargo.toml", "[package]\nname = 'p'\n[workspace]");
    let main = r#"fn main() {
        let text = std::io::read_to_string(std::io::stdin()).unwrap();
        if text.len() > 2 { std::process::exit(1) }
        std::process::exit(i32::from(text != "ok"))
    }"#;
    desk.write("src/main.rs", main);
    desk.expect(0, "mkdir in; for n in $(seq 12); do echo $n > in/$n; done");
    let run = format!("macroonz cover run --bin p --success-code 1 --runs 0 --corpus in {PATIENT}");
    let remark = "none ended with the exit code 0";
    assert_has(&desk.expect(0, &run).out, remark);
    desk.write("in/ok", "ok");
    assert!(!desk.expect(0, &run).out.contains(remark));
}

#[test]
fn code_of_your_own_that_has_no_points_is_named() {
    let desk = Package::empty();
    desk.write("Cargo.toml", "[package]\nname = 'p'\nedition = '2024'\n[workspace]");
    let main = r#"macro_rules! whole { ($name:ident, $body:expr) => { fn $name() { $body } } }
    whole!(peek, unsafe { std::hint::black_box(std::ptr::read(&0)); });
    trait Work { async fn hidden(); }
    #[automatically_derived]
    impl Work for u8 {
        async fn hidden() {
            println!();
        }
    }
    #[rustfmt::skip]
    async fn seen() {
        println!();
    }
    fn main() {
        std::io::read_to_string(std::io::stdin()).unwrap();
        std::hint::black_box((peek(), u8::hidden(), seen()));
    }"#;
    desk.write("src/main.rs", main);
    let run = format!("macroonz cover run --bin p --runs 2 {PATIENT}");
    let summary = desk.expect(0, &run).out;
    assert_has(&summary, "the coverage of the function at src/main.rs:6: ");
    assert_has(&summary, "makes some that has no points, from src/main.rs");
}
