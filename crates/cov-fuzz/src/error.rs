//! Why something could not be checked.

use std::io;
use std::path::{Path, PathBuf};

use cov_preflight::Budget;

/// A failure that leaves a question unanswered. A subject that fails is not one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// A budget of the campaign has no room for the next step.
    #[error("the campaign's budget `{budget}`, which is {limit}, is spent")]
    #[non_exhaustive]
    Budget {
        /// Which one.
        budget: Budget,
        /// Its ceiling.
        limit: u64,
    },
    /// A file or folder could not be used.
    #[error("cannot {action} `{}`: {cause}", shown(path))]
    #[non_exhaustive]
    Io {
        /// What was being done.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A file does not hold what it should.
    #[error("`{}`: {cause}", shown(path))]
    #[non_exhaustive]
    Content {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        cause: String,
    },
    /// An input failed, and could not be saved. The message is all that is left of it.
    #[error("{cause}; it was to hold the input \"{input}\", which fails: {title}")]
    #[non_exhaustive]
    Unsaved {
        /// How it fails.
        title: String,
        /// The input, escaped as in a byte string.
        input: String,
        /// Why it was not saved.
        cause: Box<Error>,
    },
    /// A report could not be read or written.
    #[error(transparent)]
    File(#[from] storage::FileError),
    /// The settings ask for something that cannot be done.
    #[error("{0}")]
    Settings(String),
    /// A thread of ours panicked. Its message went to standard error.
    #[error("internal error in a worker")]
    Internal,
    /// The campaign or the toolchain was refused.
    #[error(transparent)]
    Preflight(#[from] cov_preflight::Error),
    /// The subject could not be built, run or measured.
    #[error(transparent)]
    Exec(cov_exec::Error),
    /// The corpus refused an observation.
    #[error(transparent)]
    Corpus(cov_corpus::Error),
    /// A failure could not be reduced or replayed.
    #[error(transparent)]
    Replay(#[from] cov_replay::Error),
    /// A cargo-fuzz target could not be built or driven.
    #[error(transparent)]
    Cargo(#[from] cov_cargo::Error),
    /// A process could not be supervised.
    #[error(transparent)]
    Supervisor(#[from] supervisor::Error),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }

    pub(crate) fn content(path: &Path, cause: impl ToString) -> Self {
        Self::Content { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn failed_again(path: &Path) -> Self {
        Self::content(path, "the input passed, and then failed when it ran again")
    }
}

impl From<cov_exec::Error> for Error {
    fn from(error: cov_exec::Error) -> Self {
        match error {
            cov_exec::Error::Interrupted => Self::Interrupted,
            cov_exec::Error::Budget { budget, limit } => Self::Budget { budget, limit },
            error => Self::Exec(error),
        }
    }
}

impl From<cov_corpus::Error> for Error {
    fn from(error: cov_corpus::Error) -> Self {
        match error {
            cov_corpus::Error::Budget { budget, limit, .. } => Self::Budget { budget, limit },
            error => Self::Corpus(error),
        }
    }
}

/// On one line, since a corpus can come from anywhere and a CI log obeys the start of a line.
pub(crate) fn shown(path: &Path) -> String {
    path.to_string_lossy().replace('\n', "\\n")
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
