//! What the workers of a run change, behind one lock.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cov_corpus::CoverageCorpus;

use super::adaptive_timeout::AdaptiveTimeout;
use super::findings::Findings;
use super::mishaps::Mishaps;
use super::passes::Passes;
use super::reductions::Reductions;
use crate::account::Omission;
use crate::expected::ExpectedPanic;
use crate::report::{Counts, Ending, Sample};
use crate::target::Target;

/// The samples of growth that a report keeps: about one for each pixel of the chart.
const SAMPLES: usize = 500;

pub(super) struct State {
    pub(super) corpus: CoverageCorpus,
    /// The worker that found each input of the corpus.
    pub(super) finders: Vec<usize>,
    /// What the workers that have searched leave for the next run.
    pub(super) hints: Option<BTreeSet<Vec<u8>>>,
    pub(super) findings: Findings,
    pub(super) reductions: Reductions,
    pub(super) mishaps: Mishaps,
    /// What the workers could not check.
    pub(super) omissions: Vec<Omission>,
    /// What each entry of the file of expected panics has matched.
    pub(super) expected_panics: Vec<ExpectedPanic>,
    /// The hashes of the inputs that are counted there.
    pub(super) expected_inputs: BTreeSet<u64>,
    /// The new inputs that ran.
    pub(super) searched: u64,
    /// Whether some passing input reached other points than the corpus had by then.
    pub(super) paths_differ: bool,
    /// The passing inputs that have ended with the code 0, and those with another.
    pub(super) passes: Passes,
    /// The files of the corpus that the target has rejected.
    pub(super) rejected: BTreeSet<PathBuf>,
    /// Whether an input can be expected to show, in one process, that no allocation was refused.
    pub(super) one_process_will_do: bool,
    pub(super) adaptive_timeout: AdaptiveTimeout,
    /// Those of the counts that nothing else keeps.
    pub(super) tally: Counts,
    /// Runs that workers have been allowed, and have not yet made or given back.
    pub(super) runs_reserved: u64,
    pub(super) ending: Option<Ending>,
    samples: Vec<Sample>,
}

impl State {
    pub(super) fn new(target: &Target, stored: u64) -> Self {
        Self {
            corpus: CoverageCorpus::new(&target.subject),
            finders: Vec::new(),
            hints: None,
            findings: Findings::default(),
            reductions: Reductions::default(),
            mishaps: Mishaps::default(),
            omissions: Vec::new(),
            expected_panics: target.expected.tally(),
            expected_inputs: BTreeSet::new(),
            searched: 0,
            paths_differ: false,
            passes: Passes::default(),
            rejected: BTreeSet::new(),
            one_process_will_do: target.is_fuzz_target() && !target.subject.has_sanitizer(),
            adaptive_timeout: AdaptiveTimeout::new(target.timeout),
            tally: Counts { stored, ..Counts::default() },
            runs_reserved: 0,
            ending: None,
            samples: Vec::new(),
        }
    }

    /// The first ending stands, but a later one that casts doubt on the run is never hidden.
    pub(super) fn end(&mut self, ending: Ending) {
        let is_doubt = |ending: &Ending| matches!(ending, Ending::Interrupted | Ending::Error(_));
        if self.ending.as_ref().is_none_or(|first| is_doubt(&ending) && !is_doubt(first)) {
            self.ending = Some(ending);
        }
    }

    pub(super) fn counts(&self) -> Counts {
        Counts {
            points: self.corpus.points().len(),
            kept: self.corpus.inputs().len(),
            failures: self.findings.len(),
            ..self.tally
        }
    }

    pub(super) fn executed(&mut self, executions: u64, bytes: u64) {
        self.tally.executions += executions;
        self.tally.executed_bytes += bytes;
    }

    pub(super) fn ran_fresh(&mut self, input: &[u8]) {
        self.executed(1, input.len() as u64);
        self.tally.fresh_processes += 1;
    }

    pub(super) fn sample(&mut self, seconds: f64) {
        let (executions, points) = (self.tally.executions, self.corpus.points().len());
        self.samples.push(Sample { seconds, executions, points });
    }

    /// The inputs that were kept, and the failures that were first met, after this time.
    pub(super) fn finds_since(&self, seconds: f64) -> usize {
        let failures = self.findings.saved().into_iter().map(|finding| finding.seconds);
        let kept = self.samples.iter().map(|sample| sample.seconds);
        kept.chain(failures).filter(|at| *at > seconds).count()
    }

    /// Evenly thinned, but with the last find and the end of the run.
    pub(super) fn growth(&self) -> Vec<Sample> {
        let (early, last) = self.samples.split_at(self.samples.len().saturating_sub(2));
        early.iter().step_by(early.len() / SAMPLES + 1).chain(last).copied().collect()
    }
}
