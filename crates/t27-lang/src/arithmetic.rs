//! What each operator computes. The model and the checker's constant folding share it.

use std::cmp::Ordering;

use crate::ast::{BinaryOp, UnaryOp};
use crate::rule::{Rule, TrapKind};
use crate::types::{IntType, Type};
use crate::value::Value;

/// A trap that has no line yet, and the rule that demands it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fault(pub(crate) TrapKind, pub(crate) Rule);

const OVERFLOW: Fault = Fault(TrapKind::Overflow, Rule::Checked);

/// The operators' operands were checked, so a mismatch here is a bug in this crate.
fn ill_typed(what: impl std::fmt::Debug) -> ! {
    unreachable!("the checker let {what:?} through")
}

/// `exact`, if `int` holds it. An untyped integer has no `int`, and holds whatever `i128` does.
fn fit(exact: Option<i128>, int: Option<IntType>, fault: Fault) -> Result<i128, Fault> {
    exact.filter(|value| int.is_none_or(|int| int.holds(*value))).ok_or(fault)
}

/// `op operand`, where the result has type `ty`.
pub(crate) fn unary(op: UnaryOp, ty: &Type, operand: &Value) -> Result<Value, Fault> {
    Ok(match op {
        UnaryOp::Neg => match (operand, ty.as_int()) {
            (Value::Int(a), int) => Value::Int(fit(a.checked_neg(), int, OVERFLOW)?),
            (Value::Float(a), _) => Value::Float(-a),
            other => ill_typed(other),
        },
        UnaryOp::Not => Value::Bool(!operand.is_true()),
        UnaryOp::BitNot => match (operand, ty.as_int()) {
            (Value::Int(a), Some(int)) => Value::Int(int.wrap(!a)),
            other => ill_typed(other),
        },
    })
}

/// `left op right`, where the result has type `ty`. `and` and `or` take both operands here.
pub(crate) fn binary(op: BinaryOp, ty: &Type, left: &Value, right: &Value) -> Result<Value, Fault> {
    if op.is_comparison() {
        return Ok(Value::Bool(compare(op, left, right)));
    }
    Ok(match (op, left, right) {
        (_, Value::Int(a), Value::Int(b)) => Value::Int(integer(op, ty.as_int(), *a, *b)?),
        (BinaryOp::Add, Value::Float(a), Value::Float(b)) => Value::Float(a + b),
        (BinaryOp::Sub, Value::Float(a), Value::Float(b)) => Value::Float(a - b),
        (BinaryOp::Mul, Value::Float(a), Value::Float(b)) => Value::Float(a * b),
        (BinaryOp::Div, Value::Float(a), Value::Float(b)) => Value::Float(a / b),
        (BinaryOp::And, Value::Bool(a), Value::Bool(b)) => Value::Bool(*a && *b),
        (BinaryOp::Or, Value::Bool(a), Value::Bool(b)) => Value::Bool(*a || *b),
        other => ill_typed(other),
    })
}

pub(crate) fn compare(op: BinaryOp, left: &Value, right: &Value) -> bool {
    let order = match (left, right) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        _ => (left == right).then_some(Ordering::Equal),
    };
    match op {
        BinaryOp::Eq => order.is_some_and(Ordering::is_eq),
        BinaryOp::Ne => order.is_none_or(Ordering::is_ne),
        BinaryOp::Lt => order.is_some_and(Ordering::is_lt),
        BinaryOp::Le => order.is_some_and(Ordering::is_le),
        BinaryOp::Gt => order.is_some_and(Ordering::is_gt),
        BinaryOp::Ge => order.is_some_and(Ordering::is_ge),
        BinaryOp::Or
        | BinaryOp::And
        | BinaryOp::BitOr
        | BinaryOp::BitXor
        | BinaryOp::BitAnd
        | BinaryOp::Shl
        | BinaryOp::Shr
        | BinaryOp::Add
        | BinaryOp::Sub
        | BinaryOp::WrapAdd
        | BinaryOp::WrapSub
        | BinaryOp::Mul
        | BinaryOp::Div
        | BinaryOp::Rem
        | BinaryOp::WrapMul => ill_typed(op),
    }
}

fn integer(op: BinaryOp, int: Option<IntType>, a: i128, b: i128) -> Result<i128, Fault> {
    let wrap = |low_bits: i128, exact: Option<i128>| match int {
        Some(int) => Ok(int.wrap(low_bits)),
        None => exact.ok_or(OVERFLOW),
    };
    let bits = int.map_or(i128::BITS - 1, IntType::bits);
    match op {
        BinaryOp::Add => fit(a.checked_add(b), int, OVERFLOW),
        BinaryOp::Sub => fit(a.checked_sub(b), int, OVERFLOW),
        BinaryOp::Mul => fit(a.checked_mul(b), int, OVERFLOW),
        BinaryOp::WrapAdd => wrap(a.wrapping_add(b), a.checked_add(b)),
        BinaryOp::WrapSub => wrap(a.wrapping_sub(b), a.checked_sub(b)),
        BinaryOp::WrapMul => wrap(a.wrapping_mul(b), a.checked_mul(b)),
        BinaryOp::Div if b == 0 => Err(Fault(TrapKind::DivisionByZero, Rule::Division)),
        BinaryOp::Div => fit(a.checked_div(b), int, Fault(TrapKind::Overflow, Rule::Division)),
        BinaryOp::Rem if b == 0 => Err(Fault(TrapKind::DivisionByZero, Rule::Remainder)),
        BinaryOp::Rem => Ok(a.wrapping_rem(b)),
        BinaryOp::BitAnd => Ok(a & b),
        BinaryOp::BitOr => Ok(a | b),
        BinaryOp::BitXor => Ok(a ^ b),
        BinaryOp::Shl | BinaryOp::Shr if !(0..i128::from(bits)).contains(&b) => {
            Err(Fault(TrapKind::ShiftAmount, Rule::Shift))
        }
        BinaryOp::Shl => wrap(a << b, a.checked_mul(1 << b)),
        BinaryOp::Shr => Ok(a >> b),
        BinaryOp::Or
        | BinaryOp::And
        | BinaryOp::Eq
        | BinaryOp::Ne
        | BinaryOp::Lt
        | BinaryOp::Le
        | BinaryOp::Gt
        | BinaryOp::Ge => ill_typed(op),
    }
}

/// `value as target`, where `value` has type `source`. A NaN gives 0.
pub(crate) fn cast(value: &Value, source: &Type, target: &Type) -> Result<Value, Fault> {
    match target {
        Type::Int(int) => to_integer(value, source, *int).map(Value::Int),
        Type::F64 => Ok(Value::Float(to_float(value))),
        Type::Void
        | Type::Bool
        | Type::UntypedInt
        | Type::UntypedFloat
        | Type::Null
        | Type::Struct(_)
        | Type::Enum(_)
        | Type::Array(..)
        | Type::Optional(_) => ill_typed(target),
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Int(a) => *a as f64,
        Value::Float(a) => *a,
        Value::Void
        | Value::Bool(_)
        | Value::Variant(_)
        | Value::Null
        | Value::Array(_)
        | Value::Struct(_) => ill_typed(value),
    }
}

fn to_integer(value: &Value, source: &Type, target: IntType) -> Result<i128, Fault> {
    let checked = |exact, kind, rule| fit(Some(exact), Some(target), Fault(kind, rule));
    match value {
        Value::Bool(a) => Ok(i128::from(*a)),
        Value::Int(a) if source.as_int().is_some_and(|from| from.truncates_to(target)) => {
            Ok(target.wrap(*a))
        }
        Value::Int(a) => checked(*a, TrapKind::CastRange, Rule::CastChecked),
        // Rust rounds toward zero too, and saturates far outside every t27 type.
        Value::Float(a) => checked(*a as i128, TrapKind::FloatRange, Rule::CastFloat),
        Value::Void | Value::Variant(_) | Value::Null | Value::Array(_) | Value::Struct(_) => {
            ill_typed(value)
        }
    }
}

/// `@bitCast(value)`, where the result has type `ty`.
pub(crate) fn bit_cast(value: &Value, ty: &Type) -> Value {
    match (value, ty.as_int()) {
        (Value::Float(a), Some(int)) => Value::Int(int.wrap(a.to_bits().into())),
        other => ill_typed(other),
    }
}

/// `index` as a position in an array of `length` elements.
pub(crate) fn index(index: &Value, length: usize) -> Result<usize, Fault> {
    (index.as_int().and_then(|index| usize::try_from(index).ok()))
        .filter(|index| *index < length)
        .ok_or(Fault(TrapKind::IndexBounds, Rule::Index))
}

/// `value.?`.
pub(crate) fn unwrap(value: Value) -> Result<Value, Fault> {
    if value == Value::Null { Err(Fault(TrapKind::NullUnwrap, Rule::Optionals)) } else { Ok(value) }
}
