//! The crate's error type.

use std::io;
use std::path::PathBuf;

/// Why a request could not be carried out. A child that ran and failed is not an error: see
/// [`Exit`](crate::Exit).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This program was asked to stop. The job was ended, or never started.
    #[error("interrupted")]
    Interrupted,

    /// The program could not be started.
    #[error("cannot start `{}`: {cause}", program.display())]
    #[non_exhaustive]
    Spawn {
        /// The program, as the job named it.
        program: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },

    /// A scratch folder could not be made.
    #[error("cannot make a scratch folder in `{}`: {cause}", root.display())]
    #[non_exhaustive]
    Scratch {
        /// The folder that was to hold it.
        root: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },

    /// The system's temporary folder has no room.
    #[error(
        "the temporary folder `{}` is full: make room there, or set TMPDIR to another folder",
        folder.display()
    )]
    #[non_exhaustive]
    TempFull {
        /// That folder.
        folder: PathBuf,
    },

    /// A system call that supervision rests on failed.
    #[error("cannot {action}: {cause}")]
    #[non_exhaustive]
    System {
        /// What was being done.
        action: &'static str,
        /// What the operating system said.
        cause: io::Error,
    },

    /// This host is not Linux.
    #[error("cannot {action} on {}: that needs Linux", std::env::consts::OS)]
    #[non_exhaustive]
    Unsupported {
        /// What was refused.
        action: &'static str,
    },
}
