//! What an engine prints is read by the type of the model's value.

use std::sync::Arc;

use t27_oracle::{Class, Engine, Oracle};

use crate::support::{SHORT, Scripts, cases, gen_c, judge, reference, with_t27b_line};

const ENUMS: &str = "const E = enum(u8) { a = 5, b = 7, inf }; const F = enum(u8) { b, a };";

fn module(ty: &str, left: &str, right: &str) -> String {
    let function = format!("fn f() -> {ty} {{ return {left}; }}");
    format!("module M;\n{ENUMS}\n{function}\ntest t {{ assert_eq(f(), {right}); }}\n")
}

#[test]
fn a_value_agrees_only_as_one_of_its_own_type() {
    use Class::{Agree, T27bBug, Unjudged};
    let table = [
        (["E", "E.b", "E.a"], "7, right 5", Agree),
        (["E", "E.b", "E.a"], ".b, right E::a", Agree),
        (["E", "E.inf", "E.a"], "8, right 5", Agree),
        (["E", "E.inf", "E.a"], "inf, right a", Agree),
        (["E", "E.b", "E.a"], "1, right 0", T27bBug),
        (["E", "E.b", "E.a"], "0, right 1", T27bBug),
        (["E", "E.b", "E.a"], "F.b, right F.a", T27bBug),
        (["F", "F.b", "F.a"], "0, right 1", Agree),
        (["bool", "true", "false"], "1, right 0", Agree),
        (["u8", "1", "0"], "true, right false", T27bBug),
        (["u64", "9007199254740993", "0"], "9007199254740992.0, right 0", T27bBug),
        (["f64", "4.0", "0.5"], "4616189618054758400, right 5e-1", Agree),
        (["f64", "4.0", "0.5"], "4, right 5e-1", T27bBug),
        (["?u8", "3", "null"], "Some(3), right None", Agree),
        (["?u8", "3", "null"], "null, right null", T27bBug),
        (["?[1]u8", "[3]", "null"], "{ 3 }, right null", Unjudged),
    ];
    let sources = table.map(|([ty, left, right], values, _)| {
        let line = format!("FAIL t: assert_eq failed at line 4 (left {values})");
        with_t27b_line(&module(ty, left, right), &line)
    });
    for (row, judgement) in table.iter().zip(judge(Scripts::new().t27b(), &sources)) {
        assert!(judgement.class == row.2 && !judgement.executed.is_empty(), "{row:?}: {judgement}");
    }
}

#[test]
fn the_real_engines_agree_on_a_numbered_enum_and_not_on_a_module_that_lost_a_test() {
    let engines: [Arc<dyn Engine>; 2] = [Arc::new(reference()), Arc::new(gen_c())];
    let numbered = module("E", "E.b", "E.a");
    let hidden = format!("{numbered}// one more\rtest u {{ assert(false); }}\n");
    let judged = Oracle::new(engines).unwrap().judge(&cases(&[numbered, hidden]), SHORT).unwrap();
    assert_eq!(judged[0].class, Class::Agree, "{}", judged[0]);
    assert_eq!(judged[1].class, Class::Unjudged, "{}", judged[1]);
    // t27c takes the second test for a part of the comment.
    assert_eq!(judged[1].opinions[0].outcome, judged[0].opinions[0].outcome);
}

#[test]
fn engines_that_all_drop_a_test_of_an_unread_module_do_not_agree() {
    let scripts = Scripts::new();
    let engines: [Arc<dyn Engine>; 2] =
        [Arc::new(scripts.t27b()), Arc::new(scripts.t27b().named("other".into()))];
    let sources = ["test t { assert(A > 0); }", "test t { assert(A > 0); }\ntest u { }"]
        .map(|tests| with_t27b_line(&format!("module M; const A = @clz(1);\n{tests}"), "PASS t"));
    let judged = Oracle::new(engines).unwrap().judge(&cases(&sources), SHORT).unwrap();
    let classes = [judged[0].class, judged[1].class];
    assert_eq!(classes, [Class::Agree, Class::Unjudged], "{}", judged[0]);
}
