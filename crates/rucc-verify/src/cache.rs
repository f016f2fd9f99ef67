//! Proofs that need not be made again. Nothing else is kept: no refutation, and no giving up.
//!
//! A proof is a small file that is named after its key and repeats it. Whatever is not exactly
//! that file is a miss, so damage, or an entry of another version, costs one proof's time and
//! a warning.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Part of every key and of every entry, so that an entry of another format is never read.
const FORMAT: &str = "rucc-verify proof 1";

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
}

impl Cache {
    pub(crate) fn new(folder: Option<PathBuf>) -> Cache {
        Cache { folder, unread: OnceLock::new(), unwritten: OnceLock::new() }
    }

    pub(crate) fn holds(&self, key: Key) -> bool {
        let Some(folder) = &self.folder else { return false };
        let (path, entry) = (folder.join(key.0.to_string()), key.entry());
        let cause = match regular(&path).and_then(|()| storage::read(&path, entry.len() as u64)) {
            Ok(found) if found == entry.as_bytes() => return true,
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
        let path = folder.join(key.0.to_string());
        if let Err(cause) =
            regular(&path).and_then(|()| storage::write_unsynced(&path, key.entry()))
        {
            self.unwritten
                .get_or_init(|| format!("cannot keep proofs in `{}`: {cause}", folder.display()));
        }
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        self.unread.get().into_iter().chain(self.unwritten.get()).cloned().collect()
    }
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
}
