//! Building a program while running it.
//!
//! A case is built from its choices in this order: types, globals, `run` with the functions that it
//! calls, the test that compares `run`'s checksum, the other roots, and the spellings.
//!
//! The builder keeps the checker's scope and the model's state at the point where the next
//! statement will go. Every expression and statement is checked, filtered and evaluated before it
//! is kept, so the tables in the modules below may propose whatever they like: a bad proposal
//! costs a retry, and never validity.

mod arithmetic;
mod builtin;
mod checksum;
mod condition;
mod declare;
mod expr;
mod function;
mod leaf;
mod local;
mod memory;
mod once;
mod optimised;
mod peephole;
mod root;
mod stmt;
mod trap;

use function::Prototype;
use t27_lang::ast::{Expr, ExprKind, Field, Function, Item, Module, Stmt, StmtKind, Test};
use t27_lang::stepwise::{self, Checker, Functions, Machine, State};
use t27_lang::{Construct, Ending, Fuel, IntType, Line, Name, TrapKind, Type, Value, visit};

use crate::CASE_FUEL;
use crate::choices::{Choices, Decisions, Random, Slot};
use crate::filter::Filter;
use crate::probability::PROBABILITY;
use crate::spell::spell;
use crate::swarm::{Row, Swarm};
use crate::trigger::{Context, DataFlow, Values, declared_type};

/// Steps that one expression or statement may take, with its loops and calls.
const STEP_FUEL: Fuel = Fuel(4_000);

/// Rows that are tried for one expression or statement before it is given up.
const TRIES: usize = 4;

/// Variables that `run` starts with, so that its first expressions have operands.
const FIRST_VARIABLES: usize = 3;

const RUN: &str = "run";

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
    /// Whether a store through a pointer or a slice may change it.
    address_taken: bool,
}

impl Variable {
    fn new(name: Name, ty: Type, access: Access) -> Self {
        Self { name, ty, access, constant: false, address_taken: false }
    }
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
    /// How many of those are its parameters.
    parameters: usize,
    /// The statements of the innermost open block.
    body: Vec<Stmt>,
    flow: DataFlow,
    /// Places whose values have not reached the checksum yet.
    pending: Vec<Expr>,
    /// Operations that were made before, to be made again.
    recent: Vec<Expr>,
    /// The local that holds this function's checksum.
    sum: Option<Name>,
    /// A parameter, and a value of it for which a guard returns early.
    guarded_argument: Option<(usize, i128)>,
    blocks: usize,
    /// How many of the locals were declared before the innermost open block.
    outer_locals: usize,
    /// The counters of the open loops.
    loops: Vec<Option<Name>>,
    calls: usize,
    names: usize,
    slots: usize,
    /// Whether this code will run again with other values, and should not rely on the present ones.
    reused: bool,
    /// Whether the open block is one that is not taken.
    dead: bool,
    /// Whether a statement has returned, so that what follows it does not run.
    returned: bool,
}

#[derive(Default)]
struct FunctionTable(Vec<Function>);

impl Functions for FunctionTable {
    fn function(&self, name: &Name) -> Option<&Function> {
        self.0.iter().find(|function| function.name == *name)
    }
}

struct Builder<'a, 'p> {
    choices: &'a Choices,
    decisions: Decisions,
    attempt: u8,
    filter: &'a mut Filter<'p>,
    random: Random,
    swarm: Swarm,
    checker: Checker,
    state: State,
    /// The types and globals.
    items: Vec<Item>,
    /// The name of each field of each struct.
    fields: Vec<Name>,
    /// The types that this case uses, with their weights.
    types: Vec<(Type, u32)>,
    /// Types, each with another way to write it.
    synonyms: Vec<(Type, Type)>,
    globals: Vec<Variable>,
    /// The global that holds the checksums of functions that are called for their effects.
    global_sum: Option<Name>,
    functions: FunctionTable,
    /// Functions that were begun, kept or not.
    function_count: usize,
    frame: Frame,
    /// Statements that may still be made.
    budget: usize,
    /// Statements are numbered in the place of a line, so that a trap names its statement.
    numbered: u32,
    /// The trap that the next statement must end in.
    planned_trap: Option<TrapKind>,
}

/// Why a statement was not kept.
enum Rejection {
    /// The statement with this number traps.
    Trap(Line),
    Other,
}

impl<'a, 'p> Builder<'a, 'p> {
    /// A builder of an empty module, which is about to draw its types.
    fn new(choices: &'a Choices, attempt: u8, filter: &'a mut Filter<'p>) -> Self {
        Self {
            swarm: Swarm::draw(&mut choices.random(Slot::Swarm, attempt), filter.allowed()),
            random: choices.random(Slot::Types, attempt),
            choices,
            decisions: Decisions::default(),
            attempt,
            filter,
            checker: Checker::default(),
            state: State::default(),
            items: Vec::new(),
            fields: Vec::new(),
            types: Vec::new(),
            synonyms: Vec::new(),
            globals: Vec::new(),
            global_sum: None,
            functions: FunctionTable::default(),
            function_count: 0,
            frame: Frame::default(),
            budget: 0,
            numbered: 0,
            planned_trap: None,
        }
    }

    /// The statements of `run`: a few variables, the case's statements, and perhaps a trap.
    fn run_body(&mut self) -> Option<()> {
        self.start_checksum()?;
        for _ in 0..FIRST_VARIABLES {
            let ty = if self.random.chance(PROBABILITY.first_variable_is_integer) {
                self.int_type().into()
            } else {
                self.plain_type()
            };
            let literal = self.some_literal(&ty)?;
            self.declare("v", true, Some(ty), literal);
        }
        self.budget = self.swarm.statements;
        self.statements(self.swarm.statements);
        let changing =
            self.globals.iter().filter(|global| !global.constant && global.access != Access::Read);
        for name in changing.map(|global| global.name.clone()).collect::<Vec<_>>() {
            self.mark_pending(Expr::name(name));
        }
        self.fold_all();
        self.random = self.choices.random(Slot::Trap, self.attempt);
        self.trap_candidates().into_iter().find_map(|kind| self.insert_trap(kind));
        self.fold_all();
        if self.frame.body.last()?.diverges() {
            Some(())
        } else {
            self.push(StmtKind::Return(self.sum()))
        }
    }

    /// Switches to the choices of this function's next statement.
    fn next_slot(&mut self) {
        let slot = Slot::Statement { function: self.frame.number, index: self.frame.slots };
        self.frame.slots += 1;
        self.decisions.0.push(slot);
        self.random = self.choices.random(slot, self.attempt);
    }

    /// Tries rows of a table until one succeeds.
    fn try_rows<F: Copy, T>(
        &mut self,
        rows: &[Row<F>],
        mut make: impl FnMut(&mut Self, F) -> Option<T>,
    ) -> Option<T> {
        (0..TRIES).find_map(|_| {
            let row = self.swarm.choose(&mut self.random, rows)?;
            make(self, row)
        })
    }

    /// Whether the next statement runs only with the values that it is built on.
    fn runs_once(&self) -> bool {
        self.frame.loops.is_empty() && !self.frame.reused
    }

    /// Keeps an expression that stands on its own, if it is valid, admitted, and gives a value.
    fn validate(&mut self, expr: Expr) -> Option<Sample> {
        self.validate_as(expr, None)
    }

    /// As `validate`, where the context may want a type.
    fn validate_as(&mut self, mut expr: Expr, wanted: Option<&Type>) -> Option<Sample> {
        let has_twins = matches!(&expr.kind, ExprKind::Binary(_, left, right) if left == right);
        if has_twins && !self.random.chance(PROBABILITY.same_operands) {
            return None;
        }
        self.checker.expression(&mut expr, wanted).ok()?;
        let (value, values) = self.run(|machine, state| machine.evaluate(&expr, state).ok())?;
        let Frame { flow, blocks, .. } = &self.frame;
        let context = Context::new(flow, &self.fields, *blocks == 0, &values);
        let value = value.filter(|_| self.filter.admits_expr(&expr, context))?;
        Some(Sample { expr, value })
    }

    /// Runs something on the model, and gives the values that the triggers ask about. It gives
    /// nothing if the run touches a gap.
    fn run<T>(&self, run: impl FnOnce(&mut Machine<'_>, &State) -> T) -> Option<(T, Values)> {
        let run = |machine: &mut Machine<'_>| {
            Some(run(machine, &self.state)).filter(|_| machine.gaps().is_empty())
        };
        let (result, values) =
            Values::of(&self.functions, STEP_FUEL, self.filter.needs_values(), run);
        Some((result?, values))
    }

    /// Whether a statement is valid here. What it declares is then in the checker's scope.
    fn checks(&mut self, stmt: &mut Stmt) -> bool {
        !self.frame.body.last().is_some_and(Stmt::diverges) && self.checker.statement(stmt).is_ok()
    }

    /// Whether the lane admits a checked statement that computes these values.
    fn admits(&mut self, stmt: &Stmt, values: &Values) -> bool {
        let Frame { flow, blocks, .. } = &self.frame;
        let context = Context::new(flow, &self.fields, *blocks == 0, values);
        self.filter.admits_stmt(stmt, context, self.planned_trap)
    }

    /// Runs a checked statement, and moves the state past it if it ends as it should and is admitted.
    fn execute(&mut self, stmt: &Stmt) -> Result<(), Rejection> {
        let ran = self.run(|machine, state| {
            let mut state = state.clone();
            (machine.run(std::slice::from_ref(stmt), &mut state), state)
        });
        let ((outcome, state), values) = ran.ok_or(Rejection::Other)?;
        match (outcome, self.planned_trap) {
            (Err(Ending::Trapped(trap)), Some(kind))
                if trap.kind == kind && self.admits(stmt, &values) =>
            {
                // Nothing runs after this, but the statements that follow are still built.
                if let StmtKind::Let { value, .. } = &stmt.kind {
                    let filler = self.some_value(declared_type(value));
                    self.state.locals.push(filler);
                }
                Ok(())
            }
            (_, Some(_)) => Err(Rejection::Other),
            (Err(Ending::Trapped(trap)), None) => Err(Rejection::Trap(trap.line)),
            (Err(_), None) => Err(Rejection::Other),
            (Ok(flow), None) => {
                let returns = matches!(flow, stepwise::Flow::Return(_)) && self.frame.blocks == 0;
                // `run` must get to the end of its checksum.
                let ends_run = returns && self.frame.number == 0 && !stmt.diverges();
                if ends_run || !self.admits(stmt, &values) {
                    return Err(Rejection::Other);
                }
                self.frame.returned |= returns;
                self.state = state;
                Ok(())
            }
        }
    }

    /// Adds a statement to the open block, or gives it back.
    fn try_push(&mut self, mut stmt: Stmt) -> Result<(), Box<(Stmt, Rejection)>> {
        self.numbered += 1;
        stmt.position.line = Line(self.numbered);
        let mark = self.checker.mark();
        let ran = if self.checks(&mut stmt) { self.execute(&stmt) } else { Err(Rejection::Other) };
        if let Err(rejection) = ran {
            self.checker.rewind(mark);
            return Err(Box::new((stmt, rejection)));
        }
        let access = |mutable: bool| if mutable { Access::Write } else { Access::Read };
        if let StmtKind::Let { name, mutable, value, .. } = &stmt.kind {
            // Zig sees through the address of a constant too.
            let seen = if let ExprKind::AddressOf(place) = &value.kind { place } else { value };
            self.frame.locals.push(Variable {
                constant: !mutable && seen.facts.known.is_some(),
                ..Variable::new(name.clone(), declared_type(value).clone(), access(*mutable))
            });
        } else if let StmtKind::Destructure { names, mutable, value } = &stmt.kind {
            self.frame.locals.extend(names.iter().zip(value.ty().parts()).map(|(name, ty)| {
                Variable {
                    constant: !mutable && matches!(value.kind, ExprKind::Tuple(_)),
                    ..Variable::new(name.clone(), ty.clone(), access(*mutable))
                }
            }));
        }
        self.note_aliases(&stmt);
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
    fn block(&mut self, fill: impl FnOnce(&mut Self) -> Option<()>) -> Option<Vec<Stmt>> {
        self.block_with(false, Vec::new(), fill)
    }

    /// As `block`, for one that may be a loop's or have captures, each with its first value.
    fn block_with(
        &mut self,
        is_loop: bool,
        captures: Vec<(Field, Value)>,
        fill: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<Vec<Stmt>> {
        let (mark, state, outer) =
            (self.checker.mark(), self.state.clone(), self.frame.locals.len());
        let (body, names) = (std::mem::take(&mut self.frame.body), self.frame.names);
        self.frame.blocks += 1;
        let enclosing = std::mem::replace(&mut self.frame.outer_locals, outer);
        let fields: Vec<_> = captures.iter().map(|(field, _)| field.clone()).collect();
        let entered = match is_loop {
            true => self.checker.enter_loop(&fields),
            false => self.checker.enter_block(false, fields.first()),
        };
        let filled = entered.ok().and_then(|()| {
            for (Field { name, ty, .. }, value) in captures {
                self.state.locals.push(value);
                let access = if name.is_discard() { Access::Hidden } else { Access::Read };
                self.frame.locals.push(Variable::new(name, ty, access));
            }
            fill(self)
        });
        self.fold_locals_from(outer);
        self.frame.blocks -= 1;
        self.frame.outer_locals = enclosing;
        if self.random.chance(self.swarm.reused_names) {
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

fn with_test(mut items: Vec<Item>, checksum: Expr) -> Module {
    let run = ExprKind::Call(RUN.into(), Vec::new()).into();
    let body = vec![StmtKind::AssertEq(run, checksum).into()];
    items.push(Item::Test(Test::new("t".into(), body)));
    Module::new("M".into(), items)
}

/// A test of `run`'s statements, which a compiler may treat in another way there. There is none if
/// `run` returns early, or if it could see what the first test stored.
fn run_as_a_test(items: &[Item], checksum: Expr) -> Option<Item> {
    let mut body = items.iter().find(|item| item.name().as_str() == RUN)?.body().to_vec();
    let StmtKind::Return(Some(sum)) = body.pop()?.kind else { return None };
    let stands_alone = !items.iter().any(|item| matches!(item, Item::Global(it) if it.mutable))
        && !visit::statements_in(&body).iter().any(|stmt| matches!(stmt.kind, StmtKind::Return(_)));
    body.push(StmtKind::AssertEq(sum, checksum).into());
    stands_alone.then(|| Item::Test(Test::new("u".into(), body)))
}

/// The least that a case can be, for a lane whose triggers leave nothing else.
pub(crate) fn trivial() -> Module {
    let body = vec![StmtKind::Return(Some(Expr::int(1))).into()];
    with_test(
        vec![Item::Function(Function::new(RUN.into(), Vec::new(), IntType::U64.into(), body))],
        Expr::int(1),
    )
}

/// One attempt at a case.
pub(crate) fn build(
    choices: &Choices,
    attempt: u8,
    filter: &mut Filter<'_>,
) -> Option<(Module, Decisions)> {
    let mut builder = Builder::new(choices, attempt, filter);
    builder.declare_types();
    builder.random = choices.random(Slot::Globals, attempt);
    builder.declare_globals();
    let prototype = Prototype { parameters: Vec::new(), result: IntType::U64.into() };
    let mut run = builder.function(RUN.into(), prototype, |builder, _| builder.run_body())?.expr();
    builder.checker.expression(&mut run, None).ok()?;
    let mut machine = Machine::new(&builder.functions, CASE_FUEL);
    let (checksum, ends) = match machine.evaluate(&run, &builder.state) {
        Ok(value) => (value.as_int()?, true),
        Err(Ending::Trapped(_)) => (0, false),
        Err(_) => return None,
    };
    machine.gaps().is_empty().then_some(())?;
    let functions = builder.functions.0.iter().cloned().map(Item::Function);
    let mut items = only_used(builder.items.iter().cloned().chain(functions).collect());
    // A function may be called before it is declared.
    if builder.random.chance(PROBABILITY.callers_first) {
        let declarations = items.partition_point(|item| !matches!(item, Item::Function(_)));
        items[declarations..].reverse();
    }
    // Checked, so that a trigger sees its type and value when it is spelled.
    let mut checksum = Expr::int(checksum);
    builder.checker.expression(&mut checksum, Some(&IntType::U64.into())).ok()?;
    let wants_inlined = ends && builder.swarm.has(Construct::TestStatements);
    let inlined = wants_inlined.then(|| run_as_a_test(&items, checksum.clone())).flatten();
    let inlined = inlined.filter(|inlined| builder.filter.admits_item(inlined, &builder.fields));
    // An engine that loses the comparison would pass every right checksum. Against a wrong one it
    // has to print what it computed. One bit differs, so a comparison of too few bits shows too.
    if ends && builder.random.chance(PROBABILITY.wrong_checksum) {
        let right = checksum.facts.known.as_ref()?.as_int()?;
        checksum = Expr::int(right ^ (1 << builder.random.below(64)));
        builder.checker.expression(&mut checksum, Some(&IntType::U64.into())).ok()?;
    }
    let roots = builder.roots(&items);
    let mut module = with_test(items, checksum);
    module.items.extend(inlined.into_iter().chain(roots));
    let mut random = choices.random(Slot::Spelling, attempt);
    spell(&mut module.items, &builder.fields, &mut random, builder.filter);
    Some((module, builder.decisions))
}

/// The items that `run`, the last of them, needs. Each refers only to those before it.
fn only_used(items: Vec<Item>) -> Vec<Item> {
    let (mut needed, mut kept) = (vec![Name::from(RUN)], Vec::new());
    for item in items.into_iter().rev() {
        if !needed.contains(item.name()) {
            continue;
        }
        needed.extend(visit::references(&item).into_iter().cloned());
        kept.push(item);
    }
    kept.reverse();
    kept
}
