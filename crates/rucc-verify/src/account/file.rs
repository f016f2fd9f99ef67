//! One rule file of a run, from its name to its verdicts.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rule_lang::{Model, Rule, RuleFile};

use super::left_out::{LeftOut, Omission};
use super::standing::Standing;
use crate::gate::verify_until_interrupted;
use crate::{Error, LanguageError, Outcome, Report, Route, Solver, query_at, query_by};

/// A rule file, or the rules on one of its lines, and what has become of them.
#[derive(Debug)]
pub struct FileAccount {
    path: PathBuf,
    line: Option<usize>,
    loaded: Result<Loaded, Error>,
    /// The files that were read for it, or looked for.
    inputs: Vec<PathBuf>,
    work: Work,
}

#[derive(Debug)]
pub(super) struct Loaded {
    pub(super) file: RuleFile,
    /// Never empty.
    pub(super) chosen: Range<usize>,
    pub(super) model: Model,
}

#[derive(Debug)]
enum Work {
    NotReached,
    Judged(Report),
    /// The verdicts that were known at Ctrl-C.
    Interrupted(Report),
    /// This many queries were written. The other rules make no sense under the model.
    Queried(usize),
}

impl FileAccount {
    pub(super) fn read(path: PathBuf, line: Option<usize>) -> FileAccount {
        let mut inputs = vec![path.clone()];
        FileAccount {
            loaded: load(&path, line, &mut inputs),
            path,
            line,
            inputs,
            work: Work::NotReached,
        }
    }

    /// The file, spelled as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The `LINE` of `FILE:LINE`.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The rules that were chosen. There is none just if there is an [`error`](Self::error).
    pub fn rules(&self) -> &[Rule] {
        self.loaded.as_ref().map_or(&[], Loaded::rules)
    }

    /// What kept its rules from being read.
    pub fn error(&self) -> Option<&Error> {
        self.loaded.as_ref().err()
    }

    /// The verdicts, once each rule has one.
    pub fn report(&self) -> Option<&Report> {
        match &self.work {
            Work::Judged(report) => Some(report),
            Work::NotReached | Work::Interrupted(_) | Work::Queried(_) => None,
        }
    }

    /// The verdicts that are known: all, or after Ctrl-C those so far.
    pub fn outcomes(&self) -> &[Outcome] {
        self.known().map_or(&[], Report::outcomes)
    }

    pub(super) fn known(&self) -> Option<&Report> {
        if let Work::Interrupted(report) = &self.work { Some(report) } else { self.report() }
    }

    /// [`Standing::Refused`] or [`Standing::Unchecked`], if what was done with it fails the run.
    pub fn failure(&self) -> Option<Standing> {
        match (&self.loaded, &self.work) {
            (Err(Error::NoRules | Error::Language(LanguageError::Refused(_))), _) => {
                Some(Standing::Refused)
            }
            (Err(_), _) => Some(Standing::Unchecked),
            (_, Work::Judged(report)) if report.unchecked() > 0 => Some(Standing::Unchecked),
            (_, Work::Judged(report)) => (report.refused() > 0).then_some(Standing::Refused),
            (_, Work::Queried(count)) => (*count < self.rules().len()).then_some(Standing::Refused),
            // It is among what is left out.
            (_, Work::NotReached | Work::Interrupted(_)) => None,
        }
    }

    /// Runs [`verify_with`](crate::verify_with) on its rules, if it has any, and keeps the report.
    pub fn prove_with(
        &mut self,
        solver: &Solver,
        watch: impl Fn(&Rule, &Outcome) + Sync,
    ) -> Result<(), Error> {
        // Otherwise its error is in the account already.
        if let Ok(loaded) = &self.loaded {
            let report = verify_until_interrupted(loaded.rules(), &loaded.model, solver, watch)?;
            if report.outcomes().len() < loaded.rules().len() {
                self.work = Work::Interrupted(report);
                return Err(Error::Interrupted);
            }
            self.work = Work::Judged(report);
        }
        Ok(())
    }

    /// Shows `take` each rule's [`query`](crate::query), at `width` if there is one, or why it has none.
    pub fn query_with(
        &mut self,
        width: Option<u32>,
        take: impl FnMut(Result<String, Error>),
    ) -> Result<(), Error> {
        self.query_by(None, width, take)
    }

    /// The same with the queries of `route`, if there is one, as [`query_by`] gives them.
    pub fn query_by(
        &mut self,
        route: Option<Route>,
        width: Option<u32>,
        mut take: impl FnMut(Result<String, Error>),
    ) -> Result<(), Error> {
        // As in `prove_with`.
        let Ok(loaded) = &self.loaded else { return Ok(()) };
        let mut written = 0;
        for rule in loaded.rules() {
            let width = width.unwrap_or(rule.width());
            let script = match route {
                Some(route) => query_by(rule, &loaded.model, width, route),
                None => query_at(rule, &loaded.model, width),
            };
            if supervisor::interrupted() {
                return Err(Error::Interrupted);
            }
            written += usize::from(script.is_ok());
            take(script);
        }
        self.work = Work::Queried(written);
        Ok(())
    }

    #[cfg(feature = "program")]
    pub(crate) fn model(&self) -> Option<&Model> {
        self.loaded().map(|loaded| &loaded.model)
    }

    pub(super) fn loaded(&self) -> Option<&Loaded> {
        self.loaded.as_ref().ok()
    }

    /// Keeps only these of the file's rules.
    pub(super) fn choose(&mut self, rules: Range<usize>) {
        if let Ok(loaded) = &mut self.loaded {
            loaded.chosen = rules;
        }
    }

    pub(super) fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    pub(super) fn queried(&self) -> usize {
        if let Work::Queried(count) = self.work { count } else { 0 }
    }

    pub(super) fn left_out(&self) -> Option<LeftOut> {
        let (why, message) = match (&self.loaded, &self.work) {
            (Err(_), _) => (Omission::Unread, "no rule could be taken from it"),
            (_, Work::NotReached) => (Omission::NotReached, "the run did not get to its verdicts"),
            (_, Work::Interrupted(_)) => {
                (Omission::NotReached, "the run did not get to all its verdicts")
            }
            (_, Work::Judged(_) | Work::Queried(_)) => return None,
        };
        Some(LeftOut::new(&self.path, why, message))
    }
}

impl Loaded {
    fn rules(&self) -> &[Rule] {
        &self.file.rules()[self.chosen.clone()]
    }
}

fn load(path: &Path, line: Option<usize>, inputs: &mut Vec<PathBuf>) -> Result<Loaded, Error> {
    if supervisor::interrupted() {
        return Err(Error::Interrupted);
    }
    let (file, model) = match (RuleFile::read(path), model_beside(path, inputs)) {
        (Err(LanguageError::Refused(own)), Err(Error::Language(LanguageError::Refused(more)))) => {
            return Err(LanguageError::Refused([own, more].concat()).into());
        }
        (file, model) => (file?, model?),
    };
    let rules = file.rules();
    let chosen = line.map_or(0..rules.len(), |line| {
        rules.partition_point(|rule| rule.span().last_line() < line)
            ..rules.partition_point(|rule| rule.span().line() <= line)
    });
    if chosen.is_empty() {
        return Err(line.map_or(Error::NoRules, |line| Error::NoRuleOnLine { line }));
    }
    Ok(Loaded { file, chosen, model })
}

fn model_beside(rules: &Path, inputs: &mut Vec<PathBuf>) -> Result<Model, Error> {
    let path = Model::path_for(rules);
    // Nobody named it, so nobody may be writing to it, and a pipe would be waited on for ever.
    if path.exists() && !path.is_file() && !path.is_dir() {
        inputs.push(path.clone());
        return Err(Error::NotAFile { path });
    }
    Ok(Model::load_noting(path, inputs)?)
}
