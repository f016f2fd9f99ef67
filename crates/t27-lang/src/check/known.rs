//! The values that a compiler can see without running the program.
//!
//! A trap that can be seen this way makes a program invalid, because Zig refuses it. So this must
//! see at least as far as Zig does; seeing further only costs a few odd programs.

use std::sync::Arc;

use super::memory::length;
use crate::arithmetic::{self, Fault};
use crate::ast::{BinaryOp, Builtin, Expr, ExprKind, Note};
use crate::error::Error;
use crate::position::Position;
use crate::quad::Quad;
use crate::rule::{Rule, TrapKind};
use crate::types::{IntType, Type};
use crate::value::Value;

type Known = Result<Option<Value>, Fault>;

pub(super) const FOR_LENGTH: Fault = Fault(TrapKind::ForLength, Rule::Loops);

pub(super) fn refusal(Fault(kind, _): Fault, position: Position) -> Error {
    Error::invalid(position, format!("this always traps ({kind}), and a compiler can see that"))
}

/// Its value as a part of another, which may be undefined.
fn stored(expr: &Expr) -> Option<Value> {
    expr.facts.known.clone()
}

fn of(expr: &Expr) -> Option<&Value> {
    expr.facts.known.as_ref().filter(|value| !matches!(value, Value::Undefined))
}

/// The value of a checked untyped number, with all its precision.
pub(super) fn precise(expr: &Expr) -> Option<Quad> {
    match (expr.facts.note.as_deref(), of(expr)?) {
        (Some(Note::Exact(exact)), _) => Some(exact.clone()),
        (_, Value::Int(value)) => Some(Quad::of_integer(*value)),
        (_, value) => Quad::of_literal(value.as_float()?),
    }
}

/// Whether a node computes with untyped floats, and so with more precision than the model has.
pub(super) fn is_precise(kind: &ExprKind) -> bool {
    let ExprKind::Binary(_, a, b) = kind else { return false };
    a.ty().is_untyped() && b.ty().is_untyped() && (a.ty().is_float() || b.ty().is_float())
}

/// The value of an operation whose result is an untyped float.
pub(super) fn exact(kind: &ExprKind, at: Position) -> Result<Quad, Error> {
    let result = if let ExprKind::Binary(op, a, b) = kind {
        precise(a).zip(precise(b)).and_then(|(a, b)| a.apply(*op, &b))
    } else if let ExprKind::Unary(_, a) = kind {
        precise(a).as_ref().map(Quad::negated)
    } else {
        None
    };
    result.ok_or_else(|| {
        Error::invalid(at, "this untyped float is out of range, or a division-by-zero")
    })
}

/// The length of `a[i..j]`, where constants decide it.
pub(super) fn slice_length(kind: &ExprKind) -> Option<usize> {
    let ExprKind::Slice(base, start, end) = kind else { return None };
    let end = end.as_ref().map_or(length(base).map(|it| it as i128), |end| of(end)?.as_int())?;
    usize::try_from(end.checked_sub(of(start)?.as_int()?)?).ok()
}

fn slice(base: &Expr, start: &Expr, end: Option<&Expr>) -> Known {
    // With the bounds that are not known at their most lenient, a trap is certain.
    let (first, last) = (of(start).unwrap_or(&Value::Int(0)), end.and_then(of));
    let range = arithmetic::range(first, last, length(base).unwrap_or(usize::MAX))?;
    let is_exact = of(start).is_some() && last.is_some() == end.is_some();
    Ok(match of(base) {
        Some(Value::Slice(slice)) if is_exact => Some(Value::Slice(slice.part(range))),
        _ => None,
    })
}

fn builtin(builtin: Builtin, ty: &Type, operands: &[Expr], note: Option<&Note>) -> Known {
    match (builtin, operands, note) {
        (Builtin::DivTrunc, [a, b], _) => binary(BinaryOp::Div, ty, a, b),
        (Builtin::Rem, [a, b], _) => binary(BinaryOp::Rem, ty, a, b),
        (Builtin::Min | Builtin::Max, [a, b], _) if of(a).is_some() != of(b).is_some() => {
            Ok(extreme(builtin, a, b))
        }
        // An enum of one variant needs no bits, so its number is known.
        (Builtin::IntFromEnum, _, Some(Note::Numbers(numbers))) if numbers.len() == 1 => {
            Ok(Some(Value::Int(numbers[0].1)))
        }
        (_, [a], Some(Note::Numbers(numbers))) => {
            of(a).map(|a| arithmetic::enum_conversion(numbers, a)).transpose()
        }
        _ => {
            let values: Option<Vec<_>> =
                operands.iter().map(|operand| of(operand).cloned()).collect();
            values.map(|values| arithmetic::builtin(builtin, ty, &values)).transpose()
        }
    }
}

/// The value of a node of type `ty`, from those of its children. Names are the caller's.
pub(super) fn node(kind: &ExprKind, ty: &Type, note: Option<&Note>) -> Known {
    if let Some(Note::Exact(exact)) = note {
        return Ok(Some(Value::Float(exact.to_f64())));
    }
    match computed(kind, ty, note)? {
        // Its digits are past the limit of a literal, so it could not be printed and read back.
        Some(Value::Int(i128::MIN) | Value::Huge(_)) if ty.is_untyped() => {
            Err(Fault(TrapKind::Overflow, Rule::Literals))
        }
        known => Ok(known),
    }
}

fn computed(kind: &ExprKind, ty: &Type, note: Option<&Note>) -> Known {
    Ok(match kind {
        ExprKind::String(text) => Some(Value::string(text.as_bytes())),
        ExprKind::Suffixed(literal, _) => stored(literal),
        ExprKind::Undefined | ExprKind::AddressOf(_) | ExprKind::Deref(_) => None,
        ExprKind::Slice(base, start, end) => slice(base, start, end.as_deref())?,
        ExprKind::Power(array, times) => (of(array).zip(of(times).and_then(Value::as_int)))
            .map(|(array, times)| arithmetic::power(array, times as usize)),
        ExprKind::Builtin(which, _, operands) => builtin(*which, ty, operands, note)?,
        ExprKind::Binary(op, a, b) if is_precise(kind) => {
            let order = precise(a).zip(precise(b)).map(|(a, b)| a.compare(&b));
            Some(Value::Bool(arithmetic::holds(*op, order)))
        }
        ExprKind::Int(value) => Some(Value::Int(*value)),
        ExprKind::Float(value) => Some(Value::Float(*value)),
        ExprKind::Bool(value) => Some(Value::Bool(*value)),
        ExprKind::Null => Some(Value::Null),
        ExprKind::Variant(_, name) => Some(Value::Variant(name.clone())),
        ExprKind::Name(_) | ExprKind::Call(..) => None,
        ExprKind::Unary(op, a) => of(a).map(|a| arithmetic::unary(*op, ty, a)).transpose()?,
        ExprKind::Binary(op, a, b) => binary(*op, ty, a, b)?,
        ExprKind::Cast(a, _) => {
            of(a).map(|value| arithmetic::cast(value, a.ty(), ty)).transpose()?
        }
        ExprKind::BitCast(a) => of(a).map(|value| arithmetic::bit_cast(value, a.ty(), ty)),
        ExprKind::Field(base, _)
            if matches!(base.ty().pointee(), Type::Array(..) | Type::Slice(..)) =>
        {
            length(base).map(|length| Value::Int(length as i128))
        }
        ExprKind::Field(base, name) => {
            of(base).and_then(|base| crate::address::Part::named(name).of(base)).cloned()
        }
        ExprKind::Index(base, index) => match (length(base), of(index)) {
            (Some(length), Some(index)) => {
                let index = arithmetic::index(index, length)?;
                match of(base) {
                    Some(Value::Slice(slice)) => slice.constant().map(|all| all[index].clone()),
                    array => array.map(|array| array.elements()[index].clone()),
                }
            }
            (Some(0), None) => return Err(Fault(TrapKind::IndexBounds, Rule::Index)),
            _ => None,
        },
        ExprKind::Unwrap(a) => of(a).cloned().map(arithmetic::unwrap).transpose()?,
        ExprKind::If(condition, then, otherwise) => {
            of(condition).and_then(|c| of(if c.is_true() { then } else { otherwise })).cloned()
        }
        ExprKind::Switch(subject, arms) => match (of(subject), arms.as_slice()) {
            (_, [only]) => of(&only.value).cloned(),
            (subject, _) => subject
                .and_then(|subject| arms.iter().find(|arm| arm.pattern.matches(subject)))
                .and_then(|arm| of(&arm.value).cloned()),
        },
        ExprKind::Struct(_, fields) => {
            let defaults =
                if let Some(Note::Defaults(defaults)) = note { &defaults[..] } else { &[] };
            (fields.iter().map(|(name, value)| Some((name.clone(), stored(value)?))))
                .chain(defaults.iter().cloned().map(Some))
                .collect::<Option<_>>()
                .map(|fields| Value::Struct(Arc::new(fields)))
        }
        ExprKind::Array(_, elements) | ExprKind::Tuple(elements) => elements
            .iter()
            .map(stored)
            .collect::<Option<_>>()
            .map(|elements| Value::Array(Arc::new(elements))),
        ExprKind::Repeat(element, count) => {
            stored(element).map(|element| Value::Array(Arc::new(vec![element; *count])))
        }
    })
}

pub(super) fn binary(op: BinaryOp, ty: &Type, left: &Expr, right: &Expr) -> Known {
    if matches!(op, BinaryOp::Div | BinaryOp::Rem)
        && matches!(of(right), Some(Value::Int(0) | Value::Float(0.0)))
    {
        return Err(Fault(TrapKind::DivisionByZero, Rule::Division));
    }
    match (of(left), of(right)) {
        (Some(Value::Slice(a)), Some(Value::Slice(b))) => {
            Ok(Some(Value::Bool((a.constant() == b.constant()) == (op == BinaryOp::Eq))))
        }
        (Some(a), Some(b)) => arithmetic::binary(op, ty, a, b).map(Some),
        (None, Some(amount)) if op.is_shift() => {
            arithmetic::binary(op, ty, &Value::Int(0), amount).map(|_| None)
        }
        _ if op.is_comparison() => Ok(decided_by_range(op, left, right).map(Value::Bool)),
        (Some(known), None) => Ok(absorbed(op, ty, known, true)),
        (None, Some(known)) => Ok(absorbed(op, ty, known, false)),
        (None, None) => Ok(None),
    }
}

/// The result of an operation that one operand decides, such as `x * 0`.
fn absorbed(op: BinaryOp, ty: &Type, known: &Value, is_left: bool) -> Option<Value> {
    let absorbs = match (op, known) {
        (BinaryOp::And | BinaryOp::BitAnd, Value::Bool(false))
        | (BinaryOp::Or | BinaryOp::BitOr, Value::Bool(true)) => true,
        (BinaryOp::Mul | BinaryOp::WrapMul | BinaryOp::BitAnd, Value::Int(0)) => true,
        (BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shl | BinaryOp::Shr, Value::Int(0)) => is_left,
        (BinaryOp::Rem, Value::Int(1 | -1)) if !is_left => return Some(Value::Int(0)),
        (BinaryOp::BitOr, Value::Int(bits)) => {
            ty.as_int().is_some_and(|int| int != IntType::U128 && int.wrap(-1) == *bits)
        }
        _ => false,
    };
    absorbs.then(|| known.clone())
}

/// The least and the greatest value that an integer expression can have.
fn range(expr: &Expr) -> Option<(i128, i128)> {
    match of(expr) {
        Some(value) => value.as_int().map(|value| (value, value)),
        None => (expr.ty().as_int())
            .filter(|int| *int != IntType::U128)
            .map(|int| (int.min_value(), int.max_value())),
    }
}

/// The result of `@min` or `@max` where the types decide it, such as `@max(x, 255)` of a `u8`.
fn extreme(builtin: Builtin, left: &Expr, right: &Expr) -> Option<Value> {
    let pick = if builtin == Builtin::Min { i128::min } else { i128::max };
    let ((left_min, left_max), (right_min, right_max)) = (range(left)?, range(right)?);
    let least = pick(left_min, right_min);
    (least == pick(left_max, right_max)).then_some(Value::Int(least))
}

/// The result of a comparison that the types decide, such as `x >= 0` for an unsigned `x`.
fn decided_by_range(op: BinaryOp, left: &Expr, right: &Expr) -> Option<bool> {
    let ((left_min, left_max), (right_min, right_max)) = (range(left)?, range(right)?);
    if matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
        return (left_max < right_min || right_max < left_min).then_some(op == BinaryOp::Ne);
    }
    let at = |a, b| arithmetic::compare(op, &Value::Int(a), &Value::Int(b));
    let result = at(left_min, right_max);
    (result == at(left_max, right_min)).then_some(result)
}
