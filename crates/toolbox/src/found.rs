//! A program that was found, and what identifies it in a report.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::Error;

/// A program that exists and starts:
///
/// ```
/// fn path(zig: &toolbox::Found) -> &std::path::Path {
///     zig.path()
/// }
/// ```
///
/// Only a [`Toolbox`](crate::Toolbox) can make one:
///
/// ```compile_fail,E0451
/// let zig = toolbox::Found { path: "/bin/zig".into(), version: None, hash: Default::default() };
/// ```
#[derive(Clone, Debug)]
pub struct Found {
    path: PathBuf,
    version: Option<String>,
    hash: OnceLock<String>,
}

impl Found {
    pub(crate) fn new(path: PathBuf, version: Option<String>) -> Found {
        Found { path, version, hash: OnceLock::new() }
    }

    /// Its absolute path. Links are not resolved, since a program may go by the name it is
    /// called with.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its version, such as `0.16.0`; or `unknown`, for a user's own program that printed none.
    pub fn version(&self) -> &str {
        self.version.as_deref().unwrap_or("unknown")
    }

    /// The BLAKE3 hash of the file, in hex. It is read on the first call only.
    pub fn hash(&self) -> Result<&str, Error> {
        if let Some(hash) = self.hash.get() {
            return Ok(hash);
        }
        let hash = File::open(&self.path)
            .and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()))
            .map_err(Error::io("read", &self.path))?;
        Ok(self.hash.get_or_init(|| hash.to_string()))
    }
}
