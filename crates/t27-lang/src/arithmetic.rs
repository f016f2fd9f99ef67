//! What each operator computes. The model and the checker's constant folding share it.

use std::cmp::Ordering;
use std::ops::Range;

use crate::ast::{BinaryOp, Builtin, UnaryOp};
use crate::rule::{Rule, TrapKind};
use crate::types::{IntType, Type};
use crate::value::Value;

/// A trap that has no line yet, and the rule that demands it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fault(pub(crate) TrapKind, pub(crate) Rule);

/// What arithmetic does with a result that does not fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Overflow {
    /// It traps, as the rules say.
    #[default]
    Trap,
    /// It keeps the low bits, as under t27b's `--overflow wrap`.
    Wrap,
}

const OVERFLOW: Fault = Fault(TrapKind::Overflow, Rule::Checked);
const SHIFT_AMOUNT: Fault = Fault(TrapKind::ShiftAmount, Rule::Shift);

/// The operators' operands were checked, so a mismatch here is a bug in this crate.
fn ill_typed(what: impl std::fmt::Debug) -> ! {
    unreachable!("the checker let {what:?} through")
}

/// `exact`, if `int` holds it. An untyped integer has no `int`, and holds whatever `i128` does.
fn fit(exact: Option<i128>, int: Option<IntType>, fault: Fault) -> Result<i128, Fault> {
    exact.filter(|value| int.is_none_or(|int| int.holds(*value))).ok_or(fault)
}

fn bits(value: &Value) -> u128 {
    value.as_bits().unwrap_or_else(|| ill_typed(value))
}

/// The value of `int` that has the low bits of `bits`.
fn from_bits(int: IntType, bits: u128) -> Value {
    if int == IntType::U128 {
        Value::unsigned(bits)
    } else {
        Value::Int(int.wrap(bits.cast_signed()))
    }
}

/// `exact`, rounded to the float type `ty`. An `f64` has so many more digits than an `f32` that
/// rounding a sum, product, quotient or root twice gives what rounding once would.
fn float(ty: &Type, exact: f64) -> Value {
    Value::Float(if *ty == Type::F32 { (exact as f32).into() } else { exact })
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
            (a, Some(int)) => from_bits(int, !bits(a)),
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
        (_, _, Value::Huge(_) | Value::Int(..0)) if op.is_shift() => return Err(SHIFT_AMOUNT),
        _ if ty.as_int() == Some(IntType::U128) => {
            Value::unsigned(unsigned(op, bits(left), bits(right))?)
        }
        (_, Value::Int(a), Value::Int(b)) => Value::Int(integer(op, ty.as_int(), *a, *b)?),
        (BinaryOp::Add, Value::Float(a), Value::Float(b)) => float(ty, a + b),
        (BinaryOp::Sub, Value::Float(a), Value::Float(b)) => float(ty, a - b),
        (BinaryOp::Mul, Value::Float(a), Value::Float(b)) => float(ty, a * b),
        (BinaryOp::Div, Value::Float(a), Value::Float(b)) => float(ty, a / b),
        (BinaryOp::Rem, Value::Float(a), Value::Float(b)) => float(ty, a % b),
        (BinaryOp::BitXor, Value::Bool(a), Value::Bool(b)) => Value::Bool(a != b),
        (BinaryOp::And | BinaryOp::BitAnd, Value::Bool(a), Value::Bool(b)) => Value::Bool(*a && *b),
        (BinaryOp::Or | BinaryOp::BitOr, Value::Bool(a), Value::Bool(b)) => Value::Bool(*a || *b),
        other => ill_typed(other),
    })
}

/// What [`binary`] gives in place of a trap under [`Overflow::Wrap`].
pub(crate) fn wrapped(
    op: BinaryOp,
    int: IntType,
    left: &Value,
    right: &Value,
) -> Result<Value, Fault> {
    let (a, b) = (bits(left), bits(right));
    let low_bits = match (op, right) {
        (BinaryOp::Add, _) => a.wrapping_add(b),
        (BinaryOp::Sub, _) => a.wrapping_sub(b),
        (BinaryOp::Mul, _) => a.wrapping_mul(b),
        (BinaryOp::Div, Value::Int(-1)) => a.wrapping_neg(),
        (BinaryOp::Shl | BinaryOp::Shr, _) => {
            return binary(op, &int.into(), left, &Value::unsigned(b % u128::from(int.bits())));
        }
        _ => return binary(op, &int.into(), left, right),
    };
    Ok(from_bits(int, low_bits))
}

pub(crate) fn compare(op: BinaryOp, left: &Value, right: &Value) -> bool {
    let order = match (left, right) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Huge(a), Value::Huge(b)) => Some(a.cmp(b)),
        (Value::Huge(_), Value::Int(_)) => Some(Ordering::Greater),
        (Value::Int(_), Value::Huge(_)) => Some(Ordering::Less),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        _ => (left == right).then_some(Ordering::Equal),
    };
    holds(op, order)
}

/// Whether a comparison holds of operands that are in this order, or in none.
pub(crate) fn holds(op: BinaryOp, order: Option<Ordering>) -> bool {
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
        BinaryOp::Shl | BinaryOp::Shr if !(0..i128::from(bits)).contains(&b) => Err(SHIFT_AMOUNT),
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

/// [`integer`] for `u128`, whose upper half no `i128` holds.
fn unsigned(op: BinaryOp, a: u128, b: u128) -> Result<u128, Fault> {
    let amount = u32::try_from(b).ok();
    match op {
        BinaryOp::Add => a.checked_add(b).ok_or(OVERFLOW),
        BinaryOp::Sub => a.checked_sub(b).ok_or(OVERFLOW),
        BinaryOp::Mul => a.checked_mul(b).ok_or(OVERFLOW),
        BinaryOp::WrapAdd => Ok(a.wrapping_add(b)),
        BinaryOp::WrapSub => Ok(a.wrapping_sub(b)),
        BinaryOp::WrapMul => Ok(a.wrapping_mul(b)),
        BinaryOp::Div => a.checked_div(b).ok_or(Fault(TrapKind::DivisionByZero, Rule::Division)),
        BinaryOp::Rem => a.checked_rem(b).ok_or(Fault(TrapKind::DivisionByZero, Rule::Remainder)),
        BinaryOp::BitAnd => Ok(a & b),
        BinaryOp::BitOr => Ok(a | b),
        BinaryOp::BitXor => Ok(a ^ b),
        BinaryOp::Shl => amount.and_then(|amount| a.checked_shl(amount)).ok_or(SHIFT_AMOUNT),
        BinaryOp::Shr => amount.and_then(|amount| a.checked_shr(amount)).ok_or(SHIFT_AMOUNT),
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

/// `value as target`, where `value` has type `source`.
pub(crate) fn cast(value: &Value, source: &Type, target: &Type) -> Result<Value, Fault> {
    match source.as_int().zip(target.as_int()) {
        Some((from, to)) if from.truncates_to(to) => Ok(truncate(value, to)),
        _ => convert(value, target),
    }
}

/// The low bits of an integer.
pub(crate) fn truncate(value: &Value, target: IntType) -> Value {
    from_bits(target, bits(value))
}

/// A number or a `bool` as another type of number, which must hold it. A NaN gives 0.
pub(crate) fn convert(value: &Value, target: &Type) -> Result<Value, Fault> {
    const CAST_RANGE: Fault = Fault(TrapKind::CastRange, Rule::CastChecked);
    const FLOAT_RANGE: Fault = Fault(TrapKind::FloatRange, Rule::CastFloat);
    let is_narrow = *target == Type::F32;
    match (value, target.as_int()) {
        (Value::Int(a), None) => {
            Ok(Value::Float(if is_narrow { (*a as f32).into() } else { *a as f64 }))
        }
        (Value::Huge(a), None) => {
            Ok(Value::Float(if is_narrow { (*a as f32).into() } else { *a as f64 }))
        }
        (Value::Float(a), None) => Ok(float(target, *a)),
        (Value::Bool(a), Some(_)) => Ok(Value::Int(i128::from(*a))),
        (Value::Int(a), int) => fit(Some(*a), int, CAST_RANGE).map(Value::Int),
        (Value::Huge(_), int) => {
            (int == Some(IntType::U128)).then(|| value.clone()).ok_or(CAST_RANGE)
        }
        (Value::Float(a), Some(int)) => {
            let past = f64::from(int.bits() - u32::from(int.is_signed())).exp2();
            match a.trunc() {
                whole if whole < int.min_value() as f64 || whole >= past => Err(FLOAT_RANGE),
                whole if whole < 0.0 => Ok(Value::Int(whole as i128)),
                whole => Ok(Value::unsigned(whole as u128)),
            }
        }
        other => ill_typed(other),
    }
}

/// `@bitCast(value)`, where the result has type `ty`, and so the width of `value`.
pub(crate) fn bit_cast(value: &Value, source: &Type, ty: &Type) -> Value {
    let bits = match value.as_float() {
        Some(a) if *source == Type::F32 => (a as f32).to_bits().into(),
        Some(a) => a.to_bits().into(),
        None => bits(value),
    };
    match ty.as_int() {
        Some(int) => from_bits(int, bits),
        None if *ty == Type::F32 => Value::Float(f32::from_bits(bits as u32).into()),
        None => Value::Float(f64::from_bits(bits as u64)),
    }
}

/// A builtin on numbers, where the result has type `ty`. Those on enums and types are the caller's.
pub(crate) fn builtin(builtin: Builtin, ty: &Type, operands: &[Value]) -> Result<Value, Fault> {
    let [first, rest @ ..] = operands else { ill_typed(builtin) };
    let of_float = |apply: fn(f64) -> f64| {
        Ok(float(ty, apply(first.as_float().unwrap_or_else(|| ill_typed(first)))))
    };
    match builtin {
        Builtin::As => Ok(first.clone()),
        Builtin::IntCast
        | Builtin::FloatCast
        | Builtin::FloatFromInt
        | Builtin::IntFromFloat
        | Builtin::IntFromBool => convert(first, ty),
        Builtin::Truncate => Ok(truncate(first, ty.as_int().unwrap_or_else(|| ill_typed(ty)))),
        Builtin::Min | Builtin::Max => {
            let better = if builtin == Builtin::Min { BinaryOp::Lt } else { BinaryOp::Gt };
            let is_passed_over = first.as_float().is_some_and(f64::is_nan);
            Ok(if is_passed_over || compare(better, &rest[0], first) { &rest[0] } else { first }
                .clone())
        }
        Builtin::Abs => match first.as_int() {
            Some(a) => Ok(Value::unsigned(a.unsigned_abs())),
            None => Ok(first.as_float().map_or(first.clone(), |a| Value::Float(a.abs()))),
        },
        Builtin::DivTrunc => binary(BinaryOp::Div, ty, first, &rest[0]),
        Builtin::Rem => binary(BinaryOp::Rem, ty, first, &rest[0]),
        Builtin::Sqrt => of_float(f64::sqrt),
        Builtin::Floor => of_float(f64::floor),
        Builtin::Ceil => of_float(f64::ceil),
        Builtin::Round => of_float(f64::round),
        Builtin::Trunc => of_float(f64::trunc),
        Builtin::Exp => of_float(f64::exp),
        Builtin::Log => of_float(f64::ln),
        Builtin::IntFromEnum | Builtin::EnumFromInt | Builtin::SizeOf => ill_typed(builtin),
    }
}

/// The number of a variant, or the variant of a number.
pub(crate) fn enum_conversion(
    numbers: &[(crate::Name, i128)],
    value: &Value,
) -> Result<Value, Fault> {
    let found = numbers.iter().find_map(|(name, number)| {
        let (variant, number) = (Value::Variant(name.clone()), Value::Int(*number));
        if *value == variant { Some(number) } else { (*value == number).then_some(variant) }
    });
    found.ok_or(Fault(TrapKind::EnumValue, Rule::Enums))
}

fn position(value: &Value) -> Option<usize> {
    usize::try_from(value.as_int()?).ok()
}

/// `index` as a position in an array of `length` elements.
pub(crate) fn index(index: &Value, length: usize) -> Result<usize, Fault> {
    position(index).filter(|index| *index < length).ok_or(Fault(TrapKind::IndexBounds, Rule::Index))
}

/// `start..end` as a run of `length` elements. Without an end it takes the rest.
pub(crate) fn range(
    start: &Value,
    end: Option<&Value>,
    length: usize,
) -> Result<Range<usize>, Fault> {
    (position(start).zip(end.map_or(Some(length), position)))
        .filter(|(start, end)| start <= end && *end <= length)
        .map(|(start, end)| start..end)
        .ok_or(Fault(TrapKind::IndexBounds, Rule::Slices))
}

/// `value.?`.
pub(crate) fn unwrap(value: Value) -> Result<Value, Fault> {
    if value == Value::Null { Err(Fault(TrapKind::NullUnwrap, Rule::Optionals)) } else { Ok(value) }
}

/// The elements of `array`, `count` times over.
pub(crate) fn power(array: &Value, count: usize) -> Value {
    let elements = array.elements();
    Value::Array(std::sync::Arc::new(
        elements.iter().cycle().take(elements.len() * count).cloned().collect(),
    ))
}
