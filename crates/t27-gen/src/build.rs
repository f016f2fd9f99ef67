//! Building a program while running it.
//!
//! The builder keeps the checker's scope and the model's state at the point where the next
//! statement will go. Every expression and statement is checked, filtered and evaluated before it
//! is kept, so the tables in the modules below may propose whatever they like: a bad proposal
//! costs a retry, and never validity.

mod branch;
mod checksum;
mod constant;
mod declare;
mod expr;
mod function;
mod hazard;
mod integer;
mod loops;
mod module;
mod place;
mod scalar;
mod shape;
mod stmt;
mod trap;

pub(crate) use module::{build, trivial};
use t27_lang::ast::{Expr, Field, Function, Item, Stmt, StmtKind};
use t27_lang::stepwise::{self, Checker, Functions, Machine, State};
use t27_lang::{Ending, Fuel, Line, Name, TrapKind, Type, Value};

use crate::choices::{Choices, Decisions, Dice, Slot};
use crate::filter::Filter;
use crate::swarm::{Row, Swarm};
use crate::trigger::{Context, Flow};

/// Steps that one expression or statement may take, with its loops and calls.
const STEP_FUEL: Fuel = Fuel(4_000);

/// Rows that are tried for one expression or statement before it is given up.
const TRIES: usize = 4;

/// A checked expression, and its value at the point where it will stand.
#[derive(Clone, Debug)]
struct Sample {
    expr: Expr,
    value: Value,
}

impl Sample {
    fn int(&self) -> Option<i128> {
        self.value.as_int()
    }
}

/// A variable in scope.
#[derive(Clone, Debug)]
struct Variable {
    name: Name,
    ty: Type,
    access: Access,
    /// Whether a compiler can see its value.
    constant: bool,
}

/// What a random statement may do with a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    /// Nothing: it is a checksum, or must stay unread.
    Hidden,
    Read,
    Write,
}

/// The function that is being built.
#[derive(Default)]
struct Frame {
    number: usize,
    result: Type,
    locals: Vec<Variable>,
    /// The statements of the innermost open block.
    body: Vec<Stmt>,
    flow: Flow,
    /// Places whose values have not reached the checksum yet.
    pending: Vec<Expr>,
    /// Operations that were made before, to be made again.
    recent: Vec<Expr>,
    /// The local that holds this function's checksum.
    sum: Option<Name>,
    /// A parameter, and a value of it for which a guard returns early.
    guarded_argument: Option<(usize, i128)>,
    blocks: usize,
    /// The counters of the open loops.
    loops: Vec<Option<Name>>,
    calls: usize,
    names: usize,
    slots: usize,
    /// Whether this code will run again with other values, and should not rely on today's.
    reused: bool,
    /// Whether the open block is one that is not taken.
    dead: bool,
    /// Whether a statement has returned, so that what follows it does not run.
    returned: bool,
}

#[derive(Default)]
struct Library(Vec<Function>);

impl Functions for Library {
    fn function(&self, name: &Name) -> Option<&Function> {
        self.0.iter().find(|function| function.name == *name)
    }
}

struct Builder<'a, 'p> {
    choices: &'a Choices,
    decisions: Decisions,
    attempt: u8,
    filter: &'a mut Filter<'p>,
    dice: Dice,
    swarm: Swarm,
    checker: Checker,
    state: State,
    /// The types and globals.
    items: Vec<Item>,
    /// The name of each field of each struct.
    fields: Vec<Name>,
    /// The types that this case uses, with their weights.
    palette: Vec<(Type, u32)>,
    globals: Vec<Variable>,
    /// The global that holds the checksums of functions that are called for their effects.
    trace: Option<Name>,
    library: Library,
    functions: usize,
    frame: Frame,
    /// Statements that may still be made.
    budget: usize,
    /// Statements are numbered in the place of a line, so that a trap names its statement.
    numbered: u32,
    /// The trap that the next statement must end in.
    doom: Option<TrapKind>,
}

/// Why a statement was not kept.
enum Refusal {
    /// The statement with this number traps.
    Trap(Line),
    Other,
}

impl<'a, 'p> Builder<'a, 'p> {
    /// A builder of an empty module, which is about to draw its types.
    fn new(choices: &'a Choices, attempt: u8, filter: &'a mut Filter<'p>) -> Self {
        Self {
            swarm: Swarm::draw(&mut choices.dice(Slot::Swarm, attempt), filter.allowed()),
            dice: choices.dice(Slot::Types, attempt),
            choices,
            decisions: Decisions::default(),
            attempt,
            filter,
            checker: Checker::default(),
            state: State::default(),
            items: Vec::new(),
            fields: Vec::new(),
            palette: Vec::new(),
            globals: Vec::new(),
            trace: None,
            library: Library::default(),
            functions: 0,
            frame: Frame::default(),
            budget: 0,
            numbered: 0,
            doom: None,
        }
    }

    /// Switches to the choices of this function's next statement.
    fn next_slot(&mut self) {
        let slot = Slot::Statement { function: self.frame.number, index: self.frame.slots };
        self.frame.slots += 1;
        self.decisions.0.push(slot);
        self.dice = self.choices.dice(slot, self.attempt);
    }

    /// Tries rows of a table until one succeeds.
    fn try_rows<F: Copy, T>(
        &mut self,
        rows: &[Row<F>],
        mut make: impl FnMut(&mut Self, F) -> Option<T>,
    ) -> Option<T> {
        (0..TRIES).find_map(|_| {
            let row = self.swarm.choose(&mut self.dice, rows)?;
            make(self, row)
        })
    }

    fn is_steady(&self) -> bool {
        self.frame.loops.is_empty() && !self.frame.reused
    }

    /// Keeps an expression that stands on its own, if it is valid, admitted, and gives a value.
    fn vet(&mut self, expr: Expr) -> Option<Sample> {
        self.vet_as(expr, None)
    }

    /// As `vet`, where the context may want a type.
    fn vet_as(&mut self, mut expr: Expr, wanted: Option<&Type>) -> Option<Sample> {
        self.checker.expression(&mut expr, wanted).ok()?;
        let Frame { flow, blocks, .. } = &self.frame;
        let context = Context { flow, fields: &self.fields, top_level: *blocks == 0, target: None };
        if !self.filter.admits_expr(&expr, context) {
            return None;
        }
        let mut machine = Machine::new(&self.library, STEP_FUEL);
        let value = machine.evaluate(&expr, &self.state).ok()?;
        machine.gaps().is_empty().then_some(Sample { expr, value })
    }

    /// Checks and filters a statement. If it passes, what it declares is in the checker's scope.
    fn admits(&mut self, stmt: &mut Stmt) -> bool {
        let Frame { flow, blocks, body, .. } = &self.frame;
        let context = Context { flow, fields: &self.fields, top_level: *blocks == 0, target: None };
        let mark = self.checker.mark();
        let admitted = !body.last().is_some_and(Stmt::diverges)
            && self.checker.statement(stmt).is_ok()
            && self.filter.admits_stmt(stmt, context, self.doom);
        if !admitted {
            self.checker.rewind(mark);
        }
        admitted
    }

    /// Runs a checked statement, and moves the state past it if it ends as it should.
    fn execute(&mut self, stmt: &Stmt) -> Result<(), Refusal> {
        let mut state = self.state.clone();
        let mut machine = Machine::new(&self.library, STEP_FUEL);
        let outcome = machine.run(std::slice::from_ref(stmt), &mut state);
        match (outcome, self.doom) {
            _ if !machine.gaps().is_empty() => Err(Refusal::Other),
            (Err(Ending::Trapped(trap)), Some(kind)) if trap.kind == kind => {
                // Nothing runs after this, but the statements that follow are still built.
                if let StmtKind::Let { ty, value, .. } = &stmt.kind {
                    let filler = self.some_value(ty.as_ref().unwrap_or(value.ty()));
                    self.state.locals.push(filler);
                }
                Ok(())
            }
            (_, Some(_)) => Err(Refusal::Other),
            (Err(Ending::Trapped(trap)), None) => Err(Refusal::Trap(trap.line)),
            (Err(_), None) => Err(Refusal::Other),
            (Ok(flow), None) => {
                let returns = matches!(flow, stepwise::Flow::Return(_)) && self.frame.blocks == 0;
                // `run` must get to the end of its checksum.
                if returns && self.frame.number == 0 && !stmt.diverges() {
                    return Err(Refusal::Other);
                }
                self.frame.returned |= returns;
                self.state = state;
                Ok(())
            }
        }
    }

    /// Adds a statement to the open block, or gives it back.
    fn try_push(&mut self, mut stmt: Stmt) -> Result<(), Box<(Stmt, Refusal)>> {
        self.numbered += 1;
        stmt.position.line = Line(self.numbered);
        let mark = self.checker.mark();
        let ran = if self.admits(&mut stmt) { self.execute(&stmt) } else { Err(Refusal::Other) };
        if let Err(refusal) = ran {
            self.checker.rewind(mark);
            return Err(Box::new((stmt, refusal)));
        }
        if let StmtKind::Let { name, mutable, ty, value } = &stmt.kind {
            self.frame.locals.push(Variable {
                name: name.clone(),
                ty: ty.as_ref().unwrap_or(value.ty()).clone(),
                access: if *mutable { Access::Write } else { Access::Read },
                constant: !mutable && value.facts.known.is_some(),
            });
        }
        if self.frame.blocks == 0 {
            self.frame.flow.note(&stmt);
        }
        self.frame.body.push(stmt);
        Ok(())
    }

    fn push(&mut self, kind: StmtKind) -> Option<()> {
        self.try_push(kind.into()).ok()
    }

    /// Builds a block from the present state, and then goes back to that state.
    fn block(
        &mut self,
        is_loop: bool,
        capture: Option<(Field, Value)>,
        fill: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<Vec<Stmt>> {
        let (mark, state, outer) =
            (self.checker.mark(), self.state.clone(), self.frame.locals.len());
        let (body, names) = (std::mem::take(&mut self.frame.body), self.frame.names);
        self.frame.blocks += 1;
        let entered = self.checker.enter_block(is_loop, capture.as_ref().map(|(field, _)| field));
        let filled = entered.ok().and_then(|()| {
            if let Some((Field { name, ty, .. }, value)) = capture {
                self.state.locals.push(value);
                let access = if name.is_discard() { Access::Hidden } else { Access::Read };
                self.frame.locals.push(Variable { name, ty, access, constant: false });
            }
            fill(self)
        });
        self.fold_locals_from(outer);
        self.frame.blocks -= 1;
        if self.dice.percent(self.swarm.reused_names) {
            self.frame.names = names;
        }
        self.frame.locals.truncate(outer);
        self.checker.rewind(mark);
        self.state = state;
        let inner = std::mem::replace(&mut self.frame.body, body);
        filled.map(|()| inner)
    }

    /// Limits what random statements may do with the local that was declared last.
    fn restrict_last(&mut self, access: Access) {
        if let Some(last) = self.frame.locals.last_mut() {
            last.access = access;
        }
    }
}
