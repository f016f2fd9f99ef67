//! The shapes that an optimiser rewrites, which random programs seldom have by chance.
//!
//! Each comes with its near misses, which the optimiser must leave alone: an operation that is
//! nearly repeated, a copy that is changed, a store that is dead but for its call.

use t27_lang::ast::BinaryOp::{
    self, Add, BitAnd, BitXor, Div, Eq, Lt, Mul, Rem, Shr, Sub, WrapAdd, WrapMul, WrapSub,
};
use t27_lang::ast::{Expr, ExprKind, Field, Iterable, Origin, RangeStyle, StmtKind, UnaryOp};
use t27_lang::{Construct as C, IntType, Type, Value};

use super::stmt::if_used;
use super::{Access, Builder, Sample, Variable};
use crate::probability::PROBABILITY;

const OPERATORS: [BinaryOp; 12] =
    [Add, Sub, Mul, Div, Div, Rem, WrapAdd, WrapSub, WrapMul, BitAnd, BitXor, Lt];

impl Builder<'_, '_> {
    /// A whole variable of an integer type; often a parameter, which an optimiser knows best.
    pub(super) fn plain_integer(&mut self, ty: Option<&Type>) -> Option<Sample> {
        let parameters = self.frame.locals.iter().take_while(|local| local.access == Access::Read);
        let parameters: Vec<_> = parameters.map(|parameter| parameter.name.clone()).collect();
        let only_parameters =
            !parameters.is_empty() && self.random.chance(PROBABILITY.parameter_operand);
        let variable = self.variable(Access::Read, |_, variable| {
            variable.ty.as_int().is_some()
                && ty.is_none_or(|ty| variable.ty == *ty)
                && (!only_parameters || parameters.contains(&variable.name))
        })?;
        self.validate(Expr::name(variable.name))
    }

    /// One operation twice: with nothing between, with a write to an operand between, or after a
    /// guard that keeps it from trapping.
    pub(super) fn repeated_subexpression(&mut self) -> Option<()> {
        let left = self.plain_integer(None)?;
        let (ty, op) = (left.expr.ty().clone(), self.random.one_of(OPERATORS));
        let right = self
            .random
            .chance(PROBABILITY.variable_right_operand)
            .then(|| self.plain_integer(Some(&ty)))
            .flatten();
        let right = right.map(|right| right.expr).or_else(|| self.some_literal(&ty))?;
        let called = self.random.chance(PROBABILITY.repeated_call).then(|| self.call_for(&ty, 0));
        let operand = called.flatten().map_or_else(|| left.expr.clone(), |call| call.expr);
        let mut operation = operand.binary(op, right.clone());
        if self.random.chance(PROBABILITY.shifted_repetition) {
            operation = operation.binary(Shr, Expr::int(1));
        }
        let operation = self.validate(operation)?.expr;
        if matches!(op, Div | Rem) && self.swarm.has(C::EarlyReturn) {
            self.guard_against_zero(&right);
        }
        let result = operation.ty().clone();
        self.bind(&result, operation.clone())?;
        if left.expr.facts.binding?.mutable
            && self.random.chance(PROBABILITY.write_between_repetitions)
        {
            let writable = |variable: &Variable| Expr::name(variable.name.clone()) == left.expr;
            if self.variable(Access::Write, |_, variable| writable(variable)).is_some() {
                self.overwrite(left.expr);
            }
        }
        let near_miss =
            self.random.chance(PROBABILITY.nearly_repeated).then(|| self.near_miss_of(&operation));
        let operation = near_miss.flatten().unwrap_or(operation);
        let again = match result.as_int() {
            Some(int) if self.random.chance(PROBABILITY.nested_repetition) => {
                operation.binary(BitXor, self.operand(int, 0)?.expr)
            }
            _ => operation,
        };
        self.local(false, Some(result), again).map(drop)
    }

    /// An operation that differs from this one in one thing.
    fn near_miss_of(&mut self, operation: &Expr) -> Option<Expr> {
        let ExprKind::Binary(op, left, right) = operation.kind.clone() else { return None };
        let other = match (self.random.below(4), &right.kind) {
            _ if left.as_name().is_none() => {
                self.call_for(&left.ty().clone(), 0)?.expr.binary(op, *right)
            }
            (0, _) => left.binary(self.random.one_of(OPERATORS), *right),
            (1, ExprKind::Int(value)) => {
                left.binary(op, Expr::int(self.random.one_of([-value, value ^ 1])))
            }
            _ => right.binary(op, *left),
        };
        Some(self.validate(other)?.expr).filter(|other| other.ty() == operation.ty())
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
        let changes_copy = self.random.chance(PROBABILITY.copy_is_changed);
        let access = if changes_copy { Access::Read } else { Access::Write };
        let aggregate = self.variable(access, |_, variable| variable.ty.is_aggregate());
        let source = aggregate
            .filter(|_| self.random.chance(PROBABILITY.aggregate_copy))
            .or_else(|| self.variable(access, |_, _| true))?;
        let inferred =
            self.swarm.has(C::UntypedLocal) && self.random.chance(PROBABILITY.untyped_copy);
        let written = (!inferred).then(|| source.ty.clone());
        let copy = self.local(changes_copy, written, Expr::name(source.name.clone()))?;
        self.mark_pending(Expr::name(source.name.clone()));
        if !changes_copy && self.random.chance(PROBABILITY.copy_is_read_first) {
            self.fold_all();
        }
        let changed = Expr::name(if changes_copy { copy } else { source.name });
        self.somewhere(|builder| {
            let part = builder.part_of(changed, source.ty, Access::Write, &|_| true)?;
            builder.overwrite(part.expr)
        })
    }

    /// A new `var` that nothing will ever read.
    pub(super) fn unread(&mut self, ty: &Type) -> Option<Expr> {
        let first = self.some_literal(ty)?;
        let name = self.declare("d", true, Some(ty.clone()), first)?;
        self.restrict_last(Access::Hidden);
        self.frame.flow.never_read.push(name.clone());
        Some(Expr::name(name))
    }

    /// A `var` without a value, which nothing reads. It may be stored to.
    pub(super) fn unused_local(&mut self) -> Option<()> {
        let ty = self.plain_type();
        let name = self.declare("d", true, Some(ty.clone()), ExprKind::Undefined.into())?;
        self.restrict_last(Access::Hidden);
        self.frame.flow.never_read.push(name.clone());
        if !self.random.chance(PROBABILITY.unused_local_is_stored_to) {
            return Some(());
        }
        self.somewhere(|builder| {
            let value = builder.expr_for(&ty, 0)?.expr;
            builder.push(StmtKind::Assign { target: Expr::name(name), op: None, value })
        })
    }

    /// A loop that is short enough to unroll, and at times a second.
    pub(super) fn short_loops(&mut self) -> Option<()> {
        self.may_nest()?;
        self.short_loop()?;
        if self.random.chance(PROBABILITY.second_short_loop) {
            self.short_loop();
        }
        Some(())
    }

    /// A loop that fills an array, or folds its counter or an array into the checksum. It declares
    /// nothing, so its body can be written out several times.
    fn short_loop(&mut self) -> Option<()> {
        let array = self.random.chance(PROBABILITY.short_loop_over_an_array).then(|| {
            let (least, access) = (self.random.between(0, 2), Access::Write);
            self.long_array(access, least).filter(|_| self.swarm.has(C::RunTimeIndex))
        });
        let array = array.flatten().map(|(array, _)| array);
        let end = match array.as_ref().map(Expr::ty) {
            Some(Type::Array(_, length)) => *length as i128,
            _ => self.random.between(1, 6),
        };
        let start = self.random.one_of([0, 0, 1, 2]).min(end - 1);
        let (first, name) = (self.range_start(start), self.local_name("k"));
        let counter = Expr::name(name.clone());
        let capture = (Field::new(name.clone(), IntType::Usize.into()), Value::Int(start));
        let body = self.round(vec![capture], |builder| {
            builder.restrict_last(Access::Hidden);
            let element = array.and_then(|array| builder.validate(array.at(counter.clone())));
            match element {
                Some(Sample { expr, .. })
                    if builder.random.chance(PROBABILITY.short_loop_fills) =>
                {
                    let mut value = builder.expr_for(expr.ty(), 1)?.expr;
                    if let Some(own) =
                        builder.cast_to(counter, expr.ty()).filter(|_| expr.ty().is_integer())
                    {
                        value = builder
                            .validate(value.clone().binary(BitXor, own.expr))
                            .map_or(value, |it| it.expr);
                    }
                    builder.assign(expr, None, value)
                }
                element => builder.fold_one(element.map_or(counter, |element| element.expr)),
            }
        })?;
        let style = self.random.one_of([
            RangeStyle::In,
            RangeStyle::In,
            RangeStyle::In,
            RangeStyle::Capture,
        ]);
        let over = Iterable::Range(Box::new(first), Box::new(Expr::int(end)), style);
        self.push_loop(StmtKind::For { capture: if_used(name, &body), over, body })
    }

    /// A value that is computed and never read. Its calls and its traps must still happen.
    pub(super) fn dead_store(&mut self) -> Option<()> {
        let call = self.random.chance(PROBABILITY.dead_call).then(|| self.call_with_effects());
        let (value, ty) = call.flatten().or_else(|| {
            let (ty, depth) = (self.any_type(), self.some_depth());
            Some((self.expr_for(&ty, depth)?.expr, ty))
        })?;
        if self.random.chance(PROBABILITY.dead_constant) {
            let name = self.local_name("d");
            self.frame.flow.never_read.push(name.clone());
            self.push(StmtKind::Let { name, mutable: false, ty: Some(ty), value })?;
            self.restrict_last(Access::Hidden);
            return Some(());
        }
        if self.swarm.has(C::Discard) && self.random.chance(PROBABILITY.dead_value_is_discarded) {
            let operation = self
                .some_literal(&ty)
                .and_then(|it| self.validate(value.clone().binary(BitXor, it)));
            return self.push(StmtKind::Discard(operation.map_or(value, |it| it.expr)));
        }
        let target = self.unread(&ty)?;
        self.push(StmtKind::Assign { target, op: None, value })
    }

    /// A `const` of a literal or of literals, and a use of it beside a run-time value.
    pub(super) fn constant_local(&mut self) -> Option<()> {
        if let Some(ty) = self.type_where(Type::is_float)
            && self.random.chance(PROBABILITY.float_constant)
        {
            let (value, other) = (self.some_literal(&ty)?, self.some_literal(&ty)?);
            let constant = Expr::name(self.declare("c", false, Some(ty.clone()), value)?);
            let used = constant.binary(self.random.one_of([Add, Mul, Div]), other);
            return self.local(false, Some(ty), used).map(drop);
        }
        let int = self.int_type();
        let value = match self.swarm.has(C::LiteralArithmetic)
            && self.random.chance(PROBABILITY.computed_constant)
        {
            true => self.literal_arithmetic(&int.into(), 1)?.expr,
            false => Expr::int(self.some_int(int)),
        };
        let inferred =
            self.swarm.has(C::UntypedLocal) && self.random.chance(PROBABILITY.untyped_constant);
        let name = self.declare("c", false, (!inferred).then(|| int.into()), value)?;
        let constant = self.validate(Expr::name(name))?;
        let other = self.random.chance(PROBABILITY.constant_beside_typed).then(|| {
            self.narrower(int, 0)
                .filter(|_| self.random.chance(PROBABILITY.constant_beside_narrower))
        });
        let other = match other {
            Some(narrower) => narrower.or_else(|| self.typed(&int.into(), 0))?.expr,
            None => self.untyped_leaf(int),
        };
        let op = self.random.one_of(OPERATORS);
        let used = match self.random.below(8) {
            0 => constant.expr.unary(UnaryOp::BitNot),
            1 => constant
                .expr
                .binary(BinaryOp::Shl, Expr::int(self.edge_of(1, i128::from(int.bits()) - 1))),
            2 => constant.expr.cast(self.int_type()),
            3..=5 => constant.expr.binary(op, other),
            _ => other.binary(op, constant.expr),
        };
        let used = self.validate(used)?.expr;
        let ty = if used.ty().is_untyped() { int.into() } else { used.ty().clone() };
        self.local(false, Some(ty), used).map(drop)
    }

    /// `a = [a[1], a[0]]` and the like: a literal that reads the variable that it replaces.
    pub(super) fn assigned_from_itself(&mut self) -> Option<()> {
        let target = self.place(Access::Write, &Type::is_aggregate)?.expr;
        let ty = target.ty().clone();
        if self.random.chance(PROBABILITY.self_assignment) {
            return self.assign(target.clone(), None, target);
        }
        let value = self.aggregate_of(&ty, &mut |builder, part| {
            let own =
                builder.part_of(target.clone(), ty.clone(), Access::Read, &|found| found == part);
            Some(own.or_else(|| builder.expr_for(part, 0))?.expr)
        })?;
        self.assign(target, None, value)
    }
}
