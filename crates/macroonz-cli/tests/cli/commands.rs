//! Each command, used as intended.

use crate::support::{Desk, samples};

#[test]
fn tools_shows_what_is_there_and_install_leaves_that_alone() {
    for command in ["macroonz tools", "macroonz tools install"] {
        let ran = Desk::new().sh(command);
        assert_eq!(ran.code, 0, "{ran:?}");
        let words = ran.out.split_whitespace().collect::<Vec<_>>().join(" ");
        for tool in ["t27c 0.5.2", "zig 0.16.0", "z3 5.5.0", "llvm-profdata 22.", "llvm-cov 22."] {
            assert!(words.contains(tool), "{ran:?}");
        }
    }
    let one = Desk::new().sh("macroonz tools install z3");
    assert_eq!((one.code, one.out.lines().count()), (0, 2), "{one:?}");
}

#[test]
fn the_llvm_tools_are_those_of_the_compiler_that_cover_would_use() {
    let desk = Desk::new();
    for pin in ["nightly-2020-02-02", "1.61.0"] {
        let script = format!("unset RUSTUP_TOOLCHAIN; echo {pin} > rust-toolchain");
        let ran = desk.sh(&format!("{script}; macroonz tools install llvm-cov"));
        assert!(ran.code == 0 && ran.out.contains("llvm-cov"), "{ran:?}");
    }
    desk.script("other", r#"rustc "$@" | sed 's/^LLVM version: .*/LLVM version: 7.0.0/'"#);
    let ran = desk.sh(r#"rm rust-toolchain; RUSTC="$PWD/other" macroonz tools"#);
    assert!(ran.code == 2 && ran.err.contains("llvm-cov 7 "), "{ran:?}");
}

#[test]
fn check_gives_one_line_a_file_that_starts_with_its_class() {
    let (desk, samples) = (Desk::new(), samples());
    let agreeing = desk.sh(&format!("macroonz t27 check {samples}/agree/*.t27"));
    assert_eq!((agreeing.code, agreeing.out.lines().count()), (0, 68), "{agreeing:?}");
    assert!(agreeing.out.lines().all(|line| line.starts_with("AGREE ")));

    let classes = |out: &str| {
        out.lines().map(|l| l.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let ran = desk.sh(&format!("macroonz t27 check {samples}/disagree/zig_[bn]*.t27"));
    assert_eq!(classes(&ran.out), ["REFERENCE_REJECTED", "REFERENCE_BUG", "REFERENCE_BUG"]);
    assert_eq!(ran.code, 1);

    let ran = desk.sh(&format!(
        r#"{{ printf '\357\273\277'; sed 's/$/\r/' {samples}/agree/neg.t27; }} > 'from windows.t27'
           echo 'module M; fn (' > broken.t27
           macroonz t27 check broken.t27 missing.t27 'from windows.t27'"#
    ));
    assert_eq!(classes(&ran.out), ["UNJUDGED", "UNJUDGED", "AGREE"]);
    assert!(ran.code == 2 && ran.out.contains("rejected by t27c"), "{ran:?}");
}

#[test]
fn check_walks_a_folder_and_never_blames_the_user_for_what_the_model_lacks() {
    let desk = Desk::new();
    let ran = desk.sh("mkdir -p specs/lib specs/.old empty
        echo 'module one;
pub fn one() -> u8 { return 1; }
test t { assert_eq(one(), 2); }' > specs/lib/one.t27
        echo 'module top;
use lib::one;
fn id(a: anytype) -> u8 { return a; }
test t { assert_eq(id(one()), 1); }' > specs/top.t27
        macroonz t27 check specs --json check.json");
    let lines: Vec<_> = ran.out.lines().collect();
    assert!(lines[0].starts_with("AGREE specs/lib/one.t27: FAILING | "), "{ran:?}");
    assert!(lines[1].starts_with("UNJUDGED specs/top.t27: model: not supported yet: "), "{ran:?}");
    assert!(lines[1].contains("reference: passed") && lines.len() == 2, "{ran:?}");
    assert!(
        ran.code == 2 && !ran.err.contains("error") && ran.err.contains("specs/.old"),
        "{ran:?}"
    );
    let json: serde_json::Value = serde_json::from_str(&desk.read("check.json")).unwrap();
    assert_eq!(json["states"], serde_json::json!({"failing": 1, "not-supported": 1}));
    assert_eq!(json["lacking"]["model"][0]["run"], 1);
    let used = desk.sh("echo 'use lib::one;
fn unused(a: anytype) { _ = a; }
test t
    given x = one()
    then x == 1
test waits { while (one() == 1) {} }' > specs/lib/two.t27
        macroonz t27 check specs/lib --timeout-ms 100");
    assert!(used.code == 0 && used.out.contains("waits: hang"), "{used:?}");
    assert!(used.err.contains("no test reaches it: line 2: not supported yet"), "{used:?}");
    assert_eq!(desk.sh("macroonz t27 check specs/lib empty").code, 2);
}

#[test]
fn reduce_makes_a_fixture_whose_header_can_be_edited_and_renewed() {
    let desk = Desk::new();
    let ran = desk.sh(&format!(
        "mkdir mine; macroonz t27 reduce --no-fixtures {}/disagree/zig_neg_* > mine/neg.t27",
        samples()
    ));
    let fixture = desk.read("mine/neg.t27");
    assert!(ran.code == 1 && fixture.contains("// class: REFERENCE_BUG\n"), "{ran:?}");
    assert!(!fixture.contains("fn run") && fixture.contains("return -("), "{fixture}");

    let ran = desk.sh("sed -i 's/title: .*/title: Mine/; s/observed: .*/observed: 9/' mine/neg.t27
         macroonz t27 reduce --no-reduce mine/neg.t27 -o mine/neg.t27
         macroonz t27 markdown neg --fixtures mine");
    let without_title = |text: &str| text.lines().skip(2).collect::<Vec<_>>().join("\n");
    assert_eq!(without_title(&desk.read("mine/neg.t27")), without_title(&fixture));
    assert!(ran.code == 0 && ran.out.contains("\n# Mine\n"), "{ran:?}");
    let refused = desk.sh("macroonz t27 markdown bool-cast").out;
    assert!(refused.contains("@intCast(a)") && refused.contains("\ncase.zig:"), "{refused}");

    let agreeing = desk.sh(&format!("macroonz t27 reduce {}/agree/neg.t27", samples()));
    assert!(agreeing.code == 0 && agreeing.out.is_empty(), "{agreeing:?}");
}

#[test]
fn a_run_can_be_repeated_split_and_merged_and_gen_prints_its_cases() {
    let desk = Desk::new();
    let fuzz = "macroonz t27 fuzz --cases 40 --seed 3 --no-avoid --no-reduce";
    let ran = desk.sh(&format!("{fuzz} --out 'the run'"));
    let report = desk.report("the run");
    assert!(ran.code == 1 && ran.out.starts_with("seed 3\n"), "{ran:?}");
    assert_eq!((&report["cases"], &report["unjudged"]), (&40.into(), &0.into()));
    assert_eq!(report["tools"][0]["version"], "0.5.2");
    assert!(ran.out.lines().count() <= 24, "{}", ran.out);

    let repeat = ran.out.lines().find_map(|line| line.strip_prefix("repeat: ")).unwrap();
    let merged = desk.sh(&format!(
        "{repeat} --shard 0/2 --jobs 1; {fuzz} --shard 1/2 --out other
         macroonz t27 merge t27-fuzz other --out merged"
    ));
    assert_eq!(merged.code, 1, "{merged:?}");
    for key in ["cases", "agree", "disagree", "rejected", "seeds", "classes", "constructs"] {
        assert_eq!(desk.report("merged")[key], report[key], "{key}");
    }

    let case = report["seeds"][0].as_str().unwrap().strip_prefix("3:").unwrap();
    let profile = report["profile"]["file"].as_str().unwrap();
    for flag in [&format!("--profile 'the run/{profile}'"), "--no-avoid"] {
        let printed = desk.sh(&format!("macroonz t27 gen --seed 3 --case {case} {flag}")).out;
        assert!(printed.starts_with("module "));
        assert!(desk.read(&format!("the run/cases/3-{case}.t27")).starts_with(&printed));
    }
    desk.assert_no_scratch();
}

#[test]
fn gen_without_a_profile_prints_the_case_of_a_default_run() {
    let desk = Desk::new();
    let fixtures = format!("--fixtures {}/../t27", samples());
    let ran = desk.sh(&format!("touch Cargo.toml; macroonz t27 fuzz --cases 0 {fixtures}"));
    let left_out: Vec<_> = ran.out.lines().filter(|line| line.starts_with("left out")).collect();
    assert_eq!(left_out, ["left out: all cases: none was asked for (as asked)"], "{ran:?}");
    assert!(ran.out.contains(" fixtures; skipped ") && ran.err.is_empty(), "{ran:?}");
    let fits = |line: &str| line.chars().count() <= 80 || line.starts_with("repeat: ");
    assert!(ran.out.lines().count() < 24 && ran.out.lines().all(fits), "{ran:?}");
    let report = desk.report("target/t27-fuzz");
    let profile =
        format!("--profile target/t27-fuzz/{}", report["profile"]["file"].as_str().unwrap());
    let cases = |flag: &str| {
        desk.sh(&format!("for k in 0 1 2 3; do macroonz t27 gen --seed 5 --case $k {flag}; done"))
            .out
    };
    assert_eq!(cases("").matches("module ").count(), 4);
    assert_eq!(cases(""), cases(&profile));
}

#[test]
fn accept_takes_the_named_findings_from_a_folder_and_runs_no_tool() {
    let desk = Desk::new();
    let accept = format!(
        "MACROONZ_TOOLS=none macroonz t27 accept {}/../formats/t27-run/version-1",
        samples()
    );
    let listed = desk.sh(&accept);
    let name = listed.out.lines().next().unwrap();
    let mistyped = desk.sh(&format!("{accept} {name} nothing --fixtures mine"));
    assert!(mistyped.code == 2 && mistyped.err.contains("no finding `nothing`"), "{mistyped:?}");
    assert!(!desk.path("mine").exists());
    let ran =
        desk.sh(&format!("{accept} {name} --fixtures mine && {accept} --all --fixtures mine"));
    assert!(ran.code == 0 && ran.out.starts_with("accepted: mine/"), "{ran:?}");
    assert_eq!(ran.out.matches("there already: ").count(), 1, "{ran:?}");
    let doomed = desk.sh(&format!(
        "mkdir -p out/findings; touch out/.written.json; {accept} --all --fixtures out/findings"
    ));
    assert!(doomed.code == 2 && doomed.err.contains("the next run would remove"), "{doomed:?}");
}

#[test]
fn a_run_says_that_it_has_no_build_to_look_behind_the_triggers_with() {
    let desk = Desk::new();
    desk.wrap_t27c("new", "true");
    let tools = toolbox::Toolbox::from_env().unwrap();
    let tools = shlex::try_quote(tools.folder().to_str().unwrap()).unwrap();
    let ran = desk.sh(&format!(
        "mkdir t; ln -s {tools}/zig* t
         MACROONZ_TOOLS=$PWD/t macroonz t27 fuzz --cases 0 --t27c ./new --out o"
    ));
    assert_eq!(ran.code, 0, "{ran:?}");
    assert!(desk.read("o/latest.json").contains("that takes a baseline"), "{ran:?}");
}

#[test]
fn with_a_baseline_only_what_a_change_introduced_fails() {
    let desk = Desk::new();
    desk.wrap_t27c("old t27c", "true");
    desk.wrap_t27c("new t27c", r#""$real" "$@" | sed 's/ +% / -% /'; exit"#);
    // With no trigger avoided, t27c refuses too many cases for a pass, so the probes must do.
    let fuzz = "macroonz t27 fuzz --cases 0 --no-fixtures --no-reduce \
                --baseline-t27c './old t27c'";
    let same = desk.sh(fuzz);
    let inherited = desk.report("t27-fuzz")["failed_probes"][0]["inherited"].take();
    assert!(same.code == 0 && inherited == true, "{same:?}");
    let changed = desk.sh(&format!("{fuzz} --t27c './new t27c'"));
    assert!(changed.code == 1 && changed.out.contains("wrap-add on reference"), "{changed:?}");
    let reduced = fuzz.replace("--no-reduce", "--per-signature 1");
    let report =
        desk.sh(&format!("{reduced} --t27c './new t27c' >&2; cat t27-fuzz/findings/*/*.md"));
    assert!(report.out.contains("new t27c`, whose BLAKE3 hash"), "{report:?}");
}

#[test]
fn t27b_is_started_through_its_runner_and_compared_too() {
    let desk = Desk::new();
    // It knows the trivial module that every engine is tried on first, and traps on any other.
    desk.script(
        "my t27b",
        r#"[ "$EMULATED" ] && [ "$1" = test ] || exit 64
           if grep -q '^test holds' "$2"; then
               echo 'PASS holds'
               echo 'FAIL fails: assert_eq failed at line 9 (left 7, right 8)'
               echo 'M: 1 passed, 1 failed, 2 total'
           else
               echo 'FAIL t: integer overflow at line 3'
               echo 'M: 0 passed, 1 failed, 1 total'
           fi
           exit 1"#,
    );
    let flags = "--t27b './my t27b' --runner 'env EMULATED=yes'";
    let ran = desk.sh(&format!("macroonz t27 check {flags} {}/agree/neg.t27", samples()));
    assert!(ran.code == 1 && ran.out.starts_with("T27B_BUG "), "{ran:?}");
    assert!(ran.out.contains("| reference: passed | t27b: trap overflow at line 3"), "{ran:?}");
}

#[test]
fn a_profile_of_another_generator_is_used_with_a_warning() {
    let ran = Desk::new()
        .sh(r"printf '# For generator 0\nformat = 1\n[[lanes]]\nweight = 1' > old.toml
          macroonz t27 gen --seed 1 --case 1 --profile old.toml");
    assert!(ran.out.starts_with("module ") && ran.err.contains("will differ"), "{ran:?}");
}

#[test]
fn verify_proves_and_refutes_rules() {
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/rules/cases");
    for (case, code, said) in
        [("right-shift", 0, "every rule is proved"), ("wrong-sign-extension", 1, "no pass")]
    {
        let ran = Desk::new().sh(&format!("macroonz verify --no-cache '{cases}/{case}'"));
        assert!(ran.code == code && ran.out.contains(said), "{}{}", ran.out, ran.err);
    }
}
