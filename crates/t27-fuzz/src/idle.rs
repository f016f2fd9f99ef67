//! Engines on which a false assertion passes. Their agreement on true ones says nothing.

use t27_lang::Construct;
use t27_oracle::{Case, Outcome, TestEnd, TestOutcome};

use crate::engines::Engines;
use crate::error::{Error, Result};

/// Whether an engine ran a module that has to fail, and no test of it did.
pub(crate) fn lets_pass(outcome: &Outcome) -> bool {
    let has_stopped = |test: &TestOutcome| !matches!(test.end, TestEnd::Passed | TestEnd::Skipped);
    matches!(outcome, Outcome::Ran(tests) if !tests.iter().any(has_stopped))
}

/// For a command that runs no probes. The self-check has only an `assert_eq` of integers.
pub(crate) fn refuse(engines: &Engines) -> Result<()> {
    // Those that an engine does not check are named for each file.
    let asserts =
        t27_gen::failing_probes().into_iter().filter(|it| it.construct != Construct::Invariant);
    let probes: Vec<_> = asserts.chain(t27_gen::false_comparisons()).collect();
    let cases: Vec<Case> = probes.iter().map(|probe| probe.program.clone().into()).collect();
    for (probe, judgement) in probes.iter().zip(engines.judge(&cases)?) {
        for opinion in &judgement.opinions {
            engines.note_death(opinion, &probe.program, &[])?;
            if lets_pass(&opinion.outcome) {
                let (engine, module) = (&opinion.engine, probe.program.source().trim_end());
                let cause =
                    format!("the engine `{engine}` lets a false assertion pass, in:\n{module}");
                return Err(Error::Unjudged(cause));
            }
        }
    }
    Ok(())
}
