//! How far the cases of a blind run get into the compiler, without running any engine.

use std::ops::Range;

use t27_fuzz::{Conclusion, Growth, Reach, Seed};
use t27_gen::{Choices, Profile};

use crate::frontier::Frontier;
use crate::{Compiler, Error, parts};

/// What some numbered cases reach.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reached {
    /// The lines and functions.
    pub reach: Reach,
    /// Each case at which more lines were reached, and the last.
    pub growth: Vec<Growth>,
    /// The cases on which the compiler did not succeed.
    pub failed: u64,
    /// The tracefile of the cases that added a point.
    pub lcov: String,
    /// Whether the compiler crashed, or compiled too few cases for the rest to mean anything.
    pub conclusion: Conclusion,
    /// Why the conclusion is not [`Conclusion::Clean`], one sentence a cause.
    pub reasons: Vec<String>,
}

/// Shows the compiler these cases of `seed`, in order. `progress` gets the number that are done.
pub fn reach(
    compiler: &Compiler,
    profile: &Profile,
    seed: Seed,
    cases: Range<u64>,
    progress: &dyn Fn(u64),
) -> Result<Reached, Error> {
    let frontier = Frontier::new(compiler, profile)?;
    let asked = cases.end.saturating_sub(cases.start);
    for (case, done) in cases.zip(1..) {
        frontier.observe(&Choices::of_case(seed.0, case))?;
        progress(done);
    }
    let (guidance, sum) = (frontier.guidance()?, frontier.profile()?);
    let (growth, failed) = (guidance.growth, guidance.failed);
    let reach = parts::reach_of(&sum.files());
    let compiled = asked - failed;
    let mut reasons: Vec<_> =
        guidance.crashes.iter().map(|how| format!("the compiler {how}")).collect();
    let conclusion = if !reasons.is_empty() {
        Conclusion::Findings
    } else if compiled > asked / 2 && reach.reached > 0 {
        Conclusion::Clean
    } else {
        let lines = reach.reached;
        reasons.push(format!("only {compiled} of {asked} cases compiled, reaching {lines} lines"));
        Conclusion::Unchecked
    };
    Ok(Reached { reach, growth, failed, lcov: sum.lcov()?, conclusion, reasons })
}
