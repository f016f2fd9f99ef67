//! The recipes, with the real tools. A script stands in for cargo and for the program that it
//! builds, so that either can fail on demand.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use supervisor::{Exit, Finished, Job, Scratch};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(600);

/// Says that it built `./macroonz`.
const BUILDS: &str = r#"echo '{"target":{"name":"macroonz"},"executable":"./macroonz"}'"#;

fn xtask(args: &[&str], cargo: &str, macroonz: &str) -> Finished {
    let scratch = Scratch::new().unwrap();
    for (name, body) in [("cargo", cargo), ("macroonz", macroonz)] {
        let path = scratch.path().join(name);
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    // A missing tool fails the test here, where xtask would install it.
    let toolbox = toolbox::Toolbox::from_env().unwrap();
    for &tool in toolbox::Tool::ALL {
        toolbox.find(tool, None).unwrap();
    }
    Job::new(env!("CARGO_BIN_EXE_xtask"))
        .args(args)
        .env("CARGO", scratch.path().join("cargo"))
        .env("MACROONZ_TOOLS", toolbox.folder())
        .current_dir(scratch.path())
        .deadline(PATIENCE)
        .run()
        .unwrap()
}

#[track_caller]
fn assert_ends(finished: &Finished, code: i32, message: &str) {
    let stderr = String::from_utf8_lossy(&finished.stderr);
    assert_eq!(finished.exit, Exit::Code(code), "{stderr}");
    assert!(stderr.contains(message), "no {message:?} in:\n{stderr}");
}

#[test]
fn fuzz_passes_the_flags_in_and_the_exit_code_out() {
    let prints_args = r#"printf '%s|' "$@"; echo found >&2; exit 1"#;
    let finished = xtask(&["fuzz", "--out", "my findings"], BUILDS, prints_args);
    assert_ends(&finished, 1, "found");
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("fixtures").join("t27");
    let expected = format!("t27|fuzz|--fixtures|{}|--out|my findings|", fixtures.display());
    assert_eq!(String::from_utf8_lossy(&finished.stdout), expected);

    let finished = xtask(&["fuzz", "--fixtures=mine"], BUILDS, prints_args);
    assert_eq!(finished.stdout, b"t27|fuzz|--fixtures=mine|");
}

#[test]
fn fuzz_tells_its_own_failures_from_a_finding() {
    assert_ends(&xtask(&["fuzz"], "exit 101", ""), 2, "cannot build `macroonz`");
    assert_ends(&xtask(&["fuzz"], BUILDS, "kill -KILL $$"), 2, "was killed by SIGKILL");
}

#[test]
fn an_interrupted_fuzz_gets_time_to_report() {
    let reports = "trap 'sleep 0.2; echo partial report >&2; exit 2' TERM
        kill -INT $PPID
        while :; do sleep 0.1; done";
    assert_ends(&xtask(&["fuzz"], BUILDS, reports), 2, "partial report\nerror: interrupted");
}

#[test]
fn test_stops_at_the_first_failed_check() {
    let finished = xtask(&["test"], r#"echo "$1"; [ "$1" != test ]"#, "");
    assert_ends(&finished, 1, "The check of the tests failed");
    assert_eq!(finished.stdout, b"fmt\nfmt\nclippy\nclippy\ncheck\ntest\n");

    let cargo = r#"case $1 in
        doc) echo "$RUSTDOCFLAGS" ;;
        build) echo '{"target":{"name":"rucc-verify"},"executable":"./macroonz"}' ;;
    esac"#;
    let finished = xtask(&["test"], cargo, r#"echo "${1##*/} $2""#);
    assert_ends(&finished, 0, "All checks passed");
    assert_eq!(finished.stdout, b"-D warnings\nrules --no-cache\n");
    assert_ends(&xtask(&["test"], cargo, "echo refuted >&2; exit 1"), 1, "refuted");
}

#[test]
fn a_wrong_recipe_gets_the_usage() {
    assert_ends(&xtask(&["fuzzz"], "", ""), 2, "Usage: cargo xtask");
    assert_ends(&xtask(&[], "", ""), 2, "Usage: cargo xtask");
}
