//! The model's answers, in t27b's words.

use anyhow::{Result, bail};
use t27_lang::ast::Item;
use t27_lang::{Ending, Line, Name, Program, TestRun, TrapKind, Type, Value};

use crate::tree::Lines;

/// Prints every line at once, as t27b does, and says whether all passed.
pub(crate) fn print(
    program: &Program,
    tests: &[TestRun],
    invariants: &[TestRun],
    lines: &Lines,
) -> Result<bool> {
    let mut text = String::new();
    for (tag, runs) in [("INVARIANT ", invariants), ("", tests)] {
        for run in runs {
            text += &format!("{tag}{}\n", line(run, program, lines)?);
        }
    }
    let counts = |runs: &[TestRun]| {
        let passed = runs
            .iter()
            .filter(|run| matches!(run.ending, Ending::Passed | Ending::Undefined { .. }))
            .count();
        (passed, runs.len() - passed)
    };
    let (module, (passed, failed), (held, broken)) =
        (&program.module().name, counts(tests), counts(invariants));
    if !invariants.is_empty() {
        text += &format!("{module}: invariants {held} held, {broken} broken, 0 not checked\n");
    }
    text += &format!("{module}: {passed} passed, {failed} failed, {} total\n", tests.len());
    cli_output::verbatim(&text);
    Ok(failed + broken == 0)
}

fn line(run: &TestRun, program: &Program, lines: &Lines) -> Result<String> {
    let at = |line: &Line| format!("at line {}", lines.get(line).unwrap_or(line));
    let (name, shown) = (&run.name, |value| show(value, run.compared.as_ref(), program));
    Ok(match &run.ending {
        // Any end is right for a test that uses what has no value.
        Ending::Passed | Ending::Undefined { .. } => format!("PASS {name}"),
        Ending::Unequal { line, left, right } => {
            let (left, right) = (shown(left), shown(right));
            format!("FAIL {name}: assert_eq failed {} (left {left}, right {right})", at(line))
        }
        Ending::Trapped(trap) => {
            format!("FAIL {name}: {} {} ({})", words(trap.kind)?, at(&trap.line), trap.rule)
        }
        _ => bail!("the model ran out of fuel in `{name}`"),
    })
}

fn words(kind: TrapKind) -> Result<&'static str> {
    Ok(match kind {
        TrapKind::Overflow => "integer overflow",
        TrapKind::DivisionByZero => "division by zero",
        TrapKind::ShiftAmount => "shift amount out of range",
        TrapKind::CastRange => "integer cast out of range",
        TrapKind::FloatRange => "integer part of floating point value out of bounds",
        TrapKind::IndexBounds => "index out of bounds",
        TrapKind::NullUnwrap => "attempt to use null value",
        TrapKind::Assert => "assert failed",
        TrapKind::MissingReturn => "reached the end of a non-void fn without return",
        TrapKind::EnumValue => "invalid enum value",
        TrapKind::ForLength => "for loop over objects with non-equal lengths",
        _ => bail!("no words are known for the trap `{kind}`"),
    })
}

/// What a register holds: the bits of a float, and the number of a variant.
fn show(value: &Value, ty: Option<&Type>, program: &Program) -> String {
    let number = |owner: &Name, variant: &Name| {
        program.module().items.iter().find_map(|item| {
            let Item::Enum(declared) = item else { return None };
            let index = declared.variants.iter().position(|name| name == variant)?;
            (declared.name == *owner).then(|| declared.numbers()[index].to_string())
        })
    };
    match (value, ty.map(Type::payload)) {
        (Value::Float(float), Some(Type::F32)) => Some((*float as f32).to_bits().to_string()),
        (Value::Int(int), Some(Type::F32)) => Some((*int as f32).to_bits().to_string()),
        (Value::Float(float), _) => Some(float.to_bits().to_string()),
        (Value::Int(int), Some(ty)) if ty.is_float() => Some((*int as f64).to_bits().to_string()),
        (Value::Variant(variant), Some(Type::Enum(owner))) => number(owner, variant),
        _ => None,
    }
    .unwrap_or_else(|| value.to_string())
}
