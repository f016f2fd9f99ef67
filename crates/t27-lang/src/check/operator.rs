//! Which types the operators take, and how a value comes to fit its context.

use crate::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::position::Position;
use crate::types::Type;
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
        (_, Type::Optional(payload), _) => {
            expr.facts.uses |= Construct::Optional;
            return convert(expr, payload);
        }
        (Type::Int(own), Type::Int(wanted), _) => {
            expr.facts.uses |= Construct::MixedWidths;
            own.widens_to(*wanted)
        }
        (Type::UntypedInt, Type::Int(int), Some(Value::Int(value))) => {
            if !int.holds(*value) {
                return Err(Error::invalid(expr.position, format!("{value} does not fit `{int}`")));
            }
            true
        }
        (Type::UntypedInt, Type::F64, _) => {
            let ExprKind::Int(value) = expr.kind else { return Err(mismatch(expr, wanted)) };
            let is_exact = (value as f64) as i128 == value;
            if is_exact {
                (expr.facts.ty, expr.facts.known) = (Type::F64, Some(Value::Float(value as f64)));
            }
            is_exact
        }
        _ => false,
    };
    if fits { Ok(()) } else { Err(mismatch(expr, wanted)) }
}

fn mismatch(expr: &Expr, wanted: &Type) -> Error {
    Error::invalid(expr.position, format!("expected `{wanted}`, found `{}`", expr.ty()))
}

/// The one of two types into which the other may go.
pub(super) fn wider<'a>(left: &'a Type, right: &'a Type) -> &'a Type {
    match (left, right) {
        (Type::Int(a), Type::Int(b)) if !b.widens_to(*a) => right,
        (_, Type::Optional(_)) => right,
        (Type::UntypedInt | Type::UntypedFloat | Type::Null, _) if !right.is_untyped() => right,
        _ => left,
    }
}

/// Brings two operands to one type.
fn unify(left: &mut Expr, right: &mut Expr, position: Position) -> Result<Type> {
    let ty = wider(left.ty(), right.ty()).clone();
    if let (Type::Int(a), Type::Int(b)) = (left.ty(), right.ty())
        && !a.widens_to(*b)
        && !b.widens_to(*a)
    {
        return Err(Error::invalid(position, format!("neither `{a}` nor `{b}` holds the other")));
    }
    coerce(left, &ty)?;
    coerce(right, &ty)?;
    Ok(ty)
}

fn refuse<T>(symbol: &str, ty: &Type, position: Position) -> Result<T> {
    Err(Error::invalid(position, format!("no rule applies `{symbol}` to `{ty}`")))
}

pub(super) fn unary(op: UnaryOp, operand: &Expr, position: Position) -> Result<Typed> {
    let construct = match (op, operand.ty()) {
        (UnaryOp::Neg, Type::Int(int)) if int.is_signed() => Construct::Neg,
        (UnaryOp::Neg, Type::UntypedInt) => Construct::LiteralArithmetic,
        (UnaryOp::Neg, Type::F64 | Type::UntypedFloat) => Construct::FloatArithmetic,
        (UnaryOp::Not, Type::Bool) => Construct::Not,
        (UnaryOp::BitNot, Type::Int(_)) => Construct::BitNot,
        (_, ty) => return refuse(op.symbol(), ty, position),
    };
    Ok((operand.ty().clone(), construct.into()))
}

pub(super) fn binary(
    op: BinaryOp,
    left: &mut Expr,
    right: &mut Expr,
    at: Position,
) -> Result<Typed> {
    let ty = if op.is_shift() { shifted(op, left, right, at)? } else { unify(left, right, at)? };
    let has_null = *left.ty() == Type::Null || *right.ty() == Type::Null;
    let applies = match op {
        BinaryOp::And | BinaryOp::Or => ty == Type::Bool,
        BinaryOp::Eq | BinaryOp::Ne => match ty {
            Type::Bool | Type::Enum(_) => true,
            Type::Optional(_) => has_null,
            Type::Int(_) | Type::UntypedInt | Type::F64 | Type::UntypedFloat => true,
            Type::Void | Type::Null | Type::Struct(_) | Type::Array(..) => false,
        },
        BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => {
            ty.is_integer() || ty.is_float()
        }
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div => {
            ty.is_integer() || ty.is_float()
        }
        BinaryOp::BitOr
        | BinaryOp::BitXor
        | BinaryOp::BitAnd
        | BinaryOp::Shl
        | BinaryOp::Shr
        | BinaryOp::WrapAdd
        | BinaryOp::WrapSub
        | BinaryOp::Rem
        | BinaryOp::WrapMul => ty.is_integer(),
    };
    if !applies {
        return refuse(op.symbol(), &ty, at);
    }
    let uses =
        Constructs::from(construct(op, &ty)).with(Construct::LiteralArithmetic, ty.is_untyped());
    Ok((if op.is_comparison() { Type::Bool } else { ty }, uses))
}

fn shifted(op: BinaryOp, left: &Expr, amount: &mut Expr, position: Position) -> Result<Type> {
    if !amount.ty().is_integer() {
        return refuse(op.symbol(), amount.ty(), position);
    }
    if left.ty().is_untyped() && !amount.ty().is_untyped() {
        return Err(Error::invalid(position, "an untyped literal is shifted only by another"));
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
        (Type::Bool, Type::Int(_)) => Construct::CastBool,
        (_, Type::Int(_)) if source.is_float() => Construct::CastFromFloat,
        (_, Type::F64) if source.is_integer() || source.is_float() => Construct::CastToFloat,
        _ => {
            return Err(Error::invalid(
                position,
                format!("no rule casts `{source}` to `{target}`"),
            ));
        }
    };
    Ok((target.clone(), construct.into()))
}
