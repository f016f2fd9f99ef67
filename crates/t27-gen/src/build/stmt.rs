//! Statements, built from expressions and from blocks of other statements.
//!
//! One table has a row for each kind: declarations and assignments, branches, loops, calls, and the
//! shapes that an optimiser rewrites. A condition is
//! built to have a chosen value, so the builder knows which branch runs and keeps the other short.
//! A loop's body is built on the values of its first iteration. If a later one traps, the statement
//! at fault is made to wrap or is dropped, which is cheaper than building the loop again.

use t27_lang::ast::BinaryOp::{self, Add, Eq, Ge, Gt, Le, Lt, Ne, Sub};
use t27_lang::ast::{Expr, ExprKind, Field, Iterable, RangeStyle, Stmt, StmtKind};
use t27_lang::{Construct as C, IntType, Line, Name, Type, Value, visit};

use super::arithmetic::wrapping;
use super::{Access, Builder, Rejection};
use crate::probability::PROBABILITY;
use crate::swarm::{Row, row};

/// Adds one statement or a few to the open block.
type Make = fn(&mut Builder<'_, '_>) -> Option<()>;

const STATEMENTS: &[Row<Make>] = &[
    row(18, &[], |b| b.some_local()),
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
    row(18, &[], |b| b.call_new()),
    row(4, &[], |b| b.call_again()),
    row(2, &[C::Assert], |b| b.condition(true).and_then(|holds| b.push(StmtKind::Assert(holds)))),
    row(2, &[C::Assert], |b| b.assertion_on_a_call()),
    row(2, &[C::Discard], |b| b.discard()),
    row(4, &[], |b| b.near_miss()),
    row(3, &[], |b| b.guarded_trap()),
    row(9, &[], |b| b.aliased_store()),
    row(5, &[C::ForSlice], |b| b.object_loop(1)),
    row(2, &[C::ForMulti], |b| b.object_loop(2)),
    row(1, &[C::ForMulti], |b| b.object_loop(3)),
    row(4, &[C::Destructure], |b| b.destructure()),
    row(6, &[], |b| {
        let float = b.type_where(Type::is_float)?;
        let value = b.builtin(&float, 1, true)?;
        b.bind(&float, value.expr).map(drop)
    }),
    row(1, &[C::Undefined], |b| b.undefined_local()),
    row(1, &[C::I128], |b| b.wide_arithmetic(IntType::I128)),
    row(1, &[C::U128], |b| b.wide_arithmetic(IntType::U128)),
    row(1, &[C::UntypedVar], |b| b.untyped_var()),
    row(1, &[C::LiteralShift], |b| b.literal_shift()),
    row(1, &[C::ConstantNarrowing], |b| b.narrowed_constant()),
    row(1, &[C::Shadowing], |b| b.shadowing_local()),
    row(3, &[C::AssignedParameter], |b| b.assigned_parameter()),
    row(1, &[C::Defer], |b| b.deferred_store()),
    // Shapes that an optimiser rewrites.
    row(4, &[], |b| b.repeated_subexpression()),
    row(6, &[], |b| b.copy_then_change()),
    row(4, &[], |b| b.dead_store()),
    row(4, &[C::Undefined], |b| b.unused_local()),
    row(6, &[], |b| b.short_loops()),
    row(10, &[], |b| b.read_once()),
    row(5, &[], |b| b.reducible()),
    row(4, &[C::CastTruncate], |b| b.truncated_operation()),
    row(9, &[], |b| {
        let ty = b.int_type().into();
        let value = b.beside_constant(&ty, 0)?;
        b.bind(&ty, value.expr).map(drop)
    }),
    row(4, &[], |b| b.constant_local()),
    row(3, &[], |b| b.assigned_from_itself()),
];

/// Blocks inside each other, at most.
const MAX_BLOCKS: usize = 3;

pub(super) fn if_then(condition: Expr, then: Vec<Stmt>) -> StmtKind {
    StmtKind::If { condition, capture: None, then, otherwise: Vec::new() }
}

/// `capture`, or `_` if `body` does not use it.
pub(super) fn if_used(capture: Name, body: &[Stmt]) -> Name {
    if visit::mentions(body, &capture) > 0 { capture } else { "_".into() }
}

/// Loops inside each other, at most.
const MAX_LOOPS: usize = 2;

/// Statements that are repaired before a loop is given up.
const REPAIRS: usize = 4;

/// Makes checked arithmetic wrap. Says whether there was any.
fn make_wrapping(expr: &mut Expr) -> bool {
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

/// Makes the statement with this number wrap, or else drops it. Says whether it was found.
fn repair(outer: &mut Stmt, number: Line) -> bool {
    outer.blocks_mut().any(|block| {
        match block.iter().position(|stmt| stmt.position.line == number) {
            Some(index) => {
                if !block[index]
                    .expressions_mut()
                    .fold(false, |changed, expr| changed | make_wrapping(expr))
                {
                    block.remove(index);
                }
                true
            }
            None => block.iter_mut().any(|inner| repair(inner, number)),
        }
    })
}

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
        self.random.count(1, self.swarm.depth)
    }

    /// Declares a local that nobody is asked to read.
    pub(super) fn declare(
        &mut self,
        prefix: &str,
        mutable: bool,
        ty: Option<Type>,
        value: Expr,
    ) -> Option<Name> {
        let (name, ty) = (self.local_name(prefix), ty.map(|ty| self.written(ty)));
        self.frame.flow.note_written(&name, ty.as_ref());
        self.push(StmtKind::Let { name: name.clone(), mutable, ty, value })?;
        Some(name)
    }

    /// Declares a local whose value will reach the checksum.
    pub(super) fn local(&mut self, mutable: bool, ty: Option<Type>, value: Expr) -> Option<Name> {
        let name = self.declare("v", mutable, ty, value)?;
        self.mark_pending(Expr::name(name.clone()));
        Some(name)
    }

    /// Declares a local of type `ty` with this value, as a `var` or not, with its type or without.
    pub(super) fn bind(&mut self, ty: &Type, value: Expr) -> Option<Name> {
        let mutable = self.random.chance(self.swarm.mutable);
        let seldom_written = matches!(ty, Type::Tuple(_)) && self.swarm.has(C::UntypedLocal);
        let rate = if seldom_written { PROBABILITY.untyped_tuple } else { self.swarm.untyped };
        let inferred = value.ty() == ty && self.random.chance(rate);
        self.local(mutable, (!inferred).then(|| ty.clone()), value)
    }

    fn some_local(&mut self) -> Option<()> {
        let (ty, depth) = (self.any_type(), self.some_depth());
        let value = self.expr_for(&ty, depth)?;
        self.bind(&ty, value.expr).map(drop)
    }

    /// Stores `value`, which will reach the checksum.
    pub(super) fn assign(&mut self, target: Expr, op: Option<BinaryOp>, value: Expr) -> Option<()> {
        self.push(StmtKind::Assign { target: target.clone(), op, value })?;
        self.mark_pending(target);
        Some(())
    }

    /// Stores a new value in `target`. Mostly the old one reaches the checksum first.
    pub(super) fn overwrite(&mut self, target: Expr) -> Option<()> {
        let depth = self.some_depth();
        let value = self.expr_for(&target.ty().clone(), depth)?;
        if self.random.chance(PROBABILITY.fold_before_overwrite) {
            self.fold_now(&target);
        }
        self.assign(target, None, value.expr)
    }

    fn some_assignment(&mut self) -> Option<()> {
        let target = self.place(Access::Write, &|_| true)?;
        self.overwrite(target.expr)
    }

    fn compound_assignment(&mut self) -> Option<()> {
        let target = self.place(Access::Write, &|ty| ty.is_integer() || ty.is_float())?;
        let depth = self.some_depth() - 1;
        let (op, value) = match target.expr.ty().as_int() {
            Some(int) => {
                let op = *self.random.pick(BinaryOp::COMPOUND)?;
                let operand = self.operand(int, depth)?;
                (op, self.safe_operand(op, int, target.int()?, operand)?)
            }
            None => {
                let op = *self.random.pick(&BinaryOp::COMPOUND[..4])?;
                (op, self.typed(target.expr.ty(), depth)?.expr)
            }
        };
        self.assign(target.expr, Some(op), value)
    }

    fn discard(&mut self) -> Option<()> {
        let (ty, depth) = (self.any_type(), self.some_depth());
        let value = self.typed(&ty, depth)?;
        self.push(StmtKind::Discard(value.expr))
    }

    /// `assert(f(x) == y)`, where `y` is what the call gives.
    fn assertion_on_a_call(&mut self) -> Option<()> {
        self.runs_once().then_some(())?;
        let ty = self.int_type().into();
        let call = self.call_for(&ty, 1)?;
        let (op, expected) = (self.random.one_of([Eq, Eq, Le, Ge]), Expr::int(call.int()?));
        self.push(StmtKind::Assert(call.expr.binary(op, expected)))
    }

    /// A branch. One that is not taken stays short, so that most statements run.
    fn arm(&mut self, taken: bool, capture: Option<(Field, Value)>) -> Option<Vec<Stmt>> {
        let count = if taken { self.random.count(1, 3) } else { 1 };
        let (dead, name) = (self.frame.dead, capture.as_ref().map(|(field, _)| field.name.clone()));
        self.frame.dead |= !taken;
        let body = self.block_with(false, Vec::from_iter(capture), |builder| {
            name.into_iter().for_each(|name| builder.mark_pending(Expr::name(name)));
            builder.statements(count);
            Some(())
        });
        self.frame.dead = dead;
        body.filter(|body| !body.is_empty() || self.random.chance(PROBABILITY.empty_branch))
    }

    /// An `if`, perhaps with an `else` or a chain of `else if`. `reached`: whether it is tested.
    fn if_chain(&mut self, reached: bool, links: usize) -> Option<StmtKind> {
        let has_else = self.random.chance(PROBABILITY.else_branch);
        let holds = self.random.chance(if has_else {
            PROBABILITY.taken_with_else
        } else {
            PROBABILITY.taken_without_else
        });
        let condition = self.condition(holds)?;
        let then = self.arm(reached && holds, None)?;
        let otherwise = if !has_else {
            Vec::new()
        } else if links > 0 && self.swarm.has(C::ElseIf) && self.random.chance(PROBABILITY.else_if)
        {
            self.block(|builder| {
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

    fn if_statement(&mut self) -> Option<()> {
        self.may_nest()?;
        let statement = self.if_chain(true, 2)?;
        self.push(statement)
    }

    fn if_capture(&mut self) -> Option<()> {
        self.may_nest()?;
        let optional = self.place(Access::Read, &|ty| matches!(ty, Type::Optional(_)))?;
        let (ty, present) = (optional.expr.ty().payload().clone(), optional.value != Value::Null);
        let value = if present { optional.value } else { self.some_value(&ty) };
        let name = self.local_name("c");
        let then = self.arm(present, Some((Field::new(name.clone(), ty), value)))?;
        let otherwise = if self.random.chance(PROBABILITY.else_after_capture) {
            self.arm(!present, None)?
        } else {
            Vec::new()
        };
        let capture = Some(if_used(name, &then));
        self.push(StmtKind::If { condition: optional.expr, capture, then, otherwise })
    }

    /// `if (condition) { return ...; }`.
    pub(super) fn return_if(&mut self, condition: Expr) -> Option<()> {
        let then = self.block(Self::push_return)?;
        self.push(if_then(condition, then))
    }

    /// A return that is not taken now. A later iteration or call may take it.
    fn early_return(&mut self) -> Option<()> {
        self.may_nest()?;
        let condition = self.condition(false)?;
        self.return_if(condition)
    }

    pub(super) fn before_loop(&mut self) -> Option<()> {
        self.may_nest().filter(|()| self.frame.loops.len() < MAX_LOOPS)?;
        // Otherwise every earlier value is live across the loop, which is one shape of many.
        if self.frame.blocks == 0 && self.random.chance(PROBABILITY.fold_before_loop) {
            self.fold_all();
        }
        Some(())
    }

    fn iterations(&mut self) -> i128 {
        self.random.one_of([0, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7])
    }

    pub(super) fn push_loop(&mut self, kind: StmtKind) -> Option<()> {
        let mut stmt = Stmt::from(kind);
        for _ in 0..=REPAIRS {
            match self.try_push(stmt).map_err(|refused| *refused) {
                Ok(()) => return Some(()),
                Err((refused, Rejection::Trap(number))) => {
                    stmt = refused;
                    repair(&mut stmt, number).then_some(())?;
                }
                Err(_) => return None,
            }
        }
        None
    }

    /// The body of a loop that has no counter to index with, and only what `fill` adds.
    pub(super) fn round(
        &mut self,
        captures: Vec<(Field, Value)>,
        fill: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<Vec<Stmt>> {
        self.frame.loops.push(None);
        let body = self.block_with(true, captures, fill);
        self.frame.loops.pop();
        body
    }

    /// The body of a loop. `later` is a condition that becomes true in some iteration, for a jump.
    pub(super) fn loop_body(
        &mut self,
        counter: Option<Name>,
        captures: Vec<(Field, Value)>,
        later: Option<Expr>,
        first: Vec<StmtKind>,
    ) -> Option<Vec<Stmt>> {
        let captured: Vec<_> = captures.iter().map(|(field, _)| field.name.clone()).collect();
        let outer = self.frame.locals.len();
        self.frame.loops.push(counter);
        let body = self.block_with(true, captures, |builder| {
            first.into_iter().try_for_each(|statement| builder.push(statement))?;
            if builder.random.chance(PROBABILITY.capture_in_checksum) {
                captured.into_iter().for_each(|name| builder.mark_pending(Expr::name(name)));
            }
            let (before, after) = (builder.random.below(2), builder.random.count(1, 2));
            builder.statements(before);
            if builder.random.chance(PROBABILITY.jump_in_loop) {
                // A jump would skip the folds at the end of the body.
                builder.fold_locals_from(outer);
                builder.jump(later);
            }
            builder.statements(after);
            // Without this, an iteration too many or too few could go unseen.
            if builder.frame.pending.is_empty()
                || builder.random.chance(PROBABILITY.count_iterations)
            {
                builder.mark_path();
            }
            Some(())
        });
        self.frame.loops.pop();
        body
    }

    fn jump(&mut self, later: Option<Expr>) -> Option<()> {
        let condition = later
            .filter(|_| self.random.chance(PROBABILITY.jump_taken_later))
            .or_else(|| self.condition(false))?;
        let (construct, jump) = match self.random.below(9) {
            0 if self.frame.number > 0 && self.swarm.has(C::EarlyReturn) => {
                return self.return_if(condition);
            }
            0..=4 => (C::Break, StmtKind::Break),
            _ => (C::Continue, StmtKind::Continue),
        };
        self.swarm.has(construct).then_some(())?;
        self.push(if_then(condition, vec![jump.into()]))
    }

    /// `counter == value` for its value in one of the later iterations.
    fn in_later_iteration(
        &mut self,
        counter: &Name,
        first: i128,
        step: i128,
        iterations: i128,
    ) -> Expr {
        let iteration = self.random.between(1, (iterations - 1).max(1));
        let op = self.random.one_of([Eq, Eq, if step > 0 { Ge } else { Le }]);
        Expr::name(counter.clone()).binary(op, Expr::int(first + step * iteration))
    }

    /// The start of a range, which has this value.
    pub(super) fn range_start(&mut self, start: i128) -> Expr {
        let moved = (self.runs_once() && self.random.chance(PROBABILITY.computed_range_start))
            .then(|| {
                let source =
                    self.run_time_place(&|ty| ty.as_int().is_some_and(|int| !int.is_signed()))?;
                self.adjusted_to(source, start)
            });
        moved.flatten().map_or_else(|| Expr::int(start), |first| first.expr)
    }

    fn counted_loop(&mut self, with_in: bool) -> Option<()> {
        self.before_loop()?;
        let (start, mut iterations) = (self.random.one_of([0, 0, 0, 1, 2, 254]), self.iterations());
        let computed = (start == 0 && self.random.chance(PROBABILITY.computed_range_end))
            .then(|| self.unsigned_within(6))
            .flatten();
        let end = match computed {
            Some(end) => {
                iterations = end.int()?;
                end.expr
            }
            None => Expr::int(start + iterations),
        };
        let first = self.range_start(start);
        let name = self.local_name("k");
        let later = self.in_later_iteration(&name, start, 1, iterations);
        let capture = (Field::new(name.clone(), IntType::Usize.into()), Value::Int(start));
        let body = self.loop_body(Some(name.clone()), vec![capture], Some(later), Vec::new())?;
        let style = if with_in { RangeStyle::In } else { RangeStyle::Capture };
        let over = Iterable::Range(Box::new(first), Box::new(end), style);
        self.push_loop(StmtKind::For { capture: if_used(name, &body), over, body })
    }

    fn array_loop(&mut self) -> Option<()> {
        self.before_loop()?;
        let ty = self.type_where(|ty| matches!(ty, Type::Array(..)))?;
        let depth = usize::from(self.random.chance(PROBABILITY.computed_loop_array));
        let array = self.typed(&ty, depth)?;
        let Type::Array(element, _) = ty else { return None };
        let (name, elements) = (self.local_name("x"), array.value.elements());
        let later = (elements.last()?.as_int())
            .map(|last| Expr::name(name.clone()).binary(Eq, Expr::int(last)));
        let capture = (Field::new(name.clone(), (*element).clone()), elements.first()?.clone());
        let body = self.loop_body(None, vec![capture], later, Vec::new())?;
        let over = Iterable::Array(Box::new(array.expr));
        self.push_loop(StmtKind::For { capture: if_used(name, &body), over, body })
    }

    /// A `while` with a counter that goes up or down, often to the very end of its type.
    fn while_loop(&mut self) -> Option<()> {
        self.before_loop()?;
        let (int, iterations, step) =
            (self.int_type(), self.iterations(), self.random.one_of([1, 1, 1, 2, -1]));
        let (edge, op, tests) = match step > 0 {
            true => (int.max_value(), Add, [Lt, Lt, Ne]),
            false => (int.min_value(), Sub, [Gt, Gt, Ne]),
        };
        let end = if self.random.chance(PROBABILITY.counter_to_type_limit) {
            edge
        } else {
            iterations * step.max(0)
        };
        let start = end - iterations * step;
        let name = self.declare("n", true, Some(int.into()), Expr::int(start))?;
        self.restrict_last(Access::Read);
        let counter = Expr::name(name.clone());
        self.mark_pending(counter.clone());
        let mut condition = counter.clone().binary(self.random.one_of(tests), Expr::int(end));
        let by = Expr::int(step.abs());
        let advance = match self.swarm.has(C::CompoundAssign) {
            true => StmtKind::Assign { target: counter.clone(), op: Some(op), value: by },
            false => StmtKind::Assign {
                target: counter.clone(),
                op: None,
                value: counter.clone().binary(op, by),
            },
        };
        let mut first = Vec::new();
        if self.swarm.has(C::Break) && self.random.chance(PROBABILITY.while_true) {
            condition = ExprKind::Bool(true).into();
            first.push(if_then(counter.binary(Eq, Expr::int(end)), vec![StmtKind::Break.into()]));
        }
        // Without a step, the counter moves first, so that `continue` cannot skip it.
        let mut step_clause = None;
        match self.swarm.has(C::WhileStep) && self.random.chance(PROBABILITY.while_step) {
            true => step_clause = Some(Box::new(advance.into())),
            false => first.push(advance),
        }
        let later = self.in_later_iteration(&name, start, step, iterations);
        let body = self.loop_body(Some(name), Vec::new(), Some(later), first)?;
        self.push_loop(StmtKind::While { condition, step: step_clause, body })
    }
}
