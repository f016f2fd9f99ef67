//! Failures: the first of each kind is confirmed, saved and reduced, and the rest are counted.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use cov_exec::{Class, Execution};
use cov_replay::{Fingerprint, ReductionBudget, Replay};

use super::Run;
use super::judge::Origin;
use crate::error::Result;
use crate::failure;
use crate::progress::Progress;
use crate::report::{Ending, Finding, Reduction};

/// The distinct failures that end a run. Nobody reads more, and the disk must not fill.
const MOST_FINDINGS: usize = 50;

/// The distinct messages of one panic site. Past these, the message is only echoing its input.
const MOST_AT_A_SITE: usize = 3;

/// The search waits for a reduction. `macroonz cover reduce` can take it further.
const REDUCTION_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Findings(BTreeMap<Fingerprint, Entry>);

struct Entry {
    hits: u64,
    /// Absent until its input is on disk.
    saved: Option<Finding>,
}

impl Findings {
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

    fn update(&mut self, finding: &Finding) {
        if let Some(entry) = self.0.get_mut(&finding.fingerprint) {
            entry.saved = Some(finding.clone());
        }
    }

    pub(super) fn len(&self) -> usize {
        self.0.values().filter(|entry| entry.saved.is_some()).count()
    }

    /// In the order of discovery.
    pub(super) fn saved(&self) -> Vec<Finding> {
        let counted = |entry: &Entry| Some(Finding { hits: entry.hits, ..entry.saved.clone()? });
        let mut findings: Vec<_> = self.0.values().filter_map(counted).collect();
        findings.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        findings
    }
}

impl Run<'_> {
    pub(super) fn failed(&self, failed: &Execution, origin: Origin<'_>) -> Result<()> {
        let Some(fingerprint) = Fingerprint::of(failed, &self.target.subject) else {
            return Ok(());
        };
        let (seconds, cpu_seconds) = (self.clock.seconds(), self.clock.cpu_seconds());
        let title = fingerprint.to_string();
        if failed.class() == Class::Timeout {
            // One timeout can be the machine's fault. Any other failure is the subject's, even
            // once. It is not met until it is confirmed, or it would hide another worker's hang.
            if !self.state().findings.0.contains_key(&fingerprint) {
                (self.listener)(Progress::Reducing(&title));
                let again = self.target.execute(failed.candidate())?;
                match again.class() {
                    Class::Timeout => {}
                    Class::Success => {
                        self.state().tally.unconfirmed_failures += 1;
                        return Ok(());
                    }
                    _ => return self.failed(&again, origin),
                }
            }
            self.state().patience.hung(failed.cpu_time());
        }
        if !self.state().findings.meet(&fingerprint) {
            return Ok(());
        }
        (self.listener)(Progress::Reducing(&title));

        // Saved as it is first, so that a kill in the middle of its reduction loses nothing.
        let prefix = failure::prefix(&fingerprint);
        let is_ours = !self.artifacts.has(prefix, failed.candidate());
        let artifact = self.artifacts.add(prefix, failed.candidate())?;
        let mut finding = Finding {
            replay: self.replay_command(&artifact),
            origin: origin.path().map(Into::into),
            failure: failure::unreduced(failed, Reduction::Partial),
            hits: 1,
            artifact: artifact.clone(),
            fingerprint,
            title,
            seconds,
            cpu_seconds,
        };
        self.publish(&finding);

        if let Some(replay) = self.reduce(failed, &finding.fingerprint)? {
            finding.failure = failure::record(self.target, &replay)?;
            finding.artifact = self.artifacts.add(prefix, replay.input())?;
            finding.replay = self.replay_command(&finding.artifact);
        } else {
            finding.failure.reduction = Reduction::Flaky;
            finding.failure.debug = self.target.debug(failed.candidate());
        }
        self.publish(&finding);
        if is_ours && artifact != finding.artifact {
            // Another run on this folder may have been quicker, and a file too many does no harm.
            let _ = std::fs::remove_file(artifact);
        }
        (self.listener)(Progress::Found(&finding));
        Ok(())
    }

    /// An input that an earlier run reduced is not reduced again.
    fn reduce(&self, failed: &Execution, fingerprint: &Fingerprint) -> Result<Option<Replay>> {
        let earlier =
            Replay::open(failure::replay_path(self.target, fingerprint, failed.candidate()));
        if let Some(earlier) = earlier.ok().filter(|earlier| earlier.fingerprint() == fingerprint) {
            return Ok(Some(earlier));
        }
        let short = self.state().patience.short();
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
