//! One candidate in a fresh process, and what follows from that.

use std::path::Path;

use cov_corpus::Admission;
use cov_exec::{Class, Execution, Exit, Observation};

use super::Run;
use crate::error::{Result, shown};
use crate::failure::{Failed, HANG_PREFIX};
use crate::folder;
use crate::source::Claim;
use crate::target::Target;

/// Where a candidate came from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Search,
    Corpus(&'a Path),
    Artifact(&'a Path),
}

impl<'a> Origin<'a> {
    pub(super) fn path(self) -> Option<&'a Path> {
        match self {
            Self::Search => None,
            Self::Corpus(path) | Self::Artifact(path) => Some(path),
        }
    }
}

impl Run<'_> {
    /// Whether the corpus admitted it. This is the only way in.
    pub(super) fn judge(
        &self,
        input: &[u8],
        claim: &Claim,
        origin: Origin<'_>,
        worker: usize,
    ) -> Result<bool> {
        let may_cut_off = match origin {
            Origin::Search => *claim != Claim::Novel,
            Origin::Corpus(_) => false,
            Origin::Artifact(path) => {
                path.file_name().unwrap_or_default().to_string_lossy().starts_with(HANG_PREFIX)
            }
        };
        let (observation, granted) = match self.observe_once(input, claim, origin)? {
            Some(observation) => (observation, None),
            None => {
                // Only a known hang cuts an input off, so the run has a finding, and the report a
                // count.
                let Some(observation) = self.observe(input, may_cut_off)? else { return Ok(false) };
                let granted = self.fails_if_granted(&observation, claim, origin)?;
                (observation, granted)
            }
        };
        let execution = granted.as_ref().unwrap_or(observation.execution());
        let passes = execution.class() == Class::Success;
        let fails = !passes && self.failed(execution, origin, worker)?;
        if let Claim::Suspect(suspect) = claim
            && !fails
        {
            self.passed_alone(suspect, execution, origin, worker)?;
        }
        if passes {
            let open = origin.path().and_then(|path| self.target.shows_no_fix(path));
            self.state().omissions.extend(open);
        }
        let is_artifact = matches!(origin, Origin::Artifact(_));
        if let Origin::Artifact(path) = origin
            && passes
            && self.target.rejected(execution)
        {
            self.state().omissions.push(Target::rejection(shown(path)));
        }
        let admitted = passes && !is_artifact && self.passed(&observation, origin, worker)?;
        if *claim == Claim::Novel {
            let mut state = self.state();
            state.tally.proposals += 1;
            state.tally.unconfirmed_proposals += u64::from(!admitted);
        }
        Ok(admitted)
    }

    /// A run that stands for two, with the limit on data and without. An input that has passed in a
    /// scout can be run without it first, and then nearly always maps too little for it to matter.
    fn observe_once(
        &self,
        input: &[u8],
        claim: &Claim,
        origin: Origin<'_>,
    ) -> Result<Option<Observation>> {
        let has_passed =
            matches!((claim, origin), (Claim::Novel, _) | (Claim::Untried, Origin::Corpus(_)));
        if !has_passed || !self.state().one_process_will_do {
            return Ok(None);
        }
        let observation = self.target.observe_granted(input)?;
        // A failure stands, even if it would not come again.
        let will_do =
            observation.points().is_none() || self.target.stayed_within_data(&observation);
        let mut state = self.state();
        state.ran_fresh(input);
        // An allocator that reserves much would make it three processes for each input.
        state.one_process_will_do &= will_do;
        Ok(will_do.then_some(observation))
    }

    /// A second process is worth it for an input that is stored, suspected, or about to be kept.
    fn fails_if_granted(
        &self,
        observation: &Observation,
        claim: &Claim,
        origin: Origin<'_>,
    ) -> Result<Option<Execution>> {
        let is_stored = origin.path().is_some();
        let is_worth_it = match observation.points() {
            None => is_stored && self.target.expected.excuses(observation.execution()),
            Some(points) => {
                is_stored
                    || matches!(claim, Claim::Suspect(_))
                    || !points.is_subset(self.state().corpus.points())
            }
        };
        if is_worth_it { self.target.fails_if_granted(observation.candidate()) } else { Ok(None) }
    }

    /// Nothing if it was cut off as a likely repeat of a known hang.
    fn observe(&self, input: &[u8], may_cut_off: bool) -> Result<Option<Observation>> {
        let timeout = self.target.timeout;
        let mut deadline =
            if may_cut_off { self.state().adaptive_timeout.deadline() } else { timeout };
        loop {
            let observation = self.target.observe(input, deadline)?;
            self.state().ran_fresh(input);
            if observation.exit() != Exit::TimedOut || deadline == timeout {
                return Ok(Some(observation));
            }
            let failed = Failed::of(self.target, observation.execution())?;
            let mut state = self.state();
            if failed.is_some_and(|failed| state.findings.has(&failed)) {
                state.tally.cut_off += 1;
                return Ok(None);
            }
            // It is slow in another place, and may hang there or pass.
            deadline = timeout;
        }
    }

    fn passed(&self, observation: &Observation, origin: Origin<'_>, worker: usize) -> Result<bool> {
        let mut state = self.state();
        state.adaptive_timeout.passed(observation.cpu_time());
        if self.target.rejected(observation.execution()) {
            state.rejected.extend(origin.path().map(Into::into));
            return Ok(false);
        }
        state.passes.count(observation.exit());
        let is_first = state.corpus.inputs().is_empty();
        state.paths_differ |= !is_first && observation.points() != Some(state.corpus.points());
        if !matches!(state.corpus.admit(observation)?, Admission::Interesting(_)) {
            return Ok(false);
        }
        state.finders.push(worker);
        state.sample(self.clock.seconds());
        if matches!(origin, Origin::Search) {
            state.tally.added += 1;
            drop(state);
            folder::add_quickly(self.corpus, observation.candidate())?;
        }
        Ok(true)
    }
}
