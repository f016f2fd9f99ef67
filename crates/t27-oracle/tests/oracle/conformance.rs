//! What every engine must do. A new engine is one more row of `engines`.

use std::sync::Arc;

use t27_lang::TrapKind;
use t27_oracle::{Case, Class, Engine, Judgement, Limits, Model, Oracle, Outcome};

use crate::support::{Scripts, gen_c, gen_rust, module, reference, with_t27b_line};

/// Each engine, and the kinds of trap that it does not promise.
fn engines(scripts: &Scripts) -> Vec<(Arc<dyn Engine>, &'static [TrapKind])> {
    use TrapKind::{CastRange, EnumValue, FloatRange, ForLength, MissingReturn, NullUnwrap};
    let own = scripts.own("t27-engine = 1\nname = 'mine'\nprogram = './t27b'").unwrap();
    vec![
        (Arc::new(Model), &[]),
        // zig refuses a function that can reach its end without a result.
        (Arc::new(reference()), &[MissingReturn]),
        (Arc::new(scripts.t27b()), &[]),
        (Arc::new(gen_c()), &[CastRange, NullUnwrap, MissingReturn, EnumValue, ForLength]),
        (Arc::new(gen_rust()), &[CastRange, FloatRange, MissingReturn, EnumValue, ForLength]),
        (Arc::new(own), &[]),
    ]
}

/// For each kind: a function that traps on line 3, its arguments, and t27b's words.
#[rustfmt::skip]
const TRAPS: &[(TrapKind, &str, &str, &str)] = &[
    (TrapKind::Overflow, "fn f(a: i32) -> i32 {\n return a + 1;\n}", "2147483647", "integer overflow"),
    (TrapKind::DivisionByZero, "fn f(a: u8) -> u8 {\n return 7 / a;\n}", "0", "division by zero"),
    (TrapKind::ShiftAmount, "fn f(a: u32, b: u32) -> u32 {\n return a >> b;\n}", "1, 32", "shift amount out of range"),
    (TrapKind::CastRange, "fn f(a: i8) -> u8 {\n return a as u8;\n}", "-1", "integer cast out of range"),
    (TrapKind::FloatRange, "fn f(a: f64) -> u8 {\n return a as u8;\n}", "256.0", "integer part of floating point value out of bounds"),
    (TrapKind::IndexBounds, "fn f(i: usize) -> u8 { const a: [2]u8 = [1, 2];\n return a[i];\n}", "2", "index out of bounds"),
    (TrapKind::NullUnwrap, "fn f(a: ?u8) -> u8 {\n return a.?;\n}", "null", "attempt to use null value"),
    (TrapKind::Assert, "fn f(a: u8) -> u8 {\n assert(a > 1);\n return a;\n}", "1", "assert failed"),
    (TrapKind::MissingReturn, "fn f(a: u8) -> u8 {\n if (a > 1) { return a; }\n}", "1", "reached the end of a non-void fn without return"),
    (TrapKind::EnumValue, "const E = enum(u8) { a, b }; fn f(a: u8) -> u8 {\n const e: E = @enumFromInt(a);\n return @intFromEnum(e);\n}", "2", "invalid enum value"),
    (TrapKind::ForLength, "fn f(n: usize) -> u8 { const a: [2]u8 = [1, 2];\n for (a, a[0..n]) |x, y| { return x + y; }\n return 0;\n}", "1", "for loop over objects with non-equal lengths"),
];

/// A type, the value that the function gives, another, and both as t27b might print them.
const VALUES: &[(&str, &str, &str, &str)] = &[
    ("u64", "18446744073709551615", "1", "left 18446744073709551615, right 1"),
    ("i64", "-9223372036854775808", "-1", "left -9223372036854775808, right -1"),
    ("bool", "true", "false", "left 1, right 0"),
    ("f64", "1e300", "0.1", "left 1e300, right 0.1"),
    ("f64", "4.0", "1.5", "left 4.0, right 1.5"),
    ("E", "E.b", "E.a", "left 1, right 0"),
];

fn modules(unpromised: &[TrapKind]) -> Vec<Case> {
    let passing = module("fn f(a: u8) -> u8 { return a + 1; }", "1", "2");
    let mut sources = vec![with_t27b_line(&passing, "PASS t")];
    for (_, function, arguments, words) in TRAPS.iter().filter(|t| !unpromised.contains(&t.0)) {
        let line = format!("FAIL t: {words} at line 3");
        sources.push(with_t27b_line(&module(function, arguments, "0"), &line));
    }
    for (ty, left, right, printed) in VALUES {
        let function =
            format!("pub const E = enum(u8) {{ a, b }}; fn f(v: {ty}) -> {ty} {{ return v; }}");
        let line = format!("FAIL t: assert_eq failed at line 3 ({printed})");
        sources.push(with_t27b_line(&module(&function, left, right), &line));
    }
    sources.iter().map(|source| Case::new(source)).collect()
}

#[test]
fn every_engine_gives_the_values_and_traps_of_the_rules() {
    let scripts = Scripts::new();
    for (engine, unpromised) in engines(&scripts) {
        let (name, cases) = (engine.name(), modules(unpromised));
        assert_eq!(engine.run(&[], Limits::DEFAULT).unwrap(), [], "{name}");
        assert!(engine.tools().iter().all(|tool| tool.hash.len() == 64 && tool.path.exists()));

        let oracle = Oracle::new([engine.clone()]).unwrap();
        oracle.self_check().unwrap();
        let judgements = oracle.judge(&cases, Limits::DEFAULT).unwrap();
        let backwards = engine.run(&cases.iter().rev().collect::<Vec<_>>(), Limits::DEFAULT);
        for (judgement, again) in judgements.iter().zip(backwards.unwrap().iter().rev()) {
            assert!(matches!(judgement.model, Outcome::Ran(_)), "{judgement}");
            match judgement.opinion(&name) {
                Some(opinion) => assert_eq!(
                    (judgement.class, &opinion.outcome),
                    (Class::Agree, again),
                    "{judgement}"
                ),
                None => assert_eq!((judgement.class, &judgement.model), (Class::Unjudged, again)),
            }
            let stored = serde_json::to_string(judgement).unwrap();
            assert_eq!(&serde_json::from_str::<Judgement>(&stored).unwrap(), judgement);
        }
    }
}

#[test]
fn every_kind_of_trap_has_a_module() {
    assert_eq!(TRAPS.iter().map(|trap| trap.0).collect::<Vec<_>>(), TrapKind::ALL);
}
