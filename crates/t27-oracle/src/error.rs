//! Why a batch could not be judged at all.

use std::io;
use std::path::{Path, PathBuf};

use crate::name::EngineName;

/// A failure that is no single case's.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// An engine fails on a module that any engine can run.
    #[error("the engine `{engine}` does not work, even on a trivial module: {cause}")]
    Broken {
        /// The engine.
        engine: EngineName,
        /// What it did.
        cause: String,
    },
    /// A tool failed for a cause that is the machine's, such as a full disk.
    #[error("a tool failed because {cause}")]
    #[non_exhaustive]
    Machine {
        /// That cause.
        cause: &'static str,
    },
    /// Two engines of one oracle have the same name.
    #[error("two engines are called `{0}`")]
    DuplicateEngine(EngineName),
    /// An engine was asked to run with overflow that wraps, and has no such mode.
    #[error("the engine `{0}` has no mode in which overflow wraps")]
    CannotWrap(EngineName),
    /// A runner command has an open quote.
    #[error("cannot split the runner command `{0}` into words")]
    Runner(String),
    /// The file that describes an engine is wrong.
    #[error("`{}`: line {line}: {cause}", path.display())]
    #[non_exhaustive]
    Description {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A tool is missing, or will not do.
    #[error(transparent)]
    Tool(toolbox::Error),
    /// A program could not be started or watched.
    #[error(transparent)]
    Process(supervisor::Error),
    /// A file could not be read or written.
    #[error("cannot {action} `{}`: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// What was being done.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.to_owned(), cause }
    }
}

impl From<supervisor::Error> for Error {
    fn from(error: supervisor::Error) -> Self {
        match error {
            supervisor::Error::Interrupted => Self::Interrupted,
            other => Self::Process(other),
        }
    }
}

impl From<toolbox::Error> for Error {
    fn from(error: toolbox::Error) -> Self {
        match error {
            toolbox::Error::Interrupted => Self::Interrupted,
            other => Self::Tool(other),
        }
    }
}
