//! The crate's error type.

use std::io;
use std::path::{Path, PathBuf};

use cov_preflight::Budget;
use supervisor::Exit;

use crate::Point;

/// Why a subject was not built or observed. A subject that ran and failed is not an error: see
/// [`Class`](crate::Class).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Going on would pass a ceiling of the campaign.
    #[error("that would pass the campaign's budget `{budget}`, which is {limit}")]
    Budget {
        /// Which one.
        budget: Budget,
        /// Its ceiling.
        limit: u64,
    },

    /// This program was asked to stop.
    #[error("interrupted")]
    Interrupted,

    /// A process could not be started or watched.
    #[error(transparent)]
    Process(supervisor::Error),

    /// A file or folder could not be used.
    #[error("cannot {action} `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was being done.
        action: &'static str,
        /// To what.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },

    /// cargo or an LLVM tool failed.
    #[error("`{command}` {exit}{}{said}", if said.is_empty() { "" } else { ":\n" })]
    #[non_exhaustive]
    Tool {
        /// The program and its subcommand.
        command: &'static str,
        /// How it ended.
        exit: Exit,
        /// Its standard error, unless that was shown already.
        said: String,
    },

    /// What cargo or an LLVM tool printed cannot be used.
    #[error("cannot use what `{command}` printed: {cause}")]
    #[non_exhaustive]
    Output {
        /// The program and its subcommand.
        command: &'static str,
        /// Why, in words.
        cause: String,
    },

    /// A name given to a build means nothing in the workspace.
    #[error("`{}` has no {what} `{name}`; it has: {}", manifest.display(), listed(known))]
    #[non_exhaustive]
    Unknown {
        /// The manifest.
        manifest: PathBuf,
        /// What was to be named, such as `binary`.
        what: &'static str,
        /// The name.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },

    /// Several packages of the workspace have a binary of that name.
    #[error(
        "several packages have a binary `{name}`; name one with --package: {}",
        listed(packages)
    )]
    #[non_exhaustive]
    AmbiguousBinary {
        /// The binary's name.
        name: String,
        /// The packages.
        packages: Vec<String>,
    },

    /// Two roots have one name or one folder, or a name is not a plain word.
    #[error("{name:?} cannot be a root: {cause}")]
    #[non_exhaustive]
    Root {
        /// The root's name.
        name: String,
        /// Why.
        cause: &'static str,
    },

    /// The binary's coverage map was refused.
    #[error("cannot read the coverage map of `{}`: {cause}", binary.display())]
    #[non_exhaustive]
    Map {
        /// The binary.
        binary: PathBuf,
        /// Why.
        cause: cov_map::Error,
    },

    /// No run could ever add a point.
    #[error(
        "no instrumented file of `{}` lies under a root: they are such as {examples:?}",
        binary.display()
    )]
    #[non_exhaustive]
    NothingUnderRoots {
        /// The binary.
        binary: PathBuf,
        /// The first few of its files.
        examples: Vec<PathBuf>,
    },

    /// A run succeeded, and its profile was refused.
    #[error(
        "`{}` succeeded, but its profile cannot be read: {cause}. \
         It must end by returning from `main` or by `process::exit`, on a disk with room",
        binary.display()
    )]
    #[non_exhaustive]
    Profile {
        /// The binary.
        binary: PathBuf,
        /// Why.
        cause: cov_map::Error,
    },

    /// `llvm-cov` reported a point that the direct reader does not find in the binary.
    #[error("`llvm-cov` reports {0}, which is not in the subject's coverage map")]
    UnmappedPoint(Point),

    /// The private copy of the subject is no longer what was hashed.
    #[error("the subject `{}` was changed after it was hashed", .0.display())]
    Swapped(PathBuf),

    /// The caller's supervisor called a run a success that did not end with a success code.
    #[error("the supervisor called it a success that the subject {0}")]
    FalseSuccess(Exit),

    /// Two point sets that were to be merged are of different subjects.
    #[error("those points belong to another subject")]
    ForeignPoints,
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Io { action, path: path.into(), cause }
    }
}

impl From<supervisor::Error> for Error {
    fn from(error: supervisor::Error) -> Error {
        match error {
            supervisor::Error::Interrupted => Error::Interrupted,
            other => Error::Process(other),
        }
    }
}

/// The standard output of a tool that must succeed.
pub(crate) fn output_of(command: &'static str, job: &supervisor::Job) -> Result<Vec<u8>, Error> {
    let finished = job.run()?;
    if finished.exit.success() {
        return Ok(finished.stdout);
    }
    let said = String::from_utf8_lossy(&finished.stderr).trim_end().into();
    Err(Error::Tool { command, exit: finished.exit, said })
}

fn listed(names: &[String]) -> String {
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
