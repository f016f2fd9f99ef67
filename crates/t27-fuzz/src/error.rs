//! Why something could not be checked.

use std::io;
use std::path::{Path, PathBuf};

/// A failure that leaves a question unanswered. A disagreement between engines is not one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// A file or folder could not be used.
    #[error("cannot {action} `{}`: {cause}", path.display())]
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
    #[error("`{}`: {cause}", path.display())]
    #[non_exhaustive]
    Content {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line.
        cause: String,
    },
    /// Another run is writing to the same folder.
    #[error("another run is using `{}`; wait for it, or choose another folder", folder.display())]
    #[non_exhaustive]
    Locked {
        /// The folder.
        folder: PathBuf,
    },
    /// The settings ask for something that cannot be done.
    #[error("{0}")]
    Settings(String),
    /// The reports are not the shards of one run.
    #[error("cannot merge: {0}")]
    Merge(String),
    /// The engines gave no answer that could be relied on.
    #[error("{0}")]
    Unjudged(String),
    /// A thread of ours panicked. Its message went to standard error.
    #[error("internal error while {0}")]
    Internal(String),
    /// The guide of a guided run failed.
    #[error(transparent)]
    Guide(Box<dyn std::error::Error + Send + Sync>),
    /// An outside program is missing.
    #[error(transparent)]
    Tool(#[from] toolbox::Error),
    /// An engine cannot run any case.
    #[error(transparent)]
    Oracle(t27_oracle::Error),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }

    pub(crate) fn content(path: &Path, cause: impl ToString) -> Self {
        Self::Content { path: path.to_owned(), cause: cause.to_string() }
    }
}

impl From<t27_oracle::Error> for Error {
    fn from(error: t27_oracle::Error) -> Self {
        match error {
            t27_oracle::Error::Interrupted => Self::Interrupted,
            error => Self::Oracle(error),
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
