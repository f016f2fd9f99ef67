//! Operations on integers and floats, and casts between them.
//!
//! Random operands alone would trap in most programs. The value of each operand is known, so one that
//! would trap is masked or adjusted, often to the very edge of what is allowed.

use t27_lang::ast::BinaryOp::{
    self, Add, And, BitAnd, BitOr, BitXor, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Rem, Shl, Shr,
    Sub, WrapAdd, WrapMul, WrapSub,
};
use t27_lang::ast::{Expr, ExprKind, UnaryOp};
use t27_lang::{IntType, Type, Value};

use super::{Access, Builder, Sample};
use crate::probability::PROBABILITY;

/// The operator that gives the same low bits and never traps.
pub(super) fn wrapping(op: BinaryOp) -> Option<BinaryOp> {
    [(Add, WrapAdd), (Sub, WrapSub), (Mul, WrapMul)]
        .into_iter()
        .find_map(|(checked, wrapping)| (checked == op).then_some(wrapping))
}

/// The right operands for which `left op right` fits `int`. A divisor must not be 0 either.
fn safe_range(op: BinaryOp, int: IntType, left: i128) -> (i128, i128) {
    let (min, max) = (int.min_value(), int.max_value());
    let (low, high) = match op {
        Add => (min - left, max - left),
        Sub => (left - max, left - min),
        Mul if left > 0 => (min / left, max / left),
        Mul if left < 0 => (max / left, min / left),
        Or | And | Eq | Ne | Lt | Le | Gt | Ge | BitOr | BitXor | BitAnd | Shl | Shr | WrapAdd
        | WrapSub | Mul | Div | Rem | WrapMul => (min, max),
        _ => unreachable!(),
    };
    (low.max(min), high.min(max))
}

impl Builder<'_, '_> {
    /// An expression of nothing but untyped integers, which a compiler must compute exactly.
    pub(super) fn literal_arithmetic(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let int = ty.as_int()?;
        let exact = self.untyped_operation(int, depth.min(1))?;
        // Exact arithmetic may pass through values that no type holds.
        let fitted = match exact.int()? {
            value if int.holds(value) => exact.expr,
            value => {
                let target = self.some_int(int);
                exact.expr.binary(BinaryOp::Sub, Expr::int(value.checked_sub(target)?))
            }
        };
        self.validate_as(fitted, Some(ty))
    }

    fn untyped_operation(&mut self, int: IntType, depth: usize) -> Option<Sample> {
        let op = self
            .random
            .one_of([Add, Add, Sub, Sub, Mul, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor]);
        let left = match depth.checked_sub(1) {
            Some(depth) => self.untyped_operation(int, depth)?.expr,
            None => self.untyped_leaf(int),
        };
        let right = match op.is_shift() {
            true => Expr::int(self.edge_of(0, i128::from(int.bits()) - 1)),
            false => self.untyped_leaf(int),
        };
        self.validate(left.binary(op, right))
    }

    /// A literal, or an untyped constant that fits `int`.
    pub(super) fn untyped_leaf(&mut self, int: IntType) -> Expr {
        let named = self
            .random
            .chance(PROBABILITY.named_untyped_constant)
            .then(|| self.place(Access::Read, &|ty| *ty == Type::UntypedInt));
        match named.flatten() {
            Some(constant) if constant.int().is_some_and(|value| int.holds(value)) => constant.expr,
            _ => Expr::int(self.some_int(int)),
        }
    }

    /// An expression of a narrower type that widens to `int`.
    pub(super) fn narrower(&mut self, int: IntType, depth: usize) -> Option<Sample> {
        let source = self.int_type_where(|source| source != int && source.widens_to(int))?;
        self.typed(&source.into(), depth)
    }

    /// The second operand of an operator whose first has the type `int`.
    pub(super) fn operand(&mut self, int: IntType, depth: usize) -> Option<Sample> {
        let depth = self.operand_depth(depth);
        if self.random.chance(self.swarm.literals.integer) {
            let literal = self.untyped_leaf(int);
            return self.validate(literal);
        }
        let narrower = self.random.chance(self.swarm.narrower).then(|| self.narrower(int, depth));
        narrower.flatten().or_else(|| self.typed(&int.into(), depth))
    }

    /// A right operand, made from `right`, for which `op` does not trap.
    pub(super) fn safe_operand(
        &mut self,
        op: BinaryOp,
        int: IntType,
        left: i128,
        right: Sample,
    ) -> Option<Expr> {
        let value = right.int()?;
        let is_typed = !right.expr.ty().is_untyped();
        if matches!(op, Div | Rem) {
            let traps = value == 0 || (op == Div && value == -1 && left == int.min_value());
            let may_trap =
                is_typed && !self.runs_once() && self.random.chance(PROBABILITY.nonzero_divisor);
            // A divisor that is plainly positive, whatever its operand is.
            if op == Rem
                && int.is_signed()
                && is_typed
                && self.random.chance(PROBABILITY.masked_divisor)
            {
                let low_bits =
                    right.expr.binary(BitAnd, Expr::int(self.random.one_of([7, 63, 127])));
                return Some(low_bits.binary(BitOr, Expr::int(self.random.one_of([1, 2]))));
            }
            return Some(match (traps || may_trap, is_typed && value != -1) {
                (false, _) => right.expr,
                (true, true) => right.expr.binary(BitOr, Expr::int(self.random.one_of([1, 2, 5]))),
                (true, false) => Expr::int(self.random.one_of([2, 3, 7, int.max_value()])),
            });
        }
        let (low, high) = safe_range(op, int, left);
        if (low..=high).contains(&value) {
            Some(right.expr)
        } else if is_typed {
            Some(self.within(right, low, high)?.expr)
        } else {
            Some(Expr::int(self.edge_of(low, high)))
        }
    }

    pub(super) fn arithmetic(&mut self, op: BinaryOp, ty: &Type, depth: usize) -> Option<Sample> {
        let int = ty.as_int()?;
        let (mut left, mut right) = (self.typed(ty, depth)?, self.operand(int, depth)?);
        if left.expr == right.expr {
            let literal = self.untyped_leaf(int);
            right = self.validate(literal)?;
        }
        if self.random.chance(PROBABILITY.swapped_integer_operands) {
            std::mem::swap(&mut left, &mut right);
        }
        // A product that fits now is unlikely to fit in the next iteration.
        let op = match wrapping(op) {
            Some(safe)
                if !self.runs_once() && self.random.chance(PROBABILITY.wrapping_when_rerun) =>
            {
                safe
            }
            _ => op,
        };
        let right = self.safe_operand(op, int, left.int()?, right)?;
        self.validate(left.expr.binary(op, right))
    }

    pub(super) fn shift(&mut self, op: BinaryOp, ty: &Type, depth: usize) -> Option<Sample> {
        let last = i128::from(ty.as_int()?.bits()) - 1;
        let left = self.typed(ty, depth)?;
        let amount = if self.random.chance(PROBABILITY.literal_shift_amount) {
            let small = self.random.between(1, 4);
            Expr::int(if self.random.chance(PROBABILITY.small_shift_amount) {
                small
            } else {
                self.edge_of(0, last)
            })
        } else {
            let (ty, depth) = (self.int_type().into(), self.random.below(depth + 1));
            let amount = self.typed(&ty, depth)?;
            self.within(amount, 0, last)?.expr
        };
        self.validate(left.expr.binary(op, amount))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, ty: &Type, depth: usize) -> Option<Sample> {
        if op == UnaryOp::Neg && ty.as_int().is_some_and(|int| !int.is_signed()) {
            return None;
        }
        let operand = self.typed(ty, depth)?;
        self.validate(operand.expr.unary(op))
    }

    pub(super) fn cast_from(
        &mut self,
        source: &Type,
        target: &Type,
        depth: usize,
    ) -> Option<Sample> {
        let source = self.typed(source, depth)?;
        self.convert(source, target)
    }

    /// `source as target`, with `source` brought into range if it has to be.
    pub(super) fn convert(&mut self, source: Sample, target: &Type) -> Option<Sample> {
        let source = match (source.expr.ty().as_int(), &source.value, target.as_int()) {
            (Some(from), _, Some(to)) if !from.truncates_to(to) && !from.widens_to(to) => {
                self.within(source, to.min_value(), to.max_value())?.expr
            }
            (_, Value::Float(_), Some(to)) => self.scaled_into(source, to)?,
            _ => source.expr,
        };
        self.cast_to(source, target)
    }

    /// An expression like `source`, a float, whose integer part fits `int`.
    pub(super) fn scaled_into(&mut self, source: Sample, int: IntType) -> Option<Expr> {
        let Value::Float(float) = source.value else { return None };
        if int.holds(float as i128) {
            return Some(source.expr);
        }
        let scale = float / (self.some_int(int) as f64 * 0.999 + 0.5);
        let is_finite = if *source.expr.ty() == Type::F32 {
            (scale as f32).is_finite()
        } else {
            scale.is_finite()
        };
        is_finite.then(|| source.expr.binary(Div, ExprKind::Float(scale).into()))
    }

    /// An expression like `source`, a typed integer, whose value lies in `low..=high`.
    pub(super) fn within(&mut self, source: Sample, low: i128, high: i128) -> Option<Sample> {
        let int = source.expr.ty().as_int()?;
        let (low, high) = (low.max(int.min_value()), high.min(int.max_value()));
        let fits = (low..=high).contains(&source.int()?);
        if low > high
            || (fits && (self.runs_once() || self.random.chance(PROBABILITY.unmasked_when_rerun)))
        {
            return fits.then_some(source);
        }
        let holds_for_any_value = low <= 0
            && high > 0
            && (!self.runs_once() || self.random.chance(PROBABILITY.masked_when_run_once));
        if !holds_for_any_value {
            let target = self.edge_of(low, high);
            return self.adjusted_to(source, target);
        }
        let (op, bound) = match !int.is_signed()
            && int.holds(high + 1)
            && self.random.chance(PROBABILITY.remainder_for_mask)
        {
            true => (Rem, high + 1),
            false => (BitAnd, (1 << (high + 1).ilog2()) - 1),
        };
        self.validate(source.expr.binary(op, Expr::int(bound)))
    }

    /// An expression like `source`, a typed integer, whose value is `target`.
    pub(super) fn adjusted_to(&mut self, source: Sample, target: i128) -> Option<Sample> {
        let (int, value) = (source.expr.ty().as_int()?, source.int()?);
        if value == target {
            return Some(source);
        }
        let (op, by) = match self.random.below(4) {
            0 | 1 if int.holds(value - target) => (Sub, value - target),
            0 | 1 if int.holds(target - value) => (Add, target - value),
            2 => (WrapAdd, int.wrap(target - value)),
            _ => (BitXor, value ^ target),
        };
        self.validate(source.expr.binary(op, Expr::int(by)))
    }

    pub(super) fn float_operand(&mut self, ty: &Type, depth: usize) -> Option<Expr> {
        if self.random.chance(self.swarm.literals.float) {
            return self.some_literal(ty);
        }
        let depth = self.operand_depth(depth);
        Some(self.typed(ty, depth)?.expr)
    }

    pub(super) fn float_arithmetic(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let op = self.random.one_of([Add, Sub, Mul, Div]);
        let (left, right) = (self.typed(ty, depth)?.expr, self.float_operand(ty, depth)?);
        let (left, right) = if self.random.chance(PROBABILITY.swapped_float_operands) {
            (right, left)
        } else {
            (left, right)
        };
        // A NaN or an infinity swallows all that follows, so few are let through.
        let rare = self.random.chance(PROBABILITY.non_finite_float);
        self.validate(left.binary(op, right)).filter(|sample| {
            rare || matches!(sample.value, Value::Float(float) if float.is_finite())
        })
    }

    pub(super) fn bit_cast(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        ty.as_int().filter(|int| int.bits() == 64)?;
        let operand =
            self.type_where(|ty| *ty == Type::F64).and_then(|float| self.typed(&float, depth))?;
        self.validate_as(ExprKind::BitCast(Box::new(operand.expr)).into(), Some(ty))
    }
}
