//! Proofs that need not be made again. Nothing else is kept: no refutation, and no giving up.
//!
//! A proof is a small file that is named after its key and repeats it. Whatever is not exactly
//! that file is a miss, so a write that was cut short, or damage, costs one proof's time.

use std::fs;
use std::io::Read;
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
        let mut found = Vec::new();
        fs::File::open(folder.join(key.0.to_string()))
            .and_then(|file| file.take(entry.len() as u64 + 1).read_to_end(&mut found))
            .is_ok_and(|_| found == entry.as_bytes())
    }

    pub(crate) fn keep(&self, key: Key) {
        let Some(folder) = &self.folder else { return };
        let written = fs::create_dir_all(folder)
            .and_then(|()| fs::write(folder.join(key.0.to_string()), key.entry()));
        if let Err(cause) = written {
            self.warned.call_once(|| {
                tracing::warn!("cannot keep proofs in `{}`: {cause}", folder.display());
            });
        }
    }
}
