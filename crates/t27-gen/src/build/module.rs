//! A whole case: its declarations, `run`, and the test that compares `run`'s checksum.

use t27_lang::ast::{Expr, ExprKind, Function, Item, Module, StmtKind, Test};
use t27_lang::stepwise::Machine;
use t27_lang::{Construct, Ending, IntType, Name, visit};

use super::function::Plan;
use super::{Access, Builder};
use crate::CASE_FUEL;
use crate::choices::{Choices, Decisions, Slot};
use crate::filter::Filter;
use crate::spell::spell;

/// Variables that `run` starts with, so that its first expressions have operands.
const FIRST_VARIABLES: usize = 3;

const RUN: &str = "run";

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
    builder.dice = choices.dice(Slot::Globals, attempt);
    builder.declare_globals();
    let plan = Plan { parameters: Vec::new(), result: IntType::U64.into() };
    let mut run = builder.function(RUN.into(), plan, |builder, _| builder.run_body())?.expr();
    builder.checker.expression(&mut run, None).ok()?;
    let mut machine = Machine::new(&builder.library, CASE_FUEL);
    let (checksum, ends) = match machine.evaluate(&run, &builder.state) {
        Ok(value) => (value.as_int()?, true),
        Err(Ending::Trapped(_)) => (0, false),
        Err(_) => return None,
    };
    machine.gaps().is_empty().then_some(())?;
    let functions = builder.library.0.into_iter().map(Item::Function);
    let mut items = only_used(builder.items.into_iter().chain(functions).collect());
    // A function may be called before it is declared.
    if builder.dice.percent(20) {
        let declarations = items.partition_point(|item| !matches!(item, Item::Function(_)));
        items[declarations..].reverse();
    }
    // Checked, so that a trigger sees its type and value when it is spelled.
    let mut checksum = Expr::int(checksum);
    builder.checker.expression(&mut checksum, Some(&IntType::U64.into())).ok()?;
    let wants_twin = ends && builder.swarm.has(Construct::TestStatements);
    let twin = wants_twin.then(|| run_as_a_test(&items, checksum.clone())).flatten();
    let twin = twin.filter(|twin| builder.filter.admits_item(twin, &builder.fields));
    let mut module = with_test(items, checksum);
    module.items.extend(twin);
    let mut dice = choices.dice(Slot::Spelling, attempt);
    spell(&mut module.items, &builder.fields, &mut dice, builder.filter);
    Some((module, builder.decisions))
}

impl Builder<'_, '_> {
    fn run_body(&mut self) -> Option<()> {
        self.start_checksum()?;
        for _ in 0..FIRST_VARIABLES {
            let ty = if self.dice.percent(60) { self.int_type().into() } else { self.any_type() };
            let literal = self.some_literal(&ty)?;
            self.declare("v", true, Some(ty), literal);
        }
        self.budget = self.swarm.statements;
        self.statements(self.swarm.statements);
        let changing =
            self.globals.iter().filter(|global| !global.constant && global.access != Access::Read);
        for name in changing.map(|global| global.name.clone()).collect::<Vec<_>>() {
            self.pend(Expr::name(name));
        }
        self.fold_all();
        self.dice = self.choices.dice(Slot::Trap, self.attempt);
        self.planned_traps().into_iter().find_map(|kind| self.plant(kind));
        self.fold_all();
        if self.frame.body.last()?.diverges() {
            Some(())
        } else {
            self.push(StmtKind::Return(self.sum()))
        }
    }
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
