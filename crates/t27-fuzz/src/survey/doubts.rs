//! Why a fixture on which its engine agrees with the model may yet not show a fix.

use t27_lang::ast::Item;
use t27_oracle::{Case, Outcome};

use crate::check::unreached;
use crate::fixture::Fixture;
use crate::report::{Omission, Standing};

/// `outcome` is the model's.
pub(super) fn of(fixture: &Fixture, outcome: &Outcome) -> Vec<Omission> {
    let (name, module) = (fixture.name(), fixture.program().module());
    let checks =
        |item: &Item| matches!(item, Item::Test(it) | Item::Invariant(it) if !it.body.is_empty());
    // Only a refusal can be shown to be gone by a module that runs nothing.
    let is_idle = !fixture.class().is_rejection() && !module.items.iter().any(checks);
    let expected = fixture.get("expected").unwrap_or_default();
    let was_edited =
        ending(&expected).zip(ending(&outcome.to_string())).is_some_and(|(a, b)| a != b);
    let has_empty = module.tests().any(|it| it.body.is_empty());
    let has_bench = !Case::from(fixture.program().clone()).benches().is_empty();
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
        (has_empty && !is_idle, Standing::Allowed, format!("an empty test of the fixture {name}")),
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

/// How a module's only test ends, by the words of its outcome. An edit may rightly move a line or
/// change a value.
fn ending(outcome: &str) -> Option<&str> {
    match outcome.split(' ').collect::<Vec<_>>()[..] {
        ["passed"] => Some("passed"),
        ["trap", kind, ..] => Some(kind),
        [_, "!=", ..] => Some("unequal"),
        _ => None,
    }
}

#[test]
fn endings_differ_in_kind_and_not_in_line_or_value() {
    assert_eq!(ending("trap overflow at module line 4"), ending("trap overflow at line 19"));
    assert_eq!(ending("2 != 3 at module line 4"), ending("26 != 0"));
    let kinds = ["passed", "trap overflow", "trap assert", "2 != 3"].map(ending);
    assert_eq!(std::collections::BTreeSet::from_iter(kinds.into_iter().flatten()).len(), 4);
}
