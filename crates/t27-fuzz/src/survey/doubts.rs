//! Why a fixture on which its engine agrees with the model may yet not show a fix.

use t27_lang::ast::Item;
use t27_oracle::Outcome;

use crate::check::unreached;
use crate::fixture::Fixture;
use crate::idle;
use crate::report::{Omission, Standing};

pub(super) fn of(fixture: &Fixture, outcome: &Outcome) -> Vec<Omission> {
    let (name, module) = (fixture.name(), fixture.program().module());
    let checks =
        |item: &Item| matches!(item, Item::Test(it) | Item::Invariant(it) if !it.body.is_empty());
    // Only a refusal can be shown to be gone by a module that runs nothing.
    let is_idle = !fixture.class().is_rejection() && !module.items.iter().any(checks);
    let expected = fixture.get("expected").unwrap_or_default();
    let was_edited = expected == "passed" && idle::fails(outcome)
        || expected.starts_with("trap ") && idle::passes(outcome);
    let has_bench = module.items.iter().any(|it| matches!(it, Item::Bench(_)));
    let unreached = unreached(module).join(", ");
    let doubts = [
        (is_idle, Standing::NoPass, format!("the fixture {name}, which has only an empty test")),
        (
            was_edited && !is_idle,
            Standing::NoPass,
            format!(
                "the fixture {name}, which expects `{expected}` where the rules give `{outcome}`"
            ),
        ),
        (
            has_bench,
            Standing::Allowed,
            format!("the bench of the fixture {name}, which no engine runs"),
        ),
        (
            !unreached.is_empty(),
            Standing::Allowed,
            format!("functions of the fixture {name} that no test reaches: {unreached}"),
        ),
    ];
    let held = doubts.into_iter().filter(|(holds, ..)| *holds);
    held.map(|(_, standing, what)| Omission::new(standing, what)).collect()
}
