//! Writing expressions.

use std::fmt::{Display, Formatter, Result};

use super::list;
use crate::ast::{BinaryOp, Expr, ExprKind, Pattern, Qualifier, UnaryOp};
use crate::construct::{Construct, Constructs};
use crate::spelling::{self, Parentheses};

/// An operand, in parentheses unless it is a name, a call, a path or a literal without a sign.
pub(super) struct Tight<'a>(pub(super) &'a Expr);

impl Display for Tight<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let bare = match &self.0.kind {
            ExprKind::Int(value) => *value >= 0,
            ExprKind::Float(value) => value.is_sign_positive(),
            ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Cast(..)
            | ExprKind::If(..)
            | ExprKind::Switch(..)
            | ExprKind::Struct(..)
            | ExprKind::Array(..)
            | ExprKind::Repeat(..) => false,
            ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Name(_)
            | ExprKind::Variant(..)
            | ExprKind::BitCast(_)
            | ExprKind::Call(..)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Unwrap(_) => true,
        };
        if bare { self.0.fmt(f) } else { write!(f, "({})", self.0) }
    }
}

pub(super) fn integer(f: &mut Formatter<'_>, value: i128, spelling: Constructs) -> Result {
    if spelling.is_empty() {
        return value.fmt(f);
    }
    let spelling = spelling::integer_as_written(value, spelling);
    let is = |construct| spelling.contains(construct);
    let magnitude = value.unsigned_abs();
    let (prefix, mut digits, group) = if is(Construct::CharLiteral) {
        return write!(f, "'{}'", char::from(value as u8));
    } else if is(Construct::HexLiteral) {
        ("0x", format!("{magnitude:X}"), 2)
    } else if is(Construct::BinaryLiteral) {
        ("0b", format!("{magnitude:b}"), 4)
    } else {
        ("", magnitude.to_string(), 3)
    };
    if is(Construct::DigitGroups) {
        (1..digits.len())
            .rev()
            .skip(group - 1)
            .step_by(group)
            .for_each(|at| digits.insert(at, '_'));
    }
    write!(f, "{}{prefix}{digits}", if value < 0 { "-" } else { "" })
}

fn binary(f: &mut Formatter<'_>, op: BinaryOp, sides: [&Expr; 2], spelling: Constructs) -> Result {
    let operand = |f: &mut Formatter<'_>, side: &Expr, is_left| match spelling::parentheses(
        side, op, is_left,
    ) {
        Parentheses::Never => side.fmt(f),
        Parentheses::Usual if spelling.contains(Construct::FewParentheses) => side.fmt(f),
        Parentheses::Usual | Parentheses::Needed => write!(f, "({side})"),
    };
    let symbol = match (op, spelling.contains(Construct::SymbolicLogic)) {
        (BinaryOp::And, true) => "&&",
        (BinaryOp::Or, true) => "||",
        _ => op.symbol(),
    };
    operand(f, sides[0], true)?;
    write!(f, " {symbol} ")?;
    operand(f, sides[1], false)
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let spelling = self.fitting(self.spelling);
        let is = |construct| spelling.contains(construct);
        let comma = if is(Construct::TrailingComma) { "," } else { "" };
        match &self.kind {
            ExprKind::Int(value) => integer(f, *value, spelling),
            ExprKind::Float(value) => {
                // Rust writes 1e300; a t27 float always has its point.
                let text = format!("{value:?}");
                f.write_str(&if text.contains('.') { text } else { text.replace('e', ".0e") })
            }
            ExprKind::Bool(value) => value.fmt(f),
            ExprKind::Null => f.write_str("null"),
            ExprKind::Name(name) => name.fmt(f),
            ExprKind::Variant(Qualifier::Dot(ty), name) => write!(f, "{ty}.{name}"),
            ExprKind::Variant(Qualifier::Colons(ty), name) => write!(f, "{ty}::{name}"),
            ExprKind::Variant(Qualifier::Inferred, name) => write!(f, ".{name}"),
            // `-5` would read back as one literal.
            ExprKind::Unary(UnaryOp::Neg, inner)
                if matches!(inner.kind, ExprKind::Int(_) | ExprKind::Float(_)) =>
            {
                write!(f, "-({inner})")
            }
            ExprKind::Unary(op, inner) => write!(f, "{}{}", op.symbol(), Tight(inner)),
            ExprKind::Binary(op, left, right) => binary(f, *op, [left, right], spelling),
            ExprKind::Cast(inner, ty) => write!(f, "{} as {ty}", Tight(inner)),
            ExprKind::BitCast(inner) => write!(f, "@bitCast({inner})"),
            ExprKind::Call(name, arguments) => {
                write!(f, "{name}(")?;
                list(f, arguments)?;
                write!(f, "{comma})")
            }
            ExprKind::Field(base, name) => write!(f, "{}.{name}", Tight(base)),
            ExprKind::Index(base, index) => write!(f, "{}[{index}]", Tight(base)),
            ExprKind::Unwrap(base) => write!(f, "{}.?", Tight(base)),
            ExprKind::If(condition, then, otherwise) => {
                write!(f, "if ({condition}) ")?;
                if is(Construct::BracedBranches) {
                    write!(f, "{{ {then} }} else {{ {otherwise} }}")
                } else if matches!(then.kind, ExprKind::If(..)) {
                    write!(f, "({then}) else {otherwise}")
                } else {
                    write!(f, "{then} else {otherwise}")
                }
            }
            ExprKind::Switch(subject, arms) => {
                write!(f, "switch ({subject}) {{ ")?;
                arms.iter().try_for_each(|arm| write!(f, "{} => {}, ", arm.pattern, arm.value))?;
                f.write_str("}")
            }
            ExprKind::Struct(name, fields) => {
                let (dot, gets) = if is(Construct::DottedFields) { (".", " =") } else { ("", ":") };
                write!(f, "{name} {{")?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{} {dot}{name}{gets} {value}", if index == 0 { "" } else { "," })?;
                }
                write!(f, "{comma} }}")
            }
            ExprKind::Array(None, elements) => {
                f.write_str("[")?;
                list(f, elements)?;
                write!(f, "{comma}]")
            }
            ExprKind::Array(Some(ty), elements) => {
                match is(Construct::SizedArray) {
                    true => write!(f, "[{}]{ty}{{ ", elements.len())?,
                    false => write!(f, "[_]{ty}{{ ")?,
                }
                list(f, elements)?;
                write!(f, "{comma} }}")
            }
            ExprKind::Repeat(element, count) => write!(f, "[{element}; {count}]"),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Variant(name) => write!(f, ".{name}"),
            Self::Else => f.write_str("else"),
        }
    }
}
