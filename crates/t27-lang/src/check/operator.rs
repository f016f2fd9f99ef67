//! Which types the operators take, and how a value comes to fit its context.

use std::sync::Arc;

use super::aggregate::is_array_literal;
use super::known;
use crate::address::Slice;
use crate::arithmetic;
use crate::ast::{BinaryOp, Conversion, Expr, ExprKind, UnaryOp};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::position::Position;
use crate::types::{IntType, Type};
use crate::value::Value;

/// The type of an expression and the constructs that its own node uses.
pub(super) type Typed = (Type, Constructs);

/// Makes a checked expression fit `wanted`, which becomes its context.
pub(super) fn coerce(expr: &mut Expr, wanted: &Type) -> Result<()> {
    convert(expr, wanted).map(|()| set_context(expr, Some(wanted)))
}

/// Notes the type that the place of a checked expression gives it.
pub(super) fn set_context(expr: &mut Expr, context: Option<&Type>) {
    expr.facts.context = context.cloned();
    if expr.ty().is_untyped() {
        expr.children_mut().for_each(|operand| set_context(operand, context));
    }
}

/// Makes a checked expression fit `wanted`, if it can without loss.
fn convert(expr: &mut Expr, wanted: &Type) -> Result<()> {
    let fits = match (&expr.facts.ty, wanted, &expr.facts.known) {
        (own, _, _) if own == wanted => true,
        (Type::Null, Type::Optional(_), _) | (Type::UntypedFloat, Type::F64, _) => true,
        (Type::Optional(own), Type::Optional(wanted), _) => only_loses_access(own, wanted),
        (_, Type::Optional(payload), _) => {
            expr.facts.uses |= Construct::Optional;
            return convert(expr, payload);
        }
        (Type::Int(own), Type::Int(wanted), known) => {
            let holds = known.as_ref().and_then(Value::as_int).is_some_and(|it| wanted.holds(it));
            let narrows = !own.widens_to(*wanted);
            expr.facts.uses |= Constructs::from(Construct::MixedWidths)
                .with(Construct::ConstantNarrowing, narrows);
            !narrows || expr.facts.constant && holds
        }
        (Type::UntypedInt, Type::Int(int), Some(Value::Int(value))) => {
            if !int.holds(*value) {
                return Err(Error::invalid(expr.position, format!("{value} does not fit `{int}`")));
            }
            true
        }
        (Type::UntypedInt | Type::Int(_), Type::F32 | Type::F64, _) => {
            integer_to_float(expr, wanted)
        }
        (Type::UntypedFloat, Type::F32, _) => {
            let exact = known::precise(expr);
            expr.facts.lost_precision |=
                exact.as_ref().is_some_and(|exact| f64::from(exact.to_f32()) != exact.to_f64());
            expr.facts.known = exact.map(|exact| Value::Float(exact.to_f32().into()));
            expr.facts.conversion = Some(Conversion::Known);
            true
        }
        (Type::F32, Type::F64, _) => {
            expr.facts.uses |= Construct::ImplicitFloat;
            true
        }
        (Type::Pointer(array, own), Type::Slice(element, access), _)
            if matches!(**array, Type::Array(..)) =>
        {
            expr.facts.uses |= Construct::ArrayToSlice;
            expr.facts.conversion = Some(Conversion::Slice);
            array.inner() == Some(element) && access <= own
        }
        (Type::Array(own, _), Type::Slice(element, _), known)
            if own == element && is_array_literal(expr) =>
        {
            let elements = known.as_ref().map(|known| Arc::new(known.elements().to_vec()));
            expr.facts.known =
                elements.map(|elements| Value::Slice(Slice::of_constant(elements, None)));
            expr.facts.uses |= Construct::SliceLiteral;
            expr.facts.conversion = Some(Conversion::Slice);
            true
        }
        (own, ..) => only_loses_access(own, wanted),
    };
    if fits { Ok(()) } else { Err(mismatch(expr, wanted)) }
}

/// Whether `wanted` is `own`, or `own` with `const`.
fn only_loses_access(own: &Type, wanted: &Type) -> bool {
    match (own, wanted) {
        (Type::Pointer(a, own), Type::Pointer(b, wanted))
        | (Type::Slice(a, own), Type::Slice(b, wanted)) => a == b && wanted <= own,
        _ => false,
    }
}

/// Makes an integer the float `wanted`, if that holds its value, or every value of its type.
fn integer_to_float(expr: &mut Expr, wanted: &Type) -> bool {
    let digits = if *wanted == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
    let known = expr.facts.known.as_ref().and_then(Value::as_int);
    let is_exact = |value: u128| value == 0 || value.ilog2() - value.trailing_zeros() < digits;
    let fits = expr.facts.constant && known.is_some_and(|it| is_exact(it.unsigned_abs()))
        || expr.ty().as_int().is_some_and(|int| int.bits() - u32::from(int.is_signed()) <= digits);
    expr.facts.known = known.and_then(|it| arithmetic::convert(&Value::Int(it), wanted).ok());
    if fits && matches!(expr.kind, ExprKind::Int(_)) {
        expr.facts.ty = wanted.clone();
    } else {
        expr.facts.uses |= Construct::ImplicitFloat;
        expr.facts.conversion = Some(Conversion::Float);
    }
    fits
}

fn mismatch(expr: &Expr, wanted: &Type) -> Error {
    Error::invalid(expr.position, format!("expected `{wanted}`, found `{}`", expr.ty()))
}

/// The one of two types into which the other may go.
pub(super) fn wider<'a>(left: &'a Type, right: &'a Type) -> &'a Type {
    match (left, right) {
        (Type::Int(a), Type::Int(b)) if !b.widens_to(*a) => right,
        (_, Type::Optional(_)) => right,
        (Type::Int(_) | Type::F32, Type::F64)
        | (Type::Int(_), Type::F32)
        | (Type::UntypedInt, Type::UntypedFloat) => right,
        _ if only_loses_access(left, right) => right,
        (Type::UntypedInt | Type::UntypedFloat | Type::Null, _) if !right.is_untyped() => right,
        _ => left,
    }
}

/// Two integer types of which neither holds the other.
fn unrelated(left: &Expr, right: &Expr) -> Option<(IntType, IntType)> {
    left.ty()
        .as_int()
        .zip(right.ty().as_int())
        .filter(|(a, b)| !a.widens_to(*b) && !b.widens_to(*a))
}

/// Brings two operands to one type.
fn unify(left: &mut Expr, right: &mut Expr, position: Position) -> Result<Type> {
    let mut ty = wider(left.ty(), right.ty()).clone();
    if let Some((a, b)) = unrelated(left, right) {
        // The one with more bits is taken, and then the other must be a constant that fits.
        let (taken, other) = if a.bits() >= b.bits() { (a, &*right) } else { (b, &*left) };
        if !other.facts.constant {
            return Err(Error::invalid(
                position,
                format!("neither `{a}` nor `{b}` holds the other"),
            ));
        }
        ty = taken.into();
    }
    for operand in [left, right] {
        if ty == Type::UntypedFloat && *operand.ty() == Type::UntypedInt {
            // The checker computes the result, so the operand stays as it is.
            operand.facts.uses |= Construct::ImplicitFloat;
        } else {
            coerce(operand, &ty)?;
        }
    }
    Ok(ty)
}

fn refuse<T>(symbol: &str, ty: &Type, position: Position) -> Result<T> {
    Err(Error::invalid(position, format!("no rule applies `{symbol}` to `{ty}`")))
}

pub(super) fn unary(op: UnaryOp, operand: &Expr, position: Position) -> Result<Typed> {
    let construct = match (op, operand.ty()) {
        (UnaryOp::Neg, Type::Int(int)) if int.is_signed() => Construct::Neg,
        (UnaryOp::Neg, Type::UntypedInt) => Construct::LiteralArithmetic,
        (UnaryOp::Neg, Type::F32 | Type::F64 | Type::UntypedFloat) => Construct::FloatArithmetic,
        (UnaryOp::Not, Type::Bool) => Construct::Not,
        (UnaryOp::BitNot, Type::Int(_)) => Construct::BitNot,
        (_, ty) => return refuse(op.symbol(), ty, position),
    };
    Ok((operand.ty().clone(), construct.into()))
}

/// `declared` is the integer type of the local that the operation is part of the value of.
pub(super) fn binary(
    op: BinaryOp,
    left: &mut Expr,
    right: &mut Expr,
    declared: Option<IntType>,
    at: Position,
) -> Result<Typed> {
    if op.is_comparison() && unrelated(left, right).is_some() {
        return Ok((
            Type::Bool,
            Constructs::from(Construct::Compare) | Construct::MixedSignCompare,
        ));
    }
    let pins = op.is_shift() && left.ty().is_untyped() && !right.ty().is_untyped();
    let ty = if op.is_shift() {
        shifted(op, left, right, declared, at)?
    } else {
        unify(left, right, at)?
    };
    let has_null = *left.ty() == Type::Null || *right.ty() == Type::Null;
    let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
    let unsupported = match (op, &ty) {
        (BinaryOp::Rem, _) if ty.is_float() => Some("`%` on floats"),
        (_, Type::Enum(_)) if op.is_comparison() && !is_equality => Some("the order of enums"),
        (_, Type::Optional(_)) if is_equality && left.ty() == right.ty() => {
            Some("`==` of two optionals")
        }
        _ => None,
    };
    if let Some(construct) = unsupported {
        return Err(Error::unsupported(at, construct));
    }
    let applies = match op {
        BinaryOp::And | BinaryOp::Or => ty == Type::Bool,
        BinaryOp::Eq | BinaryOp::Ne => match ty {
            Type::Bool | Type::Enum(_) | Type::Pointer(..) => true,
            Type::Optional(ref payload) => {
                has_null || !payload.is_aggregate() && !matches!(**payload, Type::Slice(..))
            }
            Type::Int(_) | Type::UntypedInt | Type::F32 | Type::F64 | Type::UntypedFloat => true,
            Type::Slice(..) => ty.is_string(),
            Type::Void
            | Type::Null
            | Type::Struct(_)
            | Type::Array(..)
            | Type::Tuple(_)
            | Type::Alias(_)
            | Type::NamedArray(..) => false,
        },
        BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => {
            ty.is_integer() || ty.is_float()
        }
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div => {
            ty.is_integer() || ty.is_float()
        }
        BinaryOp::BitOr | BinaryOp::BitXor | BinaryOp::BitAnd => {
            ty.is_integer() || ty == Type::Bool
        }
        BinaryOp::Shl
        | BinaryOp::Shr
        | BinaryOp::WrapAdd
        | BinaryOp::WrapSub
        | BinaryOp::Rem
        | BinaryOp::WrapMul => ty.is_integer(),
    };
    if !applies {
        return refuse(op.symbol(), &ty, at);
    }
    let uses = Constructs::from(construct(op, &ty))
        .with(Construct::LiteralArithmetic, ty.is_untyped())
        .with(Construct::LiteralShift, pins)
        .with(Construct::BoolBits, ty == Type::Bool && !is_equality && !op.is_logical())
        .with(Construct::StringCompare, ty.is_string())
        .with(Construct::PointerCompare, matches!(ty.payload(), Type::Pointer(..)) && !has_null)
        .with(Construct::OptionalCompare, matches!(ty, Type::Optional(_)) && !has_null);
    Ok((if op.is_comparison() { Type::Bool } else { ty }, uses))
}

/// Gives a literal that is not negative the type `declared`, or else `u32` or `u64`.
pub(super) fn pin(literal: &mut Expr, declared: Option<IntType>) -> Result<bool> {
    let ExprKind::Int(value @ 0..) = literal.kind else { return Ok(false) };
    let int =
        declared.unwrap_or(if IntType::U32.holds(value) { IntType::U32 } else { IntType::U64 });
    coerce(literal, &int.into())?;
    literal.facts.ty = int.into();
    literal.facts.uses |= Construct::from(int);
    Ok(true)
}

fn shifted(
    op: BinaryOp,
    left: &mut Expr,
    amount: &mut Expr,
    declared: Option<IntType>,
    position: Position,
) -> Result<Type> {
    if !amount.ty().is_integer() {
        return refuse(op.symbol(), amount.ty(), position);
    }
    if left.ty().is_untyped() && !amount.ty().is_untyped() && !pin(left, declared)? {
        if amount.facts.constant {
            return Err(Error::unsupported(
                position,
                "an untyped value that is shifted by a typed constant",
            ));
        }
        return Err(Error::invalid(
            position,
            "of untyped values, only a literal without a sign is shifted at run time",
        ));
    }
    set_context(amount, Some(left.ty()));
    Ok(left.ty().clone())
}

fn construct(op: BinaryOp, operands: &Type) -> Construct {
    match op {
        BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => {
            Construct::Compare
        }
        _ if operands.is_float() => Construct::FloatArithmetic,
        BinaryOp::And | BinaryOp::Or => Construct::Logic,
        BinaryOp::Add => Construct::Add,
        BinaryOp::Sub => Construct::Sub,
        BinaryOp::Mul => Construct::Mul,
        BinaryOp::Div => Construct::Div,
        BinaryOp::Rem => Construct::Rem,
        BinaryOp::WrapAdd => Construct::WrapAdd,
        BinaryOp::WrapSub => Construct::WrapSub,
        BinaryOp::WrapMul => Construct::WrapMul,
        BinaryOp::BitAnd => Construct::BitAnd,
        BinaryOp::BitOr => Construct::BitOr,
        BinaryOp::BitXor => Construct::BitXor,
        BinaryOp::Shl => Construct::Shl,
        BinaryOp::Shr => Construct::Shr,
    }
}

pub(super) fn cast(source: &Type, target: &Type, position: Position) -> Result<Typed> {
    let construct = match (source, target) {
        (Type::Int(from), Type::Int(to)) if from.widens_to(*to) => Construct::CastWiden,
        (Type::Int(from), Type::Int(to)) if from.truncates_to(*to) => Construct::CastTruncate,
        (Type::Int(_), Type::Int(_)) => Construct::CastChecked,
        (Type::UntypedInt, Type::Int(_)) => Construct::CastWiden,
        (Type::Bool, Type::Int(int)) if int.holds(1) => Construct::CastBool,
        (_, Type::Int(_)) if source.is_float() => Construct::CastFromFloat,
        (Type::Enum(_), Type::Int(_)) => {
            return Err(Error::unsupported(position, "`as` from an enum"));
        }
        (_, Type::F32 | Type::F64) if source.is_integer() || source.is_float() => {
            Construct::CastToFloat
        }
        _ => {
            return Err(Error::invalid(
                position,
                format!("no rule casts `{source}` to `{target}`"),
            ));
        }
    };
    Ok((target.clone(), construct.into()))
}
