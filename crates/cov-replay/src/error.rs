//! The crate's error type.

use crate::{Fingerprint, ProbeAnswer};

/// Why a probe could give no answer. That is neither a pass nor a failure.
pub type ProbeError = Box<dyn std::error::Error + Send + Sync>;

/// Why an input could not be reduced or replayed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This program was asked to stop.
    #[error("interrupted")]
    Interrupted,

    /// The probe gave no answer.
    #[error("the probe `{name}` could not run: {cause}")]
    #[non_exhaustive]
    Probe {
        /// The probe's name.
        name: String,
        /// What it said.
        cause: ProbeError,
    },

    /// The probe gave two answers for one input, so none of its answers can be trusted.
    #[error("the same input gave two answers: first {first}, then {second}")]
    #[non_exhaustive]
    Unstable {
        /// The first answer.
        first: Box<ProbeAnswer>,
        /// The second.
        second: Box<ProbeAnswer>,
    },

    /// The input does not fail.
    #[error("the input passes, so there is no failure to reduce")]
    Passes,

    /// Under the probe, the input does not fail as it was seen to.
    #[error("the failure did not come again: it was {observed}, and is now {now}")]
    #[non_exhaustive]
    NotReproduced {
        /// How it was seen to fail.
        observed: Box<Fingerprint>,
        /// What the probe says.
        now: Box<ProbeAnswer>,
    },

    /// The probe is tied to another revision than the one that earned the input.
    #[error("the input was earned at revision `{input}`, and the probe is tied to `{probe}`")]
    #[non_exhaustive]
    OtherRevision {
        /// The revision of the input's campaign.
        input: String,
        /// The probe's.
        probe: String,
    },

    /// The probe does not run the campaign, toolchain and build that the input was observed under.
    #[error("the probe does not run the subject that the input was observed on")]
    OtherSubject,

    /// A replay file could not be read or written.
    #[error(transparent)]
    File(#[from] storage::FileError),
}
