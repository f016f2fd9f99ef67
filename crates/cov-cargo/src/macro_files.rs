//! The files that define a subject's macros and nothing else.
//!
//! Such a file has no region, so the coverage map does not name it, though its code runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cov_exec::Subject;

use crate::sources::{self, Sources};

/// How many folders below a package's `src` are searched. It also ends a circle of links.
const DEPTH_IN_SRC: usize = 6;

/// The same beside a source elsewhere, such as a fuzz target, where a corpus may be near.
const DEPTH_BESIDE: usize = 1;

pub(crate) struct MacroFile {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

/// Those that define a macro which one of the `sources` calls.
pub(crate) fn of(subject: &Subject, sources: &Sources<'_>) -> Vec<MacroFile> {
    let known: BTreeSet<&Path> = sources.iter().map(|it| it.file.location()).collect();
    let mut paths = BTreeSet::new();
    for root in subject.roots() {
        list(&root.dir().join("src"), DEPTH_IN_SRC, &mut paths);
    }
    for folder in BTreeSet::from_iter(known.iter().filter_map(|file| file.parent())) {
        list(folder, DEPTH_BESIDE, &mut paths);
    }
    let called: BTreeSet<_> = sources.iter().flat_map(|it| called_in(it.text())).collect();
    let is_used = |file: &MacroFile| {
        let mut definitions = file.text.split("macro_rules!").skip(1);
        definitions
            .any(|it| it.trim_start().split(ends_word).next().is_some_and(|it| called.contains(it)))
    };
    let unknown = paths.into_iter().filter(|path| !known.contains(&**path));
    unknown.map(|path| MacroFile { text: sources::read(&path), path }).filter(is_used).collect()
}

/// The word before each `!`.
fn called_in(text: &str) -> impl Iterator<Item = &str> {
    text.split('!').filter_map(|before| before.rsplit(ends_word).next()).filter(|it| !it.is_empty())
}

fn ends_word(c: char) -> bool {
    c != '_' && !c.is_alphanumeric()
}

/// As with any scan, what cannot be read is taken to be empty.
fn list(folder: &Path, depth: usize, files: &mut BTreeSet<PathBuf>) {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()) {
        if path.extension() == Some("rs".as_ref()) {
            files.insert(path);
        } else if depth > 0 {
            list(&path, depth - 1, files);
        }
    }
}
