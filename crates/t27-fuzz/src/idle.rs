//! Engines on which a false assertion does not fail. Their agreement on true ones says nothing.

use t27_lang::{Program, TrapKind};
use t27_oracle::{Case, Opinion, Outcome, TestEnd, TestOutcome};

use crate::engines::Engines;
use crate::error::Result;
use crate::report::{Omission, Standing};
use crate::text::one_line;

/// False assertions in the forms that people write and the generator does not, and those that a lenient
/// comparison lets through: with the greater operand on the left, all but equal, NaN, or on the edge.
const WRITTEN_FORMS: [&str; 21] = [
    "fn g(a: u64) -> void {\n    assert(a == 7);\n}\ntest t {\n    g(6);\n}\n",
    "fn g() -> f64 { return 1.0; }\ntest t {\n    try std.testing.expectApproxEqAbs(g(), 2.0, 0.5);\n}\n",
    "fn g() -> []const u8 { return \"a\"; }\ntest t {\n    try std.testing.expectEqualStrings(g(), \"b\");\n}\n",
    "test t {\n    assert(f(6) == 7, \"why\");\n}\n",
    "test t\n    given r = f(6)\n    then r == 6\n    and r == 7\n",
    "test t {\n    assert(f(6) == 6);\n}\ninvariant i: f(6) == 7\n",
    "test t {\n    assert(f(6) == 6);\n}\ninvariant i\n    assert f(6) == 7\n",
    "test t {\n    assert_eq(f(7), 6);\n}\n",
    "test t {\n    try std.testing.expectEqual(f(7), 6);\n}\n",
    "fn g() -> f64 { return 2.0; }\ntest t {\n    assert_eq(g(), 1.0);\n}\n",
    "fn g() -> f64 { return 2.0; }\ntest t {\n    try std.testing.expectApproxEqAbs(g(), 1.0, 0.5);\n}\n",
    "fn g() -> f64 { return 1.0; }\ntest t {\n    assert_eq(g(), 1.0000000000000002);\n}\n",
    "fn g(a: f64) -> f64 { return a / a; }\ntest t {\n    assert_eq(g(0.0), 1.0);\n}\n",
    "fn g() -> []const u8 { return \"a\"; }\ntest t {\n    try std.testing.expectEqualStrings(g(), \"ab\");\n}\n",
    "fn g() -> []const u8 { return \"ab\"; }\ntest t {\n    try std.testing.expectEqualStrings(g(), \"a\");\n}\n",
    "test t {\n    assert(f(6) == 6 and f(6) == 7);\n}\n",
    "test t {\n    assert(f(6) != 6);\n}\n",
    "test t {\n    assert(f(6) < 6);\n}\n",
    "test t {\n    assert(f(6) > 6);\n}\n",
    "test t {\n    assert(f(7) <= 6);\n}\n",
    "test t {\n    assert(f(5) >= 6);\n}\n",
];

const HEAD: &str = "module M;\nfn f(a: u64) -> u64 {\n    return a;\n}\n";

/// The programs of those forms.
pub(crate) fn written_forms() -> [Program; WRITTEN_FORMS.len()] {
    WRITTEN_FORMS.map(|test| Program::parse(&format!("{HEAD}{test}")).expect("it is valid"))
}

/// Whether every test ran to its end.
pub(crate) fn passes(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Ran(tests) if tests.iter().all(|it| it.end == TestEnd::Passed))
}

/// Whether the tests ran, and one ended in a failure of any kind.
pub(crate) fn fails(outcome: &Outcome) -> bool {
    let has_failed = |it: &TestOutcome| !matches!(it.end, TestEnd::Passed | TestEnd::Skipped);
    matches!(outcome, Outcome::Ran(tests) if tests.iter().any(has_failed))
}

/// Whether an assertion failed, in whatever words, and nothing else went wrong.
pub(crate) fn fails_an_assertion(outcome: &Outcome) -> bool {
    let Outcome::Ran(tests) = outcome else { return false };
    let is_assertion = |test: &TestOutcome| match &test.end {
        TestEnd::Trapped { kinds, .. } => kinds.contains(&TrapKind::Assert),
        end => matches!(end, TestEnd::Unequal { .. }),
    };
    let mut failed = tests.iter().filter(|test| test.end != TestEnd::Passed).peekable();
    failed.peek().is_some() && failed.all(is_assertion)
}

/// What a run's account says of a written form that has not failed on an engine. An older compiler
/// may skip a form, but not one whose baseline, with the opinion `was`, does not.
pub(crate) fn omission(form: &Program, own: &Opinion, was: Option<&Opinion>) -> Option<Omission> {
    let (standing, verb) = match &own.outcome {
        outcome if passes(outcome) => (Standing::NoPass, "passes"),
        outcome @ Outcome::Ran(_) if !fails(outcome) => {
            let is_lost = was.is_some_and(|it| fails(&it.outcome));
            (if is_lost { Standing::NoPass } else { Standing::Allowed }, "is skipped")
        }
        _ => return None,
    };
    let text = one_line(form.source().trim_start_matches(HEAD));
    let what = format!("a false assertion, which {verb} on `{}`: `{text}`", own.engine);
    Some(Omission::new(standing, what))
}

/// Says which engine is idle, if one is, for a command that runs no probes. The self-check has only
/// an `assert_eq` of integers.
pub(crate) fn find(engines: &Engines) -> Result<Option<String>> {
    let probes = [t27_gen::failing_probes(), t27_gen::false_comparisons()].concat();
    let probes: Vec<_> =
        probes.into_iter().map(|probe| probe.program).chain(written_forms()).collect();
    let mut cases = Vec::new();
    for probe in &probes {
        let (case, mut audience) = (Case::from(probe.clone()), Vec::new());
        // The invariants that an engine does not check are named for each file.
        for engine in engines.oracle.engines() {
            let checks = engine.unchecked_invariants(&case, engines.limits)?.is_empty();
            audience.extend(checks.then(|| engine.name()));
        }
        cases.push(case.only_for(audience));
    }
    for (probe, judgement) in probes.iter().zip(engines.judge(&cases)?) {
        for opinion in &judgement.opinions {
            engines.note_death(opinion, probe, &[])?;
            // An engine that refuses the probe refuses a spec with such an assertion too.
            let is_refused =
                matches!(opinion.outcome, Outcome::Rejected { .. } | Outcome::Unsupported(_));
            // One that words the failure wrongly is not idle, and differs on a spec that fails so.
            if !is_refused && !fails(&opinion.outcome) {
                let (engine, outcome) = (&opinion.engine, &opinion.outcome);
                let module = probe.source().trim_end();
                return Ok(Some(format!(
                    "the engine `{engine}` does not fail a false assertion ({outcome}), in:\n{module}"
                )));
            }
        }
    }
    Ok(None)
}
