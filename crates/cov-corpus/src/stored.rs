//! Reading and writing the files of this crate, of `cov-replay` and of `cov-fuzz`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Why a seed pack, a replay file or a dictionary could not be read or written.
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

/// A versioned JSON format.
#[derive(Debug)]
pub struct Format {
    /// The value of the key `format`.
    pub name: &'static str,
    /// The value of the key `version`.
    pub version: u32,
    /// The size of the largest file that is read, and so of the largest that is written.
    pub max_bytes: u64,
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Heading {
    format: Option<serde_json::Value>,
    version: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct Headed<'a, T> {
    format: &'static str,
    version: u32,
    #[serde(flatten)]
    body: &'a T,
}

impl Format {
    /// Reads a file. The heading is judged first, since another version may have any shape.
    pub fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<T, FileError> {
        let bytes = read_limited(path, self.max_bytes)?;
        self.parse(without_mark(&bytes)).map_err(|flaw| flaw.at(path))
    }

    fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, FileFlaw> {
        let Heading { format, version } = serde_json::from_slice(json).map_err(malformed)?;
        let show = |value: Option<serde_json::Value>| {
            value.map_or_else(|| "missing".into(), |value| value.to_string())
        };
        if format != Some(self.name.into()) {
            return Err(FileFlaw::OtherFormat { expected: self.name, found: show(format) });
        }
        if version != Some(self.version.into()) {
            let (format, known) = (self.name, self.version);
            return Err(FileFlaw::UnknownVersion { format, found: show(version), known });
        }
        serde_json::from_slice(json).map_err(malformed)
    }

    /// Writes a file whole or not at all, making its folder if need be.
    pub fn write<T: Serialize>(&self, path: &Path, body: &T) -> Result<(), FileError> {
        let unwritable = |cause| FileFlaw::Unwritable(cause).at(path);
        let headed = Headed { format: self.name, version: self.version, body };
        let mut json = serde_json::to_vec_pretty(&headed).map_err(|e| unwritable(e.into()))?;
        json.push(b'\n');
        check_size(json.len(), self.max_bytes, path)?;
        write_whole(path, |file| file.write_all(&json).and_then(|()| file.sync_all()))
            .map_err(unwritable)
    }
}

/// Refuses a file whose recorded hash is not that of its contents.
pub fn check_hash(path: &Path, recorded: &str, computed: &str) -> Result<(), FileError> {
    if recorded == computed {
        return Ok(());
    }
    let recorded = recorded.escape_debug().to_string();
    Err(FileFlaw::Damaged { recorded, computed: computed.into() }.at(path))
}

fn malformed(error: serde_json::Error) -> FileFlaw {
    let (line, column) = (error.line(), error.column());
    let text = error.to_string();
    let cause = text.trim_end_matches(&format!(" at line {line} column {column}"));
    let cause = if error.is_eof() { "the file ends too soon" } else { cause };
    FileFlaw::Malformed { line, cause: cause.into() }
}

pub(crate) fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

pub(crate) fn read_limited(path: &Path, limit: u64) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| FileFlaw::Unreadable(cause).at(path))?;
    check_size(bytes.len(), limit, path)?;
    Ok(bytes)
}

pub(crate) fn check_size(len: usize, limit: u64, path: &Path) -> Result<(), FileError> {
    if len as u64 > limit {
        return Err(FileFlaw::TooLarge { limit, unit: "bytes" }.at(path));
    }
    Ok(())
}

/// How the name of a file starts until it is whole.
pub const UNFINISHED: &str = ".macroonz-unfinished-";

/// Replaces the file at `path` in one step by what `fill` writes, and makes its folder if need be.
pub fn write_whole(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // The rename would replace a link, or a device such as `/dev/stdout`.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    if fs::metadata(&path).is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // `File::create_new` honours the umask, where a temporary file would be private.
    let create = |name: &Path| File::create_new(name);
    let mut file = tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, create)?;
    fill(file.as_file_mut())?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
