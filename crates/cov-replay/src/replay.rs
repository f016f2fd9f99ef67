//! The replay file.

use std::path::Path;

use cov_exec::{Execution, Subject};
use serde::{Deserialize, Serialize};
use storage::{Format, check_hash};

use crate::probe::{Facts, check_custody};
use crate::{
    Callers, Error, Fingerprint, ProbeAnswer, Reduction, ReductionEnd, ReductionProbeBinding,
    ReplayReport,
};

const FORMAT: Format = Format::new("macroonz-replay", 1, Replay::MAX_FILE_BYTES);

/// An input, how it fails, and what that was seen with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replay(Stored);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Stored {
    fingerprint: Fingerprint,
    #[serde(default, skip_serializing_if = "is_unknown")]
    callers: Callers,
    seen_with: Facts,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    limit: Option<Limit>,
    reduction: Reduction,
    input_blake3: String,
    #[serde(with = "hex")]
    input: Vec<u8>,
}

/// The limit that a failure passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// On time, in milliseconds.
    TimeoutMs(u64),
    /// On memory, in MiB.
    MemoryMib(u64),
}

fn is_unknown(callers: &Callers) -> bool {
    !callers.is_known()
}

impl Replay {
    /// A file is read whole. This is room for an input of nearly 128 MiB.
    pub const MAX_FILE_BYTES: u64 = 256 << 20;

    pub(crate) fn new(
        input: Vec<u8>,
        fingerprint: Fingerprint,
        callers: Callers,
        reduction: Reduction,
        seen_with: Facts,
    ) -> Replay {
        let input_blake3 = blake3::hash(&input).to_string();
        Replay(Stored {
            fingerprint,
            callers,
            seen_with,
            limit: None,
            reduction,
            input_blake3,
            input,
        })
    }

    /// Records a failed run as it is, without running anything: for a failure that comes and goes,
    /// or that there is no time to reduce.
    pub fn unreduced(failed: &Execution, subject: &Subject) -> Result<Replay, Error> {
        check_custody(subject, (failed.campaign_id(), failed.toolchain_id(), failed.target_id()))?;
        let fingerprint = Fingerprint::of(failed, subject).ok_or(Error::Passes)?;
        let input = failed.candidate().to_vec();
        let end = ReductionEnd::NotTried;
        let reduction = Reduction { original_len: input.len(), probes: 0, end };
        Ok(Replay::new(
            input,
            fingerprint,
            Callers::default(),
            reduction,
            Facts::of_target(subject),
        ))
    }

    /// Reads a replay file, and checks its input against its hash.
    pub fn open(path: impl AsRef<Path>) -> Result<Replay, Error> {
        let stored: Stored = FORMAT.read(path.as_ref())?;
        check_hash(path.as_ref(), &stored.input_blake3, &blake3::hash(&stored.input).to_hex())?;
        Ok(Replay(stored))
    }

    /// Writes a replay file, whole or not at all. By custom its name ends in `.replay.json`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(FORMAT.write(path.as_ref(), &self.0)?)
    }

    /// Asks the probe about the input, twice. An error is no verdict: nothing was checked.
    pub fn run(&self, binding: &mut ReductionProbeBinding<'_>) -> Result<ReplayReport, Error> {
        let mut answer = binding.qualify(self.input())?;
        let (recorded, mut elsewhere) = (self.fingerprint(), None);
        if let ProbeAnswer::Fail(now) = &answer {
            if now == recorded && self.callers().is_known() {
                let now = Some(binding.callers(now)?).filter(|now| !now.is_like(self.callers()));
                elsewhere = now.map(|now| [self.callers().clone(), now]);
            } else if recorded.is_placed_by(now) || binding.coarse().as_ref() == Some(recorded) {
                answer = ProbeAnswer::Fail(recorded.clone());
            }
        }
        Ok(ReplayReport::new(recorded, answer, elsewhere, &self.0.seen_with, &binding.facts))
    }

    /// The candidate, before any encoder.
    pub fn input(&self) -> &[u8] {
        &self.0.input
    }

    /// How it failed.
    pub fn fingerprint(&self) -> &Fingerprint {
        &self.0.fingerprint
    }

    /// Where it failed, if that was known.
    pub fn callers(&self) -> &Callers {
        &self.0.callers
    }

    /// The same record, of a failure that passed this limit.
    #[must_use]
    pub fn with_limit(self, limit: Option<Limit>) -> Replay {
        Replay(Stored { limit, ..self.0 })
    }

    /// The limit that it passed, if that was recorded.
    pub fn limit(&self) -> Option<Limit> {
        self.0.limit
    }

    /// The revision at which it failed.
    pub fn revision(&self) -> &str {
        &self.0.seen_with.revision
    }

    /// How it was reduced.
    pub fn reduction(&self) -> &Reduction {
        &self.0.reduction
    }
}
