//! A question about bytes, and what its answers are tied to.

use std::fmt;

use cov_corpus::EncoderVersion;
use cov_exec::{Class, Execution, Subject, Supervisor, TargetId};
use cov_preflight::{CampaignId, ToolchainId};
use serde::{Deserialize, Serialize};

use crate::{Callers, Error, Fingerprint, ProbeError};

/// The name of the probe that only runs the subject.
const TARGET_PROBE: &str = "target";

/// What a probe says of an input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProbeAnswer {
    /// Nothing is wrong.
    Pass,
    /// It fails, in this way.
    Fail(Fingerprint),
}

impl fmt::Display for ProbeAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ProbeAnswer::Pass => f.write_str("a pass"),
            ProbeAnswer::Fail(fingerprint) => fingerprint.fmt(f),
        }
    }
}

/// Gives an answer, and the run that failed if there is one.
type Probe<'a> = Box<dyn FnMut(&[u8]) -> Result<(ProbeAnswer, Option<Execution>), ProbeError> + 'a>;

/// A probe from bytes to a pass or a failure's fingerprint, tied to a revision.
///
/// No reduction and no replay trusts it before it has [qualified](Self::qualify) on their input.
/// Its runs of a subject read no coverage, and spend none of the campaign's budgets.
pub struct ReductionProbeBinding<'a> {
    pub(crate) facts: Facts,
    pub(crate) subject: Option<&'a Subject>,
    supervisor: Option<&'a dyn Supervisor>,
    probe: Probe<'a>,
    /// The run behind the last answer, if it failed.
    failed: Option<Execution>,
}

impl<'a> ReductionProbeBinding<'a> {
    /// A probe of the caller's own, which tests the code at `revision`.
    pub fn new(
        name: impl Into<String>,
        revision: impl Into<String>,
        mut probe: impl FnMut(&[u8]) -> Result<ProbeAnswer, ProbeError> + 'a,
    ) -> Self {
        let facts = Facts { probe: name.into(), revision: revision.into(), subject: None };
        let probe = Box::new(move |input: &[u8]| Ok((probe(input)?, None)));
        ReductionProbeBinding { facts, subject: None, supervisor: None, probe, failed: None }
    }

    /// Runs the subject in a fresh process: an input fails if that run does not succeed.
    pub fn of_target(subject: &'a Subject, supervisor: &'a dyn Supervisor) -> Self {
        Self::of_property(subject, supervisor, TARGET_PROBE, |_| true)
    }

    /// Like [`of_target`](Self::of_target), but an input also fails, as the property `name`, if
    /// `holds` rejects its successful run.
    pub fn of_property(
        subject: &'a Subject,
        supervisor: &'a dyn Supervisor,
        name: &str,
        mut holds: impl FnMut(&Execution) -> bool + 'a,
    ) -> Self {
        let broken = Fingerprint::property(name);
        let probe = move |input: &[u8]| {
            let execution = subject.run(supervisor, input)?;
            let failure = Fingerprint::of(&execution, subject)
                .or_else(|| (!holds(&execution)).then(|| broken.clone()));
            let failed = (execution.class() != Class::Success).then_some(execution);
            Ok((failure.map_or(ProbeAnswer::Pass, ProbeAnswer::Fail), failed))
        };
        let facts = Facts { probe: name.into(), ..Facts::of_target(subject) };
        ReductionProbeBinding {
            facts,
            subject: Some(subject),
            supervisor: Some(supervisor),
            probe: Box::new(probe),
            failed: None,
        }
    }

    /// Takes a failed run of the subject for a pass, unless `counts` accepts it. A reduction then
    /// keeps what the fingerprint leaves out, such as a value in a panic's message.
    #[must_use]
    pub fn only_where(self, counts: impl Fn(&Execution) -> bool + 'a) -> Self {
        let mut inner = self.probe;
        let probe = move |input: &[u8]| match inner(input)? {
            (_, Some(failed)) if !counts(&failed) => Ok((ProbeAnswer::Pass, None)),
            answer => Ok(answer),
        };
        ReductionProbeBinding { probe: Box::new(probe), ..self }
    }

    /// Asks twice, and gives the answer only if it is the same both times.
    pub fn qualify(&mut self, input: &[u8]) -> Result<ProbeAnswer, Error> {
        let (first, second) = (self.ask(input)?, self.ask(input)?);
        if first != second {
            return Err(Error::Unstable { first: first.into(), second: second.into() });
        }
        Ok(first)
    }

    pub(crate) fn ask(&mut self, input: &[u8]) -> Result<ProbeAnswer, Error> {
        let answer;
        (answer, self.failed) =
            (self.probe)(input).map_err(|cause| match cause.downcast_ref() {
                Some(cov_exec::Error::Interrupted) => Error::Interrupted,
                _ => Error::Probe { name: self.facts.probe.clone(), cause },
            })?;
        Ok(answer)
    }

    /// The callers of the last answer, which was a failure with this fingerprint.
    pub(crate) fn callers(&self, fingerprint: &Fingerprint) -> Result<Callers, Error> {
        let (Some(subject), Some(supervisor), Some(failed)) =
            (self.subject, self.supervisor, &self.failed)
        else {
            return Ok(Callers::default());
        };
        let backtrace = subject.backtrace(supervisor, failed).map_err(|cause| match cause {
            cov_exec::Error::Interrupted => Error::Interrupted,
            _ => Error::Probe { name: self.facts.probe.clone(), cause: cause.into() },
        })?;
        Ok(Callers::of(fingerprint, &backtrace, subject))
    }

    /// Whether the input fails with this fingerprint and, if those are known, with like callers.
    pub(crate) fn fails_as(
        &mut self,
        input: &[u8],
        fingerprint: &Fingerprint,
        callers: &Callers,
    ) -> Result<bool, Error> {
        if !matches!(self.ask(input)?, ProbeAnswer::Fail(now) if now == *fingerprint) {
            return Ok(false);
        }
        let are_alike = |now: Callers| now.is_known() && now.is_like(callers);
        Ok(!callers.add_to(fingerprint) || are_alike(self.callers(fingerprint)?))
    }

    /// The [coarse](Fingerprint::coarse) fingerprint of the last answer.
    pub(crate) fn coarse(&self) -> Option<Fingerprint> {
        Some(Fingerprint::coarse(self.failed.as_ref()?, self.subject?))
    }
}

impl fmt::Debug for ReductionProbeBinding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReductionProbeBinding").field("facts", &self.facts).finish_non_exhaustive()
    }
}

/// Refuses a subject other than the one that an input was observed on.
pub(crate) fn check_custody(
    subject: &Subject,
    observed: (CampaignId, ToolchainId, TargetId),
) -> Result<(), Error> {
    let ready = subject.ready();
    if observed != (ready.campaign_id(), ready.toolchain_id(), subject.id()) {
        return Err(Error::OtherSubject);
    }
    Ok(())
}

/// What a probe's answers depend on, as a replay file records it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub(crate) probe: String,
    pub(crate) revision: String,
    pub(crate) subject: Option<SubjectFacts>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SubjectFacts {
    pub(crate) campaign: String,
    pub(crate) target: String,
    pub(crate) toolchain: String,
    pub(crate) encoder: Option<EncoderVersion>,
}

impl Facts {
    pub(crate) fn of_target(subject: &Subject) -> Facts {
        let (campaign, rustc) = (subject.ready().campaign(), subject.ready().toolchain());
        let (release, commit, triple) = (rustc.release(), rustc.commit(), rustc.triple());
        let subject = SubjectFacts {
            // The revision is a fact of its own, and the budgets change no answer.
            campaign: campaign
                .clone()
                .with_revision("")
                .with_budgets(Default::default())
                .id()
                .to_string(),
            target: subject.id().to_string(),
            toolchain: format!("rustc {release} ({commit}) for {triple}"),
            encoder: EncoderVersion::of(campaign),
        };
        let revision = campaign.revision().into();
        Facts { probe: TARGET_PROBE.into(), revision, subject: Some(subject) }
    }
}
