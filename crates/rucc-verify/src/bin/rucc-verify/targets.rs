//! From the paths on the command line to rules and their models.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cli_output::{Exit, Level, Place, annotate, inline, note};
use rule_lang::{Error, Model, Rule, RuleFile};

use crate::cannot;
use crate::refusal::{Explained, explain};

pub(crate) const NO_FILES: &str = "found no rule file, so nothing is proved";

/// A rule file, or the rules on one of its lines.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Target {
    pub(crate) path: PathBuf,
    pub(crate) line: Option<usize>,
}

/// The files that `paths` name, sorted. A folder stands for the `*.rules` directly in it.
pub(crate) fn targets(paths: &[PathBuf]) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    for path in paths {
        if !path.is_dir() {
            targets.push(Target::named(path));
            continue;
        }
        for entry in fs::read_dir(path).map_err(cannot("read", path))? {
            let path = entry.map_err(cannot("read", path))?.path();
            if path.extension().is_some_and(|extension| extension == "rules") && !path.is_dir() {
                targets.push(Target { path, line: None });
            }
        }
    }
    targets.sort();
    Ok(targets)
}

impl Target {
    /// `FILE`, `FILE:LINE`, or `FILE:LINE:COLUMN` as a diagnostic gives it.
    fn named(argument: &Path) -> Target {
        let mut target = Target { path: argument.into(), line: None };
        for _ in ["column", "line"] {
            let split = target.path.to_str().and_then(|text| text.rsplit_once(':'));
            match split.map(|(path, number)| (path, number.parse())) {
                Some((path, Ok(line))) if !target.path.exists() => {
                    target = Target { path: path.into(), line: Some(line) };
                }
                _ => break,
            }
        }
        target
    }

    /// One or more rules and their model; or, once they are printed, the reasons why not.
    pub(crate) fn load(&self) -> Result<Loaded, Explained> {
        let loaded = self.read().map_err(|error| explain(&error))?;
        if !loaded.rules().is_empty() {
            return Ok(loaded);
        }
        let file = inline(self.path.display());
        if let Some(line) = self.line {
            let message = format!("{file}:{line}: there is no rule on this line");
            cli_output::error(&message);
            return Err(Explained { exit: Exit::Unchecked, reasons: vec![message] });
        }
        let cause = "the file holds no rule, so nothing is proved";
        let message = format!("{file}:1:1: {cause}");
        note(&message);
        annotate(Level::Error, Some(Place::new(&self.path, 1..=1, 1)), cause);
        Err(Explained { exit: Exit::Finding, reasons: vec![message] })
    }

    fn read(&self) -> Result<Loaded, Error> {
        let model = || Model::load(Model::path_for(&self.path));
        let file = RuleFile::read(&self.path).map_err(|mut error| {
            if let Error::Refused(reasons) = &mut error
                && let Err(Error::Refused(more)) = model()
            {
                reasons.extend(more);
            }
            error
        })?;
        let model = model()?;
        let rules = file.rules();
        let chosen = self.line.map_or(0..rules.len(), |line| {
            rules.partition_point(|rule| rule.span().last_line() < line)
                ..rules.partition_point(|rule| rule.span().line() <= line)
        });
        Ok(Loaded { file, chosen, model })
    }
}

pub(crate) struct Loaded {
    file: RuleFile,
    chosen: Range<usize>,
    pub(crate) model: Model,
}

impl Loaded {
    /// The rules that the target names.
    pub(crate) fn rules(&self) -> &[Rule] {
        &self.file.rules()[self.chosen.clone()]
    }
}
