//! Expressions of `bool` and `f64`.

use t27_lang::ast::BinaryOp::{self, Add, And, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Sub};
use t27_lang::ast::{Expr, ExprKind, UnaryOp};
use t27_lang::{Construct as C, Type, Value};

use super::expr::Make;
use super::{Access, Builder, Sample};
use crate::swarm::{Row, row};

const COMPARISONS: [BinaryOp; 6] = [Eq, Ne, Lt, Le, Gt, Ge];

pub(super) const BOOL: &[Row<Make>] = &[
    row(16, &[], |b, _, depth| b.comparison(depth)),
    row(6, &[C::Logic], |b, _, depth| b.logic(depth)),
    row(3, &[C::Not], |b, ty, depth| b.unary(UnaryOp::Not, ty, depth)),
    row(8, &[C::F64], |b, _, depth| b.float_comparison(depth)),
    row(8, &[], |b, _, depth| b.equality(depth)),
    row(4, &[C::Optional], |b, _, _| b.null_test()),
    row(2, &[], |b, ty, _| b.place(Access::Read, &|found| found == ty)),
    row(1, &[C::LiteralArithmetic], |b, _, _| b.literal_comparison()),
];

pub(super) const FLOAT: &[Row<Make>] = &[
    row(12, &[C::FloatArithmetic], |b, _, depth| b.float_arithmetic(depth)),
    row(4, &[C::FloatArithmetic], |b, ty, depth| b.unary(UnaryOp::Neg, ty, depth)),
    row(4, &[C::CastToFloat], |b, ty, depth| {
        b.type_where(Type::is_integer).and_then(|source| b.cast_from(&source, ty, depth))
    }),
];

fn opposite(op: BinaryOp) -> Option<BinaryOp> {
    [(Eq, Ne), (Ne, Eq), (Lt, Ge), (Ge, Lt), (Gt, Le), (Le, Gt)]
        .into_iter()
        .find_map(|(from, to)| (from == op).then_some(to))
}

impl Builder<'_, '_> {
    /// A condition that has the value `truth` here.
    pub(super) fn condition(&mut self, truth: bool) -> Option<Expr> {
        let depth = self.dice.count(1, self.swarm.depth.min(2));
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
        self.vet(expr).filter(|sample| sample.value.is_true() == truth).map(|sample| sample.expr)
    }

    fn compared(&mut self, left: Expr, right: Expr) -> Option<Sample> {
        let op = self.dice.one_of(COMPARISONS);
        let (left, right) = if self.dice.percent(20) { (right, left) } else { (left, right) };
        self.vet(left.binary(op, right))
    }

    /// A comparison of integers, often of equal or neighbouring ones: only there do `<` and `<=` differ.
    pub(super) fn comparison(&mut self, depth: usize) -> Option<Sample> {
        let left = match depth {
            0 => self.run_time_place(&|ty| ty.as_int().is_some())?,
            _ => self.type_where(Type::is_integer).and_then(|ty| self.typed(&ty, depth))?,
        };
        let int = left.expr.ty().as_int()?;
        // The last two differ only in the upper half, which a narrow comparison would not see.
        let distances = [0, 0, 0, 0, 1, -1, 1 << (int.bits() / 2), 1 << (int.bits() - 1)];
        let right = match self.dice.percent(55) {
            true => Expr::int(int.wrap(left.int()? + self.dice.one_of(distances))),
            false => self.operand(int, depth)?.expr,
        };
        self.compared(left.expr, right)
    }

    fn literal_comparison(&mut self) -> Option<Sample> {
        let int = self.int_type();
        let (left, right) = (self.untyped_leaf(int), self.untyped_leaf(int));
        self.compared(left, right)
    }

    fn logic(&mut self, depth: usize) -> Option<Sample> {
        let op = self.dice.one_of([And, Or]);
        // Operands of depth 0 would be mostly variables; comparisons say more.
        let operand = |builder: &mut Self| match depth {
            0 if builder.dice.percent(70) => builder.comparison(0),
            _ => builder.typed(&Type::Bool, depth),
        };
        let (left, right) = (operand(self)?, operand(self)?);
        self.vet(left.expr.binary(op, right.expr))
    }

    /// `==` or `!=` of two `bool`s or two values of an enum.
    fn equality(&mut self, depth: usize) -> Option<Sample> {
        let ty = self.type_where(|ty| matches!(ty, Type::Bool | Type::Enum(_)))?;
        let left = self.typed(&ty, depth)?.expr;
        let right =
            if self.dice.flip() { self.some_literal(&ty)? } else { self.typed(&ty, 0)?.expr };
        let op = self.dice.one_of([Eq, Ne]);
        self.vet(left.binary(op, right))
    }

    fn null_test(&mut self) -> Option<Sample> {
        let optional = self.place(Access::Read, &|ty| matches!(ty, Type::Optional(_)))?;
        let op = self.dice.one_of([Eq, Ne]);
        self.vet(optional.expr.binary(op, ExprKind::Null.into()))
    }

    fn float_operand(&mut self, depth: usize) -> Option<Expr> {
        if self.dice.percent(self.swarm.literal + 15) {
            return self.some_literal(&Type::F64);
        }
        let depth = self.lesser(depth);
        Some(self.typed(&Type::F64, depth)?.expr)
    }

    fn float_comparison(&mut self, depth: usize) -> Option<Sample> {
        self.type_where(Type::is_float)?;
        let left = self.typed(&Type::F64, depth)?;
        let same = self.dice.percent(35).then(|| self.literal(&Type::F64, &left.value)).flatten();
        let right = same.or_else(|| self.float_operand(depth))?;
        self.compared(left.expr, right)
    }

    fn float_arithmetic(&mut self, depth: usize) -> Option<Sample> {
        let op = self.dice.one_of([Add, Sub, Mul, Div]);
        let (left, right) = (self.typed(&Type::F64, depth)?.expr, self.float_operand(depth)?);
        let (left, right) = if self.dice.percent(25) { (right, left) } else { (left, right) };
        // A NaN or an infinity swallows all that follows, so few are let through.
        let rare = self.dice.percent(20);
        self.vet(left.binary(op, right)).filter(|sample| {
            rare || matches!(sample.value, Value::Float(float) if float.is_finite())
        })
    }

    pub(super) fn bit_cast(&mut self, ty: &Type, depth: usize) -> Option<Sample> {
        ty.as_int().filter(|int| int.bits() == 64)?;
        let operand =
            self.type_where(Type::is_float).and_then(|float| self.typed(&float, depth))?;
        self.vet_as(ExprKind::BitCast(Box::new(operand.expr)).into(), Some(ty))
    }
}
