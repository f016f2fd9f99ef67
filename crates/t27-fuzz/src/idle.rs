//! Engines on which a false assertion does not fail. Their agreement on true ones says nothing.

use t27_lang::TrapKind;
use t27_oracle::{Case, Outcome, TestEnd, TestOutcome};

use crate::engines::Engines;
use crate::error::{Error, Result};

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

/// For a command that runs no probes. The self-check has only an `assert_eq` of integers.
pub(crate) fn refuse(engines: &Engines) -> Result<()> {
    let probes = [t27_gen::failing_probes(), t27_gen::false_comparisons()].concat();
    let mut cases = Vec::new();
    for probe in &probes {
        let (case, mut audience) = (Case::from(probe.program.clone()), Vec::new());
        // The invariants that an engine does not check are named for each file.
        for engine in engines.oracle.engines() {
            let checks = engine.unchecked_invariants(&case, engines.limits)?.is_empty();
            audience.extend(checks.then(|| engine.name()));
        }
        cases.push(case.only_for(audience));
    }
    for (probe, judgement) in probes.iter().zip(engines.judge(&cases)?) {
        for opinion in &judgement.opinions {
            engines.note_death(opinion, &probe.program, &[])?;
            // An engine that refuses the probe refuses a spec with such an assertion too.
            let is_refused =
                matches!(opinion.outcome, Outcome::Rejected { .. } | Outcome::Unsupported(_));
            if !is_refused && !fails_an_assertion(&opinion.outcome) {
                let (engine, outcome) = (&opinion.engine, &opinion.outcome);
                let module = probe.program.source().trim_end();
                return Err(Error::Unjudged(format!(
                    "the engine `{engine}` does not fail a false assertion ({outcome}), in:\n{module}"
                )));
            }
        }
    }
    Ok(())
}
