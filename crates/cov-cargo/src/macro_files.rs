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

const DEFINITION: &str = "macro_rules!";

pub(crate) struct MacroFile {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

/// Those that define a macro which one of the `sources` calls, or another of them.
pub(crate) fn of(subject: &Subject, sources: &Sources<'_>) -> Vec<MacroFile> {
    let known: BTreeSet<&Path> = sources.iter().map(|it| it.file.location()).collect();
    let mut paths = BTreeSet::new();
    for root in subject.roots() {
        list(&root.dir().join("src"), DEPTH_IN_SRC, &mut paths);
    }
    for folder in BTreeSet::from_iter(known.iter().filter_map(|file| file.parent())) {
        list(folder, DEPTH_BESIDE, &mut paths);
    }
    let unknown = paths.into_iter().filter(|path| !known.contains(&**path));
    let files = unknown.map(|path| MacroFile { text: sources::read(&path), path });
    let mut rest: Vec<_> = files.filter(|it| it.text.contains(DEFINITION)).collect();
    let called = sources.iter().flat_map(|it| called_in(it.text()));
    let (mut called, mut used): (BTreeSet<_>, _) =
        (called.map(str::to_owned).collect(), Vec::new());
    while let Some(at) =
        rest.iter().position(|it| defined_in(&it.text).any(|it| called.contains(it)))
    {
        let file = rest.swap_remove(at);
        called.extend(called_in(&file.text).map(str::to_owned));
        used.push(file);
    }
    used
}

fn defined_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(DEFINITION).skip(1).filter_map(|rest| rest.trim_start().split(ends_word).next())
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
