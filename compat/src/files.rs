//! Listing and reading the files of a repository.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The files at any depth below `folder`, in order, by their paths from `root`.
pub(crate) fn below(root: &Path, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let (mut found, whole) = (Vec::new(), root.join(&folder));
    for entry in fs::read_dir(&whole).with_context(|| format!("cannot list {}", whole.display()))? {
        let path = folder.as_ref().join(entry?.file_name());
        found.extend(if root.join(&path).is_dir() { below(root, path)? } else { vec![path] });
    }
    found.sort();
    Ok(found)
}

/// Those of them that have this extension.
pub(crate) fn of_kind(root: &Path, folder: &str, extension: &str) -> Result<Vec<PathBuf>> {
    let mut found = below(root, folder)?;
    found.retain(|path| path.extension().is_some_and(|it| it == extension));
    Ok(found)
}

pub(crate) fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
