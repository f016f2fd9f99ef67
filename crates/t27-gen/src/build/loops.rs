//! Loops. A body is built on the values of the first round, and mended if a later round traps.

use t27_lang::ast::BinaryOp::{Add, Eq, Ge, Gt, Le, Lt, Ne, Sub};
use t27_lang::ast::{Expr, ExprKind, Field, Iterable, RangeStyle, Stmt, StmtKind};
use t27_lang::{Construct, IntType, Line, Name, Type, Value, visit};

use super::branch::{if_then, if_used};
use super::integer::wrapping;
use super::{Access, Builder, Refusal};

/// Loops inside each other, at most.
const MAX_LOOPS: usize = 2;

/// Statements that are mended before a loop is given up.
const REPAIRS: usize = 4;

/// Makes checked arithmetic wrap. Says whether there was any.
fn soften(expr: &mut Expr) -> bool {
    let mut changed = false;
    visit::rewrite_expr(expr, &mut |inner| {
        if let ExprKind::Binary(op, ..) = &mut inner.kind
            && let Some(safe) = wrapping(*op).filter(|_| inner.facts.ty.as_int().is_some())
        {
            (*op, changed) = (safe, true);
        }
    });
    changed
}

/// Softens the statement with this number, or else drops it. Says whether it was found.
fn mend(outer: &mut Stmt, number: Line) -> bool {
    outer.blocks_mut().any(|block| {
        match block.iter().position(|stmt| stmt.position.line == number) {
            Some(index) => {
                if !block[index]
                    .expressions_mut()
                    .fold(false, |changed, expr| changed | soften(expr))
                {
                    block.remove(index);
                }
                true
            }
            None => block.iter_mut().any(|inner| mend(inner, number)),
        }
    })
}

impl Builder<'_, '_> {
    fn before_loop(&mut self) -> Option<()> {
        self.may_nest().filter(|()| self.frame.loops.len() < MAX_LOOPS)?;
        // Otherwise every earlier value is live across the loop, which is one shape of many.
        if self.frame.blocks == 0 && self.dice.percent(60) {
            self.fold_all();
        }
        Some(())
    }

    fn rounds(&mut self) -> i128 {
        self.dice.one_of([0, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7])
    }

    fn push_loop(&mut self, kind: StmtKind) -> Option<()> {
        let mut stmt = Stmt::from(kind);
        for _ in 0..=REPAIRS {
            match self.try_push(stmt).map_err(|refused| *refused) {
                Ok(()) => return Some(()),
                Err((refused, Refusal::Trap(number))) => {
                    stmt = refused;
                    mend(&mut stmt, number).then_some(())?;
                }
                Err(_) => return None,
            }
        }
        None
    }

    /// The body of a loop. `later` is a condition that becomes true in some round, for a jump.
    fn loop_body(
        &mut self,
        counter: Option<Name>,
        capture: Option<(Field, Value)>,
        later: Option<Expr>,
        first: Vec<StmtKind>,
    ) -> Option<Vec<Stmt>> {
        let captured = capture.as_ref().map(|(field, _)| field.name.clone());
        let outer = self.frame.locals.len();
        self.frame.loops.push(counter);
        let body = self.block(true, capture, |builder| {
            first.into_iter().try_for_each(|statement| builder.push(statement))?;
            if builder.dice.percent(75) {
                captured.into_iter().for_each(|name| builder.pend(Expr::name(name)));
            }
            let (before, after) = (builder.dice.below(2), builder.dice.count(1, 2));
            builder.statements(before);
            if builder.dice.percent(55) {
                // A jump would skip the folds at the end of the body.
                builder.fold_locals_from(outer);
                builder.jump(later);
            }
            builder.statements(after);
            // Without this, a round too many or too few could go unseen.
            if builder.frame.pending.is_empty() || builder.dice.flip() {
                builder.stir();
            }
            Some(())
        });
        self.frame.loops.pop();
        body
    }

    fn jump(&mut self, later: Option<Expr>) -> Option<()> {
        let condition =
            later.filter(|_| self.dice.percent(80)).or_else(|| self.condition(false))?;
        let (construct, jump) = match self.dice.below(9) {
            0 if self.frame.number > 0 && self.swarm.has(Construct::EarlyReturn) => {
                return self.return_if(condition);
            }
            0..=4 => (Construct::Break, StmtKind::Break),
            _ => (Construct::Continue, StmtKind::Continue),
        };
        self.swarm.has(construct).then_some(())?;
        self.push(if_then(condition, vec![jump.into()]))
    }

    /// `counter == value` for its value in one of the later rounds.
    fn in_later_round(&mut self, counter: &Name, first: i128, step: i128, rounds: i128) -> Expr {
        let round = self.dice.between(1, (rounds - 1).max(1));
        let op = self.dice.one_of([Eq, Eq, if step > 0 { Ge } else { Le }]);
        Expr::name(counter.clone()).binary(op, Expr::int(first + step * round))
    }

    pub(super) fn counted_loop(&mut self, with_in: bool) -> Option<()> {
        self.before_loop()?;
        let (start, mut rounds) = (self.dice.one_of([0, 0, 0, 1, 2, 254]), self.rounds());
        let computed =
            (start == 0 && self.dice.percent(30)).then(|| self.unsigned_within(6)).flatten();
        let end = match computed {
            Some(end) => {
                rounds = end.int()?;
                end.expr
            }
            None => Expr::int(start + rounds),
        };
        let moved = (self.is_steady() && self.dice.percent(15)).then(|| {
            let source =
                self.run_time_place(&|ty| ty.as_int().is_some_and(|int| !int.is_signed()))?;
            self.moved(source, start)
        });
        let first = moved.flatten().map_or_else(|| Expr::int(start), |first| first.expr);
        let name = self.local_name("k");
        let later = self.in_later_round(&name, start, 1, rounds);
        let capture = (Field::new(name.clone(), IntType::Usize.into()), Value::Int(start));
        let body = self.loop_body(Some(name.clone()), Some(capture), Some(later), Vec::new())?;
        let style = if with_in { RangeStyle::In } else { RangeStyle::Capture };
        let over = Iterable::Range(Box::new(first), Box::new(end), style);
        self.push_loop(StmtKind::For { capture: if_used(name, &body), over, body })
    }

    pub(super) fn array_loop(&mut self) -> Option<()> {
        self.before_loop()?;
        let ty = self.type_where(|ty| matches!(ty, Type::Array(..)))?;
        let depth = usize::from(self.dice.percent(20));
        let array = self.typed(&ty, depth)?;
        let Type::Array(element, _) = ty else { return None };
        let (name, elements) = (self.local_name("x"), array.value.elements());
        let later = (elements.last()?.as_int())
            .map(|last| Expr::name(name.clone()).binary(Eq, Expr::int(last)));
        let capture = (Field::new(name.clone(), (*element).clone()), elements[0].clone());
        let body = self.loop_body(None, Some(capture), later, Vec::new())?;
        let over = Iterable::Array(Box::new(array.expr));
        self.push_loop(StmtKind::For { capture: if_used(name, &body), over, body })
    }

    /// A `while` with a counter that goes up or down, often to the very end of its type.
    pub(super) fn while_loop(&mut self) -> Option<()> {
        self.before_loop()?;
        let (int, rounds, step) =
            (self.int_type(), self.rounds(), self.dice.one_of([1, 1, 1, 2, -1]));
        let (edge, op, tests) = match step > 0 {
            true => (int.max_value(), Add, [Lt, Lt, Ne]),
            false => (int.min_value(), Sub, [Gt, Gt, Ne]),
        };
        let end = if self.dice.percent(30) { edge } else { rounds * step.max(0) };
        let start = end - rounds * step;
        let name = self.declare("n", true, Some(int.into()), Expr::int(start))?;
        self.restrict_last(Access::Read);
        let counter = Expr::name(name.clone());
        self.pend(counter.clone());
        let mut condition = counter.clone().binary(self.dice.one_of(tests), Expr::int(end));
        let by = Expr::int(step.abs());
        let advance = match self.swarm.has(Construct::CompoundAssign) {
            true => StmtKind::Assign { target: counter.clone(), op: Some(op), value: by },
            false => StmtKind::Assign {
                target: counter.clone(),
                op: None,
                value: counter.clone().binary(op, by),
            },
        };
        let mut first = Vec::new();
        if self.swarm.has(Construct::Break) && self.dice.percent(15) {
            condition = ExprKind::Bool(true).into();
            first.push(if_then(counter.binary(Eq, Expr::int(end)), vec![StmtKind::Break.into()]));
        }
        // Without a step, the counter moves first, so that `continue` cannot skip it.
        let mut step_clause = None;
        match self.swarm.has(Construct::WhileStep) && self.dice.flip() {
            true => step_clause = Some(Box::new(advance.into())),
            false => first.push(advance),
        }
        let later = self.in_later_round(&name, start, step, rounds);
        let body = self.loop_body(Some(name), None, Some(later), first)?;
        self.push_loop(StmtKind::While { condition, step: step_clause, body })
    }
}
