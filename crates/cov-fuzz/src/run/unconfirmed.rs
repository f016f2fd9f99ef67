//! Failures that a fresh process did not repeat.
//!
//! One that can only be the subject's own doing is a finding all the same, as under libFuzzer. One
//! that a busy machine can cause must not fail a run, and is a warning.

use cov_cargo::Suspect;
use cov_exec::Exit;
use cov_replay::Fingerprint;

use super::Run;
use super::judge::Origin;
use crate::error::Result;
use crate::progress::Progress;
use crate::report::{Reduction, Warning};
use crate::{failure, folder};

impl Run<'_> {
    pub(super) fn passed_alone(&self, suspect: &Suspect, origin: Origin<'_>) -> Result<()> {
        let (subject, input, exit) = (&self.target.subject, suspect.input(), suspect.exit());
        let successes = subject.ready().campaign().success_codes();
        if matches!(exit, Exit::Code(code) if successes.contains(&code)) {
            return Ok(());
        }
        if let Some(title) = suspect.doubt() {
            return self.warn(title, input);
        }
        let stderr = suspect.stderr().as_bytes();
        let fingerprint = Fingerprint::of_failure(exit, stderr, input, subject);
        if self.state().findings.meet_in_scout(&fingerprint) {
            let mut failure = failure::unreduced(input, stderr, Reduction::ScoutOnly);
            failure.debug = self.target.debug(input);
            let finding = self.save(fingerprint, input, failure, origin)?;
            (self.listener)(Progress::Found(&finding));
        }
        Ok(())
    }

    /// Keeps the first input of each kind, though not among the artifacts.
    pub(super) fn warn(&self, title: String, input: &[u8]) -> Result<()> {
        let mut state = self.state();
        match state.warnings.iter_mut().find(|known| known.title == title) {
            Some(known) => known.hits += 1,
            None => {
                let file = folder::add(&self.target.state_folder().join("warnings"), "", input)?;
                state.warnings.push(Warning { title, file, hits: 1 });
            }
        }
        Ok(())
    }
}
