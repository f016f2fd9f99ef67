//! The command line, and what the program prints and writes.

use std::fs;

use serde_json::json;

use crate::support::{FALSE, Folder, MODEL, TRUE, bare, fixtures};

#[test]
fn a_pass_prints_a_line_for_each_file() {
    let folder = Folder::with(TRUE);
    let ran = folder.run(&["toy.rules"]).exits(0);
    let lines: Vec<_> = ran.stdout.lines().collect();
    assert_eq!(lines[0], "rucc-verify: asking z3, 300 seconds a rule");
    assert!(
        lines[1].starts_with("toy.rules: 1 rule: 1 discharged, 0 by bounded proof, 0 refused, in ")
    );
    assert_eq!(lines[2..], ["rucc-verify: every rule is proved, 0 of them at bounded widths"]);
    assert_eq!(ran.stderr, "");
    assert_eq!((&ran.json["version"], &ran.json["accepted"]), (&json!(1), &json!(true)));
}

#[test]
fn a_refutation_shows_the_rule_and_the_values() {
    let folder = Folder::with(&format!("{TRUE}{FALSE}"));
    let ran = folder.run(&["toy.rules"]).exits(1).says("and not every one is proved");
    assert_eq!(ran.stderr, include_str!("refutation.txt"));
    let rule = &ran.json["rules"][1];
    assert_eq!((&rule["file"], &rule["line"]), (&json!("toy.rules"), &json!(4)));
    assert_eq!(rule["counterexample"]["failed"], json!(["agreement"]));
}

#[test]
fn a_failing_file_does_not_stop_the_next() {
    let folder = Folder::with(TRUE);
    folder.write("a.rules", "(rule");
    folder.write("a.model", MODEL);
    folder.write("no-model.rules", TRUE);
    let ran = folder.run(&["."]).exits(1).says("2 files refused").says("no-model.model");
    assert_eq!(ran.each("verdict"), ["discharged"]);
    folder.run(&["absent.rules", "a.rules", "toy.rules"]).exits(2).says("1 discharged");
}

#[test]
fn the_faults_of_a_file_and_of_its_model_are_shown_together() {
    let folder = Folder::with("(rule");
    folder.write("toy.model", "\n(semantics)");
    folder.run(&["toy.rules"]).exits(1).says("toy.rules:1:1: ").says("toy.model:2:1: ");
}

#[test]
fn rules_are_not_overwritten_under_any_name() {
    let folder = Folder::with(TRUE);
    folder.write("toy.txt", TRUE);
    std::os::unix::fs::symlink("toy.model", folder.path("link")).unwrap();
    for output in ["./toy.txt", "toy.rules", "link"] {
        for flag in ["--json", "--report"] {
            bare(folder.job().args([flag, output, "toy.txt"])).exits(2).says("will not write");
        }
    }
}

#[test]
fn a_flag_does_not_swallow_rules() {
    let folder = Folder::with(TRUE);
    folder.write("other.isle", TRUE);
    for flag in ["--json=other.isle", "--cache=other.isle", "--cache=."] {
        bare(folder.job().args([flag, "toy.rules"])).exits(2).says("rules");
    }
    let query = folder.job().args(["--query", "--cache=other.isle", "toy.rules"]);
    bare(query).exits(2).says("holds rules or a model");
}

#[test]
fn a_manifest_that_links_nowhere_is_not_passed_over() {
    let folder = Folder::with(TRUE);
    folder.write("base.inc", MODEL);
    folder.write("toy.model", "(include base.inc)");
    std::os::unix::fs::symlink("gone", folder.path("Cargo.toml")).unwrap();
    bare(folder.job().arg("toy.rules")).exits(2).says("Cargo.toml");
}

#[test]
fn nothing_that_a_model_reads_is_overwritten_even_if_it_is_refused() {
    let folder = Folder::with(TRUE);
    folder.write("Cargo.toml", "[workspace]");
    folder.write("base.inc", MODEL);
    for model in ["(include base.inc)", "(include base.inc) (semantics)"] {
        folder.write("toy.model", model);
        for output in ["--json=base.inc", "--report=./base.inc", "--json=Cargo.toml"] {
            bare(folder.job().args([output, "."])).exits(2).says("will not write");
        }
    }
    bare(folder.job().args(["--json=base.inc", "toy.rules:9"])).exits(2).says("will not write");
    assert_eq!(fs::read_to_string(folder.path("base.inc")).unwrap(), MODEL);
}

#[test]
fn a_flag_that_could_not_be_obeyed_is_refused() {
    let folder = Folder::with(TRUE);
    for printing in ["--query", "--width=8"] {
        for proving in ["--check", "--json=out", "--report=out"] {
            bare(folder.job().args([printing, proving, "."])).exits(2).says("cannot be used with");
        }
    }
}

#[test]
fn a_run_without_rules_is_refused() {
    Folder::empty().run(&["."]).exits(1).says("found no rule file");
}

#[test]
fn wrong_arguments_are_not_a_verdict() {
    let folder = Folder::with(TRUE);
    for args in [
        &["--check", "toy.rules"][..],
        &["--timeout", "0", "toy.rules"],
        &["--jobs", "0", "toy.rules"],
        &["--report", "toy.rules", "toy.rules"],
        &["--report", "list.md", "toy.rules:1"],
        &[],
    ] {
        folder.run(args).exits(2);
    }
    assert_eq!(fs::read_to_string(folder.path("toy.rules")).unwrap(), TRUE);
}

#[test]
fn a_line_picks_one_rule() {
    let folder = Folder::with(&format!("{TRUE}\n{FALSE}"));
    assert_eq!(folder.run(&["toy.rules:3"]).exits(0).each("verdict"), ["discharged"]);
    assert_eq!(folder.run(&["toy.rules:5:1"]).exits(1).each("verdict"), ["refuted"]);
    folder.run(&["toy.rules:4"]).exits(2).says("no rule on this line");

    let printed = bare(folder.job().args(["--query", "toy.rules:5"])).exits(0).stdout;
    assert!(printed.starts_with("; v0 is a\n; v1 is b\n(set-logic QF_BV)\n"), "{printed}");
    assert_eq!(
        rucc_verify::Solver::find().unwrap().ask(&printed).unwrap(),
        rucc_verify::Answer::Sat
    );
    bare(folder.job().args(["--query", "--width", "8", "toy.rules:5"])).exits(0).says("BitVec 8");
}

#[test]
fn under_github_actions_a_refusal_is_an_annotation() {
    let folder = Folder::empty();
    folder.write("::a,b%.rules", &FALSE.replace("\n      (spec", " ; ##[error]\n      (spec"));
    folder.write("::a,b%.model", MODEL);
    let ran =
        folder.finish(folder.job().env("GITHUB_ACTIONS", "true").arg("::a,b%.rules")).exits(1);
    let said = ran.stdout + &ran.stderr;
    let commands: Vec<_> = said.lines().filter(|line| line.starts_with("::")).collect();
    let [command] = commands[..] else { panic!("{said}") };
    assert!(command.starts_with("::error file=%3A%3Aa%2Cb%25.rules,line=1,endLine=3::the rule is"));
    assert!(command.contains("%0A  a = 0x") && !said.contains("##["), "{said}");
}

#[test]
fn the_report_lists_bounded_proofs_and_check_sees_it_change() {
    let folder = Folder::with(TRUE);
    let read = |name: &str| fs::read_to_string(fixtures().join("own/bounded").join(name)).unwrap();
    let run = |more: &[&str]| folder.run(&[&["--timeout=0.05", "--report=list.md"], more].concat());
    let list = || fs::read_to_string(folder.path("list.md")).unwrap();

    run(&["--check", "."]).exits(1).says("`list.md` is out of date");
    run(&["."]).exits(0).says("wrote list.md");
    assert!(
        list().starts_with("# Unverified rules\n\n")
            && list().ends_with("\n\nNo rule is on this list.\n")
    );
    folder.write("list.md", &format!("\u{feff}{}\r\n ", list().replace('\n', " \r\n")));
    run(&["--check", "."]).exits(0).says("list.md is up to date");

    folder.write("slow.rules", &read("case.rules"));
    folder.write("slow.model", &read("case.model"));
    run(&["--check", "."]).exits(1).says("\n  added: `(");
    run(&["."]).exits(0).says("1 proved in full, 1 only at bounded widths");
    let tail = "One rule is on this list.\n\n## `./slow.rules`\n\n- `(";
    assert!(list().contains(tail), "{}", list());
    assert!(
        list().ends_with(
            "` when `(> n 0)`, proved at 4 bits: two \\<wide\\> products, on two lines\n"
        )
    );
    run(&["--check", "toy.rules"]).exits(1).says("\n  removed: `(");

    let before = list();
    folder.write("toy.rules", FALSE);
    run(&["toy.rules"]).exits(1);
    assert_eq!(list(), before);
}

#[test]
fn the_verdicts_do_not_depend_on_the_jobs() {
    let folder = Folder::empty();
    let cases = ["own/each-route", "own/gave-up", "own/wrong-memory"].map(|c| fixtures().join(c));
    let run = |jobs| {
        let job = folder.job().args(["--no-cache", "--timeout=0.05", "--jobs", jobs]).args(&cases);
        folder.finish(job).exits(1).each("verdict").join(" ")
    };
    assert_eq!(run("1"), run("4"));
}
