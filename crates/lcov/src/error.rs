//! Why a tracefile was not read.

use std::io;

/// A tracefile that was refused. Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LcovError {
    /// The reader failed.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The file is longer than the caller allowed.
    #[error("the tracefile is longer than its budget of {budget} bytes")]
    #[non_exhaustive]
    OverBudget {
        /// The bytes that were allowed.
        budget: u64,
    },
    /// A line is longer than [`MAX_LINE_BYTES`](crate::MAX_LINE_BYTES).
    #[error("line {line} is longer than {} bytes", crate::MAX_LINE_BYTES)]
    #[non_exhaustive]
    LineTooLong {
        /// Which line.
        line: u64,
    },
    /// A record cannot be understood, or stands where it cannot.
    #[error("line {line}: {cause}, in `{text}`")]
    #[non_exhaustive]
    Malformed {
        /// Which line.
        line: u64,
        /// The start of that line.
        text: String,
        /// What is wrong with it.
        cause: String,
    },
}
