//! The crate's error type.

use std::io;
use std::path::PathBuf;

/// Why the compiler's coverage could not be followed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// The compiler's source could not be had.
    #[error(transparent)]
    Source(#[from] toolbox::Error),
    /// The Rust toolchain will not do.
    #[error(transparent)]
    Preflight(#[from] cov_preflight::Error),
    /// The compiler could not be built or observed.
    #[error(transparent)]
    Subject(cov_exec::Error),
    /// The corpus refused an input.
    #[error(transparent)]
    Corpus(#[from] cov_corpus::Error),
    /// The seed pack could not be read or written.
    #[error(transparent)]
    Pack(#[from] cov_corpus::FileError),
    /// The seed pack could not be kept from other runs.
    #[error("cannot lock `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Lock {
        /// The lock file, beside the pack.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// Another run has the seed pack.
    #[error("another run is using `{}`; wait for it, or choose another corpus", .0.display())]
    InUse(PathBuf),
    /// The pack holds the inputs of another campaign, which this one would replace.
    #[error("`{}` is not the corpus of a guided t27 run", .0.display())]
    ForeignPack(PathBuf),
    /// The compiler succeeded on no program, so nothing guided the run.
    #[error("t27c with coverage failed on every program; on the first it {0}")]
    NothingCompiles(String),
}

impl From<cov_exec::Error> for Error {
    fn from(error: cov_exec::Error) -> Error {
        match error {
            cov_exec::Error::Interrupted => Error::Interrupted,
            error => Error::Subject(error),
        }
    }
}

impl From<Error> for t27_fuzz::Error {
    fn from(error: Error) -> t27_fuzz::Error {
        match error {
            Error::Interrupted => t27_fuzz::Error::Interrupted,
            error => t27_fuzz::Error::Guide(error.into()),
        }
    }
}
