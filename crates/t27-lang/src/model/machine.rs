//! The evaluator's state, and its entry points.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::order::Effects;
use super::{Ending, Fuel, Trap};
use crate::arithmetic::{Fault, Overflow};
use crate::ast::{BinaryOp, Expr, Function, Stmt};
use crate::construct::Constructs;
use crate::name::Name;
use crate::position::Line;
use crate::rule::Gap;
use crate::types::Type;
use crate::value::Value;

/// Statements, expressions and calls under way at once. The model recurses on them, and must fit
/// the 2 MiB stack of a spawned thread, unoptimised too.
const MAX_DEPTH: usize = 400;

/// Elements that are copied in about the time of one step.
const ELEMENTS_PER_STEP: usize = 4;

/// Where a [`Machine`] finds the checked functions that are called.
pub trait Functions {
    /// The function of that name, if it has a body yet.
    fn function(&self, name: &Name) -> Option<&Function>;
}

pub(super) struct Borrowed<'a>(pub(super) HashMap<&'a Name, &'a Function>);

impl Functions for Borrowed<'_> {
    fn function(&self, name: &Name) -> Option<&Function> {
        self.0.get(name).copied()
    }
}

/// The values of the globals, and of the locals in scope, each in the order of declaration.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct State {
    /// The parameters, captures and locals of the running function.
    pub locals: Vec<Value>,
    globals: Arc<Vec<Value>>,
    /// The locals of the functions that wait for it, which its pointers may point to.
    callers: Vec<Value>,
    births: Births,
}

/// Tells the variables apart that have had one slot of the stack in turn.
#[derive(Clone, Debug, Default)]
pub(super) struct Births {
    /// By slot. A variable that was put in a [`State`] from outside has 0.
    pub(super) slots: Vec<u64>,
    pub(super) last: u64,
}

impl State {
    /// Starts a call: its locals are now `arguments`, and pointers to the old ones stay good.
    pub fn enter_call(&mut self, arguments: Vec<Value>) {
        self.callers.extend(std::mem::replace(&mut self.locals, arguments));
        self.births.slots.truncate(self.callers.len());
    }

    /// Adds the global that was declared last.
    pub fn push_global(&mut self, value: Value) {
        Arc::make_mut(&mut self.globals).push(value);
    }
}

/// Where control goes after a statement.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Flow {
    /// To the next statement.
    Next,
    /// Out of the loop.
    Break,
    /// To the loop's next round.
    Continue,
    /// To the caller, with this result.
    Return(Value),
}

/// An operation on integers, with the values of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// A binary operator, a compound assignment, `@divTrunc` or `@rem`.
    Binary(BinaryOp, i128, i128),
    /// A cast with `as`.
    Cast(i128),
}

type Watcher<'a> = dyn FnMut(&Expr, Operation) + 'a;

pub(crate) type Observer<'a> = dyn FnMut(&Expr, &Value) + 'a;

/// Boxed, so that the results that pass through every frame stay small.
pub(super) type Step<T> = Result<T, Box<Ending>>;

/// The model, for a caller that builds a module piece by piece.
/// [`Program::run`](crate::Program::run) does all of this for a whole module.
///
/// # Panics
///
/// Its methods may panic on code that a [`Checker`](crate::stepwise::Checker) did not accept in a
/// scope with the same variables as the [`State`].
pub struct Machine<'a> {
    pub(super) functions: &'a dyn Functions,
    pub(super) observe: Option<&'a mut Observer<'a>>,
    watch: Option<&'a mut Watcher<'a>>,
    pub(super) globals: Arc<Vec<Value>>,
    /// The locals of every call under way.
    pub(super) stack: Vec<Value>,
    pub(super) births: Births,
    /// Where the locals of the running call start.
    pub(super) base: usize,
    /// A birth for each call under way.
    pub(super) calls: Vec<u64>,
    pub(super) overflow: Overflow,
    pub(super) fuel: u64,
    depth: usize,
    /// The line of the innermost running statement.
    pub(super) line: Line,
    /// The type of the values of the first `assert_eq` that failed.
    pub(super) compared: Option<Type>,
    pub(super) gaps: BTreeSet<Gap>,
    pub(super) executed: Constructs,
    /// By line: whether a statement there was executed.
    pub(super) lines: Vec<bool>,
    /// Whether a trap is on its way, and what runs now only shows if the order of operands matters.
    pub(super) speculating: bool,
    pub(super) effects: Effects,
    /// Whether a loop is known never to end.
    pub(super) endless: bool,
}

impl<'a> Machine<'a> {
    /// A machine that calls `functions` and takes at most `fuel` steps in all.
    pub fn new(functions: &'a dyn Functions, fuel: Fuel) -> Self {
        Self {
            functions,
            observe: None,
            watch: None,
            globals: Arc::default(),
            fuel: fuel.0,
            depth: 0,
            line: Line::default(),
            compared: None,
            gaps: BTreeSet::new(),
            executed: Constructs::default(),
            lines: Vec::new(),
            speculating: false,
            endless: false,
            effects: Effects::default(),
            stack: Vec::new(),
            births: Births::default(),
            base: 0,
            calls: Vec::new(),
            overflow: Overflow::Trap,
        }
    }

    /// The same machine, in either of t27b's modes.
    #[must_use]
    pub fn with_overflow(self, overflow: Overflow) -> Self {
        Self { overflow, ..self }
    }

    /// The same machine, which tells `watch` of each operation before it performs it. The node is
    /// the operation, or the target of a compound assignment.
    #[must_use]
    pub fn watched(self, watch: &'a mut Watcher<'a>) -> Self {
        Self { watch: Some(watch), ..self }
    }

    /// Tells the watcher of `left op right`, or without an `op` of a cast of `left`.
    pub(super) fn announce(&mut self, node: &Expr, op: Option<BinaryOp>, operands: [&Value; 2]) {
        if let Some(watch) = &mut self.watch
            && let [Value::Int(left), Value::Int(right)] = operands
        {
            watch(
                node,
                op.map_or(Operation::Cast(*left), |op| Operation::Binary(op, *left, *right)),
            );
        }
    }

    /// Makes the variables of `state` its own.
    fn enter(&mut self, state: State) {
        (self.base, self.stack) = (state.callers.len(), state.callers);
        self.stack.extend(state.locals);
        (self.globals, self.births) = (state.globals, state.births);
        self.births.slots.resize(self.stack.len(), 0);
    }

    /// The value of `expr`. What its calls store anywhere is forgotten.
    pub fn evaluate(&mut self, expr: &Expr, state: &State) -> Result<Value, Ending> {
        self.enter(state.clone());
        self.eval_to_store(expr).map_err(|ending| *ending)
    }

    /// Runs statements until one of them jumps. The locals that they declare stay in `state`.
    pub fn run(&mut self, body: &[Stmt], state: &mut State) -> Result<Flow, Ending> {
        self.enter(std::mem::take(state));
        let flow = self.statements(body);
        *state = State {
            locals: self.stack.split_off(self.base),
            callers: std::mem::take(&mut self.stack),
            globals: std::mem::take(&mut self.globals),
            births: std::mem::take(&mut self.births),
        };
        flow.map_err(|ending| *ending)
    }

    /// What a pointer points to in `state`, or the elements of a slice as an array. Nothing for
    /// any other value, and for one that dangles.
    pub fn follow(&mut self, value: &Value, state: &State) -> Option<Value> {
        self.enter(state.clone());
        if let Value::Slice(slice) = value {
            return self.elements(slice).ok().map(|elements| Value::Array(Arc::new(elements)));
        }
        if let Value::Pointer(address) = value { self.load(address).ok() } else { None }
    }

    /// What it has touched so far that no rule covers.
    pub fn gaps(&self) -> &BTreeSet<Gap> {
        &self.gaps
    }

    fn spend(&mut self, steps: u64) -> Step<()> {
        let left = self.fuel.checked_sub(steps);
        self.fuel = left.unwrap_or(0);
        left.map(drop).ok_or_else(|| Box::new(Ending::OutOfFuel))
    }

    pub(super) fn spend_on_copy(&mut self, elements: usize) -> Step<()> {
        self.spend((elements / ELEMENTS_PER_STEP) as u64)
    }

    /// Takes one step, one level deeper, on a node that uses `uses`.
    pub(super) fn step<T>(
        &mut self,
        uses: Constructs,
        run: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Step<T> {
        self.spend(1)?;
        if self.depth == MAX_DEPTH {
            return Err(Box::new(Ending::OutOfFuel));
        }
        if !self.speculating {
            self.executed |= uses;
        }
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }

    /// Gives a fault the line that is running.
    pub(super) fn trap<T>(&self, result: Result<T, Fault>) -> Step<T> {
        result.map_err(|Fault(kind, rule)| {
            Box::new(Ending::Trapped(Trap { kind, line: self.line, rule }))
        })
    }

    /// Ends the test where it has no defined way on.
    pub(super) fn undefined<T>(&mut self, gap: Gap) -> Step<T> {
        self.gaps.insert(gap);
        Err(Box::new(Ending::Undefined { line: self.line, gap }))
    }

    pub(super) fn gap_if(&mut self, touched: bool, gap: Gap) {
        if touched {
            self.gaps.insert(gap);
        }
    }
}
