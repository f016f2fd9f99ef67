//! The recipes, with the real tools. A script stands in for cargo and for the program that it
//! builds, so that either can fail on demand.

use std::fs;
use std::path::Path;
use std::time::Duration;

use supervisor::{Exit, Finished, Job, Scratch};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(600);

/// Says that it built `./macroonz`.
const BUILDS: &str = r#"echo '{"target":{"name":"macroonz"},"executable":"./macroonz"}'"#;

/// Says that `./macroonz` is each of the programs.
const BUILDS_ALL: &str = r#"for name in compat macroonz rucc-verify; do
    echo '{"target":{"name":"'$name'"},"executable":"./macroonz"}'
done"#;

const FACTS: &str = "compat/release/facts.txt";

fn xtask(args: &[&str], cargo: &str, macroonz: &str) -> Finished {
    let scratch = Scratch::new().unwrap();
    for (name, body) in [("cargo", cargo), ("macroonz", macroonz)] {
        storage::write_executable(&scratch.path().join(name), format!("#!/bin/sh\n{body}\n"))
            .unwrap();
    }
    // A missing tool fails the test here, where xtask would install it.
    let toolbox = toolbox::Toolbox::from_env().unwrap();
    for &tool in toolbox::Tool::ALL.iter().chain(toolbox::Tool::SECOND_SOLVERS) {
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
    assert_ends(&finished, 1, "The check of the build of the tests failed");
    assert_eq!(finished.stdout, b"fmt\nfmt\nclippy\nclippy\ncheck\ndoc\ntest\n");
    assert_ends(&finished, 1, " s of CPU\nbuild of the tests   ");

    let cargo = format!(
        r#"case $1 in
            doc) echo "$RUSTDOCFLAGS" ;;
            build) {BUILDS_ALL} ;;
        esac"#
    );
    let program = |facts: &str, verify: &str| {
        format!(r#"if [ "$1" = facts ]; then {facts} "$2/{FACTS}"; else {verify}; fi"#)
    };
    let finished = xtask(&["test"], &cargo, &program("cat", r#"echo "${1##*/} $3""#));
    assert_ends(&finished, 0, "All checks passed");
    assert_eq!(finished.stdout, b"-D warnings\nspecs --no-cache\n");
    let refuted = program("cat", "echo refuted >&2; exit 1");
    assert_ends(&xtask(&["test"], &cargo, &refuted), 1, "refuted");
    assert_ends(&xtask(&["test"], &cargo, &program("sed 1d", "true")), 1, "release is broken");
}

/// Runs `compat` where cargo also does `also`, and today's facts are the release's after `sed`.
fn compat(also: &str, sed: &str) -> (Finished, String) {
    let cargo = format!("{BUILDS_ALL}; {also}");
    let facts = format!(r#"sed '{sed}' "$2/{FACTS}""#);
    let finished = xtask(&["compat"], &cargo, &facts);
    let printed = String::from_utf8(finished.stdout.clone()).unwrap();
    (finished, printed)
}

#[test]
fn compat_names_a_lost_flag_and_a_changed_fingerprint() {
    assert_ends(&compat("", "$a macroonz --new: takes a value").0, 0, "still there");
    let sed = "/^rucc-verify --plain:/d; s/^shipped c-index-unchecked: ./&0/";
    let (finished, printed) = compat("", sed);
    assert_ends(&finished, 1, "broken in 2 places");
    assert!(printed.contains("`rucc-verify --plain` is gone"), "{printed}");
    assert!(printed.contains("`shipped c-index-unchecked` was `"), "{printed}");
}

#[test]
fn compat_tells_a_lost_item_from_a_failed_build() {
    let fails = |target: &str| {
        format!(
            r#"echo 'use std::gone;' | rustc - --crate-type=lib --error-format=json 2>&1 |
                sed '1!d; s/.*/{{"target":{{"name":"{target}"}},"message":&}}/'; exit 101"#
        )
    };
    let (finished, printed) = compat(&fails("release"), "");
    assert_ends(&finished, 1, "broken in 1 place");
    assert!(printed.contains("unresolved import `std::gone`"), "{printed}");
    assert_ends(&compat(&fails("storage"), "").0, 2, "unresolved import `std::gone`");
    assert_ends(&compat("exit 101", "").0, 2, "cannot build");
}

#[test]
fn a_wrong_recipe_gets_the_usage() {
    assert_ends(&xtask(&["fuzzz"], "", ""), 2, "Usage: cargo xtask");
    assert_ends(&xtask(&[], "", ""), 2, "Usage: cargo xtask");
}

#[test]
fn dist_packs_the_programs_with_their_completions_notices_and_manual() {
    let scratch = Scratch::new().unwrap();
    let folder = scratch.path();
    let shell = |script: &str| {
        let finished = Job::new("sh").args(["-ec", script]).current_dir(folder).run().unwrap();
        assert_ends(&finished, 0, "");
        String::from_utf8(finished.stdout).unwrap()
    };
    // Only a real program can be stripped.
    let source = "#include <stdio.h>\nint main(int n, char **v) { puts(v[1]); puts(v[2]); }";
    fs::write(folder.join("program.c"), source).unwrap();
    shell("cc -o program program.c");
    let cargo = format!(
        r#"[ "$1" = build ] || exec {:?} "$@"
        for name in macroonz rucc-verify; do
            echo '{{"target":{{"name":"'$name'"}},"executable":{:?}}}'
        done"#,
        env!("CARGO"),
        folder.join("program"),
    );
    assert_ends(&xtask(&["dist", "--out", folder.to_str().unwrap()], &cargo, ""), 0, "");

    let name = format!("macroonz-{}-*-linux-*.tar.gz", env!("CARGO_PKG_VERSION"));
    shell(&format!("sha256sum --check {name}.sha256; tar -xzf {name} --strip-components=1"));
    assert_eq!(shell("bin/macroonz a b; bin/rucc-verify c d"), "a\nb\nc\nd\n");
    assert_eq!(
        shell("cd share; cat bash-*/*/macroonz zsh/*/_rucc-verify fish/*/macroonz.fish"),
        "completions\nbash\n--completions\nzsh\ncompletions\nfish\n",
    );
    shell("cd share/doc/macroonz; ls LICENSE README.md docs/install.md specs/t27/rules.md");

    let documents = folder.join("share/doc/macroonz");
    let pages = xtask::workspace::files(&documents, "md").unwrap();
    assert_eq!(xtask::links::broken(&pages).unwrap(), [""; 0]);
    // Of both programs, of a crate that comes without a licence file, and of the standard library.
    let notices = "cd share/doc/macroonz/third-party
        grep -q 'MIT License' nix-*/LICENSE.txt
        grep -q 'LLVM Exceptions' rustc_apfloat-*/LICENSE.txt
        grep -q 'LLVM Exceptions' cranelift-isle-*/LLVM-exception.txt
        ls rust/COPYRIGHT-library.html >/dev/null
        cat README.md";
    let index = shell(notices);
    assert!(index.contains("| clap ") && !index.contains("| proptest "), "{index}");
}
