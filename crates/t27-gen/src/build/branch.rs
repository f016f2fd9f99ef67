//! `if` statements.

use t27_lang::ast::{Expr, Field, Stmt, StmtKind};
use t27_lang::{Construct, Name, Type, Value, visit};

use super::{Access, Builder};

/// Blocks inside each other, at most.
pub(super) const MAX_BLOCKS: usize = 3;

pub(super) fn if_then(condition: Expr, then: Vec<Stmt>) -> StmtKind {
    StmtKind::If { condition, capture: None, then, otherwise: Vec::new() }
}

/// `capture`, or `_` if `body` does not use it.
pub(super) fn if_used(capture: Name, body: &[Stmt]) -> Name {
    if visit::mentions(body, &capture) > 0 { capture } else { "_".into() }
}

impl Builder<'_, '_> {
    /// A branch. One that is not taken stays short, so that most statements run.
    fn arm(&mut self, taken: bool, capture: Option<(Field, Value)>) -> Option<Vec<Stmt>> {
        let count = if taken { self.dice.count(1, 3) } else { 1 };
        let (dead, name) = (self.frame.dead, capture.as_ref().map(|(field, _)| field.name.clone()));
        self.frame.dead |= !taken;
        let body = self.block(false, capture, |builder| {
            name.into_iter().for_each(|name| builder.pend(Expr::name(name)));
            builder.statements(count);
            Some(())
        });
        self.frame.dead = dead;
        body.filter(|body| !body.is_empty() || self.dice.percent(10))
    }

    /// An `if`, perhaps with an `else` or a chain of `else if`. `reached`: whether it is tested.
    fn if_chain(&mut self, reached: bool, links: usize) -> Option<StmtKind> {
        let has_else = self.dice.percent(45);
        let holds = self.dice.percent(if has_else { 50 } else { 80 });
        let condition = self.condition(holds)?;
        let then = self.arm(reached && holds, None)?;
        let otherwise = if !has_else {
            Vec::new()
        } else if links > 0 && self.swarm.has(Construct::ElseIf) && self.dice.percent(40) {
            self.block(false, None, |builder| {
                let next = builder.if_chain(reached && !holds, links - 1)?;
                builder.push(next)
            })?
        } else {
            self.arm(reached && !holds, None)?
        };
        Some(StmtKind::If { condition, capture: None, then, otherwise })
    }

    pub(super) fn may_nest(&self) -> Option<()> {
        (self.frame.blocks < MAX_BLOCKS && !self.frame.dead && self.budget > 0).then_some(())
    }

    pub(super) fn if_statement(&mut self) -> Option<()> {
        self.may_nest()?;
        let statement = self.if_chain(true, 2)?;
        self.push(statement)
    }

    pub(super) fn if_capture(&mut self) -> Option<()> {
        self.may_nest()?;
        let optional = self.place(Access::Read, &|ty| matches!(ty, Type::Optional(_)))?;
        let (ty, present) = (optional.expr.ty().payload().clone(), optional.value != Value::Null);
        let value = if present { optional.value } else { self.some_value(&ty) };
        let name = self.local_name("c");
        let then = self.arm(present, Some((Field::new(name.clone(), ty), value)))?;
        let otherwise = if self.dice.flip() { self.arm(!present, None)? } else { Vec::new() };
        let capture = Some(if_used(name, &then));
        self.push(StmtKind::If { condition: optional.expr, capture, then, otherwise })
    }

    /// `if (condition) { return ...; }`.
    pub(super) fn return_if(&mut self, condition: Expr) -> Option<()> {
        let then = self.block(false, None, Self::leave)?;
        self.push(if_then(condition, then))
    }

    /// A return that is not taken now. A later round or call may take it.
    pub(super) fn early_return(&mut self) -> Option<()> {
        self.may_nest()?;
        let condition = self.condition(false)?;
        self.return_if(condition)
    }
}
