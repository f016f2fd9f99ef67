//! Writing a file so that nobody ever sees a part of it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// How the name of a file starts until it is whole.
pub(crate) const UNFINISHED: &str = ".macroonz-unfinished-";

/// Replaces the file at `path` in one step, and makes its folder if need be.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // The rename would replace a link, or a device such as `/dev/stdout`.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        if path.exists() && !path.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        // Not `tempfile_in`, whose files only their owner can read.
        let create = |path: &Path| fs::File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, create)?;
        file.write_all(bytes)?;
        file.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Error::io("write", path))
}
