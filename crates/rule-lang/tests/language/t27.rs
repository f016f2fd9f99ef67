//! `specs/rules/t27.model` against the evaluator of `t27-lang`: every pair of operands at 8 bits,
//! and those at the edges of the wider types.

use std::path::Path;

use rule_lang::{Memory, Model, RuleFile, elaborate, evaluate};
use t27_lang::ast::Function;
use t27_lang::stepwise::{Flow, Functions, Machine, State};
use t27_lang::{Ending, Fuel, Name, Program, TrapKind, Value};

use crate::bits;

const INTEGERS: [&str; 8] = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"];

struct NoFunctions;

impl Functions for NoFunctions {
    fn function(&self, _: &Name) -> Option<&Function> {
        None
    }
}

fn width(ty: &str) -> u32 {
    ty[1..].parse().unwrap_or(1)
}

/// Every value of a type of at most 8 bits; of a wider one, those around a power of two.
fn values(ty: &str) -> Vec<i128> {
    let low = if ty.starts_with('i') { -(1 << (width(ty) - 1)) } else { 0 };
    let range = low..low + (1 << width(ty));
    if width(ty) <= 8 {
        return range.collect();
    }
    let powers = [1, 3, 4, 5, 6, 7, 8, 15, 16, 31, 32, 63, 64].map(|n| 1i128 << n);
    let near = powers.into_iter().flat_map(|n| [n - 1, n, -n, -n - 1]).chain([0, -1]);
    near.filter(|n| range.contains(n)).collect()
}

fn model() -> Model {
    Model::load(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../specs/rules/t27.model")).unwrap()
}

/// Holds `pattern` to `expr`. Both are over `a` and `b`, which have the types `a` and `b`.
fn compare(model: &Model, pattern: &str, expr: &str, [a, b, result]: [&str; 3]) {
    let source = format!("module M;\nfn f(a: {a}, b: {b}) -> {result} {{\nreturn {expr};\n}}");
    let program = Program::parse(&source).unwrap_or_else(|error| panic!("{source}\n{error}"));
    let body = &program.module().functions().next().unwrap().body;
    let leaf = |name: &str, ty: &str| format!("(reg.i{} {name})", width(ty));
    let binary = pattern.contains('B');
    let pattern = pattern.replace('A', &leaf("a", a)).replace('B', &leaf("b", b));
    let file = RuleFile::parse(
        "t.rules",
        &format!("(rule (simplify {pattern}) {pattern} (spec (= a a)))"),
    );
    let rule = elaborate(&file.unwrap().rules()[0], model).unwrap();

    let typed = |ty: &str, n: i128| if ty == "bool" { Value::Bool(n == 1) } else { Value::Int(n) };
    let seconds = if binary { values(b) } else { vec![0] };
    let mut machine = Machine::new(&NoFunctions, Fuel(u64::MAX));
    let mut state = State::default();
    for (x, y) in values(a).into_iter().flat_map(|x| seconds.iter().map(move |y| (x, *y))) {
        state.locals = vec![typed(a, x), typed(b, y)];
        let expected = match machine.run(body, &mut state) {
            Ok(Flow::Return(Value::Int(n))) => Ok(n),
            Ok(Flow::Return(Value::Bool(truth))) => Ok(i128::from(truth)),
            Err(Ending::Trapped(trap)) => Err(match trap.kind {
                TrapKind::Overflow => 1,
                TrapKind::DivisionByZero => 2,
                TrapKind::ShiftAmount => 3,
                TrapKind::CastRange => 4,
                other => panic!("{expr} trapped with {other:?}"),
            }),
            other => panic!("{expr} gave {other:?}"),
        };
        let operands = [bits(width(a), x), bits(width(b), y)];
        let operands = &operands[..rule.terms().variables().len()];
        let values = evaluate(rule.terms(), operands, &Memory::filled(0)).unwrap();
        let found = match rule.refinement().endings[0].trap {
            Some([when, kind]) if values.truth(when).unwrap() => Err(values.value(kind).cloned()),
            _ => Ok(values.value(rule.pattern()).cloned()),
        };
        let expected = expected.map(|n| Some(bits(width(result), n)));
        let expected = expected.map_err(|kind| Some(bits(9, kind)));
        assert_eq!(found, expected, "{pattern} for {x}, {y}");
    }
}

/// Each operator at each type. In a head, `T` stands for the type and `N` for its width.
fn binary(operators: &[(&str, &str)], result: Option<&str>) {
    let model = model();
    for (ty, (head, symbol)) in
        INTEGERS.iter().flat_map(|ty| operators.iter().map(move |op| (*ty, op)))
    {
        let head = head.replace('T', ty).replace('N', &ty[1..]);
        compare(
            &model,
            &format!("({head} A B)"),
            &format!("a {symbol} b"),
            [ty, ty, result.unwrap_or(ty)],
        );
    }
}

#[test]
fn checked_arithmetic() {
    binary(&[("add_T", "+"), ("sub_T", "-"), ("mul_T", "*"), ("div_T", "/"), ("rem_T", "%")], None);
}

#[test]
fn wrapping_arithmetic_and_bits() {
    binary(&[("wrap_add_N", "+%"), ("wrap_sub_N", "-%"), ("wrap_mul_N", "*%")], None);
    binary(&[("and_N", "&"), ("or_N", "|"), ("xor_N", "^")], None);
}

#[test]
fn comparisons() {
    let orders = [("lt_T", "<"), ("le_T", "<="), ("gt_T", ">"), ("ge_T", ">=")];
    binary(&[("eq_N", "=="), ("ne_N", "!=")], Some("bool"));
    binary(&orders, Some("bool"));
}

#[test]
fn shifts() {
    let model = model();
    for ty in INTEGERS {
        for by in if width(ty) == 8 { &["u8", "i8", "i64"][..] } else { &["i64"] } {
            let amount = if *by == "i64" { "B".into() } else { format!("({by}_as_i64 B)") };
            compare(&model, &format!("(shl_{} A {amount})", width(ty)), "a << b", [ty, by, ty]);
            compare(&model, &format!("(shr_{ty} A {amount})"), "a >> b", [ty, by, ty]);
        }
    }
}

#[test]
fn unary_operators_and_casts() {
    let model = model();
    for ty in INTEGERS {
        compare(&model, &format!("(not_{} A)", width(ty)), "~a", [ty; 3]);
        compare(
            &model,
            &format!("(bool_as_{} A)", width(ty)),
            &format!("a as {ty}"),
            ["bool", ty, ty],
        );
        if ty.starts_with('i') {
            compare(&model, &format!("(neg_{ty} A)"), "-a", [ty; 3]);
        }
        for to in INTEGERS.into_iter().filter(|to| *to != ty) {
            compare(&model, &format!("({ty}_as_{to} A)"), &format!("a as {to}"), [ty, ty, to]);
        }
    }
}

#[test]
fn the_first_trap_that_is_reached_wins() {
    let model = model();
    for (pattern, expr, result) in [
        ("(add_u8 (mul_u8 A A) (div_u8 A B))", "a * a + a / b", "u8"),
        (
            "(if_8 (lt_u8 (sub_u8 A B) B) (mul_u8 A B) (rem_u8 A B))",
            "if (a - b < b) a * b else a % b",
            "u8",
        ),
        ("(and_bool (lt_u8 A B) (eq_8 (mul_u8 A B) A))", "(a < b) and (a * b == a)", "bool"),
        (
            "(or_bool (not_bool (lt_u8 A B)) (eq_8 (mul_u8 A B) A))",
            "!(a < b) or (a * b == a)",
            "bool",
        ),
    ] {
        compare(&model, pattern, expr, ["u8", "u8", result]);
    }
}
