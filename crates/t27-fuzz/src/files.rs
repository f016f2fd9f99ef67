//! Reading a user's text files, and writing ours so that nobody sees half of one.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// A profile with a thousand triggers, or a module at the model's limit, is well below this.
pub(crate) const MAX_TEXT_BYTES: u64 = 4 << 20;

/// A report takes some 30 bytes for each failing case, so this is millions of them.
pub(crate) const MAX_REPORT_BYTES: u64 = 256 << 20;

/// Reads UTF-8 text of at most `limit` bytes, in its [`clean`] form.
pub(crate) fn read(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(Error::io("read", path))?;
    if bytes.len() as u64 > limit {
        return Err(Error::content(path, format!("it is larger than the limit of {limit} bytes")));
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
        Error::content(path, format!("line {line}: it is not UTF-8 text"))
    })?;
    Ok(clean(text))
}

/// The text without a byte-order mark, with each line ended by one line feed.
pub(crate) fn clean(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    text.lines().flat_map(|line| [line, "\n"]).collect()
}

/// Replaces or creates a file in one step, with the folders above it.
pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    replace(path, text).map_err(Error::io("write", path))
}

/// Checks that [`write`] could put a file there, and changes none.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    beside(path).map(drop).map_err(Error::io("write", path))
}

/// The file that `path` leads to, and a temporary file in the same folder.
fn beside(path: &Path) -> io::Result<(PathBuf, NamedTempFile)> {
    // Follows a symbolic link, which a rename would replace.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    if fs::metadata(&path).is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // `File::create_new` heeds the umask, where a plain temporary file would be private.
    let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    Ok((path, file))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let (path, mut file) = beside(path)?;
    if let Ok(existing) = fs::metadata(&path) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}

/// Whether a path that a stored file gave can only name something in that file's folder.
pub(crate) fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// Names a content: 48 bits of its hash, which is plenty to tell a user's files apart.
pub(crate) fn digest(content: impl AsRef<[u8]>) -> String {
    blake3::hash(content.as_ref()).to_hex()[..12].to_owned()
}
