//! Testing a model on its machine, and the account of every entry.
//!
//! Forms are run in batches, since starting the assembler costs more than a form. A batch that
//! fails is run again form by form, so that one bad row costs the others nothing. An entry's status
//! is then the worst among those of its forms.

mod cases;
mod compare;
mod values;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Mutex;

use rule_lang::{Model, Span};

use self::cases::{Case, ImmediatesCache};
use self::compare::Run;
use crate::form::Form;
use crate::harness::record::Record;
use crate::harness::{Ran, SIGILL};
use crate::{Error, Machine, Place};

/// The values on which each form is compared with the machine.
pub const VALUES: usize = 1000;

/// The forms of one program, whose records are then some 8 MiB.
const BATCH: usize = 32;

/// What became of an entry of the model. A later one is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// It is not the machine's: it lacks the prefix, and is in no form.
    Other,
    /// The description says that it stands for no instruction.
    NoInstruction,
    /// Each of its forms agrees with the machine.
    Tested,
    /// They agree, except where the description says that they differ.
    KnownDifference,
    /// It has the prefix, and is in no form.
    Undescribed,
    /// The CPU lacks it.
    Lacking,
    /// A form could not be assembled, run or compared.
    Failed,
    /// A form differs from the machine.
    Different,
}

impl Status {
    /// One word, as in the JSON report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Other => "other",
            Self::NoInstruction => "no-instruction",
            Self::Tested => "tested",
            Self::KnownDifference => "known-difference",
            Self::Undescribed => "undescribed",
            Self::Lacking => "lacking",
            Self::Failed => "failed",
            Self::Different => "different",
        }
    }
}

/// The account of one entry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// Its head.
    pub name: String,
    /// Where the model defines it.
    pub span: Span,
    /// What became of it.
    pub status: Status,
    /// The values on which its forms were compared.
    pub values: usize,
    /// The further values that were run, for which the model gives no result, or does not say
    /// whether it traps.
    pub unspecified: usize,
    /// Why it is lacking, or failed.
    pub reason: Option<String>,
    /// A difference of the status's kind. One that only stands within the terms of others has none.
    pub difference: Option<Difference>,
    /// The rest: for each of its forms, one that is new and one that is known, if it has them.
    pub other_differences: Vec<Difference>,
}

/// Values for which the model and the machine differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// Where the form is described.
    pub place: Place,
    /// Its term.
    pub form: String,
    /// How many of its values differ.
    pub count: usize,
    /// What was run for the first of them.
    pub assembly: String,
    /// The name and the value of each operand there, and the memory that is touched.
    pub operands: Vec<(String, String)>,
    /// What the model gives.
    pub model: String,
    /// What the machine gives.
    pub machine: String,
    /// The description's reason, if the difference is a known one.
    pub known: Option<String>,
}

/// What became of one form.
#[derive(Clone)]
struct Outcome {
    status: Status,
    values: usize,
    unspecified: usize,
    reason: Option<String>,
    /// A new one comes before a known one.
    differences: Vec<Difference>,
}

impl Outcome {
    fn untested(status: Status, reason: Option<String>) -> Self {
        Self { status, values: 0, unspecified: 0, reason, differences: Vec::new() }
    }

    fn failed(form: &Form, cause: String) -> Self {
        Self::untested(Status::Failed, Some(form.error(cause).to_string()))
    }
}

impl Machine<'_> {
    /// Runs each instruction of the description, `jobs` at once, and accounts for each entry of
    /// `model`, in the order of their names.
    pub fn test(&self, model: &Model, jobs: NonZeroUsize) -> Result<Vec<Entry>, Error> {
        self.description.check(model)?;
        let forms = self.description.forms();
        let (batches, outcomes) =
            (Mutex::new(forms.chunks(BATCH).enumerate()), Mutex::new(Vec::new()));
        let panicked = |_| Error::Machine("a thread panicked".into());
        let workers = jobs.get().min(forms.len().div_ceil(BATCH));
        let ends = supervisor::run_workers(workers, panicked, |worker| {
            let mut cache = ImmediatesCache::new();
            let next = || batches.lock().ok()?.next().filter(|_| !worker.should_stop());
            while let Some((index, batch)) = next() {
                let done = self.batch(batch, model, &mut cache)?;
                outcomes.lock().expect("nothing panics with it").push((index, done));
            }
            Ok(())
        });
        ends.into_iter().collect::<Result<(), Error>>()?;
        let mut outcomes = outcomes.into_inner().expect("nothing panics with it");
        outcomes.sort_by_key(|(index, _)| *index);
        let outcomes: Vec<_> = outcomes.into_iter().flat_map(|(_, batch)| batch).collect();
        assert_eq!(outcomes.len(), forms.len(), "each form has an outcome");
        Ok(self.entries(model, &outcomes))
    }

    fn batch(
        &self,
        forms: &[Form],
        model: &Model,
        cache: &mut ImmediatesCache,
    ) -> Result<Vec<Outcome>, Error> {
        let planned = forms.iter().map(|form| match &form.needs {
            _ if !form.is_instruction() => Err(Outcome::untested(Status::NoInstruction, None)),
            Some(feature) if self.lacks.contains(&feature.as_str()) => {
                Err(Outcome::untested(Status::Lacking, Some(format!("it needs `{feature}`"))))
            }
            _ => cases::of(self.description, form, model, cache)
                .map_err(|it| Outcome::failed(form, it)),
        });
        let planned: Vec<_> = planned.collect();
        // If this fails, each form is run alone, and has its own failure or its whole comparison.
        let mut together =
            self.run_cases(planned.iter().flatten().flatten())?.ok().map(Vec::into_iter);
        let outcome = |(form, planned): (&Form, Result<Vec<Case>, Outcome>)| {
            let cases = match planned {
                Ok(cases) => cases,
                Err(outcome) => return Ok(outcome),
            };
            let after = match &mut together {
                Some(records) => Ok(records.take(cases.len()).collect()),
                None => self.run_cases(cases.iter())?,
            };
            Ok(after
                .map_or_else(|it| Outcome::failed(form, it), |it| self.judge(form, &cases, &it)))
        };
        forms.iter().zip(planned).map(outcome).collect()
    }

    fn run_cases<'c>(&self, cases: impl Iterator<Item = &'c Case>) -> Result<Ran, Error> {
        let runs: Vec<_> = cases.map(|case| (case.assembly.as_str(), &case.before)).collect();
        if runs.is_empty() { Ok(Ok(Vec::new())) } else { self.run(&runs) }
    }

    fn judge(&self, form: &Form, cases: &[Case], after: &[Record]) -> Outcome {
        let description = self.description;
        let runs =
            || cases.iter().zip(after).map(|(case, after)| Run { description, form, case, after });
        let (known, new): (Vec<_>, Vec<_>) =
            runs().filter(|run| !run.agrees()).partition(|run| run.case.is_known_to_differ);
        let status = match (&new[..], &known[..]) {
            ([], []) => Status::Tested,
            ([], _) => Status::KnownDifference,
            // With a feature that the probe has found, the CPU does not lack it.
            _ if form.needs.is_none() && runs().all(|run| run.signal() == SIGILL) => {
                return Outcome::untested(
                    Status::Lacking,
                    Some("it raises SIGILL for all values".into()),
                );
            }
            _ => Status::Different,
        };
        let values = cases.iter().filter(|case| case.is_specified()).count();
        let example = |runs: &Vec<Run>| runs.first().map(|run| run.difference(runs.len()));
        let differences = [new, known].iter().filter_map(example).collect();
        Outcome { status, values, unspecified: cases.len() - values, reason: None, differences }
    }

    fn entries(&self, model: &Model, outcomes: &[Outcome]) -> Vec<Entry> {
        // For each entry, the outcomes of the forms that it heads, and of those that it is within.
        let mut by_head: HashMap<&str, [Vec<&Outcome>; 2]> = HashMap::new();
        for (form, outcome) in self.description.forms().iter().zip(outcomes) {
            for (at, head) in form.heads().into_iter().enumerate() {
                by_head.entry(head).or_default()[usize::from(at > 0)].push(outcome);
            }
        }
        let entry = |(name, span): (&str, Span)| {
            let [own, around] = by_head.remove(name).unwrap_or_default();
            // An addressing mode is not to blame for one load that differs.
            let run = around.iter().filter(|it| it.status != Status::NoInstruction);
            let best = run.min_by_key(|it| it.status).or(around.first());
            let outcome = match (own.iter().rev().max_by_key(|it| it.status), best) {
                (Some(&worst), _) => Outcome {
                    values: own.iter().map(|it| it.values).sum(),
                    unspecified: own.iter().map(|it| it.unspecified).sum(),
                    differences: {
                        let others = own.iter().filter(|it| !std::ptr::eq(**it, worst));
                        [&worst]
                            .into_iter()
                            .chain(others)
                            .flat_map(|it| it.differences.clone())
                            .collect()
                    },
                    ..worst.clone()
                },
                (None, Some(&best)) => {
                    Outcome { differences: Vec::new(), unspecified: 0, ..best.clone() }
                }
                _ if name.starts_with(&self.description.prefix) => {
                    Outcome::untested(Status::Undescribed, None)
                }
                _ => Outcome::untested(Status::Other, None),
            };
            let Outcome { status, values, unspecified, reason, differences } = outcome;
            let mut differences = differences.into_iter();
            let differs = matches!(status, Status::KnownDifference | Status::Different);
            let difference = differs.then(|| differences.next()).flatten();
            let (name, other_differences) = (name.into(), differences.collect());
            Entry { name, span, status, values, unspecified, reason, difference, other_differences }
        };
        let mut entries: Vec<_> = model.heads().map(entry).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries
    }
}
