//! What the run of a suite found, and its one account.

use std::path::Path;

use serde::Serialize;
use storage::Format;

use super::Suite;
use crate::account::{Account, Conclusion, Omission, OmissionKind};
use crate::error::{Error, Result};
use crate::expected::ExpectedPanic;
use crate::reach::Reach;
use crate::report::Report;
use crate::settings::Settings;

/// A key can be added without a new version.
pub(crate) const FORMAT: Format = Format::new("macroonz-cover-suite", 1, 1 << 30);

/// The record of a run of a [`Suite`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SuiteReport {
    /// The seed that the targets' own follow from.
    pub seed: u64,
    /// Its shard, as `I/N`.
    pub shard: Option<String>,
    /// The verdict.
    pub conclusion: Conclusion,
    /// Why the verdict is not [`Conclusion::Clean`].
    pub reasons: Vec<String>,
    /// The work on all the targets, which the verdict is drawn from.
    pub account: Account,
    /// The lines that some target reached.
    pub lines: usize,
    /// The lines that have code, in any target that ran.
    pub all_lines: usize,
    /// Each entry of the file of expected panics, with what it matched in any target.
    pub expected_panics: Vec<ExpectedPanic>,
    /// Each target, in the order of their names.
    pub targets: Vec<TargetOutcome>,
}

/// What became of one target of a [`Suite`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TargetOutcome {
    /// Its name.
    pub name: String,
    /// Its own verdict.
    pub conclusion: Conclusion,
    /// How many turns it had.
    pub turns: usize,
    /// Why it has no report: it did not build, or its run could not begin.
    pub error: Option<String>,
    /// The record of its run.
    pub report: Option<Report>,
}

impl TargetOutcome {
    pub(super) fn new(name: &str, turns: usize, run: Result<Report, String>) -> Self {
        Self {
            name: name.into(),
            conclusion: run.as_ref().map_or(Conclusion::Unchecked, |report| report.conclusion),
            turns,
            error: run.as_ref().err().cloned(),
            report: run.ok(),
        }
    }

    fn account(&self) -> Account {
        // The rest of a compiler's errors is beside the account, in `error`.
        let heading = self.error.iter().filter_map(|error| error.lines().next());
        let errors = heading.map(|line| line.trim_end_matches(':').into()).collect();
        let unrun = Account { errors, ..Account::default() };
        self.report.as_ref().map_or(unrun, |report| report.account.clone())
    }
}

impl SuiteReport {
    pub(super) fn new(
        suite: &Suite,
        settings: &Settings,
        targets: Vec<TargetOutcome>,
        reach: &Reach,
    ) -> Self {
        let mut account = Account::joined(targets.iter().map(|it| (&*it.name, it.account())));
        account.omissions.extend(suite.strays(settings));
        account.omissions.extend(suite.unbuilt_files());
        if !suite.others.is_empty() {
            let why = "other shards have them";
            account.omissions.push(Omission::chosen(
                OmissionKind::Search,
                suite.others.join(", "),
                why,
            ));
        }
        let mut expected_panics: Vec<ExpectedPanic> = Vec::new();
        let reports = targets.iter().filter_map(|target| target.report.as_ref());
        for row in reports.flat_map(|report| &report.expected_panics) {
            let key = |it: &ExpectedPanic| (it.entry.clone(), it.at.clone(), it.message.clone());
            match expected_panics.iter_mut().find(|known| key(known) == key(row)) {
                Some(known) => known.add(row.hits, &row.places, row.input.as_deref()),
                None => expected_panics.push(row.clone()),
            }
        }
        let (lines, all_lines) = reach.lines();
        Self {
            seed: settings.seed,
            shard: suite.shard.map(|shard| shard.to_string()),
            conclusion: account.conclusion(),
            reasons: account.reasons(),
            account,
            lines,
            all_lines,
            expected_panics,
            targets,
        }
    }

    pub(super) fn doubt(&mut self, error: &Error) {
        self.account.errors.push(error.to_string());
        (self.conclusion, self.reasons) = (self.account.conclusion(), self.account.reasons());
    }

    pub(super) fn save(&self, path: &Path) -> Result<()> {
        Ok(FORMAT.write(path, self)?)
    }
}
