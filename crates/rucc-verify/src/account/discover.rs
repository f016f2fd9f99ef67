//! From the given paths to the rule files, and to all that is passed over on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::file::FileAccount;
use super::folder::Folder;
use super::left_out::{LeftOut, Omission};
use super::selection::{Selection, entries_on_the_way, resolved, with_its_model};

pub(super) fn discover(given: &[PathBuf]) -> (Vec<FileAccount>, Vec<LeftOut>) {
    let (mut targets, mut folders, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    let mut listed = BTreeSet::new();
    for path in given {
        if !path.is_dir() {
            // What is wrong with it shows when it is read.
            targets.push(named(path));
        } else if !listed.insert(resolved(path)) {
            left_out.push(LeftOut::new(path, Omission::Duplicate, "the folder is given twice"));
        } else {
            match Folder::list(path) {
                Ok(folder) => {
                    targets.extend(folder.rule_files.iter().map(|file| (file.clone(), None)));
                    folders.push(folder);
                }
                Err(cause) => {
                    let message = format!("cannot read the folder: {cause}");
                    left_out.push(LeftOut::new(path, Omission::Unreadable, message));
                }
            }
        }
    }
    targets.sort();
    let files: Vec<_> =
        targets.into_iter().map(|(path, line)| FileAccount::read(path, line)).collect();
    let inputs =
        files.iter().flat_map(FileAccount::inputs).filter(|it| !it.ends_with("Cargo.toml"));
    let names = inputs.flat_map(|input| entries_on_the_way(input)).collect();
    let files = each_rule_once(files, &mut left_out);

    let mut selection = Selection { paths: listed, pairs: BTreeSet::new(), names };
    for file in &files {
        let pair = with_its_model(file.path());
        selection.paths.extend(pair.clone());
        selection.pairs.insert(pair);
        selection.paths.extend(file.loaded().into_iter().flat_map(|it| it.model.files()).cloned());
    }
    left_out.extend(folders.iter().flat_map(|folder| folder.passed_over(&selection)));
    (files, left_out)
}

/// `FILE`, `FILE:LINE`, or `FILE:LINE:COLUMN` as a diagnostic gives it.
fn named(argument: &Path) -> (PathBuf, Option<usize>) {
    let mut target = (argument.to_owned(), None);
    for _ in ["column", "line"] {
        let split = target.0.to_str().and_then(|text| text.rsplit_once(':'));
        match split.map(|(path, number)| (path, number.parse())) {
            Some((path, Ok(line))) if !target.0.exists() => target = (path.into(), Some(line)),
            _ => break,
        }
    }
    target
}

/// Drops the files that add no rule to the earlier ones, and notes the rules that none chose.
fn each_rule_once(mut files: Vec<FileAccount>, left_out: &mut Vec<LeftOut>) -> Vec<FileAccount> {
    // A whole file goes before its lines, however each is spelled.
    files.sort_by_key(|file| file.line().is_some());
    let mut seen = BTreeMap::new();
    files.retain_mut(|file| {
        let Some(loaded) = file.loaded() else { return true };
        let key = with_its_model(file.path());
        let fresh = || (file.path().to_owned(), vec![false; loaded.file.rules().len()]);
        let (first, chosen) = seen.entry(key).or_insert_with(fresh);
        // A file that changed between two readings is checked both times.
        let Some(chosen) = chosen.get_mut(loaded.chosen.clone()) else { return true };
        // Two lines can share a rule, which is then the first or the last of each.
        let new = || loaded.chosen.clone().zip(&*chosen).filter(|it| !it.1).map(|it| it.0);
        let ends = new().next().zip(new().next_back());
        chosen.fill(true);
        match ends {
            Some((start, end)) => file.choose(start..end + 1),
            None => {
                let message = format!("its rules are taken once, from `{}`", first.display());
                left_out.push(LeftOut::new(file.path(), Omission::Duplicate, message));
            }
        }
        ends.is_some()
    });
    for (path, chosen) in seen.into_values() {
        let others = chosen.iter().filter(|chosen| !**chosen).count();
        if others > 0 {
            let message = format!("{others} of its {} rules, on other lines", chosen.len());
            left_out.push(LeftOut::new(&path, Omission::OtherLines, message));
        }
    }
    files.sort_by(|a, b| (a.path(), a.line()).cmp(&(b.path(), b.line())));
    files
}
