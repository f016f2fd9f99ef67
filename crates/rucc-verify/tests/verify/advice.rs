//! Guards that a proof does not need, guards that would make one, and the queries of a route.

use serde_json::json;
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use crate::faults::faulty;
use crate::support::{FALSE, Folder, MODEL, bare, fixtures};

fn rule(operator: &str, guard: &str, replacement: &str) -> String {
    let pattern = format!("({operator}.i32 (reg.i32 a) (imm.i32 n))");
    format!("(rule (lower {pattern}) {guard} {replacement} (spec (= (result) (result))))\n")
}

const ADD_IMMEDIATE: &str = "(bvadd a (zero_extend 12 32 (extract 11 0 n)))";

#[test]
fn of_two_tests_that_say_the_same_only_one_is_needless() {
    let guard = "(if (and (>= n 0) (and (> n -1) (< n 4096)) (not (= n 7))))";
    let folder = Folder::with(&rule("add", guard, ADD_IMMEDIATE));
    assert_eq!(folder.run(&["."]).exits(0).stderr, "");
    let ran = folder.run(&["--needless-guards", "."]).exits(0);
    assert_eq!(ran.json["rules"][0]["needless_tests"], json!(["(>= n 0)", "(not (= n 7))"]));
    ran.says("note: the rule is proved without (>= n 0) and (not (= n 7))");
}

#[test]
fn a_suggested_guard_makes_the_rule_true() {
    let wrong =
        [("add", ADD_IMMEDIATE), ("mul", "(ite (= n -1) a (bvmul a n))"), ("sub", "(bvnot a)")];
    let rules = wrong.map(|(operator, replacement)| rule(operator, "", replacement));
    let ran = Folder::with(&(rules.concat() + FALSE)).run(&["."]).exits(1);
    let suggested = ran.each("suggested_test");
    assert_eq!(suggested, ["(and (>= n 0) (< n 4096))", "(not (= n -1))", "-", "-"]);
    let mended =
        (0..2).map(|at| rule(wrong[at].0, &format!("(if {})", suggested[at]), wrong[at].1));
    Folder::with(&mended.collect::<String>()).run(&["."]).exits(0);
    ran.says("help: the rule is proved if its guard also tests (not (= n -1))");
}

#[test]
fn a_solver_that_fails_at_advice_costs_no_counterexample() {
    let folder = Folder::with(&rule("mul", "", "(ite (= n -1) a (bvmul a n))"));
    let ran = folder.finish(faulty(&folder, "die")).exits(1).says("a guard could not be sought");
    assert_eq!((ran.each("verdict"), ran.each("suggested_test")), (vec!["refuted"], vec!["-"]));
    assert!(ran.json["rules"][0]["counterexample"].is_object());
    assert!(ran.json["account"]["warnings"].to_string().contains("before it answered"));
}

#[test]
fn the_queries_of_a_route_run_by_themselves() {
    let z3 = Toolbox::from_env().unwrap().find(Tool::Z3, None).unwrap();
    let folder = Folder::empty();
    for (route, answers) in [("integers", 5), ("rotations", 2)] {
        let job = folder.job().args(["--query", "--route", route]).arg(fixtures().join("own/hard"));
        let script = bare(job).exits(0).says("sends nothing").stdout;
        let said = bare(Job::new(z3.path()).arg("-in").stdin(script)).exits(0).stdout;
        assert_eq!(said, "unsat\n".repeat(answers));
    }
}

#[test]
fn division_by_a_constant_is_proved_and_a_multiplier_that_is_too_small_is_refuted() {
    let folder = Folder::empty();
    folder.write("toy.model", &format!("{MODEL}(semantics (udiv.i32 a b) (bvudiv a b))"));
    let rules = [3_u64, 7, 19, 100].into_iter().flat_map(|divisor| {
        let shift = 33 + divisor.ilog2();
        [1, 0].map(|rounding| {
            let factor = (1 << shift) / divisor + rounding;
            let product = format!("(bvmul (zero_extend 32 128 a) {factor})");
            let guard = format!("(if (= a a)) (extract {} {shift} {product})", shift + 31);
            format!("(rule (simplify (udiv.i32 a {divisor})) {guard} (spec (= a a)))")
        })
    });
    folder.write("toy.rules", &rules.collect::<String>());
    assert_eq!(folder.run(&["."]).exits(1).each("verdict"), ["discharged", "refuted"].repeat(4));
}

#[test]
fn integers_refute_what_narrow_widths_would_pass() {
    let folder = Folder::with(
        "(rule (simplify (udiv.i64 x 7)) (if (bvule x (bvadd (bvudiv -1 5) 0x10000)))
               (extract 127 64 (bvmul (zero_extend 64 128 x)
                                      (zero_extend 64 128 (bvadd (bvudiv -1 7) 1))))
               (spec (= x x)) (bounded \"slow\"))",
    );
    folder.write("toy.model", "(semantics (udiv.i64 a b) (bvudiv a b))");
    let ran = folder.run(&["."]).exits(1);
    assert_eq!((ran.each("verdict"), ran.each("route")), (vec!["refuted"], vec!["integers"]));
}

#[test]
fn a_suggested_guard_keeps_all_that_a_short_immediate_or_one_wrong_value_leaves() {
    let short = rule("add", "", "(bvadd a (zero_extend 6 32 (extract 5 0 n)))");
    let one_too_many = rule("sub", "(if (and (>= n 0) (<= n 64)))", "(bvsub a (bvand n 63))");
    let ran = Folder::with(&(short + &one_too_many)).run(&["."]).exits(1);
    assert_eq!(ran.each("suggested_test"), ["(and (>= n 0) (< n 64))", "(not (= n 64))"]);
}
