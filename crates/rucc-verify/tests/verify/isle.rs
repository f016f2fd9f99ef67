//! `--isle`, on small ISLE files of our own.

use std::fs;

use json_shape::Layout;
use serde_json::Value;

use crate::support::{Folder, Ran, bare, fixtures};

const RULES: &str = "cl/src/opts/rules.isle";
const RIGHT: &str = "(rule (simplify (bnot $I8 (bnot _ x))) x)\n";
const WRONG: &str = "(rule (simplify (isub $I32 x y))\n      (isub $I32 y x))\n";
const MYSTERY: &str = "(rule (simplify (iconst_u $I8 n)) (iconst_u $I8 (mystery n)))\n";
/// True, since an odd factor has an inverse.
const HARD: &str =
    "(rule (simplify (icmp $I8 (IntCC.Equal) (imul $I64 x k @ (iconst_u _ (u64_when_odd)))
                                             (imul _ y k)))
                          (icmp $I8 (IntCC.Equal) x y))\n";

fn fixture(name: &str) -> String {
    fs::read_to_string(fixtures().join("..").join(name)).unwrap()
}

/// A folder that holds the crate `cl`, with these rules.
fn crate_with(rules: &str) -> Folder {
    let folder = Folder::empty();
    for name in ["src/prelude.isle", "src/prelude_opt.isle"] {
        folder.write(&format!("cl/{name}"), &fixture(&format!("isle/right/{name}")));
    }
    folder.write(RULES, rules);
    folder
}

fn run(folder: &Folder, flags: &[&str]) -> Ran {
    folder.finish(folder.job().arg("--isle=cl").args(flags))
}

#[test]
fn each_rule_has_the_verdict_in_its_name() {
    let ran = run(&crate_with(&fixture("isle/verdicts.isle")), &[]).exits(1);
    assert_eq!(ran.each("rule").len(), 44);
    for (rule, verdict) in ran.each("rule").into_iter().zip(ran.each("verdict")) {
        assert!(
            rule.starts_with(&format!("(rule {verdict}_")),
            "{verdict}: {rule}\n{}",
            ran.stderr
        );
    }
    ran.says("refuted at <i128, ishl i8> and 3 other instances")
        .says("`mystery` has no meaning")
        .says("`frobnicate` is not declared")
        .says("an `iconst` has bits set above its type")
        .says("the pattern traps with int_ovf");
}

#[test]
fn right_rules_pass_by_any_route_and_then_cost_nothing() {
    let folder = crate_with(&fixture("isle/right/src/opts/right.isle"));
    let first = run(&folder, &[]).exits(0).says("every rule is proved: 3 rules, 17 instances");
    first.says("src/opts/rules.isle:5: proved: 12 of 12 instances proved");
    assert_eq!(run(&folder, &[]).exits(0).json["solver_questions"], 0);
    let plain = run(&folder, &["--plain", "--timeout=10"]).exits(0);
    assert_eq!(plain.json["rules"][1]["instances"][0]["route"], "plain");
    run(&folder, &["--confirm=cvc5", "--strict"]).exits(0);
}

#[test]
fn a_refutation_shows_the_source_the_types_and_the_values() {
    let ran = run(&crate_with(WRONG), &[]).exits(1);
    let expected = expect_test::expect![[r#"
        cl/src/opts/rules.isle:1:1: the rule is refuted at <i32>: the pattern and the replacement differ
        1 | (rule (simplify (isub $I32 x y))
        2 |       (isub $I32 y x))
          x = 0x00000000 (0, i32)
          y = 0x00000001 (1, i32)
          the pattern computes 0xffffffff (-1, i32)
          the replacement computes 0x00000001 (1, i32)
    "#]];
    expected.assert_eq(&ran.stderr);
    let clif = ran.json["rules"][0]["instances"][0]["counterexample"]["clif"].as_str().unwrap();
    assert!(
        clif.contains("function %replacement(i32, i32) -> i32") && clif.contains("isub v1, v0")
    );
}

#[test]
fn a_spec_of_cranelifts_is_used_where_its_model_has_the_type() {
    let folder = crate_with(&format!("{MYSTERY}(rule (simplify (ineg (ty_int _) x)) x)"));
    let specs = "(macro (same x) x)
                 (spec (mystery n) (provide (= result (same! n))))
                 (spec (ineg ty x) (provide (= result x) (= (:bits ty) (widthof result))))";
    folder.write("cl/src/spec/opt.isle", specs);
    let ran = run(&folder, &[]).exits(1).says("refuted at <i128>:");
    assert_eq!(ran.each("verdict"), ["proved", "refuted"]);

    let newer = crate_with(&[RIGHT, MYSTERY].concat());
    newer.write("cl/src/spec/opt.isle", "(spec (mystery n) (provide (= result (newer n))))");
    let ran = run(&newer, &[]).says("warning: left out 1 spec form that we cannot parse");
    assert_eq!(ran.each("verdict"), ["proved", "unsupported"]);
    newer.write(RULES, RIGHT);
    run(&newer, &[]).exits(0);
    let strict = run(&newer, &["--strict"]).exits(2).says("--strict refuses this: left out 1 spec");
    assert_eq!(strict.json["accepted"], false);

    // A spec that is silent on a trap does not make it go away.
    let silent =
        crate_with("(rule (simplify_skeleton (udiv x (iconst_u $I8 0))) (bor $I8 x (bnot $I8 x)))");
    silent.write("cl/src/spec/opt.isle", "(spec (udiv ty x y) (provide (= result (bvudiv x y))))");
    assert_eq!(run(&silent, &[]).each("verdict"), ["unsupported"]);

    // What a spec says beside its result is never assumed.
    folder
        .write("cl/src/spec/opt.isle", &specs.replace("(same! n))", "n) (= n #x0000000000000001)"));
    assert_eq!(run(&folder, &[]).each("verdict")[0], "unsupported");
}

#[test]
fn an_old_release_has_any_bits_above_a_constant() {
    let folder =
        crate_with("(rule (simplify (select $I8 (iconst_u $I8 (u64_when_non_zero)) x _)) x)");
    run(&folder, &[]).exits(0);
    folder.write("cl/Cargo.toml", "[package]\nversion = \"0.99.2\"\n");
    run(&folder, &[]).exits(1).says("refuted");
}

#[test]
fn a_vector_constant_fits_only_a_type_of_its_size() {
    let rules = "(extern const $I32X2 Type) (extern const $I64X2 Type)
        (decl splat64 (u64) Constant)
        (rule (simplify (bnot ty (bnot _ (vconst _ c)))) (vconst ty c))
        (rule (simplify (splat $I32X2 (iconst_u _ 0))) (vconst $I32X2 (splat64 0)))
        (rule (simplify (splat $I64X2 (uwiden_low _ (vconst $I32X2 c)))) (vconst $I64X2 c))
        (rule (simplify (bnot $I32X2 (vconst _ c))) (vconst $I32X2 c))";
    let ran = run(&crate_with(rules), &[]).exits(1).says("proved: 12 of 12 instances");
    assert_eq!(ran.each("verdict"), ["proved", "refuted", "refuted", "refuted"]);
    ran.says("`vconst.i32x2` is given 16 bytes")
        .says("`vconst.i64x2` is given 8 bytes")
        .says("the pattern and the replacement differ");
}

#[test]
fn a_lone_carriage_return_ends_a_line() {
    let with_lf = format!(";; A comment.\n{RIGHT}{WRONG}");
    let with_cr = with_lf.replace('\n', "\r");
    let ran = run(&crate_with(&with_cr), &[]).exits(1).says("rules.isle:3:1: ");
    assert_eq!(ran.stderr, run(&crate_with(&with_lf), &[]).stderr);

    // In a file that is not read, a comment hides no rule after it.
    let folder = crate_with(RIGHT);
    folder.write("cl/src/opts/more/rules.isle", &with_cr);
    run(&folder, &[]).exits(2).says("left out cl/src/opts/more/rules.isle");
}

#[test]
fn the_list_excuses_its_rules_and_no_others() {
    let folder = crate_with(&[RIGHT, MYSTERY, HARD].concat());
    let check = || run(&folder, &["--timeout=0.02", "--report=list.json", "--check"]);
    run(&folder, &["--timeout=0.02"]).exits(1).says("1 proved, 1 gave-up, 1 unsupported");
    check().exits(2).says("list.json");
    run(&folder, &["--timeout=0.02", "--report=list.json"]).exits(0);
    let written = fs::read_to_string(folder.path("list.json")).unwrap();
    assert_eq!(written, fixture("formats/isle-list/version-1.json"));

    folder.write(RULES, &format!(";; Moved.\n{HARD}{}{RIGHT}", MYSTERY.replace(' ', "\n ")));
    assert_eq!(check().exits(0).json["solver_questions"], 0);
    folder.write(RULES, &[RIGHT, MYSTERY, HARD, &MYSTERY.replace("I8", "I16")].concat());
    check().exits(1).says("1 rule would join `list.json`");
    folder.write(RULES, &[RIGHT, MYSTERY].concat());
    check().exits(0).says("1 rule can leave `list.json`");
    folder.write(RULES, MYSTERY);
    check().exits(1).says("no pass");

    folder.write(RULES, &[RIGHT, WRONG].concat());
    run(&folder, &["--report=list.json"]).exits(1);
    check().exits(1).says("refuted");
    folder.write("list.json", &written.replace("\"version\": 1", "\"version\": 2"));
    check().exits(2).says("list.json");
}

#[test]
fn the_json_has_the_keys_and_types_of_its_sample() {
    let folder = crate_with(&[RIGHT, MYSTERY, WRONG].concat());
    folder.write("cl/src/isa/lower.isle", "");
    folder.write("cl/Cargo.toml", "[package]\nversion = \"0.135.0\"\n");
    let fresh = run(&folder, &[]).exits(1).json;
    let sample: Value =
        serde_json::from_str(&fixture("formats/isle-results/version-1.json")).unwrap();
    let layout = Layout { maps: &["variables"], opaque: &[] };
    assert_eq!(layout.shape(&fresh), layout.shape(&sample));
    assert_eq!((&fresh["version"], &fresh["account"]), (&sample["version"], &sample["account"]));
}

#[test]
fn what_is_not_checked_is_no_pass() {
    run(&crate_with(""), &[]).exits(1).says("no pass");
    run(&Folder::empty(), &[]).exits(2).says("cannot read `cl`");

    let folder = crate_with(RIGHT);
    folder.run(&["--isle=cl/src"]).exits(2).says("has no `src/prelude_opt.isle`");
    run(&folder, &["--solver=false"]).exits(2);
    bare(folder.job().args(["--isle=cl", "--json", RULES])).exits(2).says("will not write");
    bare(folder.job().args(["--isle=cl", "toy.rules"])).exits(2).says("cannot be used with");
    folder.write("cl/src/isa/lower.isle", ";; Unlike simplify.\n(rule (lower x) x)");
    run(&folder, &[]).exits(0).says("left out 1 ISLE file with no mid-end rule");
    for litter in [".#rules.isle", "._rules.isle", ".rules.isle.swp", "#rules.isle#"] {
        folder.write(&format!("cl/src/opts/{litter}"), WRONG);
    }
    run(&folder, &[]).exits(0);
    folder.write("cl/src/opts/.hidden.isle", WRONG);
    run(&folder, &[]).exits(1).says("src/opts/.hidden.isle:1: refuted");
    for comment in ["", "(; It ends here. ;) "] {
        folder.write("cl/src/opts/more/rules.isle", &format!("{comment}{WRONG}"));
        run(&folder, &[]).exits(2).says("left out cl/src/opts/more/rules.isle");
    }
}

#[test]
fn bad_files_are_refused_with_their_place() {
    let doubling = (1..40).map(|n| {
        format!("(decl m{n} (Value) Value) (extractor (m{n} x) (m{0} (and (m{0} x) x)))\n", n - 1)
    });
    let doubling =
        format!("(decl m0 (Value) Value) (extractor (m0 x) x)\n{}", doubling.collect::<String>());
    for (text, words) in [
        (format!("{RIGHT}(rule (simplify x)"), "rules.isle:2:1: this `(` is never closed"),
        (format!("{RIGHT}(rule)"), "rules.isle:2:6: "),
        ("(".repeat(1_000_000), "rules.isle:1:101: this is nested more than 100 deep"),
        (format!("(rule (simplify {}x) x)", "x @ ".repeat(100_000)), "nested more than 100 deep"),
        ("(decl subsume (Value) Value)".into(), "subsume"),
        (format!("{RIGHT}(rule (simplfy x) x)"), "`simplfy` is not declared"),
        (doubling, "with its macros expanded"),
    ] {
        run(&crate_with(&text), &[]).exits(1).says(words);
    }
    let folder = crate_with(&format!("\u{feff}{}", WRONG.trim_end().replace('\n', "\r\n")));
    assert_eq!(run(&folder, &[]).stderr, run(&crate_with(WRONG), &[]).stderr);
    fs::File::create(folder.path(RULES)).unwrap().set_len(1 << 30).unwrap();
    run(&folder, &[]).exits(2).says("it is larger than the limit");
}
