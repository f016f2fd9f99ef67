//! The inputs that a run finds on disk, handed out to its workers.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::Result;
use crate::failure::ARTIFACT_PREFIXES;
use crate::folder::{self, InputFile};

/// Files read at once: enough that a scout's round trip costs little beside them.
const CHUNK_FILES: usize = 256;

/// And no more than about this many bytes of them.
const CHUNK_BYTES: u64 = 4 << 20;

pub(super) struct Stored {
    artifacts: Vec<PathBuf>,
    inputs: Vec<InputFile>,
    artifacts_taken: AtomicUsize,
    inputs_taken: AtomicUsize,
}

impl Stored {
    /// In a target's own folder every file is an artifact, also one that its user has renamed. Any
    /// other folder may hold anything, so there only libFuzzer's names count.
    pub(super) fn list(corpus: &Path, artifacts: &Path, is_own_folder: bool) -> Result<Self> {
        let is_artifact = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            is_own_folder || ARTIFACT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let artifacts = folder::list(&[artifacts])?.into_iter().map(|file| file.path);
        Ok(Self {
            artifacts: artifacts.filter(is_artifact).collect(),
            inputs: folder::list(&[corpus])?,
            artifacts_taken: AtomicUsize::new(0),
            inputs_taken: AtomicUsize::new(0),
        })
    }

    pub(super) fn count(&self) -> u64 {
        (self.artifacts.len() + self.inputs.len()) as u64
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
