//! The inputs that a run finds on disk, handed out to its workers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::account::{Omission, OmissionKind};
use crate::error::{Error, Result, shown};
use crate::failure::ARTIFACT_PREFIXES;
use crate::folder;
use crate::listing::{InputFile, Listing};
use crate::settings::Settings;

/// Files read at once: enough that a scout's round trip costs little beside them.
const CHUNK_FILES: usize = 256;

/// And no more than about this many bytes of them.
const CHUNK_BYTES: u64 = 4 << 20;

pub(super) struct Stored {
    artifacts: Vec<PathBuf>,
    inputs: Vec<InputFile>,
    /// What is in the two folders, and in neither list.
    pub(super) omissions: Vec<Omission>,
    artifacts_taken: AtomicUsize,
    inputs_taken: AtomicUsize,
}

impl Stored {
    /// The folders that were named and are not there. A run makes them, as a first run must, but
    /// a slip in a name looks the same. With no search, there is nothing to put in a new corpus.
    pub(super) fn absent(settings: &Settings) -> Result<Vec<Omission>> {
        let is_absent = |path: &&PathBuf| folder::is_gone(path);
        let corpus = settings.corpus.as_ref().filter(is_absent);
        if let Some(corpus) = corpus.filter(|_| settings.runs == Some(0)) {
            return Err(Error::content(corpus, "there is no such folder of inputs"));
        }
        let named = corpus.into_iter().chain(settings.artifacts.as_ref().filter(is_absent));
        let why = "there was no such folder, so the run started with an empty one";
        Ok(named.map(|path| Omission::chosen(OmissionKind::Files, shown(path), why)).collect())
    }

    /// In a target's own folder every file is an artifact, also one that its user has renamed. Any
    /// other folder may hold anything, so there only libFuzzer's names count.
    pub(super) fn list(corpus: &Path, artifacts: &Path, settings: &Settings) -> Result<Self> {
        let is_own_folder = settings.artifacts.is_none();
        let corpora: Vec<_> =
            settings.more_corpora.iter().map(PathBuf::as_path).chain([corpus]).collect();
        let is_artifact = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            is_own_folder || ARTIFACT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let (saved, kept) = (Listing::of(&[artifacts])?, Listing::of(&corpora)?);
        let saved_paths = saved.files.into_iter().map(|file| file.path);
        let (artifacts, mut others): (Vec<_>, Vec<_>) = saved_paths.partition(is_artifact);
        // One folder may hold the other.
        let inputs: HashSet<_> = kept.files.iter().map(|file| &file.path).collect();
        others.retain(|path| !inputs.contains(path));
        let others = others.first().map(|first| {
            let what = match others.len() - 1 {
                0 => shown(first),
                more => format!("{} and {more} more", shown(first)),
            };
            let why = "in a folder named by --artifacts, only crash-*, leak-*, timeout-* and oom-* \
                       are run";
            Omission::chosen(OmissionKind::Files, what, why)
        });
        Ok(Self {
            artifacts,
            inputs: kept.files,
            omissions: saved.omissions.into_iter().chain(others).chain(kept.omissions).collect(),
            artifacts_taken: AtomicUsize::new(0),
            inputs_taken: AtomicUsize::new(0),
        })
    }

    pub(super) fn count(&self) -> u64 {
        (self.artifacts.len() + self.inputs.len()) as u64
    }

    pub(super) fn artifact_count(&self) -> u64 {
        self.artifacts.len() as u64
    }

    pub(super) fn has_artifacts(&self) -> bool {
        !self.artifacts.is_empty()
    }

    pub(super) fn has_corpus(&self) -> bool {
        !self.inputs.is_empty()
    }

    pub(super) fn longest(&self) -> u64 {
        self.inputs.last().map_or(0, |file| file.len)
    }

    pub(super) fn next_artifact(&self) -> Option<&PathBuf> {
        self.artifacts.get(self.artifacts_taken.fetch_add(1, Ordering::Relaxed))
    }

    /// The shortest inputs that no worker has had yet.
    pub(super) fn next_inputs(&self) -> Option<&[InputFile]> {
        let end = |start: usize| {
            let fitting = CHUNK_BYTES / self.inputs.get(start)?.len.max(1);
            Some(self.inputs.len().min(start + (fitting as usize).clamp(1, CHUNK_FILES)))
        };
        let start =
            self.inputs_taken.fetch_update(Ordering::Relaxed, Ordering::Relaxed, end).ok()?;
        self.inputs.get(start..end(start)?)
    }
}
