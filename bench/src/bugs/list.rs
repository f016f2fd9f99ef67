//! The fixed list of bugs, in `fixtures/subjects/bugs/bugs.toml`.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use xtask::workspace;

/// Both tools' default.
const MAX_LEN: usize = 4096;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    target: Vec<Subject>,
}

/// A fuzz target.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Subject {
    pub(super) name: String,
    max_len: Option<usize>,
    /// Nothing may be tuned on it.
    #[serde(default)]
    pub(super) held_out: bool,
    #[serde(rename = "bug")]
    pub(super) bugs: Vec<Bug>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Bug {
    pub(super) name: String,
    pub(super) kind: String,
    /// A failure is this bug's if its fingerprint or its backtrace has one of these texts.
    pub(super) shows: Vec<String>,
    /// Pieces in hexadecimal, each with the times that it is repeated.
    input: Vec<(String, usize)>,
}

impl Subject {
    pub(super) fn max_len(&self) -> usize {
        self.max_len.unwrap_or(MAX_LEN)
    }
}

impl Bug {
    /// An input that shows it.
    pub(super) fn input(&self) -> Result<Vec<u8>> {
        let pieces = self.input.iter().map(|(piece, times)| Ok(hex::decode(piece)?.repeat(*times)));
        Ok(pieces.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// The targets with these names, or all.
pub(super) fn read(names: &[String]) -> Result<Vec<Subject>> {
    let path = super::project().with_file_name("bugs.toml");
    let List { target: mut subjects } = toml::from_str(&workspace::read(&path)?)
        .with_context(|| format!("cannot read {}", path.display()))?;
    for name in names {
        ensure!(
            subjects.iter().any(|it| it.name == *name),
            "{} has no target `{name}`",
            path.display()
        );
    }
    subjects.retain(|subject| names.is_empty() || names.contains(&subject.name));
    Ok(subjects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_target_has_bugs_within_its_length_and_a_third_is_held_out() {
        let subjects = read(&[]).unwrap();
        let sources =
            workspace::files(&super::super::project().join("fuzz_targets"), "rs").unwrap();
        let names = sources.iter().map(|source| source.file_stem().unwrap());
        assert!(names.eq(subjects.iter().map(|subject| subject.name.as_str())));
        for subject in &subjects {
            assert!(subject.bugs.iter().all(|bug| bug.input().unwrap().len() <= subject.max_len()));
        }
        let count = |held_out| -> usize {
            subjects.iter().filter(|it| it.held_out == held_out).map(|it| it.bugs.len()).sum()
        };
        assert!(count(true) + count(false) >= 30 && count(true) * 2 >= count(false));
    }
}
