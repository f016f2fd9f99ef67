//! The compiler's reading of guards and computed operands, against plain `i128` arithmetic.

use std::collections::HashSet;

use fastrand::Rng;

use crate::{bits, holds, read, read_at, refusal, value};

/// A text and its value for given values of `a` and `b`.
type Drawn = (String, Box<dyn Fn(i128, i128) -> i128>);

fn signed(value: i128, width: u32) -> i128 {
    value << (128 - width) >> (128 - width)
}

/// An integer form whose bitvector sort is `width` bits.
fn draw(rng: &mut Rng, width: u32, depth: u32) -> Drawn {
    if depth == 0 {
        return if rng.bool() {
            ("a".into(), Box::new(|a, _| a))
        } else {
            ("b".into(), Box::new(|_, b| b))
        };
    }
    let (x, f) = draw(rng, width, depth - 1);
    let shallower = rng.u32(..depth);
    let (y, g): Drawn =
        match rng.i128(-3..5).clamp(signed(1 << (width - 1), width), (1 << width.min(8)) - 1) {
            n if rng.bool() => (n.to_string(), Box::new(move |_, _| n)),
            _ => draw(rng, width, shallower),
        };
    let size = rng.u32(1..=width.min(127));
    let low = rng.u32(..=width - size);
    let field = format!("{size} {width} (extract {} {low} {x}))", low + size - 1);
    let shift = |x: i128, by: i128| if (0..128).contains(&by) { x << by } else { 0 };
    match rng.u8(..6) {
        0 => (format!("(+ {x} {y})"), Box::new(move |a, b| f(a, b).saturating_add(g(a, b)))),
        1 => (format!("(- {y} {x})"), Box::new(move |a, b| g(a, b).saturating_sub(f(a, b)))),
        2 => (format!("(bvshl {x} {y})"), Box::new(move |a, b| shift(f(a, b), g(a, b)))),
        3 => (format!("(sign_extend {field}"), Box::new(move |a, b| signed(f(a, b) >> low, size))),
        4 => (
            format!("(zero_extend {field}"),
            Box::new(move |a, b| f(a, b) >> low & i128::MAX >> (127 - size)),
        ),
        _ => (
            format!("(ctz.i{width} {x})"),
            Box::new(move |a, b| f(a, b).trailing_zeros().min(width).into()),
        ),
    }
}

fn constant(rng: &mut Rng, width: u32) -> i128 {
    let near = [0, 1 << (width - 1), rng.i128(..), rng.i128(-130..130)][rng.usize(..4)];
    let value = near.wrapping_add(rng.i128(-1..=1));
    if width == 1 { value & 1 } else { signed(value, width) }
}

#[test]
fn guards_and_operands_are_exact() {
    type Test = fn(&i128, &i128) -> bool;
    let tests: [(&str, Test); 6] = [
        ("=", i128::eq),
        ("!=", i128::ne),
        ("<", i128::lt),
        ("<=", i128::le),
        (">", i128::gt),
        (">=", i128::ge),
    ];
    let rng = &mut Rng::with_seed(1);
    for round in 0..1500 {
        let width = [1, 8, 8, 64, 128][round % 5];
        let depths = [rng.u32(..4), rng.u32(..3), rng.u32(1..4)];
        let [(x, f), (y, g), (z, h)] = depths.map(|depth| draw(rng, width, depth));
        let (name, test) = tests[rng.usize(..6)];
        // The model's `ctz` and `!=` are wrong, and must not matter.
        let model = format!("(semantics (ctz.i{width} v) v) (semantics (!= a b) (= a b))");
        let text = format!(
            "(rule (lower (plus.i{width} a b)) (if ({name} {x} {y})) (imm.i{width} {z}) (spec (= a a)))"
        );
        let rule = read(&text, &model);
        for _ in 0..30 {
            let (a, b) = (constant(rng, width), constant(rng, width));
            let admitted = holds(&rule, rule.guard().unwrap(), &[a, b]);
            assert_eq!(admitted, test(&f(a, b), &g(a, b)), "{text} for {a}, {b}");
            assert_eq!(
                value(&rule, rule.replacement(), &[a, b]),
                bits(width, h(a, b)),
                "{text} for {a}, {b}"
            );
        }
    }
}

#[test]
fn predicates_do_not_trust_the_model() {
    let mut immediates = HashSet::new();
    for size in [2, 4, 8, 16] {
        for (ones, turn) in (1..size).flat_map(|ones| (0..size).map(move |turn| (ones, turn))) {
            let repeated =
                (0..16).step_by(size).fold(0u16, |all, at| all | ((1 << ones) - 1) << at);
            immediates.insert(repeated.rotate_left(turn as u32));
        }
    }
    let guarded = |head: &str| {
        let rule = format!("(rule (lower (imm.i16 k)) (if ({head} k)) k (spec (= k k)))");
        read(&rule, &format!("(semantics ({head} k) (= k 0))"))
    };
    let (power, immediate) = (guarded("power_of_two.i16"), guarded("logical_immediate.i16"));
    for k in 0..=u16::MAX {
        assert_eq!(holds(&power, power.guard().unwrap(), &[k.into()]), k.is_power_of_two(), "{k}");
        assert_eq!(
            holds(&immediate, immediate.guard().unwrap(), &[k.into()]),
            immediates.contains(&k),
            "{k}"
        );
    }
}

fn admitted(rule: &rule_lang::Elaborated) -> Vec<i128> {
    (-128..128).filter(|k| holds(rule, rule.guard().unwrap(), &[*k])).collect()
}

#[test]
fn the_bitvector_reading_is_kept_where_it_differs() {
    let rule = |guard: &str| format!("(rule (lower (imm.i8 k)) (if {guard}) k (spec (= k k)))");
    assert!(read(&rule("(and (>= k 0) (< k 100))"), "").bitvector_reading().is_none());

    let mixed = read(&rule("(and (>= k 0) (< k 259) (= (bvand k 63) 1))"), "");
    assert_eq!(admitted(&mixed), [1, 65]);
    assert_eq!(admitted(mixed.bitvector_reading().unwrap()), [1]);

    // No compiler reads this test, so nothing would check what the literal was meant to be.
    assert!(refusal(read_at(&rule("(bvult k 259)"), "", None)).contains("259 does not fit"));
}

#[test]
fn a_computed_operand_means_what_that_literal_would() {
    let model = "(semantics (f.i32 k) 0) (semantics (toy.sign n) (ite (bvslt n 0) 1 0))";
    let rule = |operand: &str| {
        read(
            &format!("(rule (lower (f.i32 (imm.i8 k))) (toy.sign {operand}) (spec (= k k)))"),
            model,
        )
    };
    let (computed, literal) = (rule("(+ k 1)"), rule("128"));
    assert_eq!(value(&literal, literal.replacement(), &[127]), bits(32, 0));
    assert_eq!(value(&computed, computed.replacement(), &[127]), bits(32, 0));
    let wrapping = computed.bitvector_reading().unwrap();
    assert_eq!(value(wrapping, wrapping.replacement(), &[127]), bits(32, 1));
}

#[test]
fn a_computed_operand_keeps_its_width_where_a_literal_would_be_narrower() {
    let model = "(semantics (f.i1 k) 0) (semantics (toy.sign n) (ite (bvslt n 0) 1 0))";
    let rule = read("(rule (lower (f.i1 (imm.i8 k))) (toy.sign (+ k 1)) (spec (= k k)))", model);
    assert_eq!(value(&rule, rule.replacement(), &[0]), bits(1, 0));
    assert_eq!(value(&rule, rule.replacement(), &[-2]), bits(1, 1));
}
