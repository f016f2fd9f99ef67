//! The limits of the files that a run reads, and their errors.

use std::path::{Component, Path};

use crate::error::{Error, Result};

/// A profile with a thousand triggers, or a module at the model's limit, is well below this.
pub(crate) const MAX_TEXT_BYTES: u64 = 4 << 20;

/// A report takes some 30 bytes for each failing case, so this is millions of them.
pub(crate) const MAX_REPORT_BYTES: u64 = 256 << 20;

pub(crate) fn read(path: &Path, limit: u64) -> Result<String> {
    storage::read_text(path, limit).map_err(Error::io("read", path))
}

pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    storage::write(path, text).map_err(Error::io("write", path))
}

/// Whether a path that a stored file gave can only name something in that file's folder.
pub(crate) fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

/// Names a content: 48 bits of its hash, which is plenty to tell a user's files apart.
pub(crate) fn digest(content: impl AsRef<[u8]>) -> String {
    blake3::hash(content.as_ref()).to_hex()[..12].to_owned()
}
