//! Failures that a fresh process did not repeat.
//!
//! One that can only be the subject's own doing is a finding all the same, as under libFuzzer. One
//! that a busy machine can cause is a warning the first time, and fails the run if it comes again.

use cov_cargo::Suspect;
use cov_exec::{Execution, Exit, Symptoms};
use cov_replay::{Callers, Fingerprint};
use signal_hook::consts::SIGABRT;

use super::Run;
use super::judge::Origin;
use super::mishaps::{Fate, Occurrence};
use crate::error::Result;
use crate::expected::Expected;
use crate::report::Reduction;
use crate::target::PANICKED;
use crate::{failure, folder};

impl Run<'_> {
    pub(super) fn passed_alone(
        &self,
        suspect: &Suspect,
        alone: &Execution,
        origin: Origin<'_>,
        worker: usize,
    ) -> Result<()> {
        let (subject, input, exit) = (&self.target.subject, suspect.input(), suspect.exit());
        let (expected, symptoms) =
            (&self.target.expected, Symptoms::in_text(suspect.stderr().as_bytes()));
        let is_excused = expected.excuses(alone);
        if expected.is_met(&symptoms) {
            self.count_expected(&symptoms, input);
            return Ok(());
        }
        // That is how a scout shows a panic which its hook does not see.
        let panic_aborts = alone.exit() == exit || suspect.is_armed();
        // A scout catches every panic, so one ends it with this code only by a hook that exits.
        let is_by_panic = !suspect.has_died() || cov_cargo::has_called_exit(alone.stderr_tail());
        let is_unplaced = symptoms.panic.is_none()
            && (exit == Exit::Code(PANICKED) && is_by_panic
                || exit == Exit::Signal(SIGABRT) && panic_aborts);
        if is_excused && is_unplaced {
            let mut state = self.state();
            let avoided = Some(Expected::avoided()).filter(|it| !state.omissions.contains(it));
            let has_died = exit == Exit::Signal(SIGABRT) && self.settings.runs != Some(0);
            state.omissions.extend(avoided.filter(|_| has_died));
            return Ok(());
        }
        if is_excused && symptoms.panic.as_ref().is_some_and(Expected::only_follows) {
            return Ok(());
        }
        // The target exits on this input with a code that the user allows. If it does so only in a
        // scout, that code may be a sanitizer's.
        if exit == alone.exit()
            && !is_excused
            && matches!(exit, Exit::Code(code) if code != 0 || !self.target.must_return)
        {
            return Ok(());
        }
        // Once a hang is known, a scout gives up on inputs that are only slow.
        if exit == Exit::TimedOut && self.state().adaptive_timeout.deadline() < self.target.timeout
        {
            return Ok(());
        }
        if let Some(title) = suspect.doubt() {
            let if_repeated = match exit {
                // A deadlock or a leak that needs earlier inputs.
                Exit::TimedOut | Exit::MemoryLimit => Fate::Finding,
                _ if suspect.is_own_doing() => Fate::Certain,
                _ => Fate::Unexplained,
            };
            let occurrence = self.mishap(title, if_repeated, input, worker)?;
            if (occurrence, if_repeated) != (Occurrence::Repeat, Fate::Finding) {
                return Ok(());
            }
        }
        let stderr = suspect.stderr().as_bytes();
        let fingerprint = Fingerprint::of_failure(exit, stderr, input, subject);
        if self.state().findings.meet_in_scout(&fingerprint) {
            let failure = failure::unreduced(input, stderr, Reduction::ScoutOnly);
            self.save(fingerprint, Callers::default(), input, failure, origin)?;
        }
        Ok(())
    }

    /// Keeps the first input of each kind, though not among the artifacts.
    pub(super) fn mishap(
        &self,
        title: String,
        if_repeated: Fate,
        input: &[u8],
        worker: usize,
    ) -> Result<Occurrence> {
        let timeout = self.target.timeout;
        // Only the very first of a kind is saved.
        let save = || {
            if if_repeated == Fate::Finding {
                // Or one deadlock could take all of a short search, and never be met again.
                self.clock.refund(timeout);
            }
            folder::add(&self.target.state_folder().join("warnings"), "", input)
        };
        self.state().mishaps.meet(title, if_repeated, (worker, timeout), save)
    }
}
