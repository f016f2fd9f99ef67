//! Failures: the first of each kind is confirmed, saved and reduced, and the rest are counted.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use cov_exec::{Class, Execution};
use cov_replay::{Fingerprint, ReductionBudget, Replay};

use super::Run;
use super::judge::Origin;
use super::mishaps::{Fate, Occurrence};
use crate::error::Result;
use crate::progress::Progress;
use crate::report::{Ending, Failure, Finding, Reduction};
use crate::{failure, folder};

/// The distinct failures that end a run. Nobody reads more, and the disk must not fill.
const MOST_FINDINGS: usize = 50;

/// The distinct messages of one panic site. Past these, the message is only echoing its input.
const MOST_AT_A_SITE: usize = 3;

/// The search waits for a reduction. `macroonz cover reduce` can take it further.
const REDUCTION_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Findings {
    confirmed: Kinds,
    /// One of these is reported only until a fresh process fails the same way.
    in_scouts: Kinds,
}

#[derive(Default)]
struct Kinds(BTreeMap<Fingerprint, Entry>);

struct Entry {
    hits: u64,
    /// Absent until its input is on disk.
    saved: Option<Finding>,
}

impl Kinds {
    /// Counts a failure. True for the first of its kind, which the caller must then see to.
    fn meet(&mut self, fingerprint: &Fingerprint) -> bool {
        let site = fingerprint.site();
        let at_site = || self.0.keys().filter(|known| site.is_some() && known.site() == site);
        let stand_in = at_site().nth(MOST_AT_A_SITE - 1);
        let key = stand_in.filter(|_| !self.0.contains_key(fingerprint)).unwrap_or(fingerprint);
        let entry = self.0.entry(key.clone()).or_insert(Entry { hits: 0, saved: None });
        entry.hits += 1;
        entry.hits == 1
    }

    fn saved(&self) -> impl Iterator<Item = (&Finding, u64)> {
        self.0.values().filter_map(|entry| Some((entry.saved.as_ref()?, entry.hits)))
    }
}

impl Findings {
    /// True for the first of a kind that no fresh process has shown.
    pub(super) fn meet_in_scout(&mut self, fingerprint: &Fingerprint) -> bool {
        !self.confirmed.0.contains_key(fingerprint) && self.in_scouts.meet(fingerprint)
    }

    fn update(&mut self, finding: &Finding) {
        let kinds = match finding.failure.reduction {
            Reduction::ScoutOnly => &mut self.in_scouts,
            _ => &mut self.confirmed,
        };
        if let Some(entry) = kinds.0.get_mut(&finding.fingerprint) {
            entry.saved = Some(finding.clone());
        }
    }

    fn reported(&self) -> impl Iterator<Item = (&Finding, u64)> {
        let is_alone = |(finding, _): &(&Finding, u64)| {
            self.confirmed.saved().all(|(other, _)| other.fingerprint != finding.fingerprint)
        };
        self.confirmed.saved().chain(self.in_scouts.saved().filter(is_alone))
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
    /// Whether the failure stands. The first timeout that does not come again does not.
    pub(super) fn failed(
        &self,
        failed: &Execution,
        origin: Origin<'_>,
        worker: usize,
    ) -> Result<bool> {
        let Some(fingerprint) = Fingerprint::of(failed, &self.target.subject) else {
            return Ok(false);
        };
        let (input, title) = (failed.candidate(), fingerprint.to_string());
        if failed.class() == Class::Timeout {
            // One timeout can be the machine's fault. Any other failure is the subject's, even
            // once. It is not met until it is confirmed, or it would hide another worker's hang.
            if !self.state().findings.confirmed.0.contains_key(&fingerprint) {
                (self.listener)(Progress::Reducing(&title));
                let again = self.target.execute(input)?;
                match again.class() {
                    Class::Timeout => {}
                    Class::Success => {
                        let title = "a fresh process timed out".into();
                        if self.mishap(title, Fate::Finding, input, worker)? == Occurrence::First {
                            return Ok(false);
                        }
                    }
                    _ => return self.failed(&again, origin, worker),
                }
            }
            self.state().adaptive_timeout.hung(failed.cpu_time());
        }
        if !self.state().findings.confirmed.meet(&fingerprint) {
            return Ok(true);
        }
        (self.listener)(Progress::Reducing(&title));

        // Saved as it is first, so that a kill in the middle of its reduction loses nothing.
        let prefix = failure::prefix(&fingerprint);
        let first = self.artifacts.join(folder::name(prefix, input));
        let is_ours = !first.exists();
        let said = failure::said(failed);
        let as_it_is = failure::unreduced(input, said.as_bytes(), Reduction::Partial);
        let mut finding = self.save(fingerprint, input, as_it_is, origin)?;

        if let Some(replay) = self.reduce(failed, &finding.fingerprint)? {
            finding.failure = failure::record(self.target, &replay)?;
            finding.artifact = folder::add(self.artifacts, prefix, replay.input())?;
            finding.replay = self.replay_command(&finding.artifact);
        } else {
            finding.failure.reduction = Reduction::Flaky;
            finding.failure.debug = self.target.debug(input);
        }
        self.publish(&finding);
        if is_ours && first != finding.artifact {
            // Another run on this folder may have been quicker, and a file too many does no harm.
            let _ = std::fs::remove_file(first);
        }
        (self.listener)(Progress::Found(&finding));
        Ok(true)
    }

    /// Stores the input among the artifacts, and puts the finding in the report.
    pub(super) fn save(
        &self,
        fingerprint: Fingerprint,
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
            title: fingerprint.to_string(),
            replay: self.replay_command(&artifact),
            origin: origin.path().map(Into::into),
            hits: 1,
            fingerprint,
            artifact,
            failure,
            seconds,
            cpu_seconds,
        };
        self.publish(&finding);
        Ok(finding)
    }

    /// An input that an earlier run reduced is not reduced again.
    fn reduce(&self, failed: &Execution, fingerprint: &Fingerprint) -> Result<Option<Replay>> {
        // A replay file that does not open only costs the reduction, which writes it anew.
        let earlier =
            Replay::open(failure::replay_path(self.target, fingerprint, failed.candidate()));
        if let Some(earlier) = earlier.ok().filter(|earlier| earlier.fingerprint() == fingerprint) {
            return Ok(Some(earlier));
        }
        let short = self.state().adaptive_timeout.short();
        let budget = ReductionBudget::default().with_time(REDUCTION_TIME);
        failure::reduce(self.target, failed, short, budget)
    }

    fn publish(&self, finding: &Finding) {
        let mut state = self.state();
        state.findings.update(finding);
        if self.settings.stop_at_first || state.findings.len() >= MOST_FINDINGS {
            state.end(Ending::Findings);
        }
    }

    fn replay_command(&self, artifact: &Path) -> String {
        let is_like_flag = artifact.as_os_str().as_encoded_bytes().starts_with(b"-");
        let gap = if is_like_flag { " -- " } else { " " };
        format!("{}{gap}{}", self.settings.commands.replay, storage::shell_word(artifact))
    }
}
