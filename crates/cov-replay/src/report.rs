//! What a replay found.

use std::fmt;

use crate::fingerprint::printable;
use crate::probe::Facts;
use crate::{Callers, Fingerprint, ProbeAnswer};

/// Whether a recorded failure came again, and what differs from when it was recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct ReplayReport {
    recorded: Fingerprint,
    verdict: ReplayVerdict,
    /// The recorded callers and the present ones, if only they differ.
    elsewhere: Option<[Callers; 2]>,
    changes: Vec<Change>,
}

/// What the recorded input does now.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplayVerdict {
    /// It fails the same way.
    Reproduced,
    /// It does not fail.
    PassesNow,
    /// It fails with this other fingerprint, or with the same one and other [`Callers`]. A panic
    /// whose line has moved is such a case.
    FailsAnotherWay(Fingerprint),
}

/// One thing that is not as the replay file records it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    kind: ChangeKind,
    was: String,
    now: String,
}

/// What can change between a failure and its replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// The probe's name.
    Probe,
    /// The subject's revision.
    Revision,
    /// The hash of the subject's program.
    Target,
    /// The release, commit or triple of rustc.
    Toolchain,
    /// The encoder's name or version.
    Encoder,
    /// The campaign, its revision and its budgets aside.
    Campaign,
}

impl ReplayReport {
    pub(crate) fn new(
        recorded: &Fingerprint,
        answer: ProbeAnswer,
        elsewhere: Option<[Callers; 2]>,
        was: &Facts,
        now: &Facts,
    ) -> ReplayReport {
        let verdict = match answer {
            ProbeAnswer::Pass => ReplayVerdict::PassesNow,
            ProbeAnswer::Fail(same) if same == *recorded && elsewhere.is_none() => {
                ReplayVerdict::Reproduced
            }
            ProbeAnswer::Fail(other) => ReplayVerdict::FailsAnotherWay(other),
        };
        let shown = |fact: Option<String>| fact.unwrap_or_else(|| "none".into());
        let changes = (rows(was).into_iter().zip(rows(now)))
            .filter(|(was, now)| was != now)
            .map(|((kind, was), (_, now))| Change { kind, was: shown(was), now: shown(now) })
            .collect();
        ReplayReport { recorded: recorded.clone(), verdict, elsewhere, changes }
    }

    /// What the input does now.
    pub fn verdict(&self) -> &ReplayVerdict {
        &self.verdict
    }

    /// What has changed, whatever the verdict.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }
}

fn rows(facts: &Facts) -> [(ChangeKind, Option<String>); 6] {
    let subject = facts.subject.as_ref();
    [
        (ChangeKind::Probe, Some(facts.probe.clone())),
        (ChangeKind::Revision, Some(facts.revision.clone())),
        (ChangeKind::Target, subject.map(|subject| subject.target.clone())),
        (ChangeKind::Toolchain, subject.map(|subject| subject.toolchain.clone())),
        (ChangeKind::Encoder, subject.and_then(|it| it.encoder.as_ref()).map(ToString::to_string)),
        (ChangeKind::Campaign, subject.map(|subject| subject.campaign.clone())),
    ]
}

impl Change {
    /// What has changed.
    pub fn kind(&self) -> ChangeKind {
        self.kind
    }

    /// What the replay file records.
    pub fn was(&self) -> &str {
        &self.was
    }

    /// What it is now.
    pub fn now(&self) -> &str {
        &self.now
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            ChangeKind::Probe => "probe",
            ChangeKind::Revision => "revision",
            ChangeKind::Target => "target",
            ChangeKind::Toolchain => "toolchain",
            ChangeKind::Encoder => "encoder",
            ChangeKind::Campaign => "campaign",
        };
        write!(f, "the {what} was {}, and is now {}", printable(&self.was), printable(&self.now))
    }
}

/// The verdict on one line, then an indented line for each change.
impl fmt::Display for ReplayReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let recorded = &self.recorded;
        match &self.verdict {
            ReplayVerdict::Reproduced => write!(f, "reproduced: {recorded}"),
            ReplayVerdict::PassesNow => write!(f, "passes now; it was {recorded}"),
            ReplayVerdict::FailsAnotherWay(now) => match &self.elsewhere {
                Some([was, is]) => write!(f, "fails another way: {now}, {is}; it was {was}"),
                None => write!(f, "fails another way: {now}; it was {recorded}"),
            },
        }?;
        self.changes.iter().try_for_each(|change| write!(f, "\n  {change}"))
    }
}
