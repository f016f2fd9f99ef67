//! The gate and the queries.

use std::path::Path;
use std::time::Duration;

use rucc_verify::{Answer, Error, Model, Obligation, RuleFile, Solver, Verdict, Widths};
use rucc_verify::{admit, query, query_at, rule_width, verify};

use crate::support::{FALSE, MODEL, TRUE, fixtures};

fn parse(rules: &str, more_model: &str) -> (RuleFile, Model) {
    let model = Model::parse(Path::new("toy.model"), &format!("{MODEL}{more_model}")).unwrap();
    (RuleFile::parse(Path::new("toy.rules"), rules).unwrap(), model)
}

fn fixture(case: &str) -> (RuleFile, Model) {
    let path = fixtures().join(case).join("case.rules");
    (RuleFile::read(&path).unwrap(), Model::load(Model::path_for(&path)).unwrap())
}

#[test]
fn admit_shows_every_reason() {
    let ill_sorted = "(rule (simplify (reg.i32 a)) (extract 7 0 a) (spec (= a a)))\n";
    let vacuous = "(rule (simplify (imm.i32 n)) (if (< n n)) (imm.i32 n) (spec (= n n)))";
    let (file, model) = parse(&[FALSE, TRUE, ill_sorted, vacuous].concat(), "");
    let refusal = admit(&file, &model, &Solver::find().unwrap()).unwrap_err();
    for reason in ["toy.rules:1:1: the rule is refuted", "toy.rules:7:", "toy.rules:8:1: nothing"] {
        assert!(refusal.to_string().contains(reason), "{refusal}");
    }
    let Error::Refused(report) = refusal else { panic!("{refusal}") };
    assert_eq!((report.discharged(), report.bounded(), report.refused()), (1, 0, 3));
}

#[test]
fn admit_refuses_a_file_without_rules() {
    let (file, model) = parse("; nothing", "");
    assert!(matches!(admit(&file, &model, &Solver::find().unwrap()), Err(Error::NoRules)));
}

#[test]
fn a_solvers_counterexample_is_made_small() {
    let (file, model) = parse(FALSE, "");
    let report = verify(file.rules(), &model, &Solver::find().unwrap().plain()).unwrap();
    let Verdict::Refuted(found) = report.outcomes()[0].verdict() else { panic!("{report}") };
    let mut values: Vec<_> = found.variables().map(|(_, v)| found.describe(v)).collect();
    values.sort();
    assert_eq!(values, ["0x00000000 (0, i32)", "0x00000001 (1, i32)"]);
    assert_eq!((found.failed(), found.is_confirmed()), (&[Obligation::Agreement][..], true));
}

#[test]
fn a_query_runs_as_it_is() {
    let solver = Solver::find().unwrap();
    for (case, answer) in [("own/floats", Answer::Unsat), ("own/memory", Answer::Unsat)]
        .into_iter()
        .chain([("own/wrong-floats", Answer::Sat), ("own/wrong-memory", Answer::Sat)])
        .chain([
            ("own/wrong-when-wrapping", Answer::Sat),
            ("cases/guard-int-vs-bv-add", Answer::Sat),
        ])
        .chain([("cases/guard-literal-truncated-right", Answer::Unsat)])
    {
        let (file, model) = fixture(case);
        for rule in file.rules() {
            let script = query(rule, &model).unwrap();
            assert!(!script.contains("to_ieee_bv"), "only z3 knows that");
            assert_eq!(solver.ask(&script).unwrap(), answer, "{script}");
        }
    }
}

#[test]
fn a_query_at_a_narrow_width_is_another_question() {
    let (file, model) = parse(
        "(rule (simplify (mul.i32 (reg.i32 a) (imm.i32 257))) (reg.i32 a) (spec (= a a)))",
        "",
    );
    let (rule, solver) = (&file.rules()[0], Solver::find().unwrap());
    let at = |width| solver.ask(&query_at(rule, &model, width).unwrap()).unwrap();
    assert_eq!([8, 16, rule_width(rule)].map(at), [Answer::Unsat, Answer::Sat, Answer::Sat]);
}

#[test]
fn names_cannot_reach_the_solver() {
    let solver = Solver::find().unwrap();
    for (a, b) in [("v1", "v0"), ("true", "bvadd"), ("|x", "y|"), ("mem", "t0")] {
        let rename =
            |rule: &str| rule.replace(" a)", &format!(" {a})")).replace(" b)", &format!(" {b})"));
        for (rule, answer) in [(TRUE, Answer::Unsat), (FALSE, Answer::Sat)] {
            let (file, model) = parse(&rename(rule), "");
            assert_eq!(solver.ask(&query(&file.rules()[0], &model).unwrap()).unwrap(), answer);
        }
    }
}

#[test]
fn a_query_is_linear_in_the_distinct_subterms() {
    let doubled = (0..16).fold("a".to_owned(), |inner, _| format!("(twice {inner})"));
    let rule = format!("(rule (simplify (reg.i32 a)) {doubled} (spec (= a a)))");
    let (file, model) = parse(&rule, "(semantics (twice a) (bvand a a))");
    assert!(query(&file.rules()[0], &model).unwrap().len() < 16 * 100);
}

#[test]
fn an_error_in_a_script_is_no_answer() {
    let solver = Solver::find().unwrap();
    for _ in 0..5 {
        assert!(solver.ask("(assert undeclared) (assert false) (check-sat)").is_err());
    }
    assert_eq!(solver.ask("(assert false) (check-sat)").unwrap(), Answer::Unsat);
}

#[test]
fn running_out_of_steps_is_no_error_wherever_it_happens() {
    let rule = "(rule (simplify (mul.i4 a (bvadd b n))) (if (or (> n 0) (= n 208)))
        (bvadd (bvmul a (bvor b n)) (bvmul a (bvand b n))) (spec (>= n 0)))";
    let (file, model) = parse(rule, "(semantics (mul.i4 a b) (bvmul a b))");
    let mut solver = Solver::find().unwrap();
    for millis in (10..=130).step_by(10) {
        solver = solver.with_timeout(Duration::from_millis(millis));
        let report = verify(file.rules(), &model, &solver).unwrap();
        assert_eq!(report.unchecked(), 0, "in {millis} ms: {report}");
    }
}

#[test]
fn narrow_widths_are_those_below_the_rules() {
    let below = |width| Widths::below(width).map(|widths| widths.to_string());
    assert_eq!(below(4), None);
    assert_eq!(below(8).unwrap(), "4 bits");
    assert_eq!(below(16).unwrap(), "4 and 8 bits");
    assert_eq!(below(17).unwrap(), "4, 8 and 16 bits");
}
