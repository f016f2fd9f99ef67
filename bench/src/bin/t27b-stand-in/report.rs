//! The model's answers, in t27b's words.

use anyhow::{Result, bail};
use t27_lang::ast::Item;
use t27_lang::{Ending, Line, Name, Program, TestRun, TrapKind, Type, Value};

use crate::tree::Lines;

/// Prints every line at once, as t27b does, and says whether all passed.
pub(crate) fn print(program: &Program, runs: &[TestRun], lines: &Lines) -> Result<bool> {
    let at = |line: &Line| format!("at line {}", lines.get(line).unwrap_or(line));
    let mut text = String::new();
    for run in runs {
        let name = &run.name;
        let shown = |value| show(value, run.compared.as_ref(), program);
        text += &match &run.ending {
            Ending::Passed => format!("PASS {name}\n"),
            Ending::Unequal { line, left, right } => {
                let (left, right) = (shown(left), shown(right));
                format!("FAIL {name}: assert_eq failed {} (left {left}, right {right})\n", at(line))
            }
            Ending::Trapped(trap) => {
                format!("FAIL {name}: {} {} ({})\n", words(trap.kind)?, at(&trap.line), trap.rule)
            }
            _ => bail!("the model ran out of fuel in `{name}`"),
        };
    }
    let (module, total) = (&program.module().name, runs.len());
    let passed = runs.iter().filter(|run| run.ending == Ending::Passed).count();
    text += &format!("{module}: {passed} passed, {} failed, {total} total\n", total - passed);
    cli_output::verbatim(&text);
    Ok(passed == total)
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
        (Value::Float(float), _) => Some(float.to_bits().to_string()),
        (Value::Int(int), Some(ty)) if ty.is_float() => Some((*int as f64).to_bits().to_string()),
        (Value::Variant(variant), Some(Type::Enum(owner))) => number(owner, variant),
        _ => None,
    }
    .unwrap_or_else(|| value.to_string())
}
