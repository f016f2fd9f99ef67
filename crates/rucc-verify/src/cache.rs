//! Proofs that need not be made again. Nothing else is kept: no refutation, and no giving up.
//!
//! A proof is a small file that is named after its key and repeats it. Whatever is not exactly
//! that file is a miss, so damage, or an entry of another version, costs one proof's time and
//! a warning. Its time of modification says when it was last used, and a run that adds proofs
//! removes those that have long been idle.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};
use std::time::{Duration, SystemTime};

/// Part of every key and of every entry, so that an entry of another format is never read.
const FORMAT: &str = "rucc-verify proof 1";

/// A proof's time of use is kept to a day, so that a warm run writes nothing.
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A proof that no run has used for this many days is of a rule or a version that is gone.
const MAX_IDLE_DAYS: u32 = 30;

/// About 400 MB in disk blocks, and a hundred times what a compiler's rules need.
const MAX_ENTRIES: usize = 100_000;

/// The hash of everything that a proof rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(blake3::Hash);

impl Key {
    pub(crate) fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Key {
        let mut hasher = blake3::Hasher::new();
        for part in [FORMAT, env!("CARGO_PKG_VERSION")].into_iter().chain(parts) {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
        }
        Key(hasher.finalize())
    }

    fn entry(self) -> String {
        format!("{FORMAT}\n{}\n", self.0)
    }
}

#[derive(Debug)]
pub(crate) struct Cache {
    folder: Option<PathBuf>,
    /// The first failure of each kind: one cause can strike every entry.
    unread: OnceLock<String>,
    unwritten: OnceLock<String>,
    pruned: Once,
}

impl Cache {
    pub(crate) fn new(folder: Option<PathBuf>) -> Cache {
        Cache { folder, unread: OnceLock::new(), unwritten: OnceLock::new(), pruned: Once::new() }
    }

    pub(crate) fn holds(&self, key: Key) -> bool {
        let Some(folder) = &self.folder else { return false };
        let (path, entry) = (folder.join(key.0.to_string()), key.entry());
        let cause = match regular(&path).and_then(|()| storage::read(&path, entry.len() as u64)) {
            Ok(found) if found == entry.as_bytes() => {
                // A folder that cannot be written cannot be pruned either.
                if idle_time(&path).is_some_and(|idle| idle > DAY) {
                    drop(File::open(&path).and_then(|file| file.set_modified(SystemTime::now())));
                }
                return true;
            }
            Ok(_) => "it is damaged".into(),
            Err(cause) => match cause.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => return false,
                ErrorKind::FileTooLarge => "it is damaged".into(),
                _ => cause.to_string(),
            },
        };
        self.unread.get_or_init(|| format!("did not use the proof `{}`: {cause}", path.display()));
        false
    }

    pub(crate) fn keep(&self, key: Key) {
        let Some(folder) = &self.folder else { return };
        self.prune(folder);
        let path = folder.join(key.0.to_string());
        if let Err(cause) =
            regular(&path).and_then(|()| storage::write_unsynced(&path, key.entry()))
        {
            self.unwritten
                .get_or_init(|| format!("cannot keep proofs in `{}`: {cause}", folder.display()));
        }
    }

    /// Once in a run, and only in one that adds a proof, since only that makes the folder grow.
    fn prune(&self, folder: &Path) {
        self.pruned.call_once(|| prune(folder, MAX_ENTRIES));
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        self.unread.get().into_iter().chain(self.unwritten.get()).cloned().collect()
    }
}

/// Removes the proofs that have long been idle, and the idlest of those past `most`. The folder
/// may hold a user's own files, so nothing goes that is not exactly a proof. What cannot be
/// removed costs only room.
fn prune(folder: &Path, most: usize) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let key = Key(blake3::Hash::from_hex(entry.file_name().as_encoded_bytes()).ok()?);
        Some((idle_time(&entry.path())?, entry.path(), key))
    });
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_key(|(idle, ..)| *idle);
    let kept = entries.partition_point(|(idle, ..)| *idle <= DAY * MAX_IDLE_DAYS).min(most);
    for (_, path, key) in &entries[kept..] {
        let entry = key.entry();
        if storage::read(path, entry.len() as u64).is_ok_and(|found| found == entry.as_bytes()) {
            drop(fs::remove_file(path));
        }
    }
}

/// How long ago a regular file was last used.
fn idle_time(path: &Path) -> Option<Duration> {
    let metadata = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(metadata.modified().ok()?.elapsed().unwrap_or_default())
}

/// Fails on a pipe in an entry's place, which would be waited on for ever.
fn regular(entry: &Path) -> io::Result<()> {
    if entry.exists() && !entry.is_file() {
        return Err(io::Error::other("the entry is not a regular file"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_entry_is_held() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/formats/proof-cache");
        let name = std::fs::read_dir(folder).unwrap().next().unwrap().unwrap().file_name();
        let key = Key(blake3::Hash::from_hex(name.as_encoded_bytes()).unwrap());
        let cache = Cache::new(Some(folder.into()));
        assert!(cache.holds(key) && !cache.holds(Key::of(["another proof"])));
    }

    #[test]
    fn idle_proofs_go_and_nothing_else_does() {
        let folder = tempfile::tempdir().unwrap();
        let [used, idle, recent, foreign, new] = ["a", "b", "c", "d", "e"].map(|it| Key::of([it]));
        let path = |key: Key| folder.path().join(key.0.to_string());
        for (key, days) in [(used, 40), (idle, 40), (recent, 20), (foreign, 40)] {
            fs::write(path(key), if key == foreign { "mine".into() } else { key.entry() }).unwrap();
            File::open(path(key)).unwrap().set_modified(SystemTime::now() - DAY * days).unwrap();
        }
        let cache = Cache::new(Some(folder.path().into()));
        assert!(cache.holds(used));
        cache.keep(new);
        let left = || [used, idle, recent, foreign, new].map(|key| path(key).exists());
        assert_eq!(left(), [true, false, true, true, true]);
        prune(folder.path(), 2);
        assert_eq!(left(), [true, false, false, true, true]);
    }
}
