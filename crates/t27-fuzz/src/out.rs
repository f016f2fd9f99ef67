//! The folder that a run writes to. It is locked, and only our own files in it are ever replaced.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files;

const LOCK: &str = ".lock";
const MANIFEST: &str = ".written.json";
const MANIFEST_FORMAT: u32 = 1;

/// What the last run wrote: each file's path in the folder, and the digest of its content.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    files: BTreeMap<String, String>,
}

pub(crate) struct OutFolder {
    path: PathBuf,
    lock: File,
}

impl OutFolder {
    pub(crate) fn lock(path: &Path) -> Result<Self> {
        let lock = fs::create_dir_all(path)
            .and_then(|()| File::options().append(true).create(true).open(path.join(LOCK)))
            .map_err(Error::io("write to", path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Locked { folder: path.to_owned() }),
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", path)(cause)),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Starts a new set of results, which takes the place of the last.
    pub(crate) fn results(&self) -> Results<'_> {
        let text = files::read(&self.path.join(MANIFEST), files::MAX_TEXT_BYTES);
        let manifest = text.ok().and_then(|text| serde_json::from_str::<Manifest>(&text).ok());
        let mut old =
            manifest.filter(|old| old.format == MANIFEST_FORMAT).unwrap_or_default().files;
        // A file that was edited since is the user's now.
        old.retain(|name, digest| {
            files::stays_inside(name)
                && fs::read(self.path.join(name)).is_ok_and(|now| files::digest(now) == *digest)
        });
        Results { folder: &self.path, old, new: BTreeMap::new() }
    }
}

impl Drop for OutFolder {
    /// Closing the file is not enough: a child that another thread is just starting holds it too.
    fn drop(&mut self) {
        drop(self.lock.unlock());
    }
}

pub(crate) struct Results<'a> {
    folder: &'a Path,
    old: BTreeMap<String, String>,
    new: BTreeMap<String, String>,
}

impl Results<'_> {
    /// Writes `STEM.EXTENSION`, or `STEM-2.EXTENSION` where a user's file has that name. Gives the
    /// path within the folder.
    pub(crate) fn write(&mut self, stem: &str, extension: &str, text: &str) -> Result<String> {
        let mut name = format!("{stem}.{extension}");
        for number in 2.. {
            let path = self.folder.join(&name);
            let same = || fs::read(&path).is_ok_and(|now| now == text.as_bytes());
            if self.old.remove(&name).is_some() || !path.exists() || same() {
                break;
            }
            name = format!("{stem}-{number}.{extension}");
        }
        files::write(&self.folder.join(&name), text)?;
        self.new.insert(name.clone(), files::digest(text));
        Ok(name)
    }

    /// Removes what the last run wrote and this one did not.
    pub(crate) fn finish(self) -> Result<()> {
        for name in self.old.keys() {
            let path = self.folder.join(name);
            fs::remove_file(&path).map_err(Error::io("remove", &path))?;
        }
        let manifest = Manifest { format: MANIFEST_FORMAT, files: self.new };
        let text = serde_json::to_string_pretty(&manifest).expect("a map of strings is JSON");
        files::write(&self.folder.join(MANIFEST), &text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_replaces_its_own_files_and_keeps_a_users() {
        let folder = tempfile::tempdir().unwrap();
        let read = |name: &str| fs::read_to_string(folder.path().join(name)).ok();
        let out = OutFolder::lock(folder.path()).unwrap();
        let mut first = out.results();
        for stem in ["cases/stale", "cases/edited", "cases/again"] {
            first.write(stem, "t27", "first").unwrap();
        }
        first.finish().unwrap();
        fs::write(folder.path().join("cases/edited.t27"), "mine").unwrap();
        fs::write(folder.path().join("cases/notes.t27"), "mine").unwrap();

        let mut second = out.results();
        assert_eq!(second.write("cases/again", "t27", "second").unwrap(), "cases/again.t27");
        assert_eq!(second.write("cases/edited", "t27", "second").unwrap(), "cases/edited-2.t27");
        second.finish().unwrap();
        assert_eq!(read("cases/stale.t27"), None);
        assert_eq!(read("cases/again.t27").unwrap(), "second");
        assert_eq!(read("cases/edited.t27").unwrap(), "mine");
        assert_eq!(read("cases/notes.t27").unwrap(), "mine");
    }

    #[test]
    fn a_second_run_is_refused_until_the_first_ends() {
        let folder = tempfile::tempdir().unwrap();
        let first = OutFolder::lock(folder.path()).unwrap();
        assert!(matches!(OutFolder::lock(folder.path()), Err(Error::Locked { .. })));
        drop(first);
        assert!(OutFolder::lock(folder.path()).is_ok());
    }
}
