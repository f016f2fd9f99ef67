//! The evaluator on whole rules.

use rule_lang::{Error, Float, Format, Memory, Sort, Terms, Value, evaluate};

use crate::{bits, holds, read};

#[test]
fn what_is_unspecified_is_not_guessed() {
    let model = "(semantics (reg.f32 x) x)";
    for (claim, expected) in [
        ("(= (bits_from_float 32 x) 0)", None),
        ("(= (bits_from_float 32 x) (bits_from_float 32 x))", Some(true)),
        ("(or (= (signed_from_float 32 8 x) 0) (fp.isNaN x))", Some(true)),
        ("(and (= (signed_from_float 32 8 x) 0) (fp.isNaN x))", None),
        ("(= (ite (fp.geq x x) (bits_from_float 32 x) 1) 0)", Some(false)),
    ] {
        let rule = read(&format!("(rule (lower (reg.f32 x)) x (spec {claim}))"), model);
        let nan = Value::Float(Float::from_f64(Format::Single, f64::NAN));
        let done = evaluate(rule.terms(), &[nan], &Memory::filled(0));
        assert_eq!(done.unwrap().truth(rule.claim()), expected, "{claim}");
    }
}

#[test]
fn memories_are_compared_at_every_address() {
    let model = "(semantics (put.i8 v p) (store (store (mem) p v) (bvadd p 1) (select (mem) 0)))";
    let rule =
        "(rule (lower (put.i8 v (reg.i64 p))) (store (mem) p v) (spec (= (select (result) p) v)))";
    let rule = read(rule, model);
    assert!(holds(&rule, rule.claim(), &[7, 5]));
    assert!(!holds(&rule, rule.agreement(), &[7, 5]));
    assert!(
        holds(&rule, rule.agreement(), &[7, -1]),
        "the address wraps to where the byte came from"
    );
}

#[test]
fn values_must_match_the_variables() {
    let mut terms = Terms::new(64, 8);
    terms.variable("v", Sort::Bits(8));
    for values in [&[][..], &[bits(9, 0)]] {
        assert!(matches!(evaluate(&terms, values, &Memory::filled(0)), Err(Error::Assignment)));
    }
}
