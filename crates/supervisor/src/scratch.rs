//! Temporary folders that do not outlast their run, even one that was killed.
//!
//! Each is `ROOT/macroonz-scratch-RANDOM/`, holding the caller's folder and a file that the owner
//! keeps locked. The kernel releases the lock however the owner dies, so a lock that can be taken
//! marks a stale folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::{Error, host};

const PREFIX: &str = "macroonz-scratch-";
const LOCK: &str = "lock";
const CONTENTS: &str = "work";

/// A process that was just sent SIGKILL can still finish making a file, which fails a removal.
const REMOVAL_ATTEMPTS: usize = 5;

/// A live folder is without its lock only for an instant, so one this old has lost its owner.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

/// An empty, private folder that is removed on drop.
///
/// The first one that a process makes under a root also removes those that killed runs left
/// there. It never touches the folder of a live run.
///
/// ```
/// let scratch = supervisor::Scratch::new()?;
/// let file = scratch.path().join("case.t27");
/// std::fs::write(&file, "module m;")?;
/// drop(scratch);
/// assert!(!file.exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Scratch {
    outer: PathBuf,
    contents: PathBuf,
    _lock: File,
}

impl Scratch {
    /// Makes one in the system's temporary folder (`TMPDIR`), which must have room.
    pub fn new() -> Result<Scratch, Error> {
        Scratch::check_room()?;
        Scratch::new_in(std::env::temp_dir())
    }

    /// Refuses a temporary folder that is full. Call it before children that write there by
    /// themselves, whose failures would otherwise be blamed on them.
    pub fn check_room() -> Result<(), Error> {
        let folder = std::env::temp_dir();
        if host::is_full(&folder) { Err(Error::TempFull { folder }) } else { Ok(()) }
    }

    /// Makes one under `root`, which is created if need be.
    pub fn new_in(root: impl AsRef<Path>) -> Result<Scratch, Error> {
        let root = root.as_ref();
        Scratch::create(root).map_err(|cause| Error::Scratch { root: root.into(), cause })
    }

    /// The folder's absolute path.
    pub fn path(&self) -> &Path {
        &self.contents
    }

    fn create(root: &Path) -> io::Result<Scratch> {
        let root = std::path::absolute(root)?;
        fs::create_dir_all(&root)?;
        sweep_once(&root);

        let outer = tempfile::Builder::new().prefix(PREFIX).tempdir_in(&root)?;
        host::make_private(outer.path())?;
        // The file gets its name only once it is locked, so that no sweep can lock it first.
        let unnamed = outer.path().join("new-lock");
        let lock = File::create(&unnamed)?;
        lock.lock()?;
        fs::rename(unnamed, outer.path().join(LOCK))?;

        let contents = outer.path().join(CONTENTS);
        fs::create_dir(&contents)?;
        Ok(Scratch { outer: outer.keep(), contents, _lock: lock })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.outer);
    }
}

/// Sweeps a root only the first time, since it may be a large folder and used once a case.
fn sweep_once(root: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SWEPT.lock().unwrap_or_else(PoisonError::into_inner).insert(root.into()) {
        return;
    }
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_stale(&entry) {
            remove(&entry.path());
        }
    }
}

fn is_stale(entry: &fs::DirEntry) -> bool {
    let Ok(metadata) = entry.metadata() else { return false };
    if !metadata.is_dir() || !host::is_ours(&metadata) {
        return false;
    }
    match File::options().write(true).open(entry.path().join(LOCK)) {
        Ok(lock) => lock.try_lock().is_ok(),
        Err(error) => {
            let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
            error.kind() == ErrorKind::NotFound && age.is_some_and(|age| age > ABANDONED_AFTER)
        }
    }
}

/// The lock goes last, so that the next run finishes a removal that was cut short.
fn remove(outer: &Path) {
    if let Err(error) = remove_tree(&outer.join(CONTENTS)).and_then(|()| remove_tree(outer)) {
        // It costs only room, so no account needs it.
        tracing::warn!("cannot remove the scratch folder `{}`: {error}", outer.display());
    }
}

fn remove_tree(dir: &Path) -> io::Result<()> {
    let attempt = || match fs::remove_dir_all(dir) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    };
    for _ in 1..REMOVAL_ATTEMPTS {
        match attempt() {
            Ok(()) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => make_removable(dir),
            Err(_) => std::thread::yield_now(),
        }
    }
    attempt()
}

/// Takes back the right to empty folders that a child made read-only.
fn make_removable(dir: &Path) {
    if host::make_private(dir).is_err() {
        return;
    }
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_removable(&entry.path());
        }
    }
}
