//! The novelty frontier, and the only place where `InterestingBytes` are made.

use std::sync::Arc;

use cov_exec::{Observation, PointSet, Subject, Supervisor, TargetId, observe_rustc_profile};
use cov_preflight::{Budget, CoverageCampaign, ReadyPreflight};

use crate::{EncoderChange, Error, SeedPack};

/// The points that successful runs of one subject have reached, and the inputs that first did.
#[derive(Debug)]
pub struct CoverageCorpus {
    subject: Subject,
    frontier: PointSet,
    inputs: Vec<InterestingBytes>,
    retained_bytes: u64,
}

/// What a corpus made of an observation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Admission {
    /// The run succeeded and added a point. The corpus keeps its input.
    Interesting(InterestingBytes),
    /// The run succeeded, and all its points were known.
    Known,
    /// The run did not succeed, so it has no points.
    Failed,
}

impl CoverageCorpus {
    /// An empty corpus, under the budgets of the subject's campaign.
    pub fn new(subject: &Subject) -> CoverageCorpus {
        let frontier = subject.no_points();
        CoverageCorpus { subject: subject.clone(), frontier, inputs: Vec::new(), retained_bytes: 0 }
    }

    /// Keeps the observed input if its run succeeded and added a point. After an error, the corpus
    /// is exactly as it was, and a smaller input may still fit.
    pub fn admit(&mut self, observation: &Observation) -> Result<Admission, Error> {
        let Some(points) = points_of(observation, &self.subject)? else {
            return Ok(Admission::Failed);
        };
        let new_points = points.count_not_in(&self.frontier);
        if new_points == 0 {
            return Ok(Admission::Known);
        }

        let bytes = observation.candidate();
        let retained_bytes = self.retained_bytes + bytes.len() as u64;
        for (budget, needed) in [
            (Budget::Points, (self.frontier.len() + new_points) as u64),
            (Budget::RetainedCases, self.inputs.len() as u64 + 1),
            (Budget::RetainedBytes, retained_bytes),
        ] {
            let limit = self.campaign().budgets().limit(budget);
            if needed > limit {
                return Err(Error::Budget { budget, limit });
            }
        }

        self.frontier.merge(points)?;
        self.retained_bytes = retained_bytes;
        let earned = InterestingBytes {
            bytes: bytes.into(),
            new_points,
            ready: self.subject.ready().clone(),
            target: self.subject.id(),
        };
        self.inputs.push(earned.clone());
        Ok(Admission::Interesting(earned))
    }

    /// Observes each input of a pack again, in order and at the campaign's expense, and admits it
    /// like any other. After an error, the corpus holds what it had admitted until then.
    pub fn warm_start(
        &mut self,
        pack: &SeedPack,
        supervisor: &dyn Supervisor,
    ) -> Result<WarmStart, Error> {
        let encoder_change = pack.encoder_change(self.campaign());
        let mut start = WarmStart { admitted: 0, known: 0, failed: Vec::new(), encoder_change };
        for input in pack.inputs() {
            let observation = observe_rustc_profile(&self.subject, supervisor, input)?;
            match self.admit(&observation)? {
                Admission::Interesting(_) => start.admitted += 1,
                Admission::Known => start.known += 1,
                Admission::Failed => start.failed.push(observation),
            }
        }
        Ok(start)
    }

    /// The retained inputs, in the order of their admission.
    pub fn inputs(&self) -> &[InterestingBytes] {
        &self.inputs
    }

    /// The frontier: every point that a retained input reached.
    pub fn points(&self) -> &PointSet {
        &self.frontier
    }

    /// The sum of the retained inputs' lengths.
    pub fn retained_bytes(&self) -> u64 {
        self.retained_bytes
    }

    /// The retained inputs as a pack.
    pub fn seed_pack(&self) -> SeedPack {
        SeedPack::new(self.campaign(), &self.inputs)
    }

    fn campaign(&self) -> &CoverageCampaign {
        self.subject.ready().campaign()
    }
}

/// The points of a successful run, once the observation is known to be of this subject.
pub(crate) fn points_of<'a>(
    observation: &'a Observation,
    subject: &Subject,
) -> Result<Option<&'a PointSet>, Error> {
    if observation.campaign_id() != subject.ready().campaign_id() {
        Err(Error::OtherCampaign)
    } else if observation.toolchain_id() != subject.ready().toolchain_id() {
        Err(Error::OtherToolchain)
    } else if observation.target_id() != subject.id() {
        Err(Error::OtherTarget)
    } else {
        Ok(observation.points())
    }
}

/// What became of a pack's inputs.
#[derive(Debug)]
#[must_use = "a seed may have failed"]
pub struct WarmStart {
    admitted: usize,
    known: usize,
    failed: Vec<Observation>,
    encoder_change: Option<EncoderChange>,
}

impl WarmStart {
    /// How many added a point.
    pub fn admitted(&self) -> usize {
        self.admitted
    }

    /// How many succeeded and added none.
    pub fn known(&self) -> usize {
        self.known
    }

    /// The runs that did not succeed.
    pub fn failed(&self) -> &[Observation] {
        &self.failed
    }

    /// Says so if the pack was made for another encoder.
    pub fn encoder_change(&self) -> Option<&EncoderChange> {
        self.encoder_change.as_ref()
    }
}

/// An input whose successful run added a point to a [`CoverageCorpus`].
///
/// Its bytes can be read:
///
/// ```
/// fn first(earned: &cov_corpus::InterestingBytes) -> u8 {
///     earned.bytes()[0]
/// }
/// # // The examples below fail on any error, so this one uses their other names.
/// # let _ = serde_json::from_str::<()>("null");
/// ```
///
/// But they cannot be changed,
///
/// ```compile_fail,E0594
/// fn forge(earned: &mut cov_corpus::InterestingBytes) {
///     earned.bytes()[0] = 0;
/// }
/// ```
///
/// or swapped for others,
///
/// ```compile_fail,E0451
/// use cov_corpus::InterestingBytes;
///
/// fn forge(earned: InterestingBytes) -> InterestingBytes {
///     InterestingBytes { bytes: vec![0].into(), ..earned }
/// }
/// ```
///
/// and no value comes from plain bytes, from nothing, or from a file:
///
/// ```compile_fail,E0277
/// let _: cov_corpus::InterestingBytes = vec![0u8].into();
/// ```
///
/// ```compile_fail,E0277
/// let _: cov_corpus::InterestingBytes = Default::default();
/// ```
///
/// ```compile_fail,E0277
/// let _ = serde_json::from_str::<cov_corpus::InterestingBytes>("{}");
/// ```
#[derive(Clone, Debug)]
pub struct InterestingBytes {
    bytes: Arc<[u8]>,
    new_points: usize,
    ready: ReadyPreflight,
    target: TargetId,
}

impl InterestingBytes {
    /// The candidate, before any encoder.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many points it added: at least one.
    pub fn new_points(&self) -> usize {
        self.new_points
    }

    /// The campaign and the toolchain under which it did.
    pub fn ready(&self) -> &ReadyPreflight {
        &self.ready
    }

    /// The build of the subject in which it did.
    pub fn target_id(&self) -> TargetId {
        self.target
    }
}

impl AsRef<[u8]> for InterestingBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
