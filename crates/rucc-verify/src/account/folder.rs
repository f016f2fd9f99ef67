//! A folder that was given: its rule files, and what else in it a user may take for checked.

use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rule_lang::Model;

use super::survey::resolved;
use super::{LeftOut, Omission};

/// How far a subfolder is searched for a rule file: about a second's work.
const MAX_SEARCHED_ENTRIES: usize = 200_000;

/// How much of a file of another name is read for a first rule: more than any licence above it.
const HEAD_BYTES: u64 = 64 << 10;

/// The folders, rule files and models that the run takes up, without links.
pub(super) struct Taken {
    pub(super) paths: BTreeSet<PathBuf>,
}

impl Taken {
    fn has(&self, path: &Path) -> bool {
        self.paths.contains(&resolved(path))
    }
}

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

    pub(super) fn passed_over(&self, taken: &Taken) -> Vec<LeftOut> {
        let mut left_out = Vec::new();
        let mut adds_something = !self.rule_files.is_empty();
        for entry in &self.others {
            if taken.has(entry) {
                adds_something = true;
            } else if let Some((why, message)) = omission(entry, taken) {
                adds_something |= why == Omission::Subfolder;
                left_out.push(LeftOut::new(entry, why, message));
            }
        }
        if !adds_something && !matches!(search(&self.path, &|it| taken.has(it)), Ok(Some(_))) {
            let message = "the folder holds no rule file, and no model that is used";
            left_out.push(LeftOut::new(&self.path, Omission::EmptyFolder, message));
        }
        left_out
    }
}

/// Why an entry that is not taken up is worth naming. `None` if it has nothing to do with rules.
fn omission(entry: &Path, taken: &Taken) -> Option<(Omission, String)> {
    let said = |why, message: &str| Some((why, message.to_owned()));
    if entry.is_dir() {
        return subfolder(entry, taken);
    }
    if has_extension(entry, "rules") {
        return said(Omission::NotAFile, "it is not a regular file");
    }
    if has_extension(entry, "model") && !begins_with_a_rule(entry) {
        return said(Omission::UnusedModel, "the model has no rule file, and is not included");
    }
    let model = Model::path_for(entry);
    let holds_rules = begins_with_a_rule(entry);
    if is_near_miss(entry) || holds_rules && model.exists() && !taken.has(&model) {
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

fn subfolder(folder: &Path, taken: &Taken) -> Option<(Omission, String)> {
    let is_rules = |path: &Path| has_extension(path, "rules") || is_near_miss(path);
    // A link to a rule file that is checked may have a model of its own beside it.
    let is_checked = |path: &Path| taken.has(path) && taken.has(&Model::path_for(path));
    let holds = match search(folder, &|path| is_rules(path) && !is_checked(path)) {
        Ok(Some(file)) => format!("holds `{}`", file.display()),
        Err(cause) => format!("may hold rule files ({cause})"),
        // As a mount of a file that is not there leaves behind.
        Ok(None) if has_extension(folder, "rules") => {
            let is_used = matches!(search(folder, &|path| taken.has(path)), Ok(Some(_)));
            let message = "it is a folder, and holds no rule file";
            return (!is_used).then(|| (Omission::NotAFile, message.into()));
        }
        Ok(None) => return None,
    };
    Some((Omission::Subfolder, format!("a subfolder is not checked, and this one {holds}")))
}

/// A wanted file at any depth below `top`. The error says why there may be one all the same.
fn search(top: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Option<PathBuf>, String> {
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
        for entry in found {
            if entry.is_dir() {
                waiting.push_back(entry);
            } else if is_wanted(&entry) {
                return Ok(Some(entry));
            }
        }
    }
    doubt.map_or(Ok(None), Err)
}

fn entries(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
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

/// Whether the first thing in a file, after comments, is `(rule`.
fn begins_with_a_rule(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = |head| File::open(path)?.take(HEAD_BYTES).read_to_end(head);
    // It is not named `*.rules`, so it was not asked for, and need not be readable.
    if !path.is_file() || read(&mut head).is_err() {
        return false;
    }
    let text = storage::clean(&String::from_utf8_lossy(&head));
    let mut lines = text.split(['\n', '\r']).map(str::trim_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(';'));
    let head = first.and_then(|line| line.strip_prefix('(')).map(str::trim_start);
    head.is_some_and(|head| head.split([' ', '\t', '(']).next() == Some("rule"))
}
