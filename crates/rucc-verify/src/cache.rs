//! Proofs that need not be made again. Nothing else is kept: no refutation, and no giving up.
//!
//! A proof is a small file that is named after its key and repeats it. Whatever is not exactly
//! that file is a miss, so damage, or an entry of another version, costs one proof's time.

use std::path::PathBuf;
use std::sync::Once;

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
    warned: Once,
}

impl Cache {
    pub(crate) fn new(folder: Option<PathBuf>) -> Cache {
        Cache { folder, warned: Once::new() }
    }

    pub(crate) fn holds(&self, key: Key) -> bool {
        let Some(folder) = &self.folder else { return false };
        let entry = key.entry();
        storage::read(&folder.join(key.0.to_string()), entry.len() as u64)
            .is_ok_and(|found| found == entry.as_bytes())
    }

    pub(crate) fn keep(&self, key: Key) {
        let Some(folder) = &self.folder else { return };
        if let Err(cause) = storage::write_unsynced(&folder.join(key.0.to_string()), key.entry()) {
            self.warned.call_once(|| {
                tracing::warn!("cannot keep proofs in `{}`: {cause}", folder.display());
            });
        }
    }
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
