//! Source files among a project's targets that no build takes in.
//!
//! Cargo does not look into `fuzz_targets` by itself, so a file there whose `[[bin]]` is missing is
//! never compiled. Nothing is built to find those. Instead modules and included files are followed
//! to their real paths, from the root file of each of the package's targets. A `fuzz_target!` counts
//! as built only in a binary or the library, since no example, test or benchmark is fuzzed.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::Target;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::package::ENTRY_SYMBOL;
use crate::project::LIBFUZZER;
use crate::sources::{self, with_lexer};
use crate::{Error, Project};

/// Where cargo-fuzz puts targets, and where its first releases did.
const FOLDERS: [&str; 2] = ["fuzz_targets", "fuzzers"];

/// The project's folders that hold no source of its own, though an input may look like some.
const DATA_FOLDERS: [&str; 4] = ["artifacts", "corpus", "coverage", "target"];

/// What cargo leaves in a target folder, and in a package that it has vendored.
const CARGO_MARKS: [&str; 2] = ["CACHEDIR.TAG", ".cargo-checksum.json"];

const MANIFEST: &str = "Cargo.toml";

/// A Rust file beside a project's targets that is neither one of them nor a part of one, or the
/// manifest of another package of targets.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unbuilt {
    /// The file.
    pub path: PathBuf,
    /// Whether it is written as a target.
    pub has_entry_point: bool,
}

impl Unbuilt {
    /// Why it is left out.
    pub fn why(&self) -> &'static str {
        match self.path.ends_with(MANIFEST) {
            true => "it is another package of fuzz targets, which takes a --fuzz-dir of its own",
            false => "no `[[bin]]` of the manifest names it, and no target includes it",
        }
    }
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
    /// The files that no `[[bin]]` names and no target includes, in order: any in `fuzz_targets`,
    /// and those written as targets elsewhere in its folder. Then the other packages of targets in
    /// that folder or in its workspace.
    pub fn unbuilt(&self) -> Result<Vec<Unbuilt>, Error> {
        let folders = FOLDERS.map(|it| self.folder().join(it));
        let (mut files, mut packages) = (BTreeSet::new(), BTreeSet::new());
        self.list(self.folder(), &mut files, &mut packages)?;
        for folder in folders.iter().filter(|it| it.is_symlink() && it.is_dir()) {
            self.list(folder, &mut files, &mut packages)?;
        }
        let members = self.workspace.workspace_packages().into_iter();
        let members = members.filter(|it| it.dependencies.iter().any(|it| it.name == LIBFUZZER));
        packages.extend(members.map(|it| PathBuf::from(&it.manifest_path)));
        packages.remove(self.manifest());

        let (unfuzzed, fuzzed): (Vec<_>, Vec<_>) = (self.package.targets.iter())
            .partition(|it| it.is_example() || it.is_test() || it.is_bench());
        Ok(with_lexer(|| {
            let (unfuzzed, fuzzed) = (self.parts_of(&unfuzzed), self.parts_of(&fuzzed));
            let listed: HashSet<_> = files.iter().filter_map(|it| it.canonicalize().ok()).collect();
            files.extend(unfuzzed.difference(&listed).cloned());
            let unbuilt = |path: PathBuf| {
                let real = path.canonicalize().unwrap_or_else(|_| path.clone());
                if fuzzed.contains(&real) {
                    return None;
                }
                let Outline { has_entry_point, .. } =
                    Outline::of(&Part::beside(path.clone()), self.folder());
                let is_among_targets = folders.iter().any(|it| path.starts_with(it));
                (has_entry_point || is_among_targets && !unfuzzed.contains(&real))
                    .then_some(Unbuilt { path, has_entry_point })
            };
            let packages =
                packages.into_iter().map(|path| Unbuilt { path, has_entry_point: false });
            files.into_iter().filter_map(unbuilt).chain(packages).collect()
        }))
    }

    /// The real paths of the files that these are built from.
    fn parts_of(&self, targets: &[&Target]) -> HashSet<PathBuf> {
        let roots = targets.iter().map(|it| Part::beside(it.src_path.clone().into()));
        let (mut pending, mut seen) = (roots.collect::<Vec<_>>(), HashSet::new());
        while let Some(part) = pending.pop() {
            // A module has two possible places, and is in one.
            if part.file.canonicalize().is_ok_and(|real| seen.insert(real)) {
                pending.extend(Outline::of(&part, self.folder()).parts);
            }
        }
        seen
    }

    /// Hidden files are editors' own. A link to a folder is not followed, since it may lead in a
    /// circle.
    fn list(
        &self,
        folder: &Path,
        files: &mut BTreeSet<PathBuf>,
        packages: &mut BTreeSet<PathBuf>,
    ) -> Result<(), Error> {
        for entry in folder.read_dir().map_err(Error::io("list", folder))? {
            let entry = entry.map_err(Error::io("list", folder))?;
            let (path, name) = (entry.path(), entry.file_name());
            let is_data = folder == self.folder() && DATA_FOLDERS.iter().any(|it| name == *it);
            if is_data || name.as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if !entry.file_type().map_err(Error::io("list", folder))?.is_dir() {
                if path.extension() == Some("rs".as_ref()) && path.is_file() {
                    files.insert(path);
                }
            } else if !CARGO_MARKS.iter().any(|mark| path.join(mark).exists()) {
                let manifest = path.join(MANIFEST);
                if sources::read(&manifest).contains(LIBFUZZER) {
                    packages.insert(manifest);
                } else {
                    self.list(&path, files, packages)?;
                }
            }
        }
        Ok(())
    }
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
