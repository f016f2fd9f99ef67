//! The files that a run takes up, whatever name each is reached by.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rule_lang::Model;

/// The folders, rule files and models that the run takes up, without links.
pub(super) struct Selection {
    pub(super) paths: BTreeSet<PathBuf>,
    /// Each rule file with the model that it is checked against.
    pub(super) pairs: BTreeSet<[PathBuf; 2]>,
    /// The folder entries through which the run reaches its rule files and models.
    pub(super) names: BTreeSet<PathBuf>,
}

impl Selection {
    /// Whether the run goes through this very entry. Another link to the same file is not used.
    pub(super) fn uses(&self, entry: &Path) -> bool {
        self.names.contains(&as_entry(entry))
    }

    pub(super) fn uses_something_in(&self, folder: &Path) -> bool {
        let folder = resolved(folder);
        self.names.iter().any(|name| name.starts_with(&folder))
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        self.paths.contains(&resolved(path))
    }

    /// Whether these rules are checked against the model beside this very name.
    pub(super) fn checks(&self, rules: &Path) -> bool {
        self.pairs.contains(&with_its_model(rules))
    }

    /// Whether `path` is a link that puts checked rules beside a model which they are not
    /// checked against.
    pub(super) fn is_paired_anew(&self, path: &Path) -> bool {
        let [rules, model] = with_its_model(path);
        model.exists() && !self.checks(path) && self.pairs.iter().any(|pair| pair[0] == rules)
    }

    pub(super) fn has_original_of(&self, backup: &Path) -> bool {
        original(backup).is_some_and(|original| self.checks(&original))
    }
}

/// `path` without links. One that leads nowhere is known by its name.
pub(super) fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// `path` without links in its folders. If it is a link itself, it stays one.
pub(super) fn as_entry(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => resolved(folder).join(name),
        _ => resolved(&path),
    }
}

/// The entry that `path` names, and each that its links lead through.
pub(super) fn entries_on_the_way(path: &Path) -> impl Iterator<Item = PathBuf> {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(as_entry(&link.with_file_name(fs::read_link(link).ok()?)));
    std::iter::successors(Some(as_entry(path)), next).take(MAX_LINKS + 1)
}

/// What a rule file is known by: under another model, the same text is another rule.
pub(super) fn with_its_model(rules: &Path) -> [PathBuf; 2] {
    [resolved(rules), resolved(&Model::path_for(rules))]
}

/// The file that `path` is a backup of, by its name.
fn original(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let autosaved = || name.strip_prefix('#')?.strip_suffix('#');
    // `x~`, or `x.~1~` where backups are numbered.
    let replaced = || name.strip_suffix('~').map(|it| it.rsplit_once(".~").map_or(it, |it| it.0));
    let copied = || name.strip_suffix(".bak").or(name.strip_suffix(".orig"));
    Some(path.with_file_name(autosaved().or_else(replaced).or_else(copied)?))
}
