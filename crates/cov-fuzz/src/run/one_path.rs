//! Whether all the inputs of a run took [one path](crate::one_path).

use super::Run;
use super::judge::Origin;
use crate::account::Omission;
use crate::error::{Error, Result};
use crate::one_path::{self, Enough};
use crate::report::Ending;
use crate::source::Claim;

impl Run<'_> {
    /// What was not checked, if no input made a difference.
    pub(super) fn one_path(&self) -> Result<Option<Omission>> {
        if self.inputs_on_one_path().is_none() {
            return Ok(None);
        }
        // A scout proposes no input that reaches less than another, as the empty one often does.
        if self.target.is_fuzz_target() && self.settings.runs != Some(0) {
            match self.judge(&[], &Claim::Untried, Origin::Search, 0) {
                // What the run has seen so far must then do.
                Ok(_) | Err(Error::Budget { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        let Some(inputs) = self.inputs_on_one_path() else { return Ok(None) };
        let Some(kept) = self.state().corpus.inputs().first().cloned() else { return Ok(None) };
        one_path::of_input(self.target, kept.bytes(), inputs)
    }

    /// None if two inputs differed, or if the run is no pass in any case.
    fn inputs_on_one_path(&self) -> Option<Enough> {
        let state = self.state();
        let counts = state.counts();
        let is_whole = !matches!(state.ending, Some(Ending::Interrupted | Ending::Error(_)));
        let is_one = counts.kept == 1 && !state.paths_differ && counts.failures == 0;
        // The points of an artifact are not compared.
        let inputs = counts.loaded.saturating_sub(self.stored.artifact_count()) + counts.runs;
        Enough::of(inputs).filter(|_| is_whole && is_one)
    }
}
