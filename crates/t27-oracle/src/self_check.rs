//! Telling an engine that is broken from one that has a defect.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::case::Case;
use crate::engine::Engine;
use crate::error::Error;
use crate::limits::Limits;
use crate::outcome::{Outcome, TestEnd};
use crate::process::TRIVIAL;

pub(crate) fn run(engine: &dyn Engine) -> Result<(), Error> {
    let outcomes = engine.run(&[&Case::new(TRIVIAL)], Limits::DEFAULT)?;
    let cause = match outcomes.as_slice() {
        [outcome] if is_right(outcome) => return Ok(()),
        [outcome @ Outcome::Ran(_)] => {
            format!("one test should pass and one give 7 != 8, but the outcome is: {outcome}")
        }
        [outcome] => outcome.to_string(),
        _ => format!("it gave {} outcomes for one case", outcomes.len()),
    };
    Err(Error::Broken { engine: engine.name(), cause })
}

/// Keeps a t27c that prints rubbish for everything from giving a finding for each case: until
/// `engine` has run a test, a batch without one is followed by the self-check.
pub(crate) fn unless_proven(
    engine: &dyn Engine,
    proven: &AtomicBool,
    outcomes: &[Outcome],
) -> Result<(), Error> {
    let ran = |outcome: &Outcome| matches!(outcome, Outcome::Ran(tests) if !tests.is_empty());
    // It is set first, because the self-check comes by here too.
    if !proven.swap(true, Ordering::Relaxed) && !outcomes.iter().any(ran) {
        run(engine).inspect_err(|_| proven.store(false, Ordering::Relaxed))?;
    }
    Ok(())
}

fn is_right(outcome: &Outcome) -> bool {
    let Outcome::Ran(tests) = outcome else { return false };
    let end = |name| tests.iter().find(|test| test.name == name).map(|test| &test.end);
    end("holds") == Some(&TestEnd::Passed)
        && matches!(end("fails"), Some(TestEnd::Unequal { left, right, .. })
            if (left.as_str(), right.as_str()) == ("7", "8"))
}
