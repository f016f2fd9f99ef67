//! The builtins, and the conversions that are written without `as`.
//!
//! Most builtins take their type from their context. Each row here makes the bare call; where no
//! type is wanted, it is put in `@as`.

use t27_lang::ast::{BinaryOp, Builtin, Expr, ExprKind};
use t27_lang::{Construct as C, IntType, Type, Value};

use super::{Builder, Sample};
use crate::swarm::{Row, row};

/// Makes a call that gives a type, or that fits it, whose operands have at most the given depth.
type Make = fn(&mut Builder<'_, '_>, &Type, usize) -> Option<Expr>;

const INTEGER: &[Row<Make>] = &[
    row(4, &[C::IntCast], |b, ty, depth| {
        let (source, int) = (b.some_integer(depth)?, ty.as_int()?);
        Some(call(Builtin::IntCast, [b.within(source, int.min_value(), int.max_value())?.expr]))
    }),
    row(4, &[C::Truncate], |b, ty, depth| {
        let to = ty.as_int()?;
        let from = b.int_type_where(|it| it.is_signed() == to.is_signed() && to.widens_to(it))?;
        Some(call(Builtin::Truncate, [b.typed(&from.into(), depth)?.expr]))
    }),
    row(6, &[C::IntFromFloat], |b, ty, depth| {
        let source = b.some_real(depth)?;
        Some(call(Builtin::IntFromFloat, [b.scaled_into(source, ty.as_int()?)?]))
    }),
    row(2, &[C::IntFromBool], |b, _, depth| {
        Some(call(Builtin::IntFromBool, [b.typed(&Type::Bool, depth)?.expr]))
    }),
    row(6, &[C::IntFromEnum], |b, _, depth| {
        let source = b.type_where(|ty| matches!(ty, Type::Enum(_)))?;
        let number = call(Builtin::IntFromEnum, [b.typed(&source, depth)?.expr]);
        Some(if b.random.below(2) == 0 { number } else { call(Builtin::IntCast, [number]) })
    }),
    row(4, &[C::MinMax], |b, ty, depth| b.extreme(ty, depth)),
    row(3, &[C::Abs], |b, _, depth| {
        let source = b.int_type_where(IntType::is_signed)?;
        Some(call(Builtin::IntCast, [call(Builtin::Abs, [b.typed(&source.into(), depth)?.expr])]))
    }),
    row(4, &[C::BuiltinDivision], |b, ty, depth| {
        let (op, builtin) =
            b.random.one_of([(BinaryOp::Div, Builtin::DivTrunc), (BinaryOp::Rem, Builtin::Rem)]);
        let (left, right) = (b.typed(ty, depth)?, b.operand(ty.as_int()?, depth)?);
        let right = b.safe_operand(op, ty.as_int()?, left.int()?, right)?;
        Some(call(builtin, [left.expr, right]))
    }),
    row(3, &[C::ScalarBitCast], |b, ty, depth| {
        let int = ty.as_int()?;
        let source = b.type_where(|source| {
            source != ty && source.as_int().is_some_and(|it| it.bits() == int.bits())
                || *source == Type::F32 && int.bits() == 32
        })?;
        Some(ExprKind::BitCast(Box::new(b.typed(&source, depth)?.expr)).into())
    }),
    row(2, &[C::SizeOf], |b, _, _| {
        let of = b.type_where(|ty| ty.is_integer() || ty.is_float())?;
        Some(ExprKind::Builtin(Builtin::SizeOf, Some(of), Vec::new()).into())
    }),
];

const FLOAT: &[Row<Make>] = &[
    row(3, &[C::FloatCast], |b, _, depth| {
        Some(call(Builtin::FloatCast, [b.some_real(depth)?.expr]))
    }),
    row(4, &[C::FloatFromInt], |b, _, depth| {
        Some(call(Builtin::FloatFromInt, [b.some_integer(depth)?.expr]))
    }),
    row(2, &[C::MinMax], |b, ty, depth| b.extreme(ty, depth)),
    row(1, &[C::Abs], |b, ty, depth| Some(call(Builtin::Abs, [b.typed(ty, depth)?.expr]))),
    row(4, &[C::Sqrt], |b, ty, depth| {
        let Sample { expr, value } = b.typed(ty, depth)?;
        let is_negative = matches!(value, Value::Float(float) if float < 0.0);
        Some(call(Builtin::Sqrt, [if is_negative { call(Builtin::Abs, [expr]) } else { expr }]))
    }),
    row(4, &[C::Rounding], |b, ty, depth| {
        let which =
            b.random.one_of([Builtin::Floor, Builtin::Ceil, Builtin::Round, Builtin::Trunc]);
        Some(call(which, [b.typed(ty, depth)?.expr]))
    }),
    // At any other point the result touches a gap.
    row(3, &[C::Libm], |b, ty, _| {
        let (which, point) = b.random.one_of([(Builtin::Exp, 0.0), (Builtin::Log, 1.0)]);
        Some(call(which, [b.opaque(ty, &Value::Float(point))?]))
    }),
    row(4, &[C::ImplicitFloat], |b, ty, depth| {
        let digits = if *ty == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        let source = b.type_where(|source| {
            source.as_int().is_some_and(|int| int.bits() <= digits)
                || *source == Type::F32 && source != ty
        })?;
        Some(b.typed(&source, depth)?.expr)
    }),
];

const ENUM: &[Row<Make>] = &[row(1, &[C::EnumFromInt], |b, ty, _| {
    let (tag, numbers) = b.numbers(ty)?;
    let number = *b.random.pick(&numbers)?;
    Some(call(Builtin::EnumFromInt, [b.run_time_int(tag, number)?]))
})];

pub(super) fn call<const N: usize>(builtin: Builtin, operands: [Expr; N]) -> Expr {
    ExprKind::Builtin(builtin, None, operands.into()).into()
}

impl Builder<'_, '_> {
    /// A builtin that has the type `ty`; or, `in_context`, that has it where it is wanted.
    #[expect(clippy::wildcard_enum_match_arm, reason = "other types have no builtin")]
    pub(super) fn builtin(&mut self, ty: &Type, depth: usize, in_context: bool) -> Option<Sample> {
        let rows = match ty {
            Type::Enum(_) => ENUM,
            _ if ty.is_float() => FLOAT,
            _ => ty.as_int().map(|_| INTEGER)?,
        };
        let make = self.swarm.choose(&mut self.random, rows)?;
        let bare = make(self, ty, depth)?;
        if in_context {
            return self.validate_as(bare, Some(ty));
        }
        let own = self.validate(bare.clone()).filter(|sample| sample.expr.ty() == ty);
        own.or_else(|| self.validate(bare.coerced(ty.clone())))
    }

    /// `source as target`. For a width that is no machine's, a builtin may do the same.
    pub(super) fn cast_to(&mut self, source: Expr, target: &Type) -> Option<Sample> {
        self.validate(source.clone().cast(target.clone())).or_else(|| {
            let to = target.as_int().filter(|int| !IntType::ALL.contains(int))?;
            let source = self.validate(source)?.expr;
            let fitted = match source.ty().as_int() {
                Some(from) if from.widens_to(to) => source,
                Some(from) if from.truncates_to(to) => call(Builtin::Truncate, [source]),
                Some(_) => call(Builtin::IntCast, [source]),
                None if source.ty().is_float() => call(Builtin::IntFromFloat, [source]),
                None if *source.ty() == Type::Bool => call(Builtin::IntFromBool, [source]),
                None => source,
            };
            self.validate(fitted.coerced(target.clone()))
        })
    }

    /// A literal that has the type `ty` by its suffix.
    #[expect(clippy::wildcard_enum_match_arm, reason = "only numbers have a suffix")]
    pub(super) fn suffixed(&mut self, ty: &Type) -> Option<Sample> {
        let literal = match self.some_value(ty) {
            Value::Float(float) => ExprKind::Float(float.abs()).into(),
            value => Expr::int(value.as_int().map(|int| int.max(!int))?),
        };
        self.validate(ExprKind::Suffixed(Box::new(literal), ty.clone()).into())
    }

    fn some_integer(&mut self, depth: usize) -> Option<Sample> {
        let int = self.int_type();
        self.typed(&int.into(), depth)
    }

    fn some_real(&mut self, depth: usize) -> Option<Sample> {
        let float = self.type_where(Type::is_float)?;
        self.typed(&float, depth)
    }

    fn extreme(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        let left = self.typed(ty, depth)?.expr;
        let right = match ty.as_int() {
            Some(int) => self.operand(int, depth)?.expr,
            None => self.float_operand(ty, depth)?,
        };
        Some(call(self.random.one_of([Builtin::Min, Builtin::Max]), [left, right]))
    }
}
