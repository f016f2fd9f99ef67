//! The folder of inputs that guide a scout and add no point, from one run to the next.
//!
//! They are advice, and no verdict rests on them. So they lie with the build and not in the corpus,
//! and a file that cannot be read or written is passed over.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::folder;
use crate::listing::Listing;

pub(super) struct Hints {
    folder: PathBuf,
    /// Those of earlier runs and turns, shortest first.
    earlier: Vec<PathBuf>,
}

impl Hints {
    pub(super) fn list(folder: PathBuf) -> Self {
        let files = Listing::of(&[&folder]).unwrap_or_default().files;
        Self { folder, earlier: files.into_iter().map(|file| file.path).collect() }
    }

    pub(super) fn earlier(&self) -> impl Iterator<Item = Vec<u8>> {
        self.earlier.iter().filter_map(|path| folder::read(path).ok())
    }

    /// Puts these in place of the earlier ones, but for those that `corpus` has.
    pub(super) fn replace(&mut self, inputs: &BTreeSet<Vec<u8>>, corpus: &Path) {
        let mut outdone: BTreeSet<_> = self.earlier.iter().collect();
        for input in inputs {
            let name = folder::name("", input);
            if !corpus.join(&name).exists() {
                outdone.remove(&self.folder.join(name));
                let _ = folder::add_quickly(&self.folder, input);
            }
        }
        outdone.into_iter().for_each(|path| drop(fs::remove_file(path)));
        *self = Self::list(self.folder.clone());
    }
}
