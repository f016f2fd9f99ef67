//! Source files among a project's targets that no build takes in.
//!
//! Cargo does not look into `fuzz_targets` by itself, so a file there whose `[[bin]]` is missing is
//! never compiled. Nothing is built to find those. Instead the names of modules and included files
//! are followed from the root file of each of the package's targets.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

use crate::package::ENTRY_SYMBOL;
use crate::sources::{self, with_lexer};
use crate::{Error, Project};

/// Where cargo-fuzz puts targets, and where its first releases did.
const FOLDERS: [&str; 2] = ["fuzz_targets", "fuzzers"];

/// A Rust file beside a project's targets that is neither one of them nor a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unbuilt {
    /// The file.
    pub path: PathBuf,
    /// Whether it is written as a target.
    pub has_entry_point: bool,
}

/// What the text of a file refers to, and defines.
#[derive(Default)]
struct Outline {
    /// The last parts of the paths of its modules and includes, without `.rs`.
    names: HashSet<String>,
    has_entry_point: bool,
}

impl Project {
    /// The files in `fuzz_targets` that no `[[bin]]` names and no target includes, in order.
    pub fn unbuilt(&self) -> Result<Vec<Unbuilt>, Error> {
        let mut files = Vec::new();
        for folder in FOLDERS.map(|it| self.folder().join(it)).iter().filter(|it| it.is_dir()) {
            list(folder, &mut files)?;
        }
        let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let roots = self.package.targets.iter().map(|it| resolved(it.src_path.as_std_path()));
        let mut reached: Vec<_> = roots.collect();
        files.retain(|file| !reached.contains(&resolved(file)));
        files.sort();
        Ok(with_lexer(|| {
            while let Some(file) = reached.pop().filter(|_| !files.is_empty()) {
                let names = Outline::of(&file).names;
                reached.extend(files.extract_if(.., |file| is_among(file, &names)));
            }
            let unbuilt = |path: PathBuf| {
                let has_entry_point = Outline::of(&path).has_entry_point;
                Unbuilt { path, has_entry_point }
            };
            files.into_iter().map(unbuilt).collect()
        }))
    }
}

/// Hidden files are editors' own. A link to a folder is not followed, since it may lead in a circle.
fn list(folder: &Path, files: &mut Vec<PathBuf>) -> Result<(), Error> {
    for entry in folder.read_dir().map_err(Error::io("list", folder))? {
        let path = entry.map_err(Error::io("list", folder))?.path();
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            continue;
        }
        if path.is_dir() && !path.is_symlink() {
            list(&path, files)?;
        } else if path.is_file() && path.extension() == Some("rs".as_ref()) {
            files.push(path);
        }
    }
    Ok(())
}

fn is_among(file: &Path, names: &HashSet<String>) -> bool {
    let folder = file.parent().filter(|_| file.ends_with("mod.rs")).and_then(Path::file_name);
    file.file_stem()
        .into_iter()
        .chain(folder)
        .filter_map(OsStr::to_str)
        .any(|it| names.contains(it))
}

impl Outline {
    fn of(file: &Path) -> Outline {
        let text = sources::read(file);
        let Ok(tokens) = text.parse::<TokenStream>() else {
            // One that has never been compiled may well be broken.
            let has_entry_point = text.contains("fuzz_target!") || text.contains(ENTRY_SYMBOL);
            return Outline { has_entry_point, ..Outline::default() };
        };
        let (mut outline, mut groups) = (Outline::default(), vec![tokens]);
        while let Some(group) = groups.pop() {
            let mut words = Vec::new();
            for tree in group {
                match tree {
                    TokenTree::Group(inner) => {
                        groups.push(inner.stream());
                        words.push(String::new());
                    }
                    word => words.push(word.to_string()),
                }
            }
            for at in 0..words.len() {
                outline.take(&words[at..]);
            }
        }
        outline
    }

    fn take(&mut self, words: &[String]) {
        let word = |at: usize| words.get(at).map_or("", String::as_str);
        let unquoted = word(0).trim_end_matches('#').trim_matches('"');
        self.has_entry_point |=
            (word(0), word(1)) == ("fuzz_target", "!") || unquoted == ENTRY_SYMBOL;
        let name = match (word(0), word(2)) {
            ("mod", ";") => Some(word(1).trim_start_matches("r#")),
            _ => unquoted.strip_suffix(".rs").and_then(|path| path.rsplit(['/', '"']).next()),
        };
        self.names.extend(name.map(Into::into));
    }
}
