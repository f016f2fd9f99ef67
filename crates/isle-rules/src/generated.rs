//! Our stand-ins for the ISLE that Cranelift generates when it builds, and our specs.

use cranelift_isle::ast::Def;
use cranelift_isle::lexer::Lexer;
use cranelift_isle::parser;

use crate::instruction::{self, Operand};

/// Stands for a form's number in the positions of all that is ours.
pub(crate) const OUR_FORMS: usize = usize::MAX;

const WRITTEN: [&str; 4] = [
    include_str!("../../../specs/isle/prelude.isle"),
    include_str!("../../../specs/isle/instructions.isle"),
    include_str!("../../../specs/isle/helpers.isle"),
    include_str!("../../../specs/isle/older.isle"),
];
const INTEGERS: &str = include_str!("../../../specs/isle/integers.isle");
const CONVERSIONS: &str = include_str!("../../../specs/isle/conversions.isle");

pub(crate) fn parse(text: &str) -> Vec<Def> {
    let parsed = Lexer::new(OUR_FORMS, text).and_then(parser::parse);
    parsed.unwrap_or_else(|error| panic!("our own ISLE is malformed: {error:?}"))
}

/// Types, and the specs of instructions and of the helpers that a release declares.
pub(crate) fn written() -> Vec<Def> {
    WRITTEN.into_iter().flat_map(parse).collect()
}

/// The declarations and the specs of the helpers for each integer type and each pair of them.
pub(crate) fn numerics() -> Vec<Def> {
    let widths = [8, 16, 32, 64, 128].into_iter();
    let types: Vec<(bool, u32)> = widths.flat_map(|it| [(false, it), (true, it)]).collect();
    let name = |(signed, width): (bool, u32)| format!("{}{width}", if signed { 'i' } else { 'u' });
    let fill = |text: &str, letter: char, ty: (bool, u32)| {
        text.replace(&format!("{{{letter}}}"), &name(ty))
            .replace(&format!("{{{letter}.signed}}"), &ty.0.to_string())
            .replace(&format!("{{{letter}.bits}}"), &ty.1.to_string())
    };
    let mut text = String::new();
    for &from in &types {
        text += &fill(INTEGERS, 'T', from);
        for &to in types.iter().filter(|to| **to != from) {
            text += &fill(&fill(CONVERSIONS, 'T', from), 'U', to);
            // One that loses nothing is implicit.
            if from.1 < to.1 && (to.0 || !from.0) {
                text += &format!("(convert {0} {1} {0}_into_{1})\n", name(from), name(to));
            }
        }
    }
    parse(&text)
}

/// Until it had rules for the skeleton, Cranelift declared an instruction that can trap as a value.
pub(crate) fn instructions(has_skeleton: bool) -> Vec<Def> {
    let mut text = String::new();
    for instruction in instruction::all() {
        let operands = instruction.operands.iter().map(|operand| match operand {
            Operand::Immediate(ty) => *ty,
            _ => "Value",
        });
        let (name, operands) = (instruction.name, operands.collect::<Vec<_>>().join(" "));
        if !instruction.is_in_skeleton() || !has_skeleton && instruction.results.is_some() {
            text += &format!("(decl {name} (Type {operands}) Value)\n");
        } else {
            text += &format!("(decl {name} ({operands}) Inst)\n");
        }
    }
    parse(&text)
}
