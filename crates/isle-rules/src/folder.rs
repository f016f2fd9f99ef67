//! Which files of a folder are read, and which ISLE files are not.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Error;
use crate::forms::{self, Form};
use crate::program::ENTRIES;

/// Cranelift's largest ISLE file has some 250 KB.
const MAX_FILE_BYTES: u64 = 4 << 20;

/// The files that are read have under 400 KB in all.
const MAX_TOTAL_BYTES: usize = 16 << 20;

/// The crate has some 300.
const MAX_ENTRIES: usize = 100_000;

/// From this release on, the IR verifier wants the unused bits of an `iconst` to be zero.
const FIRST_WITH_MASKED_CONSTANTS: u32 = 100;

#[derive(Debug)]
pub(crate) struct File {
    pub(crate) path: PathBuf,
    /// Its path in the folder.
    pub(crate) name: String,
    pub(crate) text: String,
}

/// An ISLE file under `src` that is no part of the mid-end, by its name and place.
#[derive(Clone, Debug)]
pub struct Unread {
    path: PathBuf,
    may_hold_rules: bool,
}

impl Unread {
    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it has what looks like a mid-end rule, or could not be looked into.
    pub fn may_hold_rules(&self) -> bool {
        self.may_hold_rules
    }
}

#[derive(Debug)]
pub(crate) struct Folder {
    pub(crate) files: Vec<File>,
    pub(crate) unread: Vec<Unread>,
    /// The package's version, if the folder has a manifest that gives one.
    pub(crate) version: Option<String>,
}

impl Folder {
    pub(crate) fn read(root: &Path) -> Result<Folder, Error> {
        fs::read_dir(root).map_err(unreadable(root))?;
        if !root.join("src/prelude_opt.isle").exists() {
            return Err(Error::NotCranelift(root.into()));
        }
        let mut folder = Folder { files: Vec::new(), unread: Vec::new(), version: version(root)? };
        let mut total = 0;
        for path in isle_files(&root.join("src"))? {
            let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into_owned();
            let is_read = match name.rsplit_once('/') {
                Some(("src", file)) => matches!(file, "prelude.isle" | "prelude_opt.isle"),
                Some(("src/opts" | "src/spec", file)) => file.ends_with(".isle"),
                _ => false,
            };
            if is_read {
                let text = text(&path).map_err(unreadable(&path))?;
                total += text.len();
                if total > MAX_TOTAL_BYTES {
                    let cause = format!("the ISLE files have over {MAX_TOTAL_BYTES} bytes in all");
                    return Err(unreadable(root)(io::Error::other(cause)));
                }
                folder.files.push(File { path, name, text });
            } else {
                let may_hold_rules = text(&path).map_or(true, |text| has_a_rule(&text));
                folder.unread.push(Unread { path, may_hold_rules });
            }
        }
        Ok(folder)
    }

    /// Whether its specs are in today's language. Earlier ones stood among the rules, and modelled
    /// types in another way.
    pub(crate) fn has_specs(&self) -> bool {
        self.files.iter().any(|file| file.name.starts_with("src/spec/"))
    }

    pub(crate) fn masks_constants(&self) -> bool {
        let minor = self.version.as_deref().and_then(|it| it.strip_prefix("0.")?.split_once('.'));
        let minor = minor.and_then(|(minor, _)| minor.parse::<u32>().ok());
        minor.is_none_or(|minor| minor >= FIRST_WITH_MASKED_CONSTANTS)
    }
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Unreadable { path: path.into(), cause }
}

fn text(path: &Path) -> io::Result<String> {
    // A pipe would be waited on for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // To ISLE a lone CR ends a comment, and so it ends a line.
    Ok(storage::read_text(path, MAX_FILE_BYTES)?.replace('\r', "\n"))
}

/// Only ISLE's own lexer knows where a comment ends. Where that fails, the word alone counts.
fn has_a_rule(text: &str) -> bool {
    let names_an_entry =
        |form: &Form| form.words.split([' ', '(', ')']).any(|it| ENTRIES.contains(&it));
    text.contains("simplify")
        && forms::split(text).map_or(true, |all| all.iter().any(names_an_entry))
}

fn version(root: &Path) -> Result<Option<String>, Error> {
    let path = root.join("Cargo.toml");
    if !path.exists() {
        return Ok(None);
    }
    let manifest = text(&path).map_err(unreadable(&path))?.parse::<toml::Table>();
    let manifest =
        manifest.map_err(|error| unreadable(&path)(io::Error::other(error.message())))?;
    let version = manifest.get("package").and_then(|package| package.get("version")?.as_str());
    Ok(version.map(String::from))
}

/// Each file under `top` with `.isle` in its name, in order. The limit also ends a loop of links.
fn isle_files(top: &Path) -> Result<Vec<PathBuf>, Error> {
    let (mut found, mut waiting, mut seen) = (Vec::new(), vec![top.to_owned()], 0);
    while let Some(folder) = waiting.pop() {
        for entry in fs::read_dir(&folder).map_err(unreadable(&folder))? {
            let entry = entry.map_err(unreadable(&folder))?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
            seen += 1;
            if seen > MAX_ENTRIES {
                let cause = io::Error::other(format!("it has over {MAX_ENTRIES} entries"));
                return Err(unreadable(top)(cause));
            }
            // What editors and patch tools leave beside a file is not the user's rules.
            let is_litter = [".#", "._"].iter().any(|start| name.starts_with(start))
                || name.starts_with(['.', '#']) && !name.ends_with(".isle")
                || ["~", ".bak", ".orig", ".rej"].iter().any(|end| name.ends_with(end));
            if path.is_dir() {
                waiting.push(path);
            } else if name.contains(".isle") && !is_litter {
                found.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}
