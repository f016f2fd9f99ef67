//! The crate's error types. Each message names the cause, and the mend where there is one.

use std::io;
use std::path::{Path, PathBuf};

use supervisor::Exit;

use crate::Tool;

/// Why a tool could not be found, identified or installed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This program was asked to stop.
    #[error("interrupted")]
    Interrupted,

    /// The environment does not say where the tool folder is.
    #[error("cannot find a cache folder for the tools: set MACROONZ_TOOLS or HOME")]
    NoFolder,

    /// Neither the tool folder nor `PATH` has the pinned version.
    #[error(
        "{tool} {version} is not in `{}` or on PATH: run `macroonz tools install {tool}`{}",
        folder.display(), list(passed_over)
    )]
    #[non_exhaustive]
    Missing {
        /// The tool.
        tool: Tool,
        /// The version that is needed.
        version: String,
        /// The tool folder.
        folder: PathBuf,
        /// The programs of that name which would not do.
        passed_over: Vec<(PathBuf, Flaw)>,
    },

    /// The program that a flag named will not do as that tool.
    #[error(
        "cannot use `{}` as {tool}: it {flaw}; name another, or drop the flag and run \
         `macroonz tools install {tool}`",
        path.display()
    )]
    #[non_exhaustive]
    Refused {
        /// The tool.
        tool: Tool,
        /// The program.
        path: PathBuf,
        /// What is wrong with it.
        flaw: Flaw,
    },

    /// A program that was to be identified, or its runner, cannot be run.
    #[error("cannot use `{}`: it {flaw}", path.display())]
    #[non_exhaustive]
    Unusable {
        /// The program or the runner.
        path: PathBuf,
        /// What is wrong with it.
        flaw: Flaw,
    },

    /// A Rust compiler did not say which it is.
    #[error("cannot identify the Rust compiler `{command}`: {cause}")]
    #[non_exhaustive]
    Rustc {
        /// The command that was to start it.
        command: String,
        /// What went wrong, in words.
        cause: String,
    },

    /// An install failed, and left nothing behind.
    #[error("cannot install {tool} {version}: {cause}{}", instead(*tool))]
    #[non_exhaustive]
    Install {
        /// The tool.
        tool: Tool,
        /// The version that was asked for.
        version: String,
        /// What went wrong, in words.
        cause: String,
    },

    /// A package's source could not be downloaded, and nothing was left behind.
    #[error("cannot download the source of {package}: {cause}")]
    #[non_exhaustive]
    Source {
        /// Its name and version.
        package: String,
        /// What went wrong, in words.
        cause: String,
    },

    /// A file or folder could not be read or written.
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

    /// A child process could not be supervised.
    #[error(transparent)]
    Supervisor(supervisor::Error),
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Io { action, path: path.into(), cause }
    }

    pub(crate) fn install(tool: Tool, version: &str, cause: impl Into<String>) -> Error {
        Error::Install { tool, version: version.into(), cause: cause.into() }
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

/// What is wrong with a program. It displays as a phrase to put after the program's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// There is no such file.
    #[error("does not exist")]
    Absent,

    /// It is a folder, say.
    #[error("is not a file")]
    NotAFile,

    /// We may not execute it.
    #[error("is not executable")]
    NotExecutable,

    /// The operating system would not start it.
    #[error("cannot be started: {0}")]
    CannotStart(io::Error),

    /// It hung, crashed or failed when asked for its version.
    #[error("{exit} when asked for its version{}", saying(said))]
    #[non_exhaustive]
    Failed {
        /// How it ended.
        exit: Exit,
        /// The start of what it printed.
        said: String,
    },

    /// It printed something other than a version.
    #[error("printed no version{}", saying(said))]
    #[non_exhaustive]
    NoVersion {
        /// The start of what it printed.
        said: String,
    },

    /// It is another version.
    #[error("is version {found}, not {wanted}")]
    #[non_exhaustive]
    WrongVersion {
        /// The version that it printed.
        found: String,
        /// The version that is needed.
        wanted: String,
    },
}

fn instead(tool: Tool) -> String {
    tool.own_copy().map(|how| format!("\n  to do without this install, {how}")).unwrap_or_default()
}

fn list(passed_over: &[(PathBuf, Flaw)]) -> String {
    passed_over.iter().map(|(path, flaw)| format!("\n  `{}` {flaw}", path.display())).collect()
}

/// Escaped, since a stranger's output must not steer the terminal.
fn saying(said: &str) -> String {
    if said.is_empty() { String::new() } else { format!(" (it said {said:?})") }
}
