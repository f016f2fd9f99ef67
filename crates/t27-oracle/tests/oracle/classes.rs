//! The class of a case, for each way in which the engines can line up.

use std::sync::Arc;

use t27_lang::{Fuel, Gap};
use t27_oracle::{Case, Class, Engine, EngineName, Error, Model, Oracle};

use crate::support::{SHORT, Scripts, cases, judge, module, reference, with_t27b_line};

fn both(scripts: &Scripts) -> Oracle {
    Oracle::new([Arc::new(reference()) as Arc<dyn Engine>, Arc::new(scripts.t27b())]).unwrap()
}

fn gives(value: &str, expected: &str) -> String {
    format!("FAIL t: assert_eq failed at line 3 (left {value}, right {expected})")
}

#[test]
fn the_class_sums_up_the_verdicts() {
    use Class::*;
    let right = module("fn f(a: i32) -> i32 { return a; }", "7", "7");
    let stale = module("fn f(a: i32) -> i32 { return a; }", "7", "8");
    // The reference gives 1.
    let wrong = module("fn f(a: i32, b: i32) -> i32 { return -(a + b); }", "3, 4", "-7");
    let refused = module("fn f(a: bool) -> u8 { return a as u8; }", "true", "1");
    let traps = module("fn f(a: u8) -> u8 { return a + 1; }", "255", "0");
    let gap = module("fn f(a: f64) -> u64 { return @bitCast(a / a); }", "0.0", "0");
    let unread = module("fn f(a: i32) -> i32 { return a + @popCount(a) - 3; }", "7", "7");
    let invalid = module("fn f(a: u8, b: i8) -> u8 { return a + b; }", "1, 1", "2");
    let endless = module(
        "fn f(a: u8) -> u8 { var n: u64 = 1; while (n > 0) { n += a; } return a; }",
        "1",
        "1",
    );
    let says = with_t27b_line;
    let does = |source: &str, script: &str| format!("{source}//$ {script}");
    let lacks = "echo 't27b: unsupported construct ExprCall at line 3' >&2; exit 2";
    let no_test = "echo 'M: 0 passed, 0 failed, 0 total'";

    // The class of the case, then the reference's and t27b's own.
    let table = [
        (says(&right, "PASS t"), [Agree, Agree, Agree]),
        (says(&stale, &gives("7", "8")), [Agree, Agree, Agree]),
        (says(&stale, "PASS t"), [T27bBug, Agree, T27bBug]),
        (says(&right, &gives("6", "7")), [T27bBug, Agree, T27bBug]),
        (does(&right, no_test), [T27bBug, Agree, T27bBug]),
        (says(&traps, "FAIL t: integer overflow at line 3"), [T27bBug, Agree, T27bBug]),
        (says(&traps, "FAIL t: division by zero at line 2"), [T27bBug, Agree, T27bBug]),
        (says(&wrong, "PASS t"), [ReferenceBug, ReferenceBug, Agree]),
        (says(&wrong, &gives("1", "-7")), [SemanticsGap, SemanticsGap, SemanticsGap]),
        (says(&wrong, &gives("2", "-7")), [Split, ReferenceBug, T27bBug]),
        (says(&refused, "PASS t"), [ReferenceRejected, ReferenceRejected, Agree]),
        (says(&refused, &gives("0", "1")), [T27bBug, ReferenceRejected, T27bBug]),
        (does(&right, "exit 3"), [T27bRejected, Agree, T27bRejected]),
        (does(&right, lacks), [T27bRejected, Agree, T27bRejected]),
        (does(&right, "exit 74"), [Unjudged, Agree, Unjudged]),
        (does(&wrong, "exit 74"), [ReferenceBug, ReferenceBug, Unjudged]),
        (says(&unread, "PASS t"), [Agree, Agree, Agree]),
        (says(&unread, &gives("6", "7")), [Split, Split, Split]),
        (does(&unread, "exit 3"), [T27bRejected, Unjudged, T27bRejected]),
        (does(&unread, "exit 74"), [Unjudged, Unjudged, Unjudged]),
        (does(&invalid, "exit 3"), [Unjudged, Unjudged, Unjudged]),
        (says(&endless, "PASS t"), [Unjudged, Unjudged, Unjudged]),
        (does("module M;\n", no_test), [Unjudged, Unjudged, Unjudged]),
    ];
    let mut sources: Vec<_> = table.iter().map(|row| row.0.clone()).collect();
    sources.push(says(&gap, &gives("1", "0")));
    let scripts = Scripts::new();
    let judgements = both(&scripts).judge(&cases(&sources), SHORT.with_fuel(Fuel(10_000))).unwrap();
    for ((source, expected), judgement) in table.iter().zip(&judgements) {
        let own = |index: usize| judgement.opinions[index].verdict.class();
        assert_eq!([judgement.class, own(0), own(1)], *expected, "{judgement}\n{source}");
    }
    let gap = judgements.last().unwrap();
    assert_eq!((gap.class, &gap.gaps), (SemanticsGap, &[Gap::NanBits].into()), "{gap}");
}

#[test]
fn a_case_runs_only_on_the_engines_that_it_is_for() {
    let scripts = Scripts::new();
    let mine = EngineName::from("mine");
    let engines: [Arc<dyn Engine>; 3] =
        [Arc::new(Model), Arc::new(scripts.t27b()), Arc::new(reference().named(mine.clone()))];
    let wrong = module("fn f(a: i32, b: i32) -> i32 { return -(a + b); }", "3, 4", "-7");
    let wrong = Case::new(&with_t27b_line(&wrong, "PASS t"));
    let refused = Case::new(&module("fn f(a: bool) -> u8 { return a as u8; }", "true", "1"));
    let cases = [
        wrong.clone(),
        wrong.clone().only_for([EngineName::T27B]),
        wrong.only_for([EngineName::MODEL]),
        refused.only_for([mine]),
    ];
    let judgements = Oracle::new(engines).unwrap().judge(&cases, SHORT).unwrap();
    let found: Vec<_> = judgements.iter().map(|j| (j.class, j.opinions.len())).collect();
    assert_eq!(
        found,
        [
            (Class::EngineBug, 2),
            (Class::Agree, 1),
            (Class::Unjudged, 0),
            (Class::EngineRejected, 1)
        ]
    );
    let line = "ENGINE_BUG model: passed | t27b: passed | mine: 1 != -7 at line 3";
    assert_eq!(judgements[0].to_string(), line);
}

#[test]
fn two_engines_cannot_share_a_name() {
    let twice: [Arc<dyn Engine>; 2] = [Arc::new(reference()), Arc::new(reference().plain())];
    assert!(matches!(Oracle::new(twice), Err(Error::DuplicateEngine(_))));
}

#[test]
fn a_dropped_test_is_named_and_never_excused() {
    let scripts = Scripts::new();
    let gap = module("fn f(a: f64) -> u64 { return @bitCast(a / a); }", "0.0", "0");
    let right = module("fn f(a: i32) -> i32 { return a; }", "7", "7");
    let dropped = format!("{gap}//$ echo 'M: 0 passed, 0 failed, 0 total'");
    let renamed = with_t27b_line(&right, "PASS u");
    let judged = judge(scripts.t27b(), &[&dropped, &renamed]);
    assert_eq!((judged[0].class, &judged[0].gaps), (Class::T27bBug, &[Gap::NanBits].into()));
    let line = "T27B_BUG model: passed | t27b: passed (missing test: t) (extra test: u)";
    assert_eq!(judged[1].to_string(), line);

    let alike = scripts.edit_zig(r#"s/^test "t"/test "u"/"#);
    let both = Oracle::new([Arc::new(alike) as Arc<dyn Engine>, Arc::new(scripts.t27b())]).unwrap();
    let judged = both.judge(&cases(&[renamed]), SHORT).unwrap().remove(0);
    assert_eq!(judged.opinions[0].verdict.class(), Class::ReferenceBug, "{judged}");
}

#[test]
fn each_test_starts_with_fresh_globals() {
    let source = r"module M;
var G: u8 = 0;
fn bump() -> u8 { G += 1; return G; }
test one { assert_eq(bump(), 1); }
test two { assert_eq(bump(), 1); }
//$ printf 'PASS one\nPASS two\nM: 2 passed, 0 failed, 2 total\n'";
    let judged = judge(Scripts::new().t27b(), &[source]).remove(0);
    assert_eq!(judged.class, Class::Agree, "{judged}");
}
