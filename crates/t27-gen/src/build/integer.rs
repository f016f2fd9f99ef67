//! Integer expressions, steered by the values of their operands so that they do not trap.

use t27_lang::ast::BinaryOp::{
    self, Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub, WrapAdd, WrapMul, WrapSub,
};
use t27_lang::ast::{Expr, ExprKind, UnaryOp};
use t27_lang::{Construct as C, IntType, Type, Value};

use super::expr::Make;
use super::{Builder, Sample};
use crate::swarm::{Row, row};

pub(super) const INTEGER: &[Row<Make>] = &[
    row(7, &[C::Add], |b, ty, depth| b.arithmetic(Add, ty, depth)),
    row(7, &[C::Sub], |b, ty, depth| b.arithmetic(Sub, ty, depth)),
    row(6, &[C::Mul], |b, ty, depth| b.arithmetic(Mul, ty, depth)),
    row(6, &[C::Div], |b, ty, depth| b.arithmetic(Div, ty, depth)),
    row(6, &[C::Rem], |b, ty, depth| b.arithmetic(Rem, ty, depth)),
    row(4, &[C::WrapAdd], |b, ty, depth| b.arithmetic(WrapAdd, ty, depth)),
    row(5, &[C::WrapSub], |b, ty, depth| b.arithmetic(WrapSub, ty, depth)),
    row(4, &[C::WrapMul], |b, ty, depth| b.arithmetic(WrapMul, ty, depth)),
    row(3, &[C::BitAnd], |b, ty, depth| b.arithmetic(BitAnd, ty, depth)),
    row(4, &[C::BitOr], |b, ty, depth| b.arithmetic(BitOr, ty, depth)),
    row(4, &[C::BitXor], |b, ty, depth| b.arithmetic(BitXor, ty, depth)),
    row(5, &[C::Shl], |b, ty, depth| b.shift(Shl, ty, depth)),
    row(5, &[C::Shr], |b, ty, depth| b.shift(Shr, ty, depth)),
    row(5, &[C::Neg], |b, ty, depth| b.unary(UnaryOp::Neg, ty, depth)),
    row(4, &[C::BitNot], |b, ty, depth| b.unary(UnaryOp::BitNot, ty, depth)),
    row(9, &[], |b, ty, depth| {
        b.type_where(Type::is_integer).and_then(|source| b.cast_from(&source, ty, depth))
    }),
    row(3, &[C::CastTruncate], |b, ty, depth| {
        let source =
            b.int_type_where(|source| ty.as_int().is_some_and(|to| source.truncates_to(to)))?;
        b.cast_from(&source.into(), ty, depth)
    }),
    row(2, &[C::CastBool], |b, ty, depth| b.cast_from(&Type::Bool, ty, depth)),
    row(5, &[C::CastFromFloat], |b, ty, depth| {
        b.type_where(Type::is_float).and_then(|float| b.cast_from(&float, ty, depth))
    }),
];

/// The operator that gives the same low bits and never traps.
pub(super) fn wrapping(op: BinaryOp) -> Option<BinaryOp> {
    [(Add, WrapAdd), (Sub, WrapSub), (Mul, WrapMul)]
        .into_iter()
        .find_map(|(checked, wrapping)| (checked == op).then_some(wrapping))
}

/// The right operands for which `left op right` fits `int`. A divisor must not be 0 either.
fn safe_range(op: BinaryOp, int: IntType, left: i128) -> (i128, i128) {
    use BinaryOp::{And, Eq, Ge, Gt, Le, Lt, Ne, Or};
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
    /// An expression of a narrower type that widens to `int`.
    pub(super) fn narrower(&mut self, int: IntType, depth: usize) -> Option<Sample> {
        let source = self.int_type_where(|source| source != int && source.widens_to(int))?;
        self.typed(&source.into(), depth)
    }

    /// The second operand of an operator whose first has the type `int`.
    pub(super) fn operand(&mut self, int: IntType, depth: usize) -> Option<Sample> {
        let depth = self.lesser(depth);
        if self.dice.percent(self.swarm.literal) {
            let literal = self.untyped_leaf(int);
            return self.vet(literal);
        }
        let narrower = self.dice.percent(self.swarm.narrower).then(|| self.narrower(int, depth));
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
            let may_trap = is_typed && !self.is_steady() && self.dice.percent(70);
            // A divisor that is plainly positive, whatever its operand is.
            if op == Rem && int.is_signed() && is_typed && self.dice.percent(40) {
                let low_bits = right.expr.binary(BitAnd, Expr::int(self.dice.one_of([7, 63, 127])));
                return Some(low_bits.binary(BitOr, Expr::int(self.dice.one_of([1, 2]))));
            }
            return Some(match (traps || may_trap, is_typed && value != -1) {
                (false, _) => right.expr,
                (true, true) => right.expr.binary(BitOr, Expr::int(self.dice.one_of([1, 2, 5]))),
                (true, false) => Expr::int(self.dice.one_of([2, 3, 7, int.max_value()])),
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

    fn arithmetic(&mut self, op: BinaryOp, ty: &Type, depth: usize) -> Option<Sample> {
        let int = ty.as_int()?;
        let (mut left, mut right) = (self.typed(ty, depth)?, self.operand(int, depth)?);
        if self.dice.percent(25) {
            std::mem::swap(&mut left, &mut right);
        }
        // A product that fits today is unlikely to fit in the next round.
        let op = match wrapping(op) {
            Some(safe) if !self.is_steady() && self.dice.percent(50) => safe,
            _ => op,
        };
        let right = self.safe_operand(op, int, left.int()?, right)?;
        self.vet(left.expr.binary(op, right))
    }

    fn shift(&mut self, op: BinaryOp, ty: &Type, depth: usize) -> Option<Sample> {
        let last = i128::from(ty.as_int()?.bits()) - 1;
        let left = self.typed(ty, depth)?;
        let amount = if self.dice.percent(45) {
            let small = self.dice.between(1, 4);
            Expr::int(if self.dice.flip() { small } else { self.edge_of(0, last) })
        } else {
            let (ty, depth) = (self.int_type().into(), self.dice.below(depth + 1));
            let amount = self.typed(&ty, depth)?;
            self.within(amount, 0, last)?.expr
        };
        self.vet(left.expr.binary(op, amount))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, ty: &Type, depth: usize) -> Option<Sample> {
        if op == UnaryOp::Neg && ty.as_int().is_some_and(|int| !int.is_signed()) {
            return None;
        }
        let operand = self.typed(ty, depth)?;
        self.vet(operand.expr.unary(op))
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
            (_, Value::Float(float), Some(to)) if !to.holds(*float as i128) => {
                let scale = float / (self.some_int(to) as f64 * 0.999 + 0.5);
                source.expr.binary(Div, scale.is_finite().then_some(ExprKind::Float(scale))?.into())
            }
            _ => source.expr,
        };
        self.vet(source.cast(target.clone()))
    }

    /// An expression like `source`, a typed integer, whose value lies in `low..=high`.
    pub(super) fn within(&mut self, source: Sample, low: i128, high: i128) -> Option<Sample> {
        let int = source.expr.ty().as_int()?;
        let (low, high) = (low.max(int.min_value()), high.min(int.max_value()));
        let fits = (low..=high).contains(&source.int()?);
        if low > high || (fits && (self.is_steady() || self.dice.percent(30))) {
            return fits.then_some(source);
        }
        let holds_for_any_value =
            low <= 0 && high > 0 && (!self.is_steady() || self.dice.percent(40));
        if !holds_for_any_value {
            let target = self.edge_of(low, high);
            return self.moved(source, target);
        }
        let (op, bound) = match !int.is_signed() && int.holds(high + 1) && self.dice.flip() {
            true => (Rem, high + 1),
            false => (BitAnd, (1 << (high + 1).ilog2()) - 1),
        };
        self.vet(source.expr.binary(op, Expr::int(bound)))
    }

    /// An expression like `source`, a typed integer, whose value is `target`.
    pub(super) fn moved(&mut self, source: Sample, target: i128) -> Option<Sample> {
        let (int, value) = (source.expr.ty().as_int()?, source.int()?);
        if value == target {
            return Some(source);
        }
        let (op, by) = match self.dice.below(4) {
            0 | 1 if int.holds(value - target) => (Sub, value - target),
            0 | 1 if int.holds(target - value) => (Add, target - value),
            2 => (WrapAdd, int.wrap(target - value)),
            _ => (BitXor, value ^ target),
        };
        self.vet(source.expr.binary(op, Expr::int(by)))
    }
}
