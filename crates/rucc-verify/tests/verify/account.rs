//! Whatever was given and not checked is named, and fails the run unless the user chose it.

use std::fs;
use std::os::unix::fs::symlink;

use rucc_verify::{Account, Omission, Solver, Standing};
use serde_json::json;

use crate::support::{FALSE, Folder, MODEL, Ran, TRUE, bare, fixtures};

const ALL_PROVED: &str = "every rule is proved";

/// Checks the JSON for exactly these paths and reasons, and that the summary names each.
#[track_caller]
fn leaves_out(ran: Ran, expected: &[(&str, &str)]) {
    let items = ran.json["account"]["left_out"].as_array().unwrap();
    let found = items.iter().map(|it| (it["path"].as_str().unwrap(), it["why"].as_str().unwrap()));
    assert_eq!(found.collect::<Vec<_>>(), expected);
    for (path, _) in expected {
        assert!(ran.stdout.contains(&format!("left out {path}: ")), "{}", ran.stdout);
    }
    assert_eq!(ran.stdout.contains(ALL_PROVED), expected.is_empty(), "{}", ran.stdout);
    assert_eq!(items.iter().all(|it| it["chosen"] == true), ran.code == 0);
    assert_eq!(ran.json["accepted"], ran.code == 0);
}

#[test]
fn a_healthy_project_has_nothing_left_out() {
    let folder = Folder::with(TRUE);
    folder.write("Cargo.toml", "[workspace]");
    folder.write("toy.model", "(include shared/base.model)");
    folder.write("shared/base.model", MODEL);
    folder.write("docs/README.md", "(rules) are here");
    let ran = folder.run(&[".", "shared"]).exits(0);
    let account = json!({
        "standing": "proved", "given": [".", "shared"], "files": 1, "rules": 1,
        "discharged": 1, "bounded": 0, "left_out": [], "warnings": [],
    });
    assert_eq!((&ran.json["account"], &*ran.stderr), (&account, ""));
    leaves_out(ran, &[]);
}

#[test]
fn a_subfolder_of_rules_is_named_unless_it_is_given_too() {
    let folder = Folder::with(TRUE);
    folder.write("x86/deep/b.rules", TRUE);
    folder.write("x86/deep/b.model", MODEL);
    symlink(".", folder.path("x86/deep/circle")).unwrap();
    leaves_out(folder.run(&["."]).exits(0), &[("./x86", "subfolder")]);
    leaves_out(folder.run(&["toy.rules", "x86"]).exits(0), &[("x86/deep", "subfolder")]);
    leaves_out(folder.run(&[".", "x86/deep"]).exits(0), &[]);
    let printed = bare(folder.job().args(["--query", "."])).exits(0);
    assert!(printed.stderr.contains("left out ./x86") && !printed.stdout.contains("x86"));
    let annotated = folder.job().env("GITHUB_ACTIONS", "true").arg(".");
    bare(annotated).exits(0).says("::warning::left out ./x86");
}

#[test]
fn a_file_of_another_name_is_named_and_a_near_miss_fails() {
    for (name, text, why, code) in [
        ("b.RULES", FALSE, "misnamed", 2),
        ("b.rule", FALSE, "misnamed", 2),
        ("b.rules ", FALSE, "misnamed", 2),
        ("b.rules.txt", FALSE, "misnamed", 2),
        (".rules", FALSE, "misnamed", 2),
        ("b.rules.off", FALSE, "other-name", 0),
        ("b.model", MODEL, "unused-model", 0),
    ] {
        let folder = Folder::with(TRUE);
        folder.write(name, &format!("; a comment\n{text}"));
        leaves_out(folder.run(&["."]).exits(code), &[(&format!("./{name}"), why)]);
        bare(folder.job().args(["--query", "."])).exits(code);
    }
    let folder = Folder::with(TRUE);
    folder.write("b.rulse", FALSE);
    folder.write("b.model", MODEL);
    let both = [("./b.model", "unused-model"), ("./b.rulse", "misnamed")];
    leaves_out(folder.run(&["."]).exits(2), &both);
}

#[test]
fn rules_under_another_name_are_known_however_they_begin() {
    let rest = FALSE.strip_prefix("(rule").unwrap();
    let utf16 = format!("\u{feff}; é\r\n{FALSE}");
    for text in [
        format!("(rule; why\n{rest}").into_bytes(),
        format!("(\n; why\nrule{rest}").into_bytes(),
        format!("{}{FALSE}", "; a long licence\n".repeat(5000)).into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf16.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        let folder = Folder::with(TRUE);
        folder.write("x86/b.model", MODEL);
        fs::write(folder.path("b.txt"), &text).unwrap();
        fs::write(folder.path("x86/b.rulez"), &text).unwrap();
        let found: Vec<_> = Account::of([folder.path("")]).left_out();
        let found: Vec<_> = found.iter().map(|it| it.why()).collect();
        assert_eq!(found, [Omission::OtherName, Omission::Subfolder, Omission::NotReached]);
    }
}

#[test]
fn links_that_pair_checked_files_anew_are_named() {
    let folder = Folder::with(TRUE);
    folder.write("z.rules", TRUE);
    folder.write("z.model", MODEL);
    fs::create_dir(folder.path("arm")).unwrap();
    symlink("../toy.rules", folder.path("arm/x.rules")).unwrap();
    symlink("../z.model", folder.path("arm/x.model")).unwrap();
    symlink("toy.rules", folder.path("z.txt")).unwrap();
    leaves_out(folder.run(&["."]).exits(0), &[("./arm", "subfolder"), ("./z.txt", "other-name")]);
}

#[test]
fn what_editors_and_tools_leave_behind_is_quiet() {
    let folder = Folder::with(TRUE);
    let backups = ["toy.rules~", "toy.rules.~2~", "toy.rules.bak", "toy.rules.orig", "#toy.rules#"];
    for name in backups.into_iter().chain([".git/x/b.rules", "deep/target/package/b.rules"]) {
        folder.write(name, FALSE);
    }
    folder.write("deep/target/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55");
    for name in ["._toy.rules", "._toy.model", "deep/._b.rules"] {
        folder.write(name, "\0\u{5}\u{16}\u{7}\0\u{2}\0\0Mac OS X");
    }
    for name in [".#toy.rules", ".#README.md"] {
        symlink("me@host.123:456", folder.path(name)).unwrap();
    }
    leaves_out(folder.run(&["."]).exits(0), &[]);

    // Neither kind of name hides rules that have no other file.
    folder.write("gone.rules~", FALSE);
    folder.write("._b.rules", FALSE);
    let expected = [("./gone.rules~", "other-name"), ("./._b.rules", "unread")];
    leaves_out(folder.run(&["."]).exits(1), &expected);
}

#[test]
fn what_is_named_as_a_rule_file_and_is_none_fails() {
    let folder = Folder::with(TRUE);
    fs::create_dir(folder.path("folder.rules")).unwrap();
    folder.pipe("pipe.rules");
    symlink("gone", folder.path("link.rules")).unwrap();
    folder.write("piped-model.rules", TRUE);
    folder.pipe("piped-model.model");
    let expected = [
        ("./folder.rules", "not-a-file"),
        ("./pipe.rules", "not-a-file"),
        ("./link.rules", "unread"),
        ("./piped-model.rules", "unread"),
    ];
    leaves_out(folder.run(&["."]).exits(2), &expected);
}

#[test]
fn a_path_that_adds_no_rule_fails_beside_one_that_does() {
    let folder = Folder::with(TRUE);
    folder.write("none/README", "");
    leaves_out(folder.run(&["toy.rules", "none"]).exits(1), &[("none", "empty-folder")]);
    folder.write("b.rules", "; only a comment\n");
    folder.write("b.model", MODEL);
    leaves_out(folder.run(&["."]).exits(1), &[("./b.rules", "unread")]);
}

#[test]
fn a_link_does_not_fill_an_empty_folder() {
    for (name, target) in
        [("up", ".."), ("gone", "nowhere"), ("x", "../other"), ("a.model", "../toy.model")]
    {
        let folder = Folder::with(TRUE);
        folder.write("other/b.rules", TRUE);
        folder.write("none/deep/README", "");
        for place in ["none", "none/deep"] {
            symlink(folder.path("none").join(target), folder.path(place).join(name)).unwrap();
        }
        folder.run(&["toy.rules", "none"]).exits(1).says("none: the folder holds no rule file");
    }
}

#[test]
fn a_link_to_a_used_model_is_not_used_itself() {
    let folder = Folder::with(TRUE);
    symlink("toy.model", folder.path("b.model")).unwrap();
    folder.write("b.rulez", FALSE);
    let both = [("./b.model", "unused-model"), ("./b.rulez", "misnamed")];
    leaves_out(folder.run(&["."]).exits(2), &both);

    // Each link on the way to a model is used.
    fs::remove_file(folder.path("b.rulez")).unwrap();
    folder.write("c.rules", TRUE);
    symlink("b.model", folder.path("c.model")).unwrap();
    leaves_out(folder.run(&["."]).exits(0), &[]);
}

#[test]
fn only_a_real_workspace_is_the_root_of_includes() {
    let folder = Folder::empty();
    folder.write("Cargo.toml", "\u{feff}[ workspace ]\r\n");
    folder.write("base.model", &MODEL.replace("bvsub", "bvxor"));
    folder.write("p/base.model", MODEL);
    folder.write("p/toy.model", "(include base.model)");
    folder.write("p/toy.rules", TRUE);
    for (manifest, code) in [
        ("# [workspace]\n[package]", 1),
        ("[package]\ndescription = '''\n[workspace]\n'''", 1),
        ("[workspace]\n[", 2),
        ("[workspace.package]", 0),
    ] {
        folder.write("p/Cargo.toml", manifest);
        folder.run(&["p/toy.rules"]).exits(code);
    }
}

#[test]
fn a_rule_counts_once_and_other_lines_are_named() {
    let folder = Folder::with(&format!("{TRUE}{FALSE}"));
    let ran = folder.run(&["toy.rules:1", "toy.rules:2"]).exits(0).says("1 of its 2 rules");
    assert_eq!(ran.each("verdict"), ["discharged"]);
    leaves_out(ran, &[("toy.rules", "duplicate"), ("toy.rules", "other-lines")]);
    let ran = folder.run(&["./toy.rules:1", "toy.rules"]).exits(1);
    assert_eq!(ran.each("verdict"), ["discharged", "refuted"]);

    // The second rule stands on both lines.
    let rule = |n| format!("(rule (lower (reg.i32 a)) (if (> a {n}))\ta (spec (= a a))) ");
    let folder = Folder::with(&[rule(0), rule(1).replace('\t', "\n"), rule(2)].concat());
    let ran = folder.run(&["toy.rules:1", "toy.rules:2"]).exits(0);
    assert_eq!(ran.each("verdict"), ["discharged"; 3]);

    // The same text under another model is no duplicate.
    let folder = Folder::with(TRUE);
    symlink("toy.rules", folder.path("z.rules")).unwrap();
    folder.write("z.model", &MODEL.replace("bvsub", "bvxor"));
    assert_eq!(folder.run(&["."]).exits(1).each("verdict"), ["discharged", "refuted"]);
    let folder = Folder::with(TRUE);
    folder.write("x86/toy.model", MODEL);
    symlink("../toy.rules", folder.path("x86/toy.rules")).unwrap();
    leaves_out(folder.run(&["."]).exits(0), &[("./x86", "subfolder")]);
}

#[test]
fn a_flag_that_names_nothing_fails() {
    let folder = Folder::with(TRUE);
    bare(folder.job().args(["--query", "--solver=./absent", "."])).exits(2);
    let ran = folder.run(&["--solver=./absent", "."]).exits(2);
    assert_eq!(ran.json["account"]["left_out"][0]["why"], "not-reached");
    let ran = folder.run(&["--report=absent.md", "--check", "."]).exits(1);
    assert!(ran.json["errors"][0].as_str().unwrap().contains("no such file"));
    assert!(!ran.stdout.contains(ALL_PROVED));
}

#[test]
fn a_bounded_proof_is_not_summed_up_as_a_proof() {
    let folder = Folder::empty();
    let job = folder.job().env("GITHUB_ACTIONS", "true").arg("--timeout=0.05");
    let ran = folder.finish(job.arg(fixtures().join("own/bounded"))).exits(0);
    assert_eq!(ran.json["account"]["standing"], "bounded");
    assert!(!ran.stdout.contains(ALL_PROVED));
    ran.says("0 proved in full, 1 only at bounded widths").says("::the rule is proved only at");
}

#[test]
fn narrow_widths_do_not_pass_what_the_evaluator_refutes() {
    let folder = Folder::with(
        "(rule (lower (div.i128 a b)) (bvudiv a (bvand b 0xffff))
               (spec (= (result) (result))) (bounded \"slow\"))",
    );
    folder.write("toy.model", "(semantics (div.i128 a b) (bvudiv a b))");
    let ran = folder.run(&["--plain", "--timeout=0.05", "."]).exits(1);
    assert_eq!((ran.each("verdict"), ran.each("route")), (vec!["refuted"], vec!["evaluator"]));
}

#[test]
fn a_library_caller_earns_a_pass_file_by_file() {
    let folder = Folder::with(TRUE);
    folder.write("z.rules", TRUE);
    folder.write("z.model", MODEL);
    let solver = Solver::find().unwrap().with_cache(folder.path("toy.model"));
    let mut account = Account::of([folder.path("")]);
    account.files_mut().next().unwrap().prove_with(&solver, |_, _| {}).unwrap();
    assert_eq!(account.standing(), Standing::Unchecked);
    assert_eq!(account.left_out()[0].why(), Omission::NotReached);
    account.prove(&solver).unwrap();
    assert_eq!((account.standing(), account.discharged()), (Standing::Proved, 2));
    assert_eq!(account.warnings().len(), 1);
    assert_eq!(Account::of([""; 0]).standing(), Standing::Refused);
}
