//! The model: an evaluator of the written rules. This file has what it reports.

mod eval;
mod exec;
mod machine;
mod order;

use std::collections::BTreeSet;

pub use machine::{Flow, Functions, Machine, State};

use crate::ast::{Item, Module};
use crate::construct::Constructs;
use crate::name::Name;
use crate::position::Line;
use crate::rule::{Gap, Rule, TrapKind};
use crate::types::Type;
use crate::value::Value;

/// How many steps a test may take. A step is a statement, an expression, or a few elements copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fuel(pub u64);

impl Fuel {
    /// About a second of the model's time.
    pub const DEFAULT: Self = Self(50_000_000);
}

/// Where and why a test stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trap {
    /// Why.
    pub kind: TrapKind,
    /// The line of the innermost running statement; for a missing result, that of the `fn`.
    pub line: Line,
    /// The rule that demands the trap.
    pub rule: Rule,
}

/// How a test ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// It reached its end.
    Passed,
    /// An `assert_eq` failed.
    Unequal {
        /// The line of the `assert_eq`.
        line: Line,
        /// Its first argument.
        left: Value,
        /// Its second argument.
        right: Value,
    },
    /// It trapped.
    Trapped(Trap),
    /// The model gave up: the fuel ran out, or calls went too deep.
    OutOfFuel,
}

/// What the model saw of one test.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TestRun {
    /// The name of the test.
    pub name: Name,
    /// How it ended.
    pub ending: Ending,
    /// The type of the two values, if it ended in an `assert_eq` that failed.
    pub compared: Option<Type>,
    /// What it touched that no rule covers. Where there is any, `ending` is one guess among several.
    pub gaps: BTreeSet<Gap>,
    /// The constructs that it executed.
    pub executed: Constructs,
    /// The lines of the statements that it executed.
    pub lines: BTreeSet<Line>,
    /// The fuel that it took.
    pub steps: Fuel,
}

/// Runs each test of a checked module, from fresh globals. With `observe`, every expression that
/// gives a value is reported to it.
pub(crate) fn run(
    module: &Module,
    fuel: Fuel,
    mut observe: Option<&mut machine::Observer<'_>>,
) -> Vec<TestRun> {
    let mut start = State::default();
    for item in &module.items {
        if let Item::Global(global) = item {
            start.push_global(global.value.facts.known.clone().expect("a global is a constant"));
        }
    }
    let functions = machine::Borrowed(module.functions().map(|f| (&f.name, f)).collect());
    // A type or a global is never run, so its spelling counts for every test.
    let not_run = module.items.iter().filter(|item| !matches!(item, Item::Function(_)));
    let declared: Constructs = not_run.map(Item::spelling).collect();
    let mut written_by_earlier_tests = order::Globals::default();
    let mut runs = Vec::new();
    for test in module.tests() {
        let mut machine = Machine::new(&functions, fuel);
        machine.observe = observe.as_mut().map(|observe| &mut **observe as _);
        let ending = machine.run(&test.body, &mut start.clone()).err().unwrap_or(Ending::Passed);
        if machine.inherited.meets(written_by_earlier_tests) {
            machine.gaps.insert(Gap::GlobalAcrossTests);
        }
        written_by_earlier_tests |= machine.effects.writes;
        let reached = machine.lines.iter().zip(0..).filter(|(reached, _)| **reached);
        runs.push(TestRun {
            name: test.name.clone(),
            compared: machine.compared.filter(|_| matches!(ending, Ending::Unequal { .. })),
            ending,
            lines: reached.map(|(_, line)| Line(line)).collect(),
            steps: Fuel(fuel.0 - machine.fuel),
            executed: machine.executed | declared | Constructs::of_test(test),
            gaps: machine.gaps,
        });
    }
    runs
}
