//! Holding one engine's tests against another's.

use t27_lang::{Line, Program, TrapKind};

use crate::expected::Expected;
use crate::outcome::{TestEnd, TestOutcome};
use crate::signature::Symptom;

/// How two ends of one test relate.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Comparison {
    Same,
    Different { expected: Symptom, observed: Symptom },
    Unknown(String),
}

impl Comparison {
    /// Whether the test was dropped or skipped.
    pub(crate) fn is_not_run(&self) -> bool {
        matches!(self, Self::Different { observed: Symptom::NotRun, .. })
    }
}

/// One comparison for each expected test, in order, and then one for each test that only
/// `observed` has. `values` are the model's, test by test, and are empty between two engines.
pub(crate) fn tests(
    expected: &[TestOutcome],
    values: &[Option<[Expected; 2]>],
    observed: &[TestOutcome],
    program: Option<&Program>,
) -> Vec<Comparison> {
    let mut unmatched: Vec<&TestOutcome> = observed.iter().collect();
    let mut comparisons = Vec::new();
    for (nth, test) in expected.iter().enumerate() {
        let found = unmatched.iter().position(|other| other.name == test.name);
        let end = found.map_or(&TestEnd::Skipped, |index| &unmatched.remove(index).end);
        let values = values.get(nth).and_then(Option::as_ref);
        comparisons.push(match ends(&test.end, values, end, program) {
            Comparison::Unknown(why) => Comparison::Unknown(format!("test {}: {why}", test.name)),
            known => known,
        });
    }
    comparisons.extend(unmatched.iter().map(|extra| Comparison::Different {
        expected: Symptom::NotRun,
        observed: Symptom::of_test(&extra.end),
    }));
    comparisons
}

fn ends(
    expected: &TestEnd,
    values: Option<&[Expected; 2]>,
    observed: &TestEnd,
    program: Option<&Program>,
) -> Comparison {
    use TestEnd::{Crashed, Hung, OutOfFuel, Passed, Skipped, Trapped, Unequal};
    let different =
        |observed| Comparison::Different { expected: Symptom::of_test(expected), observed };
    let by_line = |a: &Option<Line>, b: &Option<Line>, otherwise| match a.zip(*b) {
        Some((a, b)) if a == b => Comparison::Same,
        Some(_) => different(otherwise),
        None => Comparison::Unknown(format!("the line of `{observed}` cannot be checked")),
    };
    match (expected, observed) {
        (Skipped, Skipped) => Comparison::Unknown("no engine ran it".to_owned()),
        (_, Skipped) => {
            Comparison::Different { expected: Symptom::Runs, observed: Symptom::NotRun }
        }
        (OutOfFuel, _) | (_, OutOfFuel) => Comparison::Unknown("the model ran out of fuel".into()),
        (Hung, Hung) => Comparison::Unknown("it ends on no engine".to_owned()),
        (Crashed { cause: a, .. }, Crashed { cause: b, .. }) if a == b => Comparison::Same,
        (Passed, Passed) => Comparison::Same,
        (Unequal { left, right, line }, Unequal { left: l, right: r, line: other }) => {
            let same = match values {
                Some([left, right]) => [left.is_printed_as(l), right.is_printed_as(r)],
                None => [left.same_value(l, program), right.same_value(r, program)].map(Some),
            };
            match same {
                [Some(true), Some(true)] => by_line(line, other, Symptom::Value),
                [Some(false), _] | [_, Some(false)] => different(Symptom::Value),
                _ => Comparison::Unknown(format!("the values of `{observed}` cannot be read")),
            }
        }
        (Trapped { kinds, line }, Trapped { kinds: others, line: other })
            if kinds.iter().any(|kind| others.contains(kind)) =>
        {
            // No rule says on which line a function fails to return.
            if kinds == &[TrapKind::MissingReturn] {
                return Comparison::Same;
            }
            by_line(line, other, Symptom::TrapElsewhere)
        }
        _ => different(Symptom::of_test(observed)),
    }
}
