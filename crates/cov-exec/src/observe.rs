//! One supervised run, and its points.

use std::time::Duration;

use cov_preflight::{CampaignId, Reader, ToolchainId};
use supervisor::{Exit, Finished};

use crate::backtrace::Stack;
use crate::case::Case;
use crate::llvm::Indexed;
use crate::trial::Trial;
use crate::{Class, Error, PointSet, Subject, Supervisor, Symptoms, TargetId};

const PROFILE: &str = "case.profraw";

/// Exact candidate bytes, joined to what one fresh process did with them.
#[derive(Clone, Debug)]
pub struct Execution {
    candidate: Vec<u8>,
    campaign_id: CampaignId,
    toolchain_id: ToolchainId,
    target_id: TargetId,
    class: Class,
    finished: Finished,
    symptoms: Symptoms,
    address_space: Option<u64>,
    /// Of a run that passed its own time.
    pub(crate) samples: Vec<Stack>,
}

/// An [`Execution`], with its points if it succeeded:
///
/// ```
/// use cov_exec::{Execution, Observation, PointSet};
///
/// fn parts(observation: &mut Observation) -> (&Execution, Option<&PointSet>, u8) {
///     (observation.execution(), observation.points(), observation.candidate()[0])
/// }
/// ```
///
/// Only [`observe_rustc_profile`] makes one, so a run cannot be given another's points:
///
/// ```compile_fail,E0451
/// use cov_exec::{Execution, Observation, PointSet};
///
/// fn forge(execution: Execution, points: PointSet) -> Observation {
///     Observation { execution, points: Some(points) }
/// }
/// ```
///
/// Nor can its bytes be swapped:
///
/// ```compile_fail,E0594
/// fn swap(observation: &mut cov_exec::Observation) {
///     observation.candidate()[0] = 1;
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Observation {
    execution: Execution,
    points: Option<PointSet>,
}

/// Runs `candidate` in one fresh process of `subject`, and reads the coverage of a success.
///
/// It spends one attempt and the candidate's bytes, unless the process could not be run. An input
/// that panics or aborts takes further processes, which are not charged. Any number of threads may
/// observe one subject at once.
pub fn observe_rustc_profile(
    subject: &Subject,
    supervisor: &dyn Supervisor,
    candidate: &[u8],
) -> Result<Observation, Error> {
    let (ledger, bytes) = (subject.ledger(), candidate.len() as u64);
    let case = Case::new(subject)?;
    ledger.charge(1, bytes)?;
    let trial = case.execute(supervisor, candidate, Some(PROFILE));
    let trial = trial.inspect_err(|_| ledger.refund(bytes))?;
    let execution = case.judge(supervisor, candidate, trial)?;
    let points = (execution.class == Class::Success).then(|| read_points(subject, &case));
    let points = points.transpose()?;
    ledger.count(execution.class);
    Ok(Observation { execution, points })
}

fn read_points(subject: &Subject, case: &Case) -> Result<PointSet, Error> {
    let path = case.dir.join(PROFILE);
    if subject.ready().campaign().reader() == Reader::Llvm {
        // The tools would take a profile that was never written for one that reached nothing.
        if !path.metadata().is_ok_and(|profile| profile.len() > 0) {
            return Err(subject.bad_profile()(cov_map::Error::NoProfile));
        }
        let mut reached = Indexed::new(case, &[path])?.reached(subject)?;
        return reached.unmapped.pop().map(Error::UnmappedPoint).map_or(Ok(reached.points), Err);
    }
    let counters = subject.map().counters(&case.read_profile(&path)?);
    let counts = subject.map().region_counts(&counters.map_err(subject.bad_profile())?);
    let mut points = subject.no_points();
    subject.0.direct.credit(counts.iter().map(|&count| count != 0), &mut points);
    Ok(points)
}

impl Execution {
    pub(crate) fn new(
        subject: &Subject,
        candidate: &[u8],
        class: Class,
        Trial { finished, symptoms, samples, address_space, .. }: Trial,
    ) -> Self {
        Execution {
            candidate: candidate.into(),
            campaign_id: subject.ready().campaign_id(),
            toolchain_id: subject.ready().toolchain_id(),
            target_id: subject.id(),
            class,
            finished,
            symptoms,
            address_space,
            samples,
        }
    }
}

impl Observation {
    /// The run.
    pub fn execution(&self) -> &Execution {
        &self.execution
    }

    /// The points that it reached. Only a success has any, since a run that was cut short leaves
    /// counters that describe lines that never ran.
    pub fn points(&self) -> Option<&PointSet> {
        self.points.as_ref()
    }
}

/// Gives both types the same getters.
macro_rules! facts {
    ($($(#[$doc:meta])* $name:ident -> $type:ty = |$run:ident| $value:expr;)*) => {
        impl Execution {$(
            $(#[$doc])*
            pub fn $name(&self) -> $type {
                let $run = self;
                $value
            }
        )*}

        impl Observation {$(
            $(#[$doc])*
            pub fn $name(&self) -> $type {
                self.execution.$name()
            }
        )*}
    };
}

facts! {
    /// The bytes that were run, before any encoder.
    candidate -> &[u8] = |run| &run.candidate;
    /// The campaign that they were run in.
    campaign_id -> CampaignId = |run| run.campaign_id;
    /// The toolchain that was qualified for it.
    toolchain_id -> ToolchainId = |run| run.toolchain_id;
    /// The hash of the binary that ran.
    target_id -> TargetId = |run| run.target_id;
    /// What the supervisor made of its end.
    class -> Class = |run| run.class;
    /// How the process ended.
    exit -> Exit = |run| run.finished.exit;
    /// The last 256 KiB of its standard output.
    stdout_tail -> &[u8] = |run| &run.finished.stdout;
    /// The last 256 KiB of its standard error.
    stderr_tail -> &[u8] = |run| &run.finished.stderr;
    /// Its panic and its sanitizer's report, wherever in its output they stood, if anywhere.
    symptoms -> &Symptoms = |run| &run.symptoms;
    /// The most bytes that it had mapped, if it has [said so](crate::Binary::init_mark) and can
    /// start no other program.
    address_space -> Option<u64> = |run| run.address_space;
    /// Its user and system time.
    cpu_time -> Duration = |run| run.finished.cpu_time;
    /// The time from its start to its end.
    wall_time -> Duration = |run| run.finished.wall_time;
}
