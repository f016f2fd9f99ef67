//! Holding one engine's tests against another's.

use t27_lang::{Line, TrapKind};

use crate::case::Case;
use crate::engine::Conventions;
use crate::expected::Expected;
use crate::outcome::{Crash, TestEnd, TestOutcome};
use crate::printed::Printed;
use crate::signature::Symptom;
use crate::sites::Outline;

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

/// What a comparison needs besides the two outcomes.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a> {
    pub(crate) case: &'a Case,
    pub(crate) traps_by_kind: bool,
    /// Those of the engine whose tests are expected, unless that is the model.
    pub(crate) expected: Option<Conventions>,
    pub(crate) observed: Conventions,
}

impl Sides<'_> {
    /// How two failures that are otherwise the same relate, if their lines tell.
    fn by_line(&self, expected: Option<Line>, observed: Option<Line>) -> Option<Lines> {
        let (expected, observed) = expected.zip(observed)?;
        let is_parsers = |conventions: Conventions, own, given| {
            conventions.parser_lines && Outline::new(self.case.source()).is_parser_line(own, given)
        };
        Some(match self.expected {
            _ if expected == observed => Lines::Same,
            None if is_parsers(self.observed, expected, observed) => Lines::Parsers,
            // Between two engines nobody is blamed, so the known wrong line is as good as any.
            Some(peer)
                if is_parsers(self.observed, expected, observed)
                    || is_parsers(peer, observed, expected) =>
            {
                Lines::Same
            }
            _ => Lines::Different,
        })
    }

    fn same_value(&self, expected: &Printed, observed: &Printed) -> bool {
        let peer = self.expected.unwrap_or_default();
        expected.same_value(observed, self.case.program().ok())
            || self.observed.float_bits && !peer.float_bits && observed.is_bits_of(expected)
            || peer.float_bits && !self.observed.float_bits && expected.is_bits_of(observed)
    }
}

enum Lines {
    Same,
    /// The observed one is that of t27c's parser.
    Parsers,
    Different,
}

/// One comparison for each expected test, in order, and then one for each test that only
/// `observed` has. `values` are the model's, test by test, and are empty between two engines.
pub(crate) fn tests(
    expected: &[TestOutcome],
    values: &[Option<[Expected; 2]>],
    observed: &[TestOutcome],
    sides: Sides<'_>,
) -> Vec<Comparison> {
    let mut unmatched: Vec<&TestOutcome> = observed.iter().collect();
    let mut comparisons = Vec::new();
    for (nth, test) in expected.iter().enumerate() {
        let found = unmatched.iter().position(|other| other.name.trim() == test.name.trim());
        let end = found.map_or(&TestEnd::Skipped, |index| &unmatched.remove(index).end);
        let values = values.get(nth).and_then(Option::as_ref);
        if test.is_invariant() && is_same_at_compile_time(&test.end, end, sides) {
            comparisons.push(Comparison::Same);
            continue;
        }
        comparisons.push(match ends(&test.end, values, end, sides) {
            Comparison::Unknown(why) => Comparison::Unknown(format!("test {}: {why}", test.name)),
            known => known,
        });
    }
    comparisons.extend(unmatched.iter().map(|it| extra(it, sides)));
    comparisons
}

/// What to make of a test that only the observed side has.
fn extra(test: &TestOutcome, sides: Sides<'_>) -> Comparison {
    let is_it = |name: &&str| TestOutcome::of_invariant(name, TestEnd::Passed).name == test.name;
    // The model passes over all of an invariant that ends in prose, and t27c only over the prose.
    let is_unread = sides.case.is_written && !sides.case.invariants().iter().any(is_it);
    if test.is_invariant() && is_unread && sides.expected.is_none() && test.end != TestEnd::Passed {
        return Comparison::Unknown(format!("{} fails, and the model cannot read it", test.name));
    }
    Comparison::Different {
        // An invariant that holds is not listed.
        expected: if test.is_invariant() { Symptom::Value } else { Symptom::NotRun },
        observed: Symptom::of_test(&test.end),
    }
}

/// An invariant that fails while it is compiled has a kind of trap, but no line and no values.
fn is_same_at_compile_time(expected: &TestEnd, observed: &TestEnd, sides: Sides<'_>) -> bool {
    let is_same = |compiled: &TestEnd, other: &TestEnd| match (compiled, other) {
        (TestEnd::Trapped { kinds, line: None }, TestEnd::Trapped { kinds: others, .. }) => {
            kinds.iter().any(|kind| others.contains(kind))
        }
        (TestEnd::Trapped { kinds, line: None }, TestEnd::Unequal { .. }) => {
            kinds == &[TrapKind::Assert]
        }
        _ => false,
    };
    sides.expected.is_some_and(|peer| peer.compiles_invariants) && is_same(expected, observed)
        || sides.observed.compiles_invariants && is_same(observed, expected)
}

fn ends(
    expected: &TestEnd,
    values: Option<&[Expected; 2]>,
    observed: &TestEnd,
    sides: Sides<'_>,
) -> Comparison {
    use TestEnd::{Crashed, Hung, OutOfFuel, Passed, Skipped, Trapped, Unequal};
    let different =
        |observed| Comparison::Different { expected: Symptom::of_test(expected), observed };
    let by_line = |a: &Option<Line>, b: &Option<Line>, otherwise| match sides.by_line(*a, *b) {
        Some(Lines::Same) => Comparison::Same,
        Some(Lines::Parsers) if sides.traps_by_kind => Comparison::Same,
        Some(Lines::Parsers) => {
            Comparison::Different { expected: Symptom::OwnLine, observed: Symptom::ParserLine }
        }
        Some(Lines::Different) => different(otherwise),
        None => Comparison::Unknown(format!("the line of `{observed}` cannot be checked")),
    };
    match (expected, observed) {
        (OutOfFuel, _) | (_, OutOfFuel) => Comparison::Unknown("the model ran out of fuel".into()),
        (Skipped, Skipped) => Comparison::Unknown("no engine ran it".to_owned()),
        (_, Skipped) => {
            Comparison::Different { expected: Symptom::Runs, observed: Symptom::NotRun }
        }
        // The model says so only of a loop that it has seen repeat itself.
        (Hung, Hung) if sides.expected.is_none() => Comparison::Same,
        (Hung, Hung) => Comparison::Unknown("it ends on no engine".to_owned()),
        // Unlike a message, a signal does not say that the two failed for one reason.
        (Crashed { cause: Crash::Signal(_), .. }, Crashed { cause: Crash::Signal(_), .. }) => {
            Comparison::Unknown("it crashes on every engine".to_owned())
        }
        (Crashed { cause: a, .. }, Crashed { cause: b, .. }) if a == b => Comparison::Same,
        (Passed, Passed) => Comparison::Same,
        (Unequal { left, right, line }, Unequal { left: l, right: r, line: other }) => {
            let same = match values {
                Some([left, right]) => [(left, l), (right, r)].map(|(value, printed)| {
                    value.is_printed_as(printed, sides.observed.float_bits)
                }),
                None => [sides.same_value(left, l), sides.same_value(right, r)].map(Some),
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
            if sides.traps_by_kind || kinds == &[TrapKind::MissingReturn] {
                return Comparison::Same;
            }
            by_line(line, other, Symptom::TrapElsewhere)
        }
        _ => different(Symptom::of_test(observed)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn to_compare_traps_by_kind_does_not_excuse_another_assert_eq() {
        let at =
            |line| TestEnd::Unequal { left: "1".into(), right: "2".into(), line: Some(Line(line)) };
        let (case, observed) = (&Case::new(""), Conventions::default());
        let sides = Sides { case, traps_by_kind: true, expected: None, observed };
        assert_eq!(ends(&at(4), None, &at(4), sides), Comparison::Same);
        assert!(matches!(ends(&at(4), None, &at(5), sides), Comparison::Different { .. }));
    }

    #[test]
    fn two_engines_that_die_of_a_signal_do_not_agree() {
        let died = TestEnd::Crashed { cause: Crash::Signal(11), line: None };
        let (case, observed) = (&Case::new(""), Conventions::default());
        let sides = Sides { case, traps_by_kind: false, expected: Some(observed), observed };
        assert!(matches!(ends(&died, None, &died, sides), Comparison::Unknown(_)));
    }
}
