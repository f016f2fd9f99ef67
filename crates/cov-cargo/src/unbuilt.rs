//! Source files among a project's targets that no build takes in.
//!
//! Cargo does not look into `fuzz_targets` by itself, so a file there whose `[[bin]]` is missing is
//! never compiled. Nothing is built to find those. Instead modules and included files are followed
//! to their real paths, from the root file of each of the package's targets.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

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
    /// Where its modules and includes may be.
    parts: Vec<Part>,
    has_entry_point: bool,
}

/// A file, and the folder of the modules that it declares.
struct Part {
    file: PathBuf,
    modules: PathBuf,
}

impl Part {
    /// As for a root, a `mod.rs`, and a file that is named by its path.
    fn beside(file: PathBuf) -> Part {
        Part { modules: file.parent().unwrap_or(&file).into(), file }
    }
}

impl Project {
    /// The files in `fuzz_targets` that no `[[bin]]` names and no target includes, in order.
    pub fn unbuilt(&self) -> Result<Vec<Unbuilt>, Error> {
        let mut files = Vec::new();
        for folder in FOLDERS.map(|it| self.folder().join(it)).iter().filter(|it| it.is_dir()) {
            list(folder, &mut files)?;
        }
        files.sort();
        let roots = self.package.targets.iter().map(|it| Part::beside(it.src_path.clone().into()));
        let (mut pending, mut seen) = (roots.collect::<Vec<_>>(), HashSet::new());
        Ok(with_lexer(|| {
            while let Some(part) = pending.pop().filter(|_| !files.is_empty()) {
                // A module has two possible places, and is in one.
                let Ok(real) = part.file.canonicalize() else { continue };
                files.retain(|file| file.canonicalize().ok().as_ref() != Some(&real));
                if seen.insert(real) {
                    pending.extend(Outline::of(&part, self.folder()).parts);
                }
            }
            let unbuilt = |path: PathBuf| {
                let outline = Outline::of(&Part::beside(path.clone()), self.folder());
                Unbuilt { path, has_entry_point: outline.has_entry_point }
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

impl Outline {
    fn of(part: &Part, package: &Path) -> Outline {
        let text = sources::read(&part.file);
        let Ok(tokens) = text.parse::<TokenStream>() else {
            // One that has never been compiled may well be broken.
            let has_entry_point = text.contains("fuzz_target!") || text.contains(ENTRY_SYMBOL);
            return Outline { has_entry_point, ..Outline::default() };
        };
        let (mut outline, folder) = (Outline::default(), part.file.parent().unwrap_or(package));
        // Each group has the folder of the inline module around it, and may be in an `include!`.
        let mut groups = vec![(tokens, None::<PathBuf>, false)];
        while let Some((group, inline, is_included)) = groups.pop() {
            let modules = inline.as_deref().unwrap_or(&part.modules);
            // The three words before this one, and whether the item has a `#[path]`.
            let (mut before, mut has_path) = (<[String; 3]>::default(), false);
            for tree in group {
                let [third, second, last] = before.each_ref().map(String::as_str);
                let module = (second == "mod").then(|| modules.join(last.trim_start_matches("r#")));
                let word = match tree {
                    TokenTree::Group(inner) => {
                        let first = inner.stream().into_iter().next();
                        let is_path = matches!(first, Some(TokenTree::Ident(it)) if it == "path");
                        has_path = inner.delimiter() != Delimiter::Brace
                            && (has_path || last == "#" && is_path);
                        let is_included = is_included || (second, last) == ("include", "!");
                        groups.push((
                            inner.stream(),
                            module.clone().or(inline.clone()),
                            is_included,
                        ));
                        String::new()
                    }
                    word => word.to_string(),
                };
                let unquoted = word.split('"').nth(1).unwrap_or(&word);
                outline.has_entry_point |=
                    (last, &*word) == ("fuzz_target", "!") || unquoted == ENTRY_SYMBOL;
                if let Some(modules) = module.filter(|_| word == ";" && !has_path) {
                    outline.parts.push(Part::beside(modules.join("mod.rs")));
                    outline.parts.push(Part { file: modules.with_extension("rs"), modules });
                } else if (second, last) == ("path", "=") && third != "let" {
                    let from = inline.as_deref().unwrap_or(folder);
                    outline.parts.push(Part::beside(from.join(unquoted)));
                } else if is_included && unquoted.ends_with(".rs") {
                    // One that starts so follows `env!("CARGO_MANIFEST_DIR")`.
                    let in_package = unquoted.strip_prefix('/').map(|it| package.join(it));
                    let files = in_package.into_iter().chain([folder.join(unquoted)]);
                    outline.parts.extend(files.map(Part::beside));
                }
                has_path &= word != ";";
                before.rotate_left(1);
                before[2] = word;
            }
        }
        outline
    }
}
