//! Failures: the first of each kind is confirmed and saved, and the rest are counted.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::Path;

use cov_exec::{Class, Execution, Symptoms};
use cov_replay::{Callers, FailureKind, Fingerprint};
use rustc_hash::FxBuildHasher;

use super::Run;
use super::judge::Origin;
use super::mishaps::{Fate, Occurrence};
use super::reductions::Unreduced;
use super::state::State;
use crate::error::Result;
use crate::failure::Failed;
use crate::progress::Progress;
use crate::report::{Ending, Failure, Finding, Reduction};
use crate::{failure, folder};

/// The distinct failures that end a run. Nobody reads more, and the disk must not fill.
const MOST_FINDINGS: usize = 50;

/// The distinct messages of one panic site. Past these, the message is only echoing its input.
const MOST_AT_A_SITE: usize = 3;

/// The distinct callers of one fault. Past these, it is more likely one bug with many ways to it.
const MOST_CALLERS: usize = 4;

#[derive(Default)]
pub(super) struct Findings {
    confirmed: Kinds,
    /// One of these is reported only until a fresh process fails the same way.
    in_scouts: Kinds,
}

#[derive(Default)]
struct Kinds(Vec<Entry>);

struct Entry {
    fingerprint: Fingerprint,
    callers: Callers,
    hits: u64,
    /// Absent until its input is on disk.
    saved: Option<Finding>,
}

impl Kinds {
    /// The entry that such a failure counts towards, unless it is the first of its kind.
    fn find(&self, fingerprint: &Fingerprint, callers: &Callers) -> Option<usize> {
        let entries = || self.0.iter().enumerate();
        let same = || entries().filter(|(_, known)| known.fingerprint == *fingerprint);
        // Corrupt memory faults anywhere, so the line of a signal shows no other bug.
        let is_here = |(_, known): &(usize, &Entry)| {
            fingerprint.kind() == FailureKind::Signal || known.callers.place() == callers.place()
        };
        let echoed = || {
            let site = fingerprint.site().filter(|_| same().next().is_none())?;
            let mut messages = BTreeSet::new();
            let at_site = entries().filter(|(_, known)| known.fingerprint.site() == Some(site));
            let distinct =
                |(_, known): &(usize, &Entry)| messages.insert(known.fingerprint.clone());
            at_site.filter(is_here).filter(distinct).nth(MOST_AT_A_SITE - 1)
        };
        let alike = same().find(|(_, known)| known.callers.is_like(callers));
        let stand_in = || same().filter(is_here).nth(MOST_CALLERS - 1);
        alike.or_else(stand_in).or_else(echoed).map(|(index, _)| index)
    }

    /// Counts a failure. True for the first of its kind, which the caller must then see to.
    fn meet(&mut self, fingerprint: &Fingerprint, callers: &Callers) -> bool {
        let known = self.find(fingerprint, callers);
        match known {
            Some(index) => self.0[index].hits += 1,
            None => {
                let (fingerprint, callers) = (fingerprint.clone(), callers.clone());
                self.0.push(Entry { fingerprint, callers, hits: 1, saved: None });
            }
        }
        known.is_none()
    }

    fn saved(&self) -> impl Iterator<Item = (&Finding, u64)> {
        self.0.iter().filter_map(|entry| Some((entry.saved.as_ref()?, entry.hits)))
    }
}

impl Findings {
    /// True for the first of a kind that no fresh process has shown.
    pub(super) fn meet_in_scout(&mut self, fingerprint: &Fingerprint) -> bool {
        let is_confirmed = self.confirmed.0.iter().any(|known| known.fingerprint == *fingerprint);
        !is_confirmed && self.in_scouts.meet(fingerprint, &Callers::default())
    }

    /// Whether it would count towards a failure that a fresh process has shown.
    pub(super) fn has(&self, failed: &Failed<'_>) -> bool {
        self.confirmed.find(&failed.fingerprint, &failed.callers).is_some()
    }

    fn update(&mut self, finding: &Finding) {
        let kinds = match finding.failure.reduction {
            Reduction::ScoutOnly => &mut self.in_scouts,
            _ => &mut self.confirmed,
        };
        let is_it = |entry: &&mut Entry| {
            entry.fingerprint == finding.fingerprint && entry.callers == finding.callers
        };
        if let Some(entry) = kinds.0.iter_mut().find(is_it) {
            entry.saved = Some(finding.clone());
        }
    }

    fn reported(&self) -> impl Iterator<Item = (&Finding, u64)> {
        let is_alone = |(finding, _): &(&Finding, u64)| {
            self.confirmed.saved().all(|(other, _)| other.fingerprint != finding.fingerprint)
        };
        self.confirmed.saved().chain(self.in_scouts.saved().filter(is_alone))
    }

    /// Whether this file is the artifact of one.
    pub(super) fn needs(&self, file: &Path) -> bool {
        self.reported().any(|(finding, _)| finding.artifact == file)
    }

    pub(super) fn len(&self) -> usize {
        self.reported().count()
    }

    /// In the order of discovery.
    pub(super) fn saved(&self) -> Vec<Finding> {
        let counted = self.reported().map(|(finding, hits)| Finding { hits, ..finding.clone() });
        let mut findings: Vec<_> = counted.collect();
        findings.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        findings
    }
}

impl Run<'_> {
    /// Whether the failure stands. An expected panic does not, nor does the first timeout that does
    /// not come again.
    pub(super) fn failed(
        &self,
        execution: &Execution,
        origin: Origin<'_>,
        worker: usize,
    ) -> Result<bool> {
        self.count_expected(execution.symptoms(), execution.candidate());
        if self.target.expected.excuses(execution) {
            return Ok(false);
        }
        let Some(failed) = Failed::of(self.target, execution)? else { return Ok(false) };
        let Failed { fingerprint, callers, .. } = &failed;
        let (input, title) = (execution.candidate(), fingerprint.to_string());
        if execution.class() == Class::Timeout {
            // One long sleep can be the machine's fault. Any other failure is the subject's, even
            // once. It is not met until it is confirmed, or it would hide another worker's hang.
            let has_slept = execution.cpu_time() < self.target.timeout / 2;
            if has_slept && !self.state().findings.has(&failed) {
                (self.listener)(Progress::Reducing(&title));
                let again = self.target.repeat(execution)?;
                match again.class() {
                    Class::Timeout => {}
                    class if class == Class::Success || self.target.expected.excuses(&again) => {
                        self.count_expected(again.symptoms(), input);
                        let title = "a fresh process timed out".into();
                        if self.mishap(title, Fate::Finding, input, worker)? == Occurrence::First {
                            return Ok(false);
                        }
                    }
                    _ => return self.failed(&again, origin, worker),
                }
            }
            self.state().adaptive_timeout.hung();
        }
        if !self.state().findings.confirmed.meet(fingerprint, callers) {
            return Ok(true);
        }

        let is_ours =
            !self.artifacts.join(folder::name(failure::prefix(fingerprint), input)).exists();
        let said = failure::said(execution);
        let as_it_is = failure::unreduced(input, said.as_bytes(), Reduction::Partial);
        let as_it_is = Failure { backtrace: failed.frames(), ..as_it_is };
        let finding = self.save(failed.fingerprint, failed.callers, input, as_it_is, origin)?;
        let (execution, backtrace) = (execution.clone(), failed.backtrace);
        self.state().reductions.push(Unreduced { finding, execution, backtrace, is_ours });
        Ok(true)
    }

    /// An input counts once, though a scout may report it several times.
    pub(super) fn count_expected(&self, symptoms: &Symptoms, input: &[u8]) {
        let (expected, mut state) = (&self.target.expected, self.state());
        if expected.is_met(symptoms) && state.expected_inputs.insert(FxBuildHasher.hash_one(input))
        {
            expected.count(&mut state.expected_panics, symptoms, input);
        }
    }

    /// Stores the input among the artifacts, puts the finding in the report, and tells of it.
    pub(super) fn save(
        &self,
        fingerprint: Fingerprint,
        callers: Callers,
        input: &[u8],
        failure: Failure,
        origin: Origin<'_>,
    ) -> Result<Finding> {
        let (seconds, cpu_seconds) = (self.clock.seconds(), self.clock.cpu_seconds());
        let prefix = match failure.reduction {
            Reduction::ScoutOnly => failure::SCOUT_ONLY_PREFIX,
            _ => failure::prefix(&fingerprint),
        };
        let artifact = folder::add(self.artifacts, prefix, input)
            .map_err(failure::unsaved(&fingerprint, input))?;
        let finding = Finding {
            failure: Failure { debug: self.target.debug(input), ..failure },
            title: fingerprint.to_string(),
            replay: self.replay_command(&artifact),
            origin: origin.path().map(Into::into),
            hits: 1,
            fingerprint,
            callers,
            artifact,
            seconds,
            cpu_seconds,
        };
        self.publish(&finding);
        (self.listener)(Progress::Found(&finding));
        Ok(finding)
    }

    pub(super) fn publish(&self, finding: &Finding) {
        let mut state = self.state();
        state.findings.update(finding);
        if self.has_found_enough(&state) {
            state.end(Ending::Findings);
        }
    }

    pub(super) fn has_found_enough(&self, state: &State) -> bool {
        state.findings.len() >= if self.settings.stop_at_first { 1 } else { MOST_FINDINGS }
    }

    pub(super) fn replay_command(&self, artifact: &Path) -> String {
        let is_like_flag = artifact.as_os_str().as_encoded_bytes().starts_with(b"-");
        let gap = if is_like_flag { " -- " } else { " " };
        let replay = self.target.with_variables(&self.settings.commands.replay);
        format!("{replay}{gap}{}", storage::shell_word(artifact))
    }
}
