//! What can be wrong with a file.

use std::io;
use std::path::{Path, PathBuf};

/// Why a seed pack, a replay file, a report or a dictionary could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {flaw}", path.display())]
pub struct FileError {
    path: PathBuf,
    flaw: FileFlaw,
}

impl FileError {
    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What is wrong with it.
    pub fn flaw(&self) -> &FileFlaw {
        &self.flaw
    }
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileFlaw {
    /// The operating system would not read it.
    #[error("cannot read it: {0}")]
    Unreadable(io::Error),

    /// The operating system would not write it. What the path held before is still there.
    #[error("cannot write it: {0}")]
    Unwritable(io::Error),

    /// It passes one of its format's limits.
    #[error("it passes the limit of {limit} {unit}")]
    #[non_exhaustive]
    TooLarge {
        /// The limit.
        limit: u64,
        /// What the limit counts.
        unit: &'static str,
    },

    /// It is not well formed.
    #[error("line {line}: {cause}")]
    #[non_exhaustive]
    Malformed {
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },

    /// It does not say that it is of the format that was asked for.
    #[error("it is not a {expected} file: its `format` is {found}")]
    #[non_exhaustive]
    OtherFormat {
        /// The format that was asked for.
        expected: &'static str,
        /// What the file says, as JSON, or "missing".
        found: String,
    },

    /// It is of a version that this release does not read.
    #[error("it is a {format} file of version {found}, and this release reads version {known}")]
    #[non_exhaustive]
    UnknownVersion {
        /// The format.
        format: &'static str,
        /// What the file says, as JSON, or "missing".
        found: String,
        /// The version that this release reads.
        known: u32,
    },

    /// Its contents are not those that its hash was taken of.
    #[error("it was damaged or edited: its contents hash to {computed}, not to {recorded}")]
    #[non_exhaustive]
    Damaged {
        /// The hash in the file, or in its name.
        recorded: String,
        /// The hash of what it holds.
        computed: String,
    },
}

impl FileFlaw {
    pub(crate) fn at(self, path: &Path) -> FileError {
        FileError { path: path.into(), flaw: self }
    }
}

/// Refuses a file that has more than `limit` of `unit`.
pub fn check_size(
    path: &Path,
    size: usize,
    limit: u64,
    unit: &'static str,
) -> Result<(), FileError> {
    if size as u64 > limit { Err(FileFlaw::TooLarge { limit, unit }.at(path)) } else { Ok(()) }
}

/// Refuses a file whose recorded hash is not that of its contents.
pub fn check_hash(path: &Path, recorded: &str, computed: &str) -> Result<(), FileError> {
    if recorded == computed {
        return Ok(());
    }
    let recorded = recorded.escape_debug().to_string();
    Err(FileFlaw::Damaged { recorded, computed: computed.into() }.at(path))
}

/// The refusal of a file for what stands on one line.
pub fn malformed(path: &Path, line: usize, cause: String) -> FileError {
    FileFlaw::Malformed { line, cause }.at(path)
}

/// For `map_err`, after a [`read`](crate::read()) with this limit.
pub fn unread(path: &Path, limit: u64) -> impl FnOnce(io::Error) -> FileError {
    move |cause| match cause.kind() {
        io::ErrorKind::FileTooLarge => FileFlaw::TooLarge { limit, unit: "bytes" }.at(path),
        _ => FileFlaw::Unreadable(cause).at(path),
    }
}
