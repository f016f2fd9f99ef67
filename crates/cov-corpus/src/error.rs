//! The crate's error type.

use cov_preflight::Budget;

use crate::FileError;

/// Why an observation was refused, or a seed pack could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The observation was made under another campaign.
    #[error("the observation belongs to another campaign; observe the input again under this one")]
    OtherCampaign,

    /// The observation was made with another toolchain.
    #[error("the observation was made with another toolchain; observe the input again")]
    OtherToolchain,

    /// The observation is of another build of the subject.
    #[error("the observation is of another build of the subject; observe the input again")]
    OtherTarget,

    /// Keeping the input would pass a ceiling. The corpus is as it was.
    #[error("keeping the input would pass the campaign's budget of {limit} {budget}")]
    #[non_exhaustive]
    Budget {
        /// The ceiling.
        budget: Budget,
        /// Its value.
        limit: u64,
    },

    /// An input could not be observed.
    #[error(transparent)]
    Exec(#[from] cov_exec::Error),

    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
}

impl Error {
    /// Whether one of the campaign's six budgets is the cause.
    pub fn is_budget(&self) -> bool {
        matches!(self, Error::Budget { .. } | Error::Exec(cov_exec::Error::Budget { .. }))
    }
}
