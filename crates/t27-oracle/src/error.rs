//! Why a batch could not be judged at all.

use std::io;
use std::path::PathBuf;

use crate::engine::EngineName;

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
    /// Two engines of one oracle have the same name.
    #[error("two engines are called `{0}`")]
    DuplicateEngine(EngineName),
    /// A file could not be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}
