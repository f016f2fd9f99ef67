//! The folder that a run writes to. It is locked, and only our own files in it are ever replaced.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use storage::Lock;

use crate::error::{Error, Result};
use crate::files;

const LOCK: &str = ".lock";
const MANIFEST: &str = ".written.json";
const MANIFEST_FORMAT: u32 = 1;

/// Paths in the folder, each with the digest of its content.
type Digests = BTreeMap<String, String>;

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    /// What runs have written.
    #[serde(default)]
    files: Digests,
    /// What a run was about to write. If it was killed, any of these may be there.
    #[serde(default)]
    pending: Digests,
}

/// Read first, so that a manifest of a later format is called that, and nothing else.
#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// Whether `folder` is, or lies in, a run's folder of findings, where the next run removes files.
pub(crate) fn holds_findings(folder: &Path) -> bool {
    // One that is not there yet has no file that a run has written.
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    folder.ancestors().any(|it| it.ends_with("findings") && it.with_file_name(MANIFEST).exists())
}

pub(crate) struct OutFolder {
    path: PathBuf,
    manifest: Manifest,
    _lock: Lock,
}

impl OutFolder {
    pub(crate) fn lock(path: &Path) -> Result<Self> {
        let lock = Lock::try_take(&path.join(LOCK)).map_err(Error::io("write to", path))?;
        let _lock = lock.ok_or_else(|| Error::Locked { folder: path.to_owned() })?;
        Ok(Self { path: path.to_owned(), manifest: Manifest::read(&path.join(MANIFEST))?, _lock })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Starts a new set of results, which takes the place of the last.
    pub(crate) fn results(self) -> Results {
        // A file that was edited since is the user's now.
        let is_ours = |(name, digest): &(&String, &String)| {
            files::stays_inside(name) && self.digest(name).as_ref() == Some(digest)
        };
        let listed = self.manifest.files.iter().chain(&self.manifest.pending).filter(is_ours);
        let old = listed.map(|(name, digest)| (name.clone(), digest.clone())).collect();
        Results { out: self, old, new: BTreeMap::new() }
    }

    /// A file that cannot be read has none, so it is taken for the user's and left alone.
    fn digest(&self, name: &str) -> Option<String> {
        let path = Some(self.path.join(name)).filter(|path| path.is_file())?;
        storage::read(&path, files::MAX_REPORT_BYTES).ok().map(files::digest)
    }

    fn record(&self, files: Digests, pending: Digests) -> Result<()> {
        let manifest = Manifest { format: MANIFEST_FORMAT, files, pending };
        let text = serde_json::to_string_pretty(&manifest).expect("a map of strings is JSON");
        files::write(&self.path.join(MANIFEST), &(text + "\n"))
    }
}

impl Manifest {
    fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = files::read(path, files::MAX_REPORT_BYTES)?;
        let wrong = |cause: String| {
            Error::content(path, format!("{cause}; delete it, or choose another folder"))
        };
        let unread = |cause: serde_json::Error| wrong(cause.to_string());
        let Versioned { format } = serde_json::from_str(&text).map_err(unread)?;
        storage::check_version(format, MANIFEST_FORMAT)
            .map_err(|other| wrong(other.to_string()))?;
        serde_json::from_str(&text).map_err(unread)
    }
}

/// Files that have their names, and are not written yet.
pub(crate) struct Results {
    out: OutFolder,
    old: Digests,
    /// The text of each.
    new: BTreeMap<String, String>,
}

impl Results {
    /// Names a file `STEM.EXTENSION`, or `STEM-2.EXTENSION` where that is taken, and gives its path
    /// within the folder.
    pub(crate) fn add(&mut self, stem: &str, extension: &str, text: String) -> String {
        let is_free = |name: &String| {
            !self.new.contains_key(name)
                && (self.old.contains_key(name)
                    || !self.out.path.join(name).exists()
                    || self.out.digest(name) == Some(files::digest(&text)))
        };
        let name = |number: u64| match number {
            1 => format!("{stem}.{extension}"),
            _ => format!("{stem}-{number}.{extension}"),
        };
        let name = (1..).map(name).find(is_free).expect("a folder has only so many files");
        self.new.insert(name.clone(), text);
        name
    }

    /// Writes the files and then calls `report`. Only after that, and only if the results are
    /// `complete`, does it remove what earlier runs wrote and this one did not.
    pub(crate) fn write(self, complete: bool, report: impl FnOnce() -> Result<()>) -> Result<()> {
        let Self { out, mut old, new } = self;
        let digests: Digests =
            new.iter().map(|(name, text)| (name.clone(), files::digest(text))).collect();
        // Listed before they are written, or a kill would leave files that pass for a user's.
        out.record(old.clone(), digests.clone())?;
        new.iter().try_for_each(|(name, text)| files::write(&out.path.join(name), text))?;
        report()?;
        for (name, _) in old.extract_if(.., |name, _| complete && !new.contains_key(name)) {
            let path = out.path.join(name);
            fs::remove_file(&path).map_err(Error::io("remove", &path))?;
        }
        old.extend(digests);
        out.record(old, Digests::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes `text` to each of `stems`, and gives the names that they got.
    fn run(folder: &Path, stems: &[&str], text: &str, end: Result<bool>) -> Vec<String> {
        let mut results = OutFolder::lock(folder).unwrap().results();
        let names = stems.iter().map(|stem| results.add(stem, "t27", text.to_owned())).collect();
        let ended = end.is_ok();
        assert_eq!(results.write(matches!(end, Ok(true)), || end.map(drop)).is_ok(), ended);
        names
    }

    #[test]
    fn a_run_replaces_its_own_files_and_keeps_a_users() {
        let folder = tempfile::tempdir().unwrap();
        let read = |name: &str| fs::read_to_string(folder.path().join(name)).ok();
        run(folder.path(), &["stale", "edited", "again"], "first", Ok(true));
        fs::write(folder.path().join("edited.t27"), "mine").unwrap();
        fs::write(folder.path().join("notes.t27"), "mine").unwrap();

        let names = run(folder.path(), &["again", "edited"], "second", Ok(true));
        assert_eq!(names, ["again.t27", "edited-2.t27"]);
        assert_eq!(read("stale.t27"), None);
        assert_eq!(read("again.t27").unwrap(), "second");
        assert_eq!(read("edited.t27").unwrap(), "mine");
        assert_eq!(read("notes.t27").unwrap(), "mine");
    }

    #[test]
    fn a_run_that_dies_or_is_cut_short_removes_nothing_and_its_files_stay_ours() {
        let folder = tempfile::tempdir().unwrap();
        let has = |name: &str| folder.path().join(name).exists();
        run(folder.path(), &["page", "first"], "1", Ok(true));
        run(folder.path(), &["page", "second"], "2", Err(Error::Interrupted));
        run(folder.path(), &["page"], "3", Err(Error::Interrupted));
        assert_eq!(run(folder.path(), &["page"], "4", Ok(false)), ["page.t27"]);
        assert!(has("first.t27") && has("second.t27"));
        assert_eq!(run(folder.path(), &["page"], "5", Ok(true)), ["page.t27"]);
        assert!(!has("first.t27") && !has("second.t27"));
    }
}
