//! Writes a case at some values: in words, and as CLIF that Cranelift's own tools can run.

use std::collections::BTreeSet;
use std::fmt::Write;

use smt_terms::{Evaluation, Float, Format, TermId, Value};

use crate::case::number;
use crate::instruction::Operand;
use crate::types::Type;
use crate::value::{Node, Side, Val};

/// The nodes that `roots` are made of, operands first.
fn needed(nodes: &[Node], roots: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    let (mut order, mut met) = (Vec::new(), BTreeSet::new());
    let mut waiting: Vec<_> = roots.rev().map(|root| (root, false)).collect();
    while let Some((node, is_ready)) = waiting.pop() {
        if is_ready {
            order.push(node);
        } else if met.insert(node) {
            waiting.push((node, true));
            for operand in nodes[node].operands.iter().rev() {
                if let Val::Node(operand) = operand {
                    waiting.push((*operand, false));
                }
            }
        }
    }
    order
}

pub(crate) fn uses(nodes: &[Node], user: usize, used: usize) -> bool {
    needed(nodes, [user].into_iter()).contains(&used)
}

pub(crate) struct Printer<'a> {
    pub(crate) nodes: &'a [Node],
    pub(crate) values: &'a Evaluation,
}

impl Printer<'_> {
    fn number(&self, term: TermId) -> u128 {
        self.values.value(term).map_or(0, number)
    }

    pub(crate) fn value(&self, value: &Val) -> String {
        match value {
            Val::Term(term) => match self.values.value(*term) {
                Some(Value::Bits(bits)) => bits.to_string(),
                _ => (self.number(*term) == 1).to_string(),
            },
            Val::Type(ty) => ty.to_string(),
            Val::Variant(name, _) => name.clone(),
            Val::Node(node) => {
                let Node { ty: Some(ty), lanes, .. } = &self.nodes[*node] else {
                    return "an instruction".into();
                };
                let (bits, unused) = (self.number(lanes[0]), 128 - ty.lane_bits);
                let hex = |it: &TermId| self.value(&Val::Term(*it));
                let all = lanes.iter().map(hex).collect::<Vec<_>>().join(" ");
                match Format::named(ty.lane_bits).filter(|_| ty.is_float) {
                    _ if ty.is_vector() => format!("[{all}] ({ty})"),
                    Some(format) => {
                        format!("{all} ({:?}, {ty})", Float::from_bits(format, bits).to_f64())
                    }
                    None => format!("{all} ({}, {ty})", (bits << unused).cast_signed() >> unused),
                }
            }
            Val::Int(_) | Val::AnyValue(_) | Val::AnyInst => "anything".into(),
        }
    }

    pub(crate) fn result(&self, side: &Side) -> String {
        match (side.control.trap, side.control.target, side.value) {
            (Some([when, code]), ..) if self.number(when) == 1 => {
                format!("traps with {}", trap_code(self.number(code)))
            }
            (_, Some(target), _) => format!("goes to the block {:#x}", self.number(target)),
            (_, _, Some(value)) => format!("computes {}", self.value(&Val::Node(value))),
            _ => "does not trap".into(),
        }
    }

    /// Nothing for a branch, whose blocks are not known.
    pub(crate) fn functions(&self, sides: &[Side]) -> String {
        if sides.iter().any(|side| side.control.target.is_some()) {
            return String::new();
        }
        let roots = |side: &Side| side.skeleton.clone().into_iter().chain(side.value);
        let mut inputs = needed(self.nodes, sides.iter().flat_map(roots));
        inputs.retain(|it| self.nodes[*it].instruction.is_none());
        let list = |show: &dyn Fn(usize, Type) -> String| {
            let shown = inputs.iter().filter_map(|it| Some(show(*it, self.nodes[*it].ty?)));
            shown.collect::<Vec<_>>().join(", ")
        };
        let (types, parameters) =
            (list(&|_, ty| ty.to_string()), list(&|it, ty| format!("v{it}: {ty}")));
        let arguments = list(&|it, ty| self.literal(ty, &self.nodes[it].lanes));
        let mut text = String::new();
        for (side, name) in sides.iter().zip(["pattern", "replacement"]) {
            let result = side.value.and_then(|it| self.nodes[it].ty).map(|ty| format!(" -> {ty}"));
            _ = writeln!(text, "function %{name}({types}){} {{", result.unwrap_or_default());
            _ = writeln!(text, "block0({parameters}):");
            for line in
                needed(self.nodes, roots(side)).into_iter().filter_map(|it| self.instruction(it))
            {
                _ = writeln!(text, "    {line}");
            }
            if !text.lines().next_back().is_some_and(|last| last.trim_start().starts_with("trap "))
            {
                _ = writeln!(
                    text,
                    "    return{}",
                    side.value.map(|it| format!(" v{it}")).unwrap_or_default()
                );
            }
            _ = writeln!(text, "}}\n; print: %{name}({arguments})");
        }
        text
    }

    fn instruction(&self, index: usize) -> Option<String> {
        let Node { instruction, operands, ty, lanes, .. } = &self.nodes[index];
        let instruction = (*instruction)?;
        let mut text = ty.map(|_| format!("v{index} = ")).unwrap_or_default() + instruction.name;
        // CLIF wants the type where no operand gives it.
        let gives_type = |it: &Operand| {
            let is_float = matches!(it, Operand::Immediate(_))
                && ty.is_some_and(|ty| ty.is_float && !ty.is_vector());
            is_float
                || matches!(
                    it,
                    Operand::Same | Operand::Previous | Operand::Half | Operand::SplitLanes
                )
        };
        if let (Some(ty), false) = (ty, instruction.operands.iter().any(gives_type)) {
            _ = write!(text, ".{ty}");
        }
        let mut separator = " ";
        for (kind, operand) in instruction.operands.iter().zip(operands) {
            text += std::mem::replace(
                &mut separator,
                if matches!(operand, Val::Variant(..)) { " " } else { ", " },
            );
            text += &match (kind, operand) {
                (_, Val::Node(node)) => format!("v{node}"),
                (_, Val::Variant(name, _)) => condition_code(name),
                (Operand::Immediate("TrapCode"), Val::Term(code)) => trap_code(self.number(*code)),
                _ => self.literal((*ty)?, lanes),
            };
        }
        Some(text)
    }

    fn literal(&self, ty: Type, lanes: &[TermId]) -> String {
        let format = Format::named(ty.lane_bits).filter(|_| ty.is_float);
        let lane = |it: &TermId| match (format, self.number(*it)) {
            (Some(format), bits) => float(format, bits),
            (None, bits) => format!("{bits:#x}"),
        };
        let all = lanes.iter().map(lane).collect::<Vec<_>>().join(" ");
        if ty.is_vector() { format!("[{all}]") } else { all }
    }
}

fn float(format: Format, bits: u128) -> String {
    let (size, most) = (format.significand() - 1, (1 << format.exponent()) - 1);
    let (fraction, exponent) = (bits & ((1 << size) - 1), (bits >> size) as i32 & most);
    let (quiet, is_negative) = (1 << (size - 1), bits >> (format.bits() - 1) == 1);
    let magnitude = match (exponent, fraction) {
        (0, 0) => "0.0".into(),
        (_, 0) if exponent == most => "Inf".into(),
        _ if exponent == most && fraction >= quiet => format!("NaN:{:#x}", fraction - quiet),
        _ if exponent == most => format!("sNaN:{fraction:#x}"),
        _ => {
            let digits = size.div_ceil(4);
            let (fraction, power) = (fraction << (4 * digits - size), exponent.max(1) - most / 2);
            format!("0x{}.{fraction:0digits$x}p{power}", exponent.min(1), digits = digits as usize)
        }
    };
    let sign = if is_negative {
        "-"
    } else if exponent == most {
        "+"
    } else {
        ""
    };
    format!("{sign}{magnitude}")
}

fn trap_code(code: u128) -> String {
    match code {
        251..=255 => {
            ["stk_ovf", "int_ovf", "heap_oob", "int_divz", "bad_toint"][code as usize - 251].into()
        }
        _ => format!("user{code}"),
    }
}

fn condition_code(name: &str) -> String {
    let parts = [
        ("OrderedNotEqual", "one"),
        ("UnorderedOr", "u"),
        ("Unordered", "uno"),
        ("Ordered", "ord"),
        ("LessThanOrEqual", "le"),
        ("GreaterThanOrEqual", "ge"),
        ("LessThan", "lt"),
        ("GreaterThan", "gt"),
        ("NotEqual", "ne"),
        ("Equal", "eq"),
    ];
    let signs = [("Unsigned", "u"), ("Signed", "s")].into_iter();
    signs.chain(parts).fold(name.into(), |name: String, (long, short)| name.replace(long, short))
}
