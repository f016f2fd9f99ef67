//! A folder that was given: its rule files, and what else in it a user may take for checked.
//!
//! A folder stands only for the `*.rules` directly in it. Every other entry is held against the
//! run's [`Selection`], and is named if it looks like rules by its name or by its first tokens.
//! What tools leave behind is passed over, since a warning that every project gets is one that
//! nobody reads.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rule_lang::{Model, RuleFile};

use super::left_out::{LeftOut, Omission};
use super::selection::{Selection, as_entry, resolved};

/// How far a subfolder is searched for a rule file: about a second's work.
const MAX_SEARCHED_ENTRIES: usize = 200_000;

/// The folders in which version control keeps its own data.
const VERSION_CONTROL: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

pub(super) struct Folder {
    path: PathBuf,
    pub(super) rule_files: Vec<PathBuf>,
    others: Vec<PathBuf>,
}

impl Folder {
    pub(super) fn list(path: &Path) -> io::Result<Folder> {
        // One that does not exist is a link to nowhere, and reading it says so.
        let (rule_files, others) = entries(path)?.into_iter().partition(|entry| {
            has_extension(entry, "rules") && (entry.is_file() || !entry.exists())
        });
        Ok(Folder { path: path.into(), rule_files, others })
    }

    pub(super) fn passed_over(&self, selection: &Selection) -> Vec<LeftOut> {
        let mut left_out = Vec::new();
        for entry in &self.others {
            let is_taken_up = match has_extension(entry, "model") && !entry.is_dir() {
                true => selection.uses(entry),
                false => selection.has(entry) && !selection.is_paired_anew(entry),
            };
            if !is_taken_up && let Some((why, message)) = omission(entry, selection) {
                left_out.push(LeftOut::new(entry, why, message));
            }
        }
        if !self.holds_something(selection) {
            let message = "the folder holds no rule file, and no model that is used";
            left_out.push(LeftOut::new(&self.path, Omission::EmptyFolder, message));
        }
        left_out
    }

    /// Whether it holds a rule file or a used model, at any depth. What a link leads to, or may,
    /// is somewhere else.
    fn holds_something(&self, selection: &Selection) -> bool {
        let top = resolved(&self.path);
        let is_own = |file: &Path, beside_a_model| {
            as_entry(file).starts_with(&top) && is_left_out(file, beside_a_model, selection)
        };
        let mut subfolders = self.others.iter().filter(|it| it.is_dir() && !it.is_symlink());
        !self.rule_files.is_empty()
            || selection.uses_something_in(&self.path)
            || subfolders.any(|folder| matches!(search(folder, &is_own), Ok(Some(_))))
    }
}

/// Why an entry that is not taken up is worth naming. `None` if it has nothing to do with rules.
fn omission(entry: &Path, selection: &Selection) -> Option<(Omission, String)> {
    let said = |why, message: &str| Some((why, message.to_owned()));
    if entry.is_dir() {
        return subfolder(entry, selection);
    }
    if has_extension(entry, "rules") {
        return said(Omission::NotAFile, "it is not a regular file");
    }
    if selection.has_original_of(entry) {
        return None;
    }
    let holds_rules = RuleFile::begins_with_a_rule(entry);
    if has_extension(entry, "model") && !holds_rules {
        return said(Omission::UnusedModel, "the model has no rule file, and is not included");
    }
    let model = Model::path_for(entry);
    if is_near_miss(entry) || holds_rules && model.exists() && !selection.uses(&model) {
        return said(Omission::Misnamed, "it seems to be a rule file, but is not named `*.rules`");
    }
    if holds_rules {
        return said(Omission::OtherName, "it begins with a rule, but is not named `*.rules`");
    }
    let cause = fs::metadata(entry).err()?;
    Some((
        Omission::Subfolder,
        format!("it may be a subfolder of rules, and is unreadable: {cause}"),
    ))
}

/// Whether a file in a subfolder holds rules that the run does not check.
fn is_left_out(path: &Path, beside_a_model: bool, selection: &Selection) -> bool {
    // Reading every file of a large tree would take minutes, and rules need a model.
    let is_rules = is_near_miss(path) || beside_a_model && RuleFile::begins_with_a_rule(path);
    is_rules && !selection.checks(path) && !selection.has_original_of(path)
}

fn subfolder(folder: &Path, selection: &Selection) -> Option<(Omission, String)> {
    let holds = match search(folder, &|path, beside| is_left_out(path, beside, selection)) {
        Ok(Some(file)) => format!("holds `{}`", file.display()),
        Err(cause) => format!("may hold rule files ({cause})"),
        // As a mount of a file that is not there leaves behind.
        Ok(None) if has_extension(folder, "rules") => {
            let is_used = selection.uses_something_in(folder);
            let message = "it is a folder, and holds no rule file";
            return (!is_used).then(|| (Omission::NotAFile, message.into()));
        }
        Ok(None) => return None,
    };
    Some((Omission::Subfolder, format!("a subfolder is not checked, and this one {holds}")))
}

/// A wanted file at any depth below `top`. The error says why there may be one all the same.
/// `is_wanted` is also told whether the file's folder holds a model.
fn search(top: &Path, is_wanted: &dyn Fn(&Path, bool) -> bool) -> Result<Option<PathBuf>, String> {
    let (mut waiting, mut seen) = (VecDeque::from([top.to_owned()]), BTreeSet::new());
    let (mut searched, mut doubt) = (0, None);
    while let Some(folder) = waiting.pop_front() {
        if searched > MAX_SEARCHED_ENTRIES {
            return Err(format!("it has more than {MAX_SEARCHED_ENTRIES} entries"));
        }
        // Links can lead round in a circle.
        if !seen.insert(resolved(&folder)) {
            continue;
        }
        let found = entries(&folder).unwrap_or_else(|cause| {
            doubt.get_or_insert(format!("cannot read `{}`: {cause}", folder.display()));
            BTreeSet::new()
        });
        searched += found.len();
        let has_model = found.iter().any(|entry| has_extension(entry, "model"));
        for entry in found {
            if entry.is_dir() {
                waiting.push_back(entry);
            } else if is_wanted(&entry, has_model) {
                return Ok(Some(entry));
            } else if entry.is_symlink() && !entry.exists() {
                doubt.get_or_insert(format!("`{}` is a link to nowhere", entry.display()));
            }
        }
    }
    doubt.map_or(Ok(None), Err)
}

/// What the user keeps in a folder.
fn entries(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let all = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    all.filter(|entry| !entry.as_ref().is_ok_and(|path: &PathBuf| belongs_to_a_tool(path)))
        .collect()
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it == extension)
}

/// Whether the name is `*.rules` but for its case, its `s`, its stem, or what an editor adds.
fn is_near_miss(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(|c: char| c.is_whitespace() || c == '.');
    [".rules", ".rule", ".rules.txt"].iter().any(|ending| name.ends_with(ending))
}

/// Whether it is an editor's lock, the attributes that macOS keeps beside a file, a store of
/// version control, or a build tool's output, such as cargo's `target`.
fn belongs_to_a_tool(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if path.is_dir() {
        return VERSION_CONTROL.contains(&&*name) || path.join("CACHEDIR.TAG").is_file();
    }
    (name.starts_with(".#") || name.starts_with("._")) && !RuleFile::begins_with_a_rule(path)
}
