//! Folders of one input a file, as libFuzzer keeps them.
//!
//! A file is named by the SHA-1 of its bytes and appears in one step, so any number of runs can
//! add to one folder, and any of them can be killed.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// An input is held in memory several times over. A longer file is in the folder by mistake.
pub(crate) const LONGEST: u64 = 64 << 20;

/// Stores `input` in `folder` under its [`name`], unless that file is there, and waits for the disk.
pub(crate) fn add(folder: &Path, prefix: &str, input: &[u8]) -> Result<PathBuf> {
    let path = folder.join(name(prefix, input));
    if !path.exists() {
        write(&path, input)?;
    }
    Ok(path)
}

/// As [`add`] without the wait, as a search finds hundreds of inputs a second.
pub(crate) fn add_quickly(folder: &Path, input: &[u8]) -> Result<()> {
    let path = folder.join(name("", input));
    if path.exists() {
        return Ok(());
    }
    storage::write_unsynced(&path, input).map_err(Error::io("write", &path))
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    storage::write(path, bytes).map_err(Error::io("write", path))
}

/// Refuses before the work, and not after it. It makes the folder if need be, and removes the
/// half-written files of killed runs.
pub(crate) fn check_writable(folder: &Path) -> Result<()> {
    storage::check_writable(&folder.join(name("", b""))).map_err(Error::io("write in", folder))
}

/// As [`check_writable`], for one file.
pub(crate) fn check_file_writable(path: &Path) -> Result<()> {
    storage::check_writable(path).map_err(Error::io("write", path))
}

/// Whether there is nothing at `path`, not even a broken link. A run that shares a folder removes
/// an artifact once it has reduced it.
pub(crate) fn is_gone(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// The name that libFuzzer gives the file of `input`.
pub(crate) fn name(prefix: &str, input: &[u8]) -> String {
    format!("{prefix}{}", sha1_smol::Sha1::from(input).digest())
}

/// The input in the file at `path`.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    storage::read(path, LONGEST).map_err(Error::io("read", path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_libfuzzers_name() {
        let scratch = supervisor::Scratch::new().unwrap();
        let empty = add(scratch.path(), "", b"").unwrap();
        assert!(empty.ends_with("da39a3ee5e6b4b0d3255bfef95601890afd80709"));
    }
}
