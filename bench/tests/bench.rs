//! What the benchmarks make of a run's results. A script stands in for `macroonz`. And the
//! stand-in for t27b, under a real run.

use std::time::Duration;

use supervisor::{Exit, Job, Scratch};
use t27_fuzz::{Conclusion, EngineSettings, Engines, Fixtures, ReplayState, Seed, Settings};
use t27_lang::Overflow;
use toolbox::{Tool, Toolbox};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(600);

/// A run in which case 0 disagrees, and `$UNJUDGED` cases are unjudged.
const MACROONZ: &str = r#"#!/bin/sh
command=$2
shift 2
case $command in
fuzz)
    cases=$2
    while [ "$1" != --out ]; do shift; done
    mkdir -p "$2"
    head -c $((cases * 1024)) /dev/urandom >"${TMPDIR:-$2}/junk"
    echo '{"fuzz": {"seed": 7, "cases": '$cases', "agree": 0, "disagree": 1, "rejected": 0,
        "unjudged": '$UNJUDGED', "unjudged_causes": {"7:2": "zig hangs"}, "seeds": ["7:0"],
        "profile": {"file": "p.toml"}}}' >"$2/latest.json"
    sleep 2 ;;
gen)
    echo 'module M; fn f(a: u8) -> u8 { return a + a; } test t { assert_eq(f(1), 2); }' ;;
esac
"#;

/// Checks the exit code, and that each text is printed, with any run of spaces as one.
#[track_caller]
fn check(args: &str, env: &[(&str, &str)], code: i32, expected: &[&str]) {
    // A missing tool fails the test here, where a benchmark would install it.
    for tool in [Tool::T27c, Tool::Zig] {
        Toolbox::from_env().unwrap().find(tool, None).unwrap();
    }
    let scratch = Scratch::new().unwrap();
    let macroonz = scratch.path().join("macroonz");
    storage::write_executable(&macroonz, MACROONZ).unwrap();
    let job = Job::new(env!("CARGO_BIN_EXE_bench")).args(args.split(' '));
    let job =
        job.arg("--macroonz").arg(macroonz).env("TMPDIR", scratch.path()).env("UNJUDGED", "0");
    let job = env.iter().fold(job, |job, (name, value)| job.env(name, value));
    let ran = job.deadline(PATIENCE).run().unwrap();
    let printed = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
    assert_eq!(ran.exit, Exit::Code(code), "{printed}");
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    for text in expected {
        assert!(words.contains(text), "no {text:?} in:\n{printed}");
    }
}

#[test]
fn an_unjudged_case_gives_no_figure() {
    for name in ["t27", "t27-scale --short 1"] {
        check(name, &[("UNJUDGED", "1")], 2, &["did not judge all", "zig hangs"]);
    }
}

#[test]
fn disk_use_that_grows_with_the_cases_misses_its_target() {
    let expected = ["peak disk use 1.0 MiB", "peak disk use 4.0 MiB", "at most 120) MISSED"];
    check("t27-scale --short 1024 --long 4096", &[], 1, &expected);
}

#[test]
fn a_wrong_name_is_refused() {
    check("t28", &[], 2, &["t27, regressions, "]);
    check("regressions --regression none", &[], 2, &["there is no regression `none`"]);
}

#[test]
fn a_run_against_the_stand_in_for_t27b_fails_only_with_a_fault() {
    let (scratch, fixtures) = (Scratch::new().unwrap(), Fixtures::shipped().unwrap());
    let run = |runner: &str, cases, traps_by_kind, overflow| {
        let mut engines = EngineSettings::default();
        engines.names = vec!["t27b".into()];
        engines.t27b = Some(env!("CARGO_BIN_EXE_t27b-stand-in").into());
        (engines.runner, engines.traps_by_kind) = (Some(runner.into()), traps_by_kind);
        engines.overflow = overflow;
        let mut settings = Settings::new(scratch.path());
        (settings.seed, settings.cases, settings.reduce_time) =
            (Seed(2), Some(cases), Duration::ZERO);
        t27_fuzz::fuzz(&Engines::open(&engines).unwrap(), &fixtures, &settings, &|_| {}).unwrap()
    };
    let clean = run("env", 60, false, Overflow::Trap);
    assert_eq!(clean.conclusion, Conclusion::Clean, "{:?}", clean.reasons);
    assert!(clean.counts.known["trap-has-the-parsers-line"] > 0);
    assert!(clean.fixtures.iter().all(|replay| replay.state == ReplayState::StillFails));
    assert!(clean.fixtures.iter().any(|replay| replay.name == "cast-to-isize@t27b"));

    // Fixtures are replayed as recorded whatever the flags say, so that none passes for fixed.
    let late = run("env T27B_FAULT=late-line", 0, true, Overflow::Wrap);
    assert!(late.reasons.contains(&"1 fixture failing in a new way".into()), "{:?}", late.reasons);
}

#[test]
fn each_fault_of_the_stand_in_shows_in_a_module_that_has_its_construct() {
    let stand_in = env!("CARGO_BIN_EXE_t27b-stand-in");
    let module = [concat!(env!("CARGO_MANIFEST_DIR"), "/tests/every-t27b-fault.t27").into()];
    let check = |runner: String| {
        let mut engines = EngineSettings::default();
        engines.names = vec!["t27b".into()];
        (engines.t27b, engines.runner) = (Some(stand_in.into()), Some(runner));
        let checked = t27_fuzz::check(&Engines::open(&engines).unwrap(), &module).unwrap();
        checked[0].as_ref().unwrap().conclusion()
    };
    assert_eq!(check("env".into()), Conclusion::Clean);
    let listed = String::from_utf8(Job::new(stand_in).arg("faults").run().unwrap().stdout).unwrap();
    assert!(listed.lines().count() > 10, "{listed}");
    for (name, _) in listed.lines().filter_map(|row| row.split_once(' ')) {
        assert_eq!(check(format!("env T27B_FAULT={name}")), Conclusion::Findings, "{name}");
    }
}
