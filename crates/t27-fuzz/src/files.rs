//! The limits of the files that a run reads, and their errors.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};

/// A profile with a thousand triggers, or a module at the model's limit, is well below this.
pub(crate) const MAX_TEXT_BYTES: u64 = 4 << 20;

/// A report takes some 30 bytes for each failing case, so this is millions of them.
pub(crate) const MAX_REPORT_BYTES: u64 = 256 << 20;

/// Far deeper than anyone sorts modules. It ends a walk through a link that leads back up.
const MAX_FOLDER_DEPTH: usize = 16;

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

/// The `.t27` files under a folder, and what else it holds or hides, each in order. An error says
/// that it could not do `action` to a folder.
pub(crate) fn modules_under(
    folder: &Path,
    action: &'static str,
) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut found, mut passed_over) = (Vec::new(), Vec::new());
    find_files(folder, action, 0, &mut found, &mut passed_over)?;
    found.sort();
    passed_over.sort();
    Ok((found, passed_over))
}

fn find_files(
    folder: &Path,
    action: &'static str,
    depth: usize,
    found: &mut Vec<PathBuf>,
    passed_over: &mut Vec<PathBuf>,
) -> Result<()> {
    if depth > MAX_FOLDER_DEPTH {
        let cause = format!("it is more than {MAX_FOLDER_DEPTH} folders deep, which is the limit");
        return Err(Error::content(folder, cause));
    }
    let failed = || Error::io(action, folder);
    for entry in fs::read_dir(folder).map_err(failed())? {
        let entry = entry.map_err(failed())?;
        let path = entry.path();
        if entry.file_name().to_string_lossy().starts_with('.') {
            passed_over.push(path);
            continue;
        }
        // A link that leads nowhere may have been a whole folder of modules.
        let kind = fs::metadata(&path).map_err(Error::io("read", &path))?;
        if kind.is_dir() {
            find_files(&path, action, depth + 1, found, passed_over)?;
        } else if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("t27")) {
            passed_over.push(path);
        } else if kind.is_file() {
            found.push(path);
        } else {
            return Err(Error::content(&path, "it is not a regular file"));
        }
    }
    Ok(())
}
