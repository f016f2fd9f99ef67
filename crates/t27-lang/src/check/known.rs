//! The values that a compiler can see without running the program.
//!
//! A trap that can be seen this way makes a program invalid, because Zig refuses it. So this must
//! see at least as far as Zig does; seeing further only costs a few odd programs.

use std::sync::Arc;

use crate::arithmetic::{self, Fault};
use crate::ast::{BinaryOp, Expr, ExprKind};
use crate::error::Error;
use crate::position::Position;
use crate::rule::{Rule, TrapKind};
use crate::types::Type;
use crate::value::Value;

type Known = Result<Option<Value>, Fault>;

pub(super) fn refusal(Fault(kind, _): Fault, position: Position) -> Error {
    Error::invalid(position, format!("this always traps ({kind}), and a compiler can see that"))
}

fn of(expr: &Expr) -> Option<&Value> {
    expr.facts.known.as_ref()
}

/// The value of a node of type `ty`, from those of its children. Names are the caller's.
pub(super) fn node(kind: &ExprKind, ty: &Type) -> Known {
    match computed(kind, ty)? {
        // Its digits are past the limit of a literal, so it could not be printed and read back.
        Some(Value::Int(i128::MIN)) => Err(Fault(TrapKind::Overflow, Rule::Literals)),
        known => Ok(known),
    }
}

fn computed(kind: &ExprKind, ty: &Type) -> Known {
    Ok(match kind {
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
        ExprKind::BitCast(a) => of(a).map(|a| arithmetic::bit_cast(a, ty)),
        ExprKind::Field(base, name) => of(base).and_then(|base| base.field(name)).cloned(),
        ExprKind::Index(base, index) => match (base.ty(), of(index)) {
            (Type::Array(_, length), Some(index)) => {
                let index = arithmetic::index(index, *length)?;
                of(base).map(|base| base.elements()[index].clone())
            }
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
        ExprKind::Struct(_, fields) => (fields.iter())
            .map(|(name, value)| Some((name.clone(), of(value)?.clone())))
            .collect::<Option<_>>()
            .map(|fields| Value::Struct(Arc::new(fields))),
        ExprKind::Array(_, elements) => (elements.iter().map(|element| of(element).cloned()))
            .collect::<Option<_>>()
            .map(|elements| Value::Array(Arc::new(elements))),
        ExprKind::Repeat(element, count) => {
            of(element).map(|element| Value::Array(Arc::new(vec![element.clone(); *count])))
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
        (BinaryOp::And, Value::Bool(false)) | (BinaryOp::Or, Value::Bool(true)) => true,
        (BinaryOp::Mul | BinaryOp::WrapMul | BinaryOp::BitAnd, Value::Int(0)) => true,
        (BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shl | BinaryOp::Shr, Value::Int(0)) => is_left,
        (BinaryOp::Rem, Value::Int(1 | -1)) if !is_left => return Some(Value::Int(0)),
        (BinaryOp::BitOr, Value::Int(bits)) => ty.as_int().is_some_and(|int| int.wrap(-1) == *bits),
        _ => false,
    };
    absorbs.then(|| known.clone())
}

/// The result of a comparison that the types decide, such as `x >= 0` for an unsigned `x`.
fn decided_by_range(op: BinaryOp, left: &Expr, right: &Expr) -> Option<bool> {
    let range = |expr: &Expr| match of(expr) {
        Some(value) => value.as_int().map(|value| (value, value)),
        None => expr.ty().as_int().map(|int| (int.min_value(), int.max_value())),
    };
    let ((left_min, left_max), (right_min, right_max)) = (range(left)?, range(right)?);
    if matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
        return (left_max < right_min || right_max < left_min).then_some(op == BinaryOp::Ne);
    }
    let at = |a, b| arithmetic::compare(op, &Value::Int(a), &Value::Int(b));
    let result = at(left_min, right_max);
    (result == at(left_max, right_min)).then_some(result)
}
