//! When the findings of a run are reduced.
//!
//! A reduction takes hundreds of processes, in whose time a scout would run a million inputs, and
//! failures come thickest at the start. So each is saved and reported as it was met, and waits in a
//! queue. A long search gives the queue a share of its time, and the rest is reduced when the search
//! has ended. Ctrl-C leaves those as they are, for the next run to reduce.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use cov_exec::{Backtrace, Class, Execution};
use cov_replay::{ReductionBudget, Replay};

use super::{Run, ending};
use crate::error::{Error, Result};
use crate::failure::{self, Failed};
use crate::folder;
use crate::progress::Progress;
use crate::report::{Finding, Reduction};

/// For one finding. `macroonz cover reduce` can take it further.
const MOST_TIME: Duration = Duration::from_secs(10);

/// For all that are left when the search ends, so that its user can tell when the run will.
const CLOSING_TIME: Duration = Duration::from_secs(60);

/// While the search lasts, reductions take at most one part in this many of the run.
const SHARE: f64 = 4.0;

/// A longer input is most likely slow by its size, and each step would wait out the timeout.
const LONGEST_REDUCED_HANG: usize = 4096;

/// A finding whose artifact is the input as it was met.
pub(super) struct Unreduced {
    pub(super) finding: Finding,
    pub(super) execution: Execution,
    pub(super) backtrace: Backtrace,
    /// Whether this run made that file, and so may replace it.
    pub(super) is_ours: bool,
}

#[derive(Default)]
pub(super) struct Reductions {
    queue: VecDeque<Unreduced>,
    /// With the whole of [`MOST_TIME`] for each that is under way.
    spent: Duration,
}

impl Reductions {
    pub(super) fn push(&mut self, unreduced: Unreduced) {
        self.queue.push_back(unreduced);
    }
}

impl Run<'_> {
    /// Reduces the oldest finding, if even the longest reduction would stay within the share.
    pub(super) fn reduce_if_due(&self) -> Result<()> {
        let mut state = self.state();
        let Reductions { queue, spent } = &mut state.reductions;
        let is_due =
            |_: &mut _| (*spent + MOST_TIME).as_secs_f64() * SHARE <= self.clock.cpu_seconds();
        let Some(next) = queue.pop_front_if(is_due) else { return Ok(()) };
        *spent += MOST_TIME;
        drop(state);

        let started = Instant::now();
        self.reduce(next, MOST_TIME)?;
        let spent = &mut self.state().reductions.spent;
        *spent = *spent + started.elapsed() - MOST_TIME;
        Ok(())
    }

    /// Each gets an equal part of the time that is left. An error is in the report from then on.
    pub(super) fn reduce_the_rest(&self) {
        let (jobs, until) = (self.settings.jobs.get(), Instant::now() + CLOSING_TIME);
        let next = || {
            let queue = &mut self.state().reductions.queue;
            let turns = queue.len().div_ceil(jobs) as u32;
            let left = until.saturating_duration_since(Instant::now());
            Some((queue.pop_front()?, (left / turns).min(MOST_TIME)))
        };
        let work = || std::iter::from_fn(next).try_for_each(|(it, time)| self.reduce(it, time));
        let results = supervisor::run_workers(jobs, |_| Error::Internal, |_| work());
        results.into_iter().filter_map(Result::err).for_each(|it| self.state().end(ending(&it)));
    }

    fn reduce(&self, unreduced: Unreduced, time: Duration) -> Result<()> {
        let Unreduced { mut finding, execution, backtrace, is_ours } = unreduced;
        let (fingerprint, callers) = (finding.fingerprint.clone(), finding.callers.clone());
        let failed = Failed { execution: &execution, fingerprint, backtrace, callers };
        let first = finding.artifact.clone();
        (self.listener)(Progress::Reducing(&finding.title));

        if let Some(replay) = self.replay_of(&failed, time)? {
            let prefix = failure::prefix(&failed.fingerprint);
            finding.failure = failure::record(self.target, &failed, &replay)?;
            finding.artifact = folder::add(self.artifacts, prefix, replay.input())?;
            finding.replay = self.replay_command(&finding.artifact);
        } else {
            finding.failure.reduction = Reduction::Flaky;
        }
        self.publish(&finding);
        // One input can be that of two findings, if it does not always fail in the same way.
        if is_ours && !self.state().findings.needs(&first) {
            // Another run on this folder may have been quicker, and a file too many does no harm.
            let _ = std::fs::remove_file(&first);
        }
        if finding.artifact != first {
            (self.listener)(Progress::Reduced(&finding));
        }
        Ok(())
    }

    /// An input that an earlier run reduced is not reduced again.
    fn replay_of(&self, failed: &Failed<'_>, time: Duration) -> Result<Option<Replay>> {
        let (execution, input) = (failed.execution, failed.execution.candidate());
        // A replay file that does not open only costs the reduction, which writes it anew.
        let earlier = Replay::open(failure::replay_path(self.target, &failed.fingerprint, input));
        if let Some(earlier) = earlier.ok().filter(|it| failed.is(it.fingerprint(), it.callers())) {
            return Ok(Some(earlier));
        }
        if execution.class() == Class::Timeout && input.len() > LONGEST_REDUCED_HANG {
            return Ok(Some(Replay::unreduced(execution, &self.target.subject)?));
        }
        let short = self.state().adaptive_timeout.short();
        failure::reduce(self.target, failed, short, ReductionBudget::default().with_time(time))
    }
}
