//! What can go wrong, and the places of a description.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

/// Why a description was not read, or a model not tested at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The description could not be read.
    #[error("cannot read `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The description is wrong, or does not fit the model.
    #[error("{place}: {cause}")]
    #[non_exhaustive]
    Description {
        /// Where.
        place: Place,
        /// What is wrong there.
        cause: String,
    },
    /// No instruction can be run, for this reason.
    #[error("cannot test the model: {0}")]
    Machine(String),
    /// The pinned zig was not found.
    #[error(transparent)]
    Tool(#[from] toolbox::Error),
    /// A child could not be started, or the run was interrupted.
    #[error(transparent)]
    Supervisor(#[from] supervisor::Error),
}

/// A place in a description. It displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    path: Arc<Path>,
    line: usize,
    column: usize,
}

impl Place {
    pub(crate) fn new(path: &Arc<Path>, line: usize, column: usize) -> Self {
        Self { path: Arc::clone(path), line, column }
    }

    pub(crate) fn error(&self, cause: impl Into<String>) -> Error {
        Error::Description { place: self.clone(), cause: cause.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}

/// The first reason for which a term of a description is refused. Only a place in the model is
/// kept, since the term's own is not in any file.
pub(crate) fn reason(error: rule_lang::Error) -> String {
    let rule_lang::Error::Refused(reasons) = &error else { return error.to_string() };
    match (reasons[0].message(), reasons[0].span()) {
        (message, span) if span.path().as_os_str().is_empty() => message.into(),
        (message, span) => format!("{message}, at {span}"),
    }
}
