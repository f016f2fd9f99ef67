//! Shapes that wake an optimiser. Random programs seldom have them by chance.

use t27_lang::ast::BinaryOp::{
    self, Add, BitAnd, BitXor, Div, Eq, Lt, Mul, Rem, Shr, Sub, WrapAdd, WrapMul,
};
use t27_lang::ast::{Expr, Origin, StmtKind};
use t27_lang::{Construct, Type};

use super::{Access, Builder, Sample};

const OPERATORS: [BinaryOp; 11] =
    [Add, Sub, Mul, Div, Div, Rem, WrapAdd, WrapMul, BitAnd, BitXor, Lt];

impl Builder<'_, '_> {
    /// A whole variable of an integer type; often a parameter, which an optimiser knows best.
    fn plain_integer(&mut self, ty: Option<&Type>) -> Option<Sample> {
        let parameters = self.frame.locals.iter().take_while(|local| local.access == Access::Read);
        let parameters: Vec<_> = parameters.map(|parameter| parameter.name.clone()).collect();
        let only_parameters = !parameters.is_empty() && self.dice.percent(70);
        let variable = self.variable(Access::Read, |_, variable| {
            variable.ty.as_int().is_some()
                && ty.is_none_or(|ty| variable.ty == *ty)
                && (!only_parameters || parameters.contains(&variable.name))
        })?;
        self.vet(Expr::name(variable.name))
    }

    /// One operation twice: with nothing between, with a write to an operand between, or after a
    /// guard that keeps it from trapping.
    pub(super) fn repeated_subexpression(&mut self) -> Option<()> {
        let left = self.plain_integer(None)?;
        let (ty, op) = (left.expr.ty().clone(), self.dice.one_of(OPERATORS));
        let right = self.dice.percent(70).then(|| self.plain_integer(Some(&ty))).flatten();
        let right = right.map(|right| right.expr).or_else(|| self.some_literal(&ty))?;
        let mut operation = left.expr.clone().binary(op, right.clone());
        if self.dice.percent(15) {
            operation = operation.binary(Shr, Expr::int(1));
        }
        let operation = self.vet(operation)?.expr;
        if matches!(op, Div | Rem) && self.swarm.has(Construct::EarlyReturn) {
            self.guard_against_zero(&right);
        }
        let result = operation.ty().clone();
        self.keep(&result, operation.clone())?;
        if left.expr.facts.binding?.mutable && self.dice.percent(70) {
            let writable =
                |variable: &super::Variable| Expr::name(variable.name.clone()) == left.expr;
            if self.variable(Access::Write, |_, variable| writable(variable)).is_some() {
                self.overwrite(left.expr);
            }
        }
        let again = match result.as_int() {
            Some(int) if self.dice.flip() => operation.binary(BitXor, self.operand(int, 0)?.expr),
            _ => operation,
        };
        self.local(false, Some(result), again).map(drop)
    }

    /// Returns early if the parameter `divisor` is 0, and asks for a second call in which it is.
    fn guard_against_zero(&mut self, divisor: &Expr) -> Option<()> {
        (divisor.facts.binding?.origin == Origin::Parameter && self.frame.blocks == 0)
            .then_some(())?;
        let index = self
            .frame
            .locals
            .iter()
            .position(|local| Expr::name(local.name.clone()) == *divisor)?;
        self.return_if(divisor.clone().binary(Eq, Expr::int(0)))?;
        self.frame.guarded_argument = Some((index, 0));
        Some(())
    }

    /// A copy of a variable, and then a change of one of the two.
    pub(super) fn copy_then_change(&mut self) -> Option<()> {
        let changes_copy = self.dice.percent(35);
        let access = if changes_copy { Access::Read } else { Access::Write };
        let aggregate = self.variable(access, |_, variable| variable.ty.is_aggregate());
        let source = aggregate
            .filter(|_| self.dice.flip())
            .or_else(|| self.variable(access, |_, _| true))?;
        let inferred = self.swarm.has(Construct::UntypedLocal) && self.dice.flip();
        let written = (!inferred).then(|| source.ty.clone());
        let copy = self.local(changes_copy, written, Expr::name(source.name.clone()))?;
        self.pend(Expr::name(source.name.clone()));
        let changed = Expr::name(if changes_copy { copy } else { source.name });
        let part = self.part_of(changed, source.ty, Access::Write, &|_| true)?;
        self.overwrite(part.expr)
    }

    /// A new `var` that nothing will ever read.
    pub(super) fn unread(&mut self, ty: &Type) -> Option<Expr> {
        let first = self.some_literal(ty)?;
        let name = self.declare("d", true, Some(ty.clone()), first)?;
        self.restrict_last(Access::Hidden);
        self.frame.flow.never_read.push(name.clone());
        Some(Expr::name(name))
    }

    /// A value that is computed and never read. Its calls and its traps must still happen.
    pub(super) fn dead_store(&mut self) -> Option<()> {
        let (ty, depth) = (self.any_type(), self.some_depth());
        let call = self.dice.flip().then(|| self.call_for(&ty, 1)).flatten();
        let value = call.or_else(|| self.fitting(&ty, depth))?.expr;
        if self.dice.percent(30) {
            let name = self.local_name("d");
            self.frame.flow.never_read.push(name.clone());
            self.push(StmtKind::Let { name, mutable: false, ty: Some(ty), value })?;
            self.restrict_last(Access::Hidden);
            return Some(());
        }
        let target = self.unread(&ty)?;
        self.push(StmtKind::Assign { target, op: None, value })
    }

    /// A `const` of a literal or of literals, and a use of it beside a run-time value.
    pub(super) fn constant_local(&mut self) -> Option<()> {
        if self.type_where(Type::is_float).is_some() && self.dice.percent(25) {
            let (value, other) = (self.some_literal(&Type::F64)?, self.some_literal(&Type::F64)?);
            let constant = Expr::name(self.declare("c", false, Some(Type::F64), value)?);
            let used = constant.binary(self.dice.one_of([Add, Mul, Div]), other);
            return self.local(false, Some(Type::F64), used).map(drop);
        }
        let int = self.int_type();
        let value = match self.swarm.has(Construct::LiteralArithmetic) && self.dice.percent(35) {
            true => self.literal_arithmetic(&int.into(), 1)?.expr,
            false => Expr::int(self.some_int(int)),
        };
        let inferred = self.swarm.has(Construct::UntypedLocal) && self.dice.percent(35);
        let name = self.declare("c", false, (!inferred).then(|| int.into()), value)?;
        let constant = self.vet(Expr::name(name))?;
        let other =
            self.dice.percent(65).then(|| self.narrower(int, 0).filter(|_| self.dice.percent(40)));
        let other = match other {
            Some(narrower) => narrower.or_else(|| self.typed(&int.into(), 0))?.expr,
            None => self.untyped_leaf(int),
        };
        let op = self.dice.one_of(OPERATORS);
        let used = match self.dice.below(8) {
            0 => constant.expr.unary(t27_lang::ast::UnaryOp::BitNot),
            1 => constant
                .expr
                .binary(BinaryOp::Shl, Expr::int(self.edge_of(1, i128::from(int.bits()) - 1))),
            2 => constant.expr.cast(self.int_type()),
            3..=5 => constant.expr.binary(op, other),
            _ => other.binary(op, constant.expr),
        };
        let used = self.vet(used)?.expr;
        let ty = if used.ty().is_untyped() { int.into() } else { used.ty().clone() };
        self.local(false, Some(ty), used).map(drop)
    }

    /// `a = [a[1], a[0]]` and the like: a literal that reads the variable that it replaces.
    pub(super) fn assigned_from_itself(&mut self) -> Option<()> {
        let target = self.place(Access::Write, &Type::is_aggregate)?.expr;
        let ty = target.ty().clone();
        if self.dice.percent(10) {
            return self.assign(target.clone(), None, target);
        }
        let value = self.aggregate_of(&ty, &mut |builder, part| {
            let own =
                builder.part_of(target.clone(), ty.clone(), Access::Read, &|found| found == part);
            Some(own.or_else(|| builder.fitting(part, 0))?.expr)
        })?;
        self.assign(target, None, value)
    }
}
