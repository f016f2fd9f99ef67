//! The model, as an engine.

use std::collections::BTreeSet;

use t27_lang::{Constructs, Ending, Fuel, Gap, Rule, TestRun};

use crate::case::Case;
use crate::engine::Engine;
use crate::error::Error;
use crate::expected::Expected;
use crate::limits::Limits;
use crate::name::{EngineName, Role};
use crate::outcome::{Crash, Outcome, Stage, TestEnd, TestOutcome};

/// The evaluator of the written rules. Every [`Oracle`](crate::Oracle) has it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Model;

impl Engine for Model {
    fn name(&self) -> EngineName {
        EngineName::MODEL
    }

    fn role(&self) -> Role {
        Role::Model
    }

    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error> {
        Ok(cases.iter().map(|case| Prediction::new(case, limits).outcome).collect())
    }
}

/// The model's outcome, with what only the model knows.
pub(crate) struct Prediction {
    pub(crate) outcome: Outcome,
    pub(crate) trap_rule: Option<Rule>,
    /// One set a test.
    pub(crate) gaps: Vec<BTreeSet<Gap>>,
    /// For each test, the two sides of the `assert_eq` that fails, if one does. The outcome has
    /// them only as text, to be shown.
    pub(crate) values: Vec<Option<[Expected; 2]>>,
    pub(crate) executed: Constructs,
}

impl Prediction {
    /// Like [`new`](Self::new), but more than the default fuel is spent only if it runs out in a
    /// test that `ends` on some engine. A spec can have dozens of tests that never end.
    pub(crate) fn sparing_fuel(case: &Case, limits: Limits, ends: impl Fn(&str) -> bool) -> Self {
        let first = Self::new(case, limits.with_fuel(limits.fuel.min(Fuel::DEFAULT)));
        let Outcome::Ran(tests) = &first.outcome else { return first };
        let needs_more = |test: &TestOutcome| {
            test.end == TestEnd::OutOfFuel && (test.is_invariant() || ends(&test.name))
        };
        match limits.fuel > Fuel::DEFAULT && tests.iter().any(needs_more) {
            true => Self::new(case, limits),
            false => first,
        }
    }

    pub(crate) fn new(case: &Case, limits: Limits) -> Self {
        let program = case.program().ok();
        let mut runs =
            program.map(|it| it.run_with(limits.fuel, limits.overflow)).unwrap_or_default();
        let written = runs.len();
        let invariants =
            program.into_iter().flat_map(|it| it.run_invariants(limits.fuel, limits.overflow));
        runs.extend(invariants.filter(|run| run.ending != Ending::Passed));
        let tests = runs.iter().enumerate().map(|(nth, run)| match nth < written {
            true => TestOutcome::new(run.name.as_str(), end(run)),
            false => TestOutcome::of_invariant(run.name.as_str(), end(run)),
        });
        Self {
            outcome: match case.program() {
                Ok(_) => Outcome::Ran(tests.collect()),
                Err(error) => Outcome::Rejected { stage: Stage::MODEL, message: error.to_string() },
            },
            trap_rule: runs.iter().find_map(|run| match run.ending {
                Ending::Trapped(trap) => Some(trap.rule),
                _ => None,
            }),
            values: runs.iter().map(|run| Expected::of(run, case.program().ok()?)).collect(),
            executed: runs.iter().map(|run| run.executed).collect(),
            gaps: runs.into_iter().map(|run| run.gaps).collect(),
        }
    }
}

#[warn(
    clippy::wildcard_enum_match_arm,
    reason = "a new ending must not pass for running out of fuel"
)]
fn end(run: &TestRun) -> TestEnd {
    match &run.ending {
        Ending::Passed => TestEnd::Passed,
        Ending::Unequal { line, left, right } => TestEnd::Unequal {
            left: left.to_string().as_str().into(),
            right: right.to_string().as_str().into(),
            line: Some(*line),
        },
        Ending::Trapped(trap) => TestEnd::Trapped { kinds: vec![trap.kind], line: Some(trap.line) },
        Ending::OutOfFuel if run.endless => TestEnd::Hung,
        Ending::OutOfFuel => TestEnd::OutOfFuel,
        // The gap keeps any engine from being blamed for another end.
        Ending::Undefined { line, gap } => {
            TestEnd::Crashed { cause: Crash::Message(gap.to_string()), line: Some(*line) }
        }
        _ => unreachable!(),
    }
}
