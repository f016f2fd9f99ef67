//! What can go wrong between a user's project and a running scout.

use std::io;
use std::path::{Path, PathBuf};

/// Why a project could not be found, built or searched. A failure of the target is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No folder from this one upward holds a cargo-fuzz project.
    #[error(
        "found no fuzz/Cargo.toml in {} or above it; `macroonz cover init` starts one",
        start.display()
    )]
    #[non_exhaustive]
    NoProject {
        /// Where the search began.
        start: PathBuf,
    },
    /// The project has no target of that name.
    #[error("{} has no target `{name}`; it has: {}", manifest.display(), known.join(", "))]
    #[non_exhaustive]
    NoTarget {
        /// The project's manifest.
        manifest: PathBuf,
        /// The name asked for.
        name: String,
        /// The names that it has.
        known: Vec<String>,
    },
    /// The project uses something that has no counterpart here.
    #[error("{}: {what}", path.display())]
    #[non_exhaustive]
    Unsupported {
        /// The file that says so.
        path: PathBuf,
        /// What, and what to do about it.
        what: String,
    },
    /// Cargo or a parser refused a file of the project.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Manifest {
        /// The file.
        path: PathBuf,
        /// Their words.
        cause: String,
    },
    /// The project asks for nightly Rust or an old release, and no stable one can take its place.
    #[error("{reason}, and rustup has no stable toolchain; run `rustup toolchain install stable`")]
    #[non_exhaustive]
    NoStable {
        /// Why another toolchain was looked for.
        reason: String,
    },
    /// The compiler is too old for the code that is linked into a target.
    #[error(
        "a fuzz target needs Rust 1.85 or later, and this is {release}: \
         run `rustup toolchain install stable`, and set RUSTUP_TOOLCHAIN=stable"
    )]
    #[non_exhaustive]
    OldRust {
        /// Its release.
        release: String,
    },
    /// [`init`](crate::init) would have to overwrite something, or has nothing to fuzz.
    #[error("cannot start a fuzz project in {}: {cause}", folder.display())]
    #[non_exhaustive]
    Init {
        /// Where it would be.
        folder: PathBuf,
        /// What is in the way.
        cause: String,
    },
    /// The target's process failed apart from any input.
    #[error("the scout cannot run `{}`: {cause}", program.display())]
    #[non_exhaustive]
    Scout {
        /// The target.
        program: PathBuf,
        /// What happened.
        cause: String,
    },
    /// The target failed while it made a value of an input, or printed that.
    #[error("`{}` could not show the input: {cause}", program.display())]
    #[non_exhaustive]
    Decoding {
        /// The target.
        program: PathBuf,
        /// How it ended, and what it said.
        cause: String,
    },
    /// A file could not be used.
    #[error("cannot {action} `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was tried.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// The build failed.
    #[error(transparent)]
    Exec(cov_exec::Error),
    /// A process could not be started or watched.
    #[error(transparent)]
    Supervisor(supervisor::Error),
    /// The user pressed Ctrl-C.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Io { action, path: path.into(), cause }
    }

    pub(crate) fn manifest(path: &Path, cause: impl ToString) -> Error {
        Error::Manifest { path: path.into(), cause: cause.to_string().trim().into() }
    }
}

impl From<supervisor::Error> for Error {
    fn from(error: supervisor::Error) -> Error {
        match error {
            supervisor::Error::Interrupted => Error::Interrupted,
            other => Error::Supervisor(other),
        }
    }
}

impl From<cov_exec::Error> for Error {
    fn from(error: cov_exec::Error) -> Error {
        match error {
            cov_exec::Error::Interrupted => Error::Interrupted,
            other => Error::Exec(other),
        }
    }
}
