//! Integer expressions that a peephole rule or a parser's precedence looks at.
//!
//! Such rules match an operator beside a special constant, on either side, or two operators side by
//! side. Operands that are drawn each on their own seldom make either, so these are drawn whole.

use t27_lang::ast::BinaryOp::{
    self, Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub, WrapAdd, WrapMul, WrapSub,
};
use t27_lang::ast::Expr;
use t27_lang::{IntType, Type};

use super::{Builder, Sample};
use crate::probability::PROBABILITY;

/// Products, quotients and remainders have the most rules, and come more often.
const OPERATORS: [BinaryOp; 19] = [
    Add, Sub, Sub, Mul, Mul, Mul, Mul, Div, Div, Rem, Rem, Shl, Shr, BitAnd, BitOr, BitXor,
    WrapAdd, WrapSub, WrapMul,
];

impl Builder<'_, '_> {
    /// A power of two above 1 that `int` holds, if there is one.
    pub(super) fn power_of_two(&mut self, int: IntType) -> i128 {
        let last = i128::from(int.max_value().max(2).ilog2());
        let exponents = [self.random.between(1, last.min(4)), self.random.between(1, last)];
        1 << self.random.one_of(exponents)
    }

    /// An identity or a zero of some operator, a power of two, or what is nearly one.
    fn special_constant(&mut self, int: IntType) -> i128 {
        let power = self.power_of_two(int);
        int.wrap(self.random.one_of([
            0,
            0,
            1,
            -1,
            power,
            power,
            power,
            power,
            power - 1,
            3 * power,
            -power,
        ]))
    }

    /// `left op right`, with `right` brought into range.
    fn combined(
        &mut self,
        op: BinaryOp,
        int: IntType,
        left: Sample,
        right: Sample,
    ) -> Option<Sample> {
        let last = i128::from(int.bits()) - 1;
        let right = match (op.is_shift(), right.expr.ty().is_untyped()) {
            (true, true) => Expr::int(right.int()?.rem_euclid(last + 1)),
            (true, false) => self.within(right, 0, last)?.expr,
            (false, _) => self.safe_operand(op, int, left.int()?, right)?,
        };
        self.validate(left.expr.binary(op, right))
    }

    /// A run-time operand and a special constant. The constant stays, and the operand gives way.
    pub(super) fn beside_constant(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        let (int, op) = (ty.as_int()?, self.random.one_of(OPERATORS));
        let constant = self.special_constant(int);
        // A rule that drops its operand must keep what a call there does.
        let call =
            self.random.chance(PROBABILITY.call_beside_constant).then(|| self.call_for(ty, 0));
        let operand = call.flatten().or_else(|| self.typed(ty, depth))?;
        let literal = self.validate(Expr::int(constant))?;
        if !op.is_shift() && self.random.chance(PROBABILITY.constant_on_the_left) {
            return self.combined(op, int, literal, operand);
        }
        if matches!(op, Mul | Add) {
            let fitted = self.safe_operand(op, int, constant, operand)?;
            return self.validate(fitted.binary(op, literal.expr));
        }
        self.combined(op, int, operand, literal)
    }

    /// A product, a quotient or a remainder with a power of two, which an optimiser would like to
    /// make a shift or a mask. The other operand has any value, so often a negative one with low bits.
    pub(super) fn reducible(&mut self) -> Option<()> {
        let (int, op) = (self.int_type(), self.random.one_of([Mul, Mul, Div, Rem]));
        let power = 1 << self.random.between(1, int.max_value().max(2).ilog2().into());
        let scale = if op == Mul { power } else { 1 };
        let value = self.random.between(int.min_value() / scale, int.max_value() / scale);
        let operand = self.run_time_int(int, value)?;
        let operation = self.validate(operand.binary(op, Expr::int(power)))?.expr;
        self.bind(&int.into(), operation).map(drop)
    }

    /// A narrowing cast of an operation on variables, whose width a compiler has to work out.
    pub(super) fn truncated_operation(&mut self) -> Option<()> {
        let wide = self.int_type_where(|int| !int.is_signed() && int.bits() > 8)?;
        let narrow = self.int_type_where(|int| wide.truncates_to(int)).unwrap_or(IntType::U8);
        let left = self.plain_integer(Some(&wide.into()))?;
        let (op, literal) = (self.random.one_of([Shl, Shr, WrapAdd, BitXor]), self.some_int(wide));
        let other = self.int_type_where(|int| !int.is_signed() && int.widens_to(wide))?.into();
        let right = match op.is_shift() {
            true => self.validate(Expr::int(literal)),
            false => self.plain_integer(Some(&other)),
        };
        let operation = self.combined(op, wide, left, right?)?;
        let cast = self.cast_to(operation.expr, &narrow.into())?;
        self.bind(&narrow.into(), cast.expr).map(drop)
    }

    /// Three operands under two operators, which are often the same, grouped in either way.
    pub(super) fn chain(&mut self, ty: &Type) -> Option<Sample> {
        let (int, first) = (ty.as_int()?, self.random.one_of(OPERATORS));
        let second = match self.random.chance(PROBABILITY.chain_of_one_operator) {
            true => first,
            false => self.random.one_of(OPERATORS),
        };
        let with_literals = self.random.chance(PROBABILITY.chain_of_literals);
        let mut operand = || match with_literals {
            true => {
                let small = self.random.between(1, int.max_value().clamp(1, 9));
                self.validate(Expr::int(small))
            }
            false => self.operand(int, 0),
        };
        let (middle, other) = (operand()?, operand()?);
        let leaf = self.typed(ty, 0)?;
        let inner = self.combined(first, int, leaf, middle)?;
        match self.random.chance(PROBABILITY.chain_to_the_right) {
            true => self.combined(second, int, other, inner),
            false => self.combined(second, int, inner, other),
        }
    }

    /// Arithmetic on small literals of either sign, which a compiler folds, beside a run-time operand.
    pub(super) fn beside_literals(&mut self, ty: &Type) -> Option<Sample> {
        let int = ty.as_int()?;
        let op = self.random.one_of([Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor]);
        let least = int.min_value().max(-40);
        let left = self.random.between(least, 40);
        let right = match op.is_shift() {
            true => self.edge_of(1, i128::from(int.bits().max(3)) - 2),
            false => self.random.between(least.max(-4), 12),
        };
        let left = if op == Shl { left.signum() } else { left };
        let folded = self.validate(Expr::int(left).binary(op, Expr::int(right)))?;
        let (operand, outer) = (self.typed(ty, 0)?.expr, self.random.one_of([BitXor, WrapAdd]));
        self.validate(operand.binary(outer, folded.expr))
    }
}
