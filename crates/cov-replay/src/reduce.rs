//! A bounded reduction, from either of its two doors to a replay.

use std::fmt;
use std::time::{Duration, Instant};

use cov_corpus::InterestingBytes;
use cov_exec::Execution;
use serde::{Deserialize, Serialize};

use crate::probe::check_custody;
use crate::shrink::shrink;
use crate::{Error, FailureKind, Fingerprint, ProbeAnswer, ReductionProbeBinding, Replay};

/// Some seconds of fresh processes, and enough for an input whose core has a hundred bytes.
const DEFAULT_PROBES: u64 = 2_000;

/// What a person will wait for one finding. It is what ends the reduction of a hang.
const DEFAULT_TIME: Duration = Duration::from_secs(30);

/// A result replaces the original, so it must not be one that fails only by chance. A failure at a
/// limit is slow, and is confirmed once.
const CONFIRMATIONS: usize = 8;

/// Failures that a large enough input causes by its size. The least such input is at the limit, and
/// fails or passes with the machine's load and the placing of the stack.
const BY_LIMIT: [FailureKind; 4] = [
    FailureKind::StackOverflow,
    FailureKind::Timeout,
    FailureKind::MemoryExhaustion,
    FailureKind::ResourceExhaustion,
];

/// Up to this length it is an input's contents that pass a limit, and not its size.
const SMALL_INPUT: usize = 256;

/// The bounds of a reduction: by default 2,000 candidates and 30 seconds.
///
/// Three probes are outside both: two that qualify the binding, and one that confirms the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ReductionBudget {
    probes: u64,
    time: Duration,
}

impl Default for ReductionBudget {
    fn default() -> ReductionBudget {
        ReductionBudget { probes: DEFAULT_PROBES, time: DEFAULT_TIME }
    }
}

impl ReductionBudget {
    /// Tries at most this many candidates.
    pub fn with_probes(self, probes: u64) -> ReductionBudget {
        ReductionBudget { probes, ..self }
    }

    /// Starts no candidate once the earlier ones have taken this long.
    pub fn with_time(self, time: Duration) -> ReductionBudget {
        ReductionBudget { time, ..self }
    }
}

/// How an input was reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reduction {
    pub(crate) original_len: usize,
    pub(crate) probes: u64,
    pub(crate) end: ReductionEnd,
}

impl Reduction {
    /// The length of the input that it started from.
    pub fn original_len(&self) -> usize {
        self.original_len
    }

    /// How many candidates it tried.
    pub fn probes(&self) -> u64 {
        self.probes
    }

    /// Why it ended.
    pub fn end(&self) -> ReductionEnd {
        self.end
    }
}

/// Why a reduction ended. It displays as a phrase for the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReductionEnd {
    /// Deleting any one byte, or making it `0`, loses the failure.
    Minimal,
    /// A smaller input fails too, but so near a limit that it might not fail every time.
    ClearOfLimit,
    /// The budget of probes cut it short.
    OutOfProbes,
    /// The budget of time cut it short.
    OutOfTime,
    /// The smaller input did not fail again, so the original was kept.
    Unconfirmed,
    /// None was made, and the failure was seen only once.
    NotTried,
}

impl fmt::Display for ReductionEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            ReductionEnd::Minimal => "no single byte can go",
            ReductionEnd::ClearOfLimit => "left large enough to pass the limit by a margin",
            ReductionEnd::OutOfProbes => "cut short by the budget of probes",
            ReductionEnd::OutOfTime => "cut short by the budget of time",
            ReductionEnd::Unconfirmed => "not reduced: the smaller input did not fail again",
            ReductionEnd::NotTried => "not reduced",
        })
    }
}

/// Reduces coverage-earned bytes that fail the probe, which must be tied to their revision.
///
/// The failure's fingerprint rules: the result fails the same way, whatever its coverage. It is
/// plain bytes, and never `InterestingBytes`.
pub fn compose_reduce_replay(
    earned: &InterestingBytes,
    binding: &mut ReductionProbeBinding<'_>,
    budget: ReductionBudget,
) -> Result<Replay, Error> {
    let ready = earned.ready();
    let revision = ready.campaign().revision();
    if revision != binding.facts.revision {
        let (input, probe) = (revision.into(), binding.facts.revision.clone());
        return Err(Error::OtherRevision { input, probe });
    }
    if let Some(subject) = binding.subject {
        check_custody(subject, (ready.campaign_id(), ready.toolchain_id(), earned.target_id()))?;
    }
    match binding.qualify(earned.bytes())? {
        ProbeAnswer::Pass => Err(Error::Passes),
        ProbeAnswer::Fail(fingerprint) => reduce(earned.bytes(), fingerprint, binding, budget),
    }
}

/// Reduces the input of a run that did not succeed, with a probe that runs the same subject.
pub fn reduce_failure(
    failed: &Execution,
    binding: &mut ReductionProbeBinding<'_>,
    budget: ReductionBudget,
) -> Result<Replay, Error> {
    let seen = Replay::unreduced(failed, binding.subject.ok_or(Error::OtherSubject)?)?;
    let observed = seen.fingerprint().clone();
    match binding.qualify(seen.input())? {
        ProbeAnswer::Fail(same) if same == observed => reduce(seen.input(), same, binding, budget),
        now => Err(Error::NotReproduced { observed: observed.into(), now: now.into() }),
    }
}

/// `binding` has just been asked about `original`.
fn reduce(
    original: &[u8],
    fingerprint: Fingerprint,
    binding: &mut ReductionProbeBinding<'_>,
    budget: ReductionBudget,
) -> Result<Replay, Error> {
    let callers = binding.callers(&fingerprint)?;
    let (started, mut probes) = (Instant::now(), 0);
    let mut input = original.to_vec();
    // Inputs that failed on the way, each an eighth shorter than the one before.
    let mut milestones = vec![input.clone()];
    let stopped = shrink(&mut input, |candidate| {
        if probes >= budget.probes {
            return Err(Ok(ReductionEnd::OutOfProbes));
        }
        if started.elapsed() >= budget.time {
            return Err(Ok(ReductionEnd::OutOfTime));
        }
        probes += 1;
        // One that fails in another way is not kept: the original fails already, and is reported.
        let fails = binding.fails_as(candidate, &fingerprint, &callers).map_err(Err)?;
        if fails && milestones.last().is_some_and(|last| candidate.len() * 8 <= last.len() * 7) {
            milestones.push(candidate.into());
        }
        Ok(fails)
    });
    let mut end = stopped.err().unwrap_or(Ok(ReductionEnd::Minimal))?;
    if BY_LIMIT.contains(&fingerprint.kind()) && input.len() > SMALL_INPUT {
        let half_again = milestones.iter().rposition(|it| it.len() * 2 >= input.len() * 3);
        input = milestones.swap_remove(half_again.unwrap_or(0));
        if end == ReductionEnd::Minimal {
            end = ReductionEnd::ClearOfLimit;
        }
    }
    let confirmations = if BY_LIMIT.contains(&fingerprint.kind()) { 1 } else { CONFIRMATIONS };
    for _ in 0..confirmations {
        if input != original && !binding.fails_as(&input, &fingerprint, &callers)? {
            (input, end) = (original.to_vec(), ReductionEnd::Unconfirmed);
        }
    }
    let reduction = Reduction { original_len: original.len(), probes, end };
    Ok(Replay::new(input, fingerprint, callers, reduction, binding.facts.clone()))
}
