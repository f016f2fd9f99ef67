//! Finding the inputs in the folders that a user names.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use cov_replay::Replay;

use crate::account::{Omission, OmissionKind};
use crate::error::{Error, Result, shown};
use crate::failure::REPLAY_SUFFIX;
use crate::folder;

/// A corpus is often a repository, whose own records are no inputs.
const VERSION_CONTROL: [&str; 5] = [".bzr", ".git", ".hg", ".jj", ".svn"];

/// What keeps an empty folder in version control.
const PLACEHOLDERS: [&str; 2] = [".gitkeep", ".keep"];

/// A file that holds an input.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct InputFile {
    pub(crate) len: u64,
    pub(crate) path: PathBuf,
}

/// All that is in some folders. Each entry is in one of the two lists, or is an error.
#[derive(Default)]
pub(crate) struct Listing {
    /// Shortest first.
    pub(crate) files: Vec<InputFile>,
    pub(crate) omissions: Vec<Omission>,
}

impl Listing {
    /// A file of any name is an input, at any depth and behind any link.
    pub(crate) fn of(folders: &[impl AsRef<Path>]) -> Result<Self> {
        let mut listing = Self::default();
        let mut pending: Vec<PathBuf> = folders.iter().map(|path| path.as_ref().into()).collect();
        let mut entered = HashSet::new();
        while let Some(folder) = pending.pop() {
            let unread = || Error::io("read the folder", &folder);
            // A link can lead back to a folder whose inputs are listed already.
            if entered.insert(folder.canonicalize().map_err(unread())?) {
                for entry in fs::read_dir(&folder).map_err(unread())? {
                    pending.extend(listing.note(entry.map_err(unread())?.path())?);
                }
            }
        }
        listing.files.sort();
        listing.omissions.sort_by(|a, b| a.what.cmp(&b.what));
        Ok(listing)
    }

    /// As [`Listing::of`], for a task that would check nothing if there were no input.
    pub(crate) fn of_some(folders: &[PathBuf]) -> Result<Self> {
        let listing = Self::of(folders)?;
        if listing.files.is_empty() {
            let names: Vec<_> = folders.iter().map(|path| format!("`{}`", shown(path))).collect();
            return Err(Error::Settings(format!("there is no input in {}", names.join(" or "))));
        }
        Ok(listing)
    }

    /// Gives `path` back if it is a folder to enter.
    fn note(&mut self, path: PathBuf) -> Result<Option<PathBuf>> {
        let name = path.file_name().unwrap_or_default();
        let metadata = match fs::metadata(&path) {
            // Neither is the user's: a run's half-written file, and an artifact that it reduced.
            _ if storage::is_unfinished(name) => return Ok(None),
            Err(_) if folder::is_gone(&path) => return Ok(None),
            metadata => metadata.map_err(Error::io("read", &path))?,
        };
        if metadata.is_file() && metadata.len() == 0 && PLACEHOLDERS.iter().any(|it| name == *it) {
            // It holds nothing that could be left unchecked.
        } else if metadata.is_file() {
            self.files.push(InputFile { len: metadata.len(), path });
        } else if !metadata.is_dir() {
            return Err(Error::content(&path, "a pipe, a socket or a device is no input"));
        } else if VERSION_CONTROL.iter().any(|known| name == *known) {
            let why = "it belongs to version control";
            self.omissions.push(Omission::chosen(OmissionKind::Files, shown(&path), why));
        } else {
            return Ok(Some(path));
        }
        Ok(None)
    }
}

/// The input that a file stands for, and its record if it is a replay file.
pub(crate) fn read_input(file: &Path) -> Result<(Vec<u8>, Option<Replay>)> {
    match record_in(file)? {
        Some(record) => Ok((record.input().to_vec(), Some(record))),
        None => Ok((folder::read(file)?, None)),
    }
}

/// The record in `file`, if that has the name of a replay file.
pub(crate) fn record_in(file: &Path) -> Result<Option<Replay>> {
    let is_record = file.to_string_lossy().ends_with(REPLAY_SUFFIX);
    Ok(is_record.then(|| Replay::open(file)).transpose()?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn each_entry_is_an_input_an_omission_or_an_error() {
        let scratch = supervisor::Scratch::new().unwrap();
        let at = |name: &str| scratch.path().join(name);
        for name in ["in/.a", "in/.hidden/b", "in/.git/c", "in/.macroonz-unfinished-x", "far/d"] {
            storage::write(&at(name), "input").unwrap();
        }
        symlink(at("far"), at("in/link")).unwrap();
        symlink(at("in"), at("far/back")).unwrap();

        let listing = Listing::of(&[at("in")]).unwrap();
        let files: Vec<_> = listing.files.into_iter().map(|file| file.path).collect();
        assert_eq!(files, ["in/.a", "in/.hidden/b", "in/link/d"].map(at));
        let omitted: Vec<_> = listing.omissions.iter().map(|it| PathBuf::from(&it.what)).collect();
        assert_eq!(omitted, [at("in/.git")]);

        let _socket = UnixListener::bind(at("far/s")).unwrap();
        let refusal = Listing::of(&[at("in")]).err().unwrap().to_string();
        assert!(
            refusal.ends_with("link/s`: a pipe, a socket or a device is no input"),
            "{refusal}"
        );
    }
}
