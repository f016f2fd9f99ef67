//! The table of statements, and those that have no block.

use t27_lang::ast::{BinaryOp, Expr, StmtKind};
use t27_lang::{Construct as C, Name, Type};

use super::{Access, Builder};
use crate::swarm::{Row, row};

/// Adds one statement or a few to the open block.
pub(super) type Make = fn(&mut Builder<'_, '_>) -> Option<()>;

const STATEMENTS: &[Row<Make>] = &[
    row(22, &[], |b| b.some_local()),
    row(11, &[], |b| b.some_assignment()),
    row(4, &[C::Optional], |b| {
        let optional = b.place(Access::Write, &|ty| matches!(ty, Type::Optional(_)))?;
        b.overwrite(optional.expr)
    }),
    row(7, &[C::CompoundAssign], |b| b.compound_assignment()),
    row(8, &[C::If], |b| b.if_statement()),
    row(3, &[C::IfCapture, C::Optional], |b| b.if_capture()),
    row(3, &[C::ForRange], |b| b.counted_loop(false)),
    row(3, &[C::ForIn], |b| b.counted_loop(true)),
    row(6, &[C::ForArray, C::Array], |b| b.array_loop()),
    row(4, &[C::While], |b| b.while_loop()),
    row(2, &[C::EarlyReturn, C::If], |b| b.early_return()),
    row(14, &[], |b| b.call_new()),
    row(4, &[], |b| b.call_again()),
    row(2, &[C::Assert], |b| b.condition(true).and_then(|holds| b.push(StmtKind::Assert(holds)))),
    row(1, &[C::Discard], |b| b.discard()),
    row(4, &[], |b| b.near_miss()),
    row(3, &[], |b| b.guarded_hazard()),
    // Shapes that wake an optimiser.
    row(4, &[], |b| b.repeated_subexpression()),
    row(3, &[], |b| b.copy_then_change()),
    row(2, &[], |b| b.dead_store()),
    row(4, &[], |b| b.constant_local()),
    row(3, &[], |b| b.assigned_from_itself()),
];

impl Builder<'_, '_> {
    /// Adds up to `count` statements of any kind, as far as the case's budget goes.
    pub(super) fn statements(&mut self, count: usize) {
        for _ in 0..count {
            if self.frame.returned || (self.budget == 0 && !self.frame.body.is_empty()) {
                return;
            }
            self.budget = self.budget.saturating_sub(1);
            self.next_slot();
            let (budget, is_outermost) = (self.budget, self.frame.number + self.frame.blocks == 0);
            self.try_rows(STATEMENTS, |builder, make| {
                // What a discarded loop or function took is given back; only here, so that it ends.
                if is_outermost {
                    builder.budget = budget;
                }
                make(builder)
            });
        }
    }

    pub(super) fn some_depth(&mut self) -> usize {
        self.dice.count(1, self.swarm.depth)
    }

    /// Declares a local that nobody is asked to read.
    pub(super) fn declare(
        &mut self,
        prefix: &str,
        mutable: bool,
        ty: Option<Type>,
        value: Expr,
    ) -> Option<Name> {
        let name = self.local_name(prefix);
        self.push(StmtKind::Let { name: name.clone(), mutable, ty, value })?;
        Some(name)
    }

    /// Declares a local whose value will reach the checksum.
    pub(super) fn local(&mut self, mutable: bool, ty: Option<Type>, value: Expr) -> Option<Name> {
        let name = self.declare("v", mutable, ty, value)?;
        self.pend(Expr::name(name.clone()));
        Some(name)
    }

    /// Declares a local of type `ty` with this value, as a `var` or not, with its type or without.
    pub(super) fn keep(&mut self, ty: &Type, value: Expr) -> Option<Name> {
        let mutable = self.dice.percent(self.swarm.mutable);
        let inferred = value.ty() == ty && self.dice.percent(self.swarm.untyped);
        self.local(mutable, (!inferred).then(|| ty.clone()), value)
    }

    pub(super) fn some_local(&mut self) -> Option<()> {
        let (ty, depth) = (self.any_type(), self.some_depth());
        let value = self.fitting(&ty, depth)?;
        self.keep(&ty, value.expr).map(drop)
    }

    /// Stores `value`, which will reach the checksum.
    pub(super) fn assign(&mut self, target: Expr, op: Option<BinaryOp>, value: Expr) -> Option<()> {
        self.push(StmtKind::Assign { target: target.clone(), op, value })?;
        self.pend(target);
        Some(())
    }

    /// Stores a new value in `target`. Mostly the old one reaches the checksum first.
    pub(super) fn overwrite(&mut self, target: Expr) -> Option<()> {
        let depth = self.some_depth();
        let value = self.fitting(&target.ty().clone(), depth)?;
        if self.dice.percent(70) {
            self.fold_now(&target);
        }
        self.assign(target, None, value.expr)
    }

    fn some_assignment(&mut self) -> Option<()> {
        let target = self.place(Access::Write, &|_| true)?;
        self.overwrite(target.expr)
    }

    pub(super) fn compound_assignment(&mut self) -> Option<()> {
        let target = self.place(Access::Write, &|ty| ty.is_integer() || ty.is_float())?;
        let depth = self.some_depth() - 1;
        let (op, value) = match target.expr.ty().as_int() {
            Some(int) => {
                let op = *self.dice.pick(BinaryOp::COMPOUND)?;
                let operand = self.operand(int, depth)?;
                (op, self.safe_operand(op, int, target.int()?, operand)?)
            }
            None => {
                (*self.dice.pick(&BinaryOp::COMPOUND[..4])?, self.typed(&Type::F64, depth)?.expr)
            }
        };
        self.assign(target.expr, Some(op), value)
    }

    fn discard(&mut self) -> Option<()> {
        let (ty, depth) = (self.any_type(), self.some_depth());
        let value = self.typed(&ty, depth)?;
        self.push(StmtKind::Discard(value.expr))
    }
}
