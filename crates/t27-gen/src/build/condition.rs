//! Comparisons, and the logic that joins them.
//!
//! Random operands would seldom tell `<` from `<=`. The value of each is known, so it is mostly compared
//! with itself or with a neighbour.

use t27_lang::ast::BinaryOp::{self, And, BitAnd, BitOr, BitXor, Eq, Ge, Gt, Le, Lt, Ne, Or};
use t27_lang::ast::{Expr, ExprKind, UnaryOp};
use t27_lang::{Construct as C, Type, Value};

use super::expr::Make;
use super::{Access, Builder, Sample};
use crate::probability::PROBABILITY;
use crate::swarm::{Row, row};

const COMPARISONS: [BinaryOp; 6] = [Eq, Ne, Lt, Le, Gt, Ge];

pub(super) const BOOL: &[Row<Make>] = &[
    row(16, &[], |b, _, depth| b.comparison(depth)),
    row(9, &[C::Logic], |b, _, depth| b.logic(depth)),
    row(3, &[C::Not], |b, ty, depth| b.unary(UnaryOp::Not, ty, depth)),
    row(8, &[], |b, _, depth| b.float_comparison(depth)),
    row(8, &[], |b, _, depth| b.equality(depth)),
    row(4, &[C::Optional], |b, _, _| b.null_test()),
    row(2, &[], |b, ty, _| b.place(Access::Read, &|found| found == ty)),
    row(1, &[C::LiteralArithmetic], |b, _, _| b.literal_comparison()),
    row(2, &[C::MixedSignCompare], |b, _, depth| b.mixed_sign_comparison(depth)),
    row(2, &[C::BoolBits], |b, ty, depth| {
        let (left, right) = (b.typed(ty, depth)?.expr, b.typed(ty, depth)?.expr);
        let op = b.random.one_of([BitAnd, BitOr, BitXor]);
        b.validate(left.binary(op, right))
    }),
    row(12, &[C::OptionalCompare], |b, _, _| b.payload_test()),
    row(8, &[C::PointerCompare], |b, _, _| {
        b.reference_equality(|ty| matches!(ty, Type::Pointer(..)))
    }),
    row(10, &[C::StringCompare], |b, _, _| b.reference_equality(Type::is_string)),
];

fn opposite(op: BinaryOp) -> Option<BinaryOp> {
    [(Eq, Ne), (Ne, Eq), (Lt, Ge), (Ge, Lt), (Gt, Le), (Le, Gt)]
        .into_iter()
        .find_map(|(from, to)| (from == op).then_some(to))
}

impl Builder<'_, '_> {
    /// A condition that has the value `truth` here.
    pub(super) fn condition(&mut self, truth: bool) -> Option<Expr> {
        let depth = self.random.count(1, self.swarm.depth.min(2));
        let Sample { mut expr, value } = self.typed(&Type::Bool, depth)?;
        if value.is_true() != truth {
            if let ExprKind::Binary(op, ..) = &mut expr.kind
                && op.is_comparison()
            {
                *op = opposite(*op)?;
            } else {
                expr = expr.unary(UnaryOp::Not);
            }
        }
        self.validate(expr)
            .filter(|sample| sample.value.is_true() == truth)
            .map(|sample| sample.expr)
    }

    fn compared(&mut self, left: Expr, right: Expr) -> Option<Sample> {
        let op = self.random.one_of(COMPARISONS);
        let (left, right) = if self.random.chance(PROBABILITY.swapped_comparison) {
            (right, left)
        } else {
            (left, right)
        };
        self.validate(left.binary(op, right))
    }

    /// A comparison of integers, often of equal or neighbouring ones: only there do `<` and `<=`
    /// differ.
    pub(super) fn comparison(&mut self, depth: usize) -> Option<Sample> {
        let left = match depth {
            0 => self.run_time_place(&|ty| ty.as_int().is_some())?,
            _ => self.type_where(Type::is_integer).and_then(|ty| self.typed(&ty, depth))?,
        };
        let int = left.expr.ty().as_int()?;
        // The last two differ only in the upper half, which a narrow comparison would not see.
        let distances = [0, 0, 0, 0, 1, -1, 1 << (int.bits() / 2), 1 << (int.bits() - 1)];
        let neighbour = Expr::int(int.wrap(left.int()? + self.random.one_of(distances)));
        let right = match self.random.chance(PROBABILITY.compared_with_neighbour) {
            true => neighbour,
            false if self.random.chance(PROBABILITY.compared_with_an_operation) => {
                self.typed(&int.into(), 1)?.expr
            }
            false => Some(self.operand(int, depth)?.expr)
                .filter(|it| *it != left.expr)
                .unwrap_or(neighbour),
        };
        self.compared(left.expr, right)
    }

    fn literal_comparison(&mut self) -> Option<Sample> {
        let int = self.int_type();
        let (left, right) = (self.untyped_leaf(int), self.untyped_leaf(int));
        self.compared(left, right)
    }

    fn logic(&mut self, depth: usize) -> Option<Sample> {
        let op = self.random.one_of([And, Or]);
        // Operands of depth 0 would be mostly variables; comparisons say more.
        let operand = |builder: &mut Self| match depth {
            0 if builder.random.chance(PROBABILITY.comparison_in_logic) => builder.comparison(0),
            _ => builder.typed(&Type::Bool, depth),
        };
        let (mut left, right) = (operand(self)?, operand(self)?);
        // Three operands, which a parser has to group.
        if self.random.chance(PROBABILITY.logic_of_three) {
            let (first, middle) = (if op == And { Or } else { And }, operand(self)?);
            left = self.validate(left.expr.binary(first, middle.expr))?;
        }
        self.validate(left.expr.binary(op, right.expr))
    }

    /// `==` or `!=` of two `bool`s or two values of an enum.
    fn equality(&mut self, depth: usize) -> Option<Sample> {
        let ty = self.type_where(|ty| matches!(ty, Type::Bool | Type::Enum(_)))?;
        let left = self.typed(&ty, depth)?.expr;
        let right = if self.random.chance(PROBABILITY.equality_with_literal) {
            self.some_literal(&ty)?
        } else {
            self.typed(&ty, 0)?.expr
        };
        let op = self.random.one_of([Eq, Ne]);
        self.validate(left.binary(op, right))
    }

    /// A comparison of two integers of which neither type holds the other.
    fn mixed_sign_comparison(&mut self, depth: usize) -> Option<Sample> {
        let one = self.int_type();
        let other = self.int_type_where(|it| !it.widens_to(one) && !one.widens_to(it))?;
        let (left, right) = (self.typed(&one.into(), depth)?, self.typed(&other.into(), depth)?);
        self.compared(left.expr, right.expr)
    }

    /// `==` or `!=` of an optional and a payload, which is often its own.
    fn payload_test(&mut self) -> Option<Sample> {
        let is_comparable = |ty: &Type| ty.payload() != ty && ty.payload().inner().is_none();
        let optional = self.place(Access::Read, &is_comparable)?;
        let payload = optional.expr.ty().payload().clone();
        let right = match optional.value != Value::Null && self.random.below(2) == 0 {
            true => self.literal(&payload, &optional.value)?,
            false => self.typed(&payload, 0)?.expr,
        };
        let op = self.random.one_of([Eq, Ne]);
        self.validate(optional.expr.binary(op, right))
    }

    fn null_test(&mut self) -> Option<Sample> {
        let optional = self.place(Access::Read, &|ty| matches!(ty, Type::Optional(_)))?;
        let op = self.random.one_of([Eq, Ne]);
        self.validate(optional.expr.binary(op, ExprKind::Null.into()))
    }

    fn float_comparison(&mut self, depth: usize) -> Option<Sample> {
        let ty = &self.type_where(Type::is_float)?;
        let left = self.typed(ty, depth)?;
        let same = self
            .random
            .chance(PROBABILITY.compared_with_same_float)
            .then(|| self.literal(ty, &left.value))
            .flatten();
        let right = same.or_else(|| self.float_operand(ty, depth))?;
        self.compared(left.expr, right)
    }
}
