//! Ending a case in a trap, on purpose.

use t27_lang::ast::BinaryOp::{self, Add, Eq, Gt, Lt, Ne};
use t27_lang::ast::{Expr, ExprKind, Iterable, RangeStyle, StmtKind};
use t27_lang::{Construct as C, TrapKind, Type};

use super::branch::if_then;
use super::hazard::Hazard;
use super::{Access, Builder};
use crate::swarm::TRAPPING_CASES;

/// Attempts at planting one trap. Several hazards of a kind may be under known triggers.
const ATTEMPTS: usize = 10;

/// Each kind of trap, and a construct without which it cannot happen.
const KINDS: [(TrapKind, C); 9] = [
    (TrapKind::Overflow, C::Add),
    (TrapKind::DivisionByZero, C::Div),
    (TrapKind::ShiftAmount, C::Shl),
    (TrapKind::CastRange, C::CastChecked),
    (TrapKind::FloatRange, C::CastFromFloat),
    (TrapKind::IndexBounds, C::RunTimeIndex),
    (TrapKind::NullUnwrap, C::Unwrap),
    (TrapKind::Assert, C::Assert),
    (TrapKind::MissingReturn, C::MissingReturn),
];

impl Builder<'_, '_> {
    /// The kinds of trap to try in turn: none, if this case is not to trap.
    pub(super) fn planned_traps(&mut self) -> Vec<TrapKind> {
        if self.dice.below(TRAPPING_CASES) > 0 {
            return Vec::new();
        }
        let allowed = self.filter.allowed();
        // Overflow has the most forms, and gets three shares.
        let mut kinds = [&KINDS[..1], &KINDS[..1], &KINDS].concat();
        self.dice.shuffle(&mut kinds);
        kinds
            .into_iter()
            .filter(|(_, needs)| allowed.contains(*needs))
            .map(|(kind, _)| kind)
            .take(3)
            .collect()
    }

    /// Adds the statement that traps.
    fn doomed(&mut self, kind: TrapKind, push: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.doom = Some(kind);
        let pushed = push(self);
        self.doom = None;
        pushed
    }

    /// Ends `run` in a trap that is reached only with the right checksum, which nobody would
    /// see otherwise.
    pub(super) fn plant(&mut self, kind: TrapKind) -> Option<()> {
        let sum = self.sum().and_then(|sum| self.vet(sum))?;
        let is = |op| sum.expr.clone().binary(op, Expr::int(sum.int().unwrap_or(0)));
        let spring = |builder: &mut Self| (0..ATTEMPTS).find_map(|_| builder.attempt(kind));
        if self.dice.percent(65) && self.return_if(is(Ne)).is_some() {
            return spring(self);
        }
        let then = self.block(false, None, spring)?;
        self.doomed(kind, |builder| builder.push(if_then(is(Eq), then)))
    }

    /// One attempt at a trap. If it fails, the declarations that it made are taken back.
    fn attempt(&mut self, kind: TrapKind) -> Option<()> {
        let (mark, state, flow) =
            (self.checker.mark(), self.state.clone(), self.frame.flow.clone());
        let Self { frame, .. } = self;
        let (statements, locals, pending) =
            (frame.body.len(), frame.locals.len(), frame.pending.clone());
        let sprung = match (kind, self.dice.below(10)) {
            (TrapKind::MissingReturn, _) | (_, 0..=3) => self.trap_in_function(kind),
            (TrapKind::IndexBounds | TrapKind::Overflow, 4 | 5) => self.trap_in_last_round(kind),
            _ => self.trap_here(kind),
        };
        if sprung.is_none() {
            self.checker.rewind(mark);
            self.frame.body.truncate(statements);
            self.frame.locals.truncate(locals);
            (self.state, self.frame.flow, self.frame.pending) = (state, flow, pending);
        }
        sprung
    }

    fn trap_in_function(&mut self, kind: TrapKind) -> Option<()> {
        let (name, mut plan) = (self.function_name(), self.plan()?);
        if plan.result == Type::Void {
            plan.result = self.int_type().into();
        }
        let call = self.function(name, plan, |builder, _| {
            builder.frame.reused = false;
            builder.start_checksum()?;
            if kind == TrapKind::MissingReturn {
                return builder.condition(false).and_then(|condition| builder.return_if(condition));
            }
            builder.trap_here(kind)?;
            builder.fold_all();
            if builder.frame.body.last()?.diverges() { Some(()) } else { builder.leave() }
        })?;
        self.doomed(kind, |builder| {
            builder.local(false, Some(call.result.clone()), call.expr()).map(drop)
        })
    }

    fn trap_here(&mut self, kind: TrapKind) -> Option<()> {
        if kind == TrapKind::Assert {
            let barely =
                self.run_time_place(&|ty| ty.as_int().is_some()).filter(|_| self.dice.flip());
            let condition = match barely {
                Some(operand) => {
                    let value = Expr::int(operand.int()?);
                    operand.expr.binary(self.dice.one_of([Lt, Gt, Ne]), value)
                }
                None => self.assertion_that_fails()?,
            };
            return self.doomed(kind, |builder| builder.push(StmtKind::Assert(condition)));
        }
        let Hazard { expr, ty, .. } = self.hazard(Some(kind), true)?;
        let other = self.some_literal(&ty)?;
        let statement = match (self.dice.below(12), expr.kind) {
            (0..=2, ExprKind::Binary(op, left, right)) if BinaryOp::COMPOUND.contains(&op) => {
                let target = Expr::name(self.local(true, Some(ty), *left)?);
                StmtKind::Assign { target, op: Some(op), value: *right }
            }
            (0..=3, element @ ExprKind::Index(..)) => {
                StmtKind::Assign { target: element.into(), op: None, value: other }
            }
            (4, hazard) => {
                StmtKind::Assign { target: self.unread(&ty)?, op: None, value: hazard.into() }
            }
            (5, hazard) if ty.is_integer() => {
                let then = self.block(false, None, Self::stir)?;
                if_then(Expr::from(hazard).binary(Lt, other), then)
            }
            (6, hazard) => StmtKind::Discard(hazard.into()),
            (7 | 8, hazard) if ty == self.frame.result => StmtKind::Return(Some(hazard.into())),
            (9, hazard) => {
                let target = Expr::name(self.local(true, Some(ty), other)?);
                StmtKind::Assign { target, op: None, value: hazard.into() }
            }
            (_, hazard) => {
                return self.doomed(kind, |builder| {
                    builder.local(false, Some(ty), hazard.into()).map(drop)
                });
            }
        };
        self.doomed(kind, |builder| builder.push(statement))
    }

    /// Something false; at times with an operand that would trap if it were evaluated.
    fn assertion_that_fails(&mut self) -> Option<Expr> {
        if self.dice.percent(70) {
            return self.condition(false);
        }
        let hazard = self.hazard(None, true).filter(|hazard| hazard.ty.is_integer())?;
        let other = self.some_literal(&hazard.ty)?;
        Some(hazard.guard(Ne).binary(BinaryOp::And, hazard.expr.binary(Eq, other)))
    }

    /// A loop that goes one round too far.
    fn trap_in_last_round(&mut self, kind: TrapKind) -> Option<()> {
        let counter = self.local_name("k");
        let (rounds, capture, store) = if kind == TrapKind::IndexBounds {
            let (array, ty, length) = self.some_array()?;
            let first = self.some_literal(&ty)?;
            let target = Expr::name(self.local(true, Some(ty), first)?);
            let value = array.at(Expr::name(counter.clone()));
            (length + 1, counter, StmtKind::Assign { target, op: None, value })
        } else {
            let (int, rounds, step) =
                (self.int_type(), self.dice.between(2, 6), self.dice.between(1, 3));
            let first = self.exactly(int, int.max_value() + 1 - rounds * step)?;
            let target = Expr::name(self.local(true, Some(int.into()), first)?);
            self.restrict_last(Access::Read);
            (rounds, "_".into(), StmtKind::Assign { target, op: Some(Add), value: Expr::int(step) })
        };
        let style = self.dice.one_of([RangeStyle::Capture, RangeStyle::In]);
        let over = Iterable::Range(Box::new(Expr::int(0)), Box::new(Expr::int(rounds)), style);
        self.doomed(kind, |builder| {
            builder.push(StmtKind::For { capture, over, body: vec![store.into()] })
        })
    }
}
