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
            | ExprKind::Repeat(..)
            | ExprKind::AddressOf(_)
            | ExprKind::Power(..) => false,
            // `a.0.1` would end in a float.
            ExprKind::Field(_, name) => !name.as_str().starts_with(|c: char| c.is_ascii_digit()),
            ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Name(_)
            | ExprKind::Variant(..)
            | ExprKind::BitCast(_)
            | ExprKind::Call(..)
            | ExprKind::String(_)
            | ExprKind::Suffixed(..)
            | ExprKind::Undefined
            | ExprKind::Deref(_)
            | ExprKind::Slice(..)
            | ExprKind::Tuple(_)
            | ExprKind::Builtin(..)
            | ExprKind::Index(..)
            | ExprKind::Unwrap(_) => true,
        };
        if bare { self.0.fmt(f) } else { write!(f, "({})", self.0) }
    }
}

fn character(f: &mut Formatter<'_>, character: char, escapes: &[(char, char)]) -> Result {
    match escapes.iter().find(|escape| escape.0 == character) {
        Some((_, letter)) => write!(f, "\\{letter}"),
        None => character.fmt(f),
    }
}

pub(super) fn string(f: &mut Formatter<'_>, text: &str) -> Result {
    f.write_str("\"")?;
    text.chars().try_for_each(|it| character(f, it, &spelling::STRING_ESCAPES))?;
    f.write_str("\"")
}

pub(super) fn integer(f: &mut Formatter<'_>, value: i128, spelling: Constructs) -> Result {
    if spelling.is_empty() {
        return value.fmt(f);
    }
    let spelling = spelling::integer_as_written(value, spelling);
    let is = |construct| spelling.contains(construct);
    let magnitude = value.unsigned_abs();
    let (prefix, mut digits, group) = if is(Construct::CharLiteral) || is(Construct::CharEscape) {
        f.write_str("'")?;
        character(f, char::from(value as u8), &spelling::ESCAPES)?;
        return f.write_str("'");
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
            ExprKind::Cast(inner, ty) if is(Construct::FewParentheses) => {
                write!(f, "{inner} as {ty}")
            }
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
                for arm in arms {
                    if let Pattern::Int(value) = arm.pattern
                        && is(Construct::CharLabel)
                    {
                        integer(f, value, Construct::CharLiteral.into())?;
                    } else {
                        arm.pattern.fmt(f)?;
                    }
                    write!(f, " => {}, ", arm.value)?;
                }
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
            ExprKind::String(text) => string(f, text),
            ExprKind::Suffixed(literal, ty) => {
                let fitting = spelling::BEFORE_SUFFIX.iter().copied().collect::<Constructs>();
                if let ExprKind::Int(value) = literal.kind {
                    integer(f, value, literal.spelling & fitting)?;
                    return ty.fmt(f);
                }
                write!(f, "{literal}{ty}")
            }
            ExprKind::Undefined => f.write_str("undefined"),
            ExprKind::AddressOf(inner) if matches!(inner.kind, ExprKind::Array(..)) => {
                write!(f, "&{inner}")
            }
            ExprKind::AddressOf(inner) => write!(f, "&{}", Tight(inner)),
            ExprKind::Deref(inner) => write!(f, "{}.*", Tight(inner)),
            ExprKind::Slice(base, start, end) => {
                write!(f, "{}[{}..", Tight(base), Tight(start))?;
                end.iter().try_for_each(|end| Tight(end).fmt(f))?;
                f.write_str("]")
            }
            ExprKind::Tuple(parts) => {
                f.write_str("(")?;
                list(f, parts)?;
                f.write_str(")")
            }
            ExprKind::Power(array, count) => match (&array.kind, count.as_name()) {
                (ExprKind::Array(None, only), Some(_)) if only.len() == 1 => {
                    write!(f, "[{}; {count}]", only[0])
                }
                (ExprKind::Array(..), _) => write!(f, "{array} ** {}", Tight(count)),
                _ => write!(f, "{} ** {}", Tight(array), Tight(count)),
            },
            ExprKind::Builtin(builtin, ty, operands) => {
                write!(f, "@{}(", builtin.name())?;
                let ty = ty.iter().map(|ty| ty as &dyn Display);
                list(f, ty.chain(operands.iter().map(|operand| operand as _)))?;
                f.write_str(")")
            }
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
