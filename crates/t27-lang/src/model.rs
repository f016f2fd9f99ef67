//! The model: an evaluator of the written rules. This file has what it reports.

mod cycle;
mod eval;
mod exec;
mod machine;
mod memory;
mod order;

use std::collections::BTreeSet;

pub use machine::{Flow, Functions, Machine, Operation, State};

use crate::arithmetic::Overflow;
use crate::ast::{Item, Module, Test};
use crate::construct::{Construct, Constructs};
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
    /// It used what has no value, so any ending is right from here on. This is among its gaps.
    Undefined {
        /// The line of the innermost running statement.
        line: Line,
        /// What it used.
        gap: Gap,
    },
}

/// What the model saw of one test.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TestRun {
    /// The name of the test.
    pub name: Name,
    /// How it ended.
    pub ending: Ending,
    /// Whether the model gave up because a loop came back to a state that it was in. Then no fuel
    /// would do: the test never ends.
    pub endless: bool,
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

/// Runs each of `tests` of a checked module, from fresh globals. With `observe`, every expression that
/// gives a value is reported to it.
pub(crate) fn run<'m>(
    module: &'m Module,
    tests: impl Iterator<Item = &'m Test>,
    fuel: Fuel,
    overflow: Overflow,
    mut observe: Option<&mut machine::Observer<'_>>,
) -> Vec<TestRun> {
    let mut start = State::default();
    for item in &module.items {
        if let Item::Global(global) = item {
            start.push_global(global.value.facts.known.clone().expect("a global is a constant"));
        }
    }
    let functions = machine::Borrowed(module.functions().map(|f| (&f.name, f)).collect());
    // What no test runs, an engine must still get past, so it counts for every test.
    let not_run =
        module.items.iter().filter(|item| !matches!(item, Item::Function(_) | Item::Test(_)));
    let declared: Constructs = not_run
        .map(|item| {
            (item.spelling().with(Construct::Invariant, matches!(item, Item::Invariant(_))))
                .with(Construct::Bench, matches!(item, Item::Bench(_)))
        })
        .collect();
    let mut runs = Vec::new();
    for test in tests {
        let mut machine = Machine::new(&functions, fuel).with_overflow(overflow);
        machine.observe = observe.as_mut().map(|observe| &mut **observe as _);
        let ending = machine.run(&test.body, &mut start.clone()).err().unwrap_or(Ending::Passed);
        let reached = machine.lines.iter().zip(0..).filter(|(reached, _)| **reached);
        runs.push(TestRun {
            name: test.name.clone(),
            compared: machine.compared.filter(|_| matches!(ending, Ending::Unequal { .. })),
            endless: machine.endless && ending == Ending::OutOfFuel,
            ending,
            lines: reached.map(|(_, line)| Line(line)).collect(),
            steps: Fuel(fuel.0 - machine.fuel),
            executed: machine.executed | declared | Constructs::of_test(test) | test.spelling,
            gaps: machine.gaps,
        });
    }
    runs
}
