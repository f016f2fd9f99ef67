//! Opening one GitHub issue for each new finding of a report, and never a second.
//!
//! The repository's issues are the only record of what was filed. Each carries its finding's id
//! twice, in the title and in the body, so that either can be rewritten.

mod draft;
mod gh;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::report::{Finding, Report};
use gh::Gh;

/// Where issues are opened, and how many.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The repository, as `OWNER/NAME`.
    pub repository: String,
    /// GitHub's command-line program, which holds the credentials.
    pub gh: PathBuf,
    /// The most issues that the runs of one seed may have, so that trying again adds none.
    pub max: usize,
    /// Whether to read the repository's issues, and open none.
    pub dry_run: bool,
}

impl Settings {
    /// As many as a team can look into in a day.
    pub const DEFAULT_MAX: usize = 3;

    /// Issues in `repository`, through the `gh` on `PATH`.
    pub fn new(repository: impl Into<String>) -> Self {
        let repository = repository.into();
        Self { repository, gh: "gh".into(), max: Self::DEFAULT_MAX, dry_run: false }
    }
}

/// What became of a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filing {
    /// It has a new issue, of this number.
    Opened(u64),
    /// It would have one, were this not a dry run.
    WouldOpen,
    /// It had this issue already, open or closed.
    Exists(u64),
    /// It is not fully reduced, so another run would give the defect another id.
    NotReduced,
    /// The run has had its share of issues.
    OverLimit,
}

/// Why findings could not be filed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The repository is not named as it should be.
    #[error("`{0}` is not a repository; name it as OWNER/NAME")]
    Repository(String),
    /// A finding is not as a run writes it.
    #[error("the report's finding `{0}` is damaged")]
    Finding(String),
    /// `gh` failed, or its answer made no sense.
    #[error("cannot {action}: {cause}")]
    #[non_exhaustive]
    Gh {
        /// What was being done.
        action: String,
        /// What went wrong.
        cause: String,
    },
}

/// Opens the issues that are due, and tells `filed` about each finding as soon as it is settled.
///
/// It stops at the first failure, and is safe to call again. Two calls at once can both open an
/// issue: GitHub has no way to open one only if it is missing.
pub fn open(
    report: &Report,
    settings: &Settings,
    filed: &mut dyn FnMut(&Finding, Filing),
) -> Result<(), Error> {
    let gh = Gh::new(&settings.gh, &settings.repository)?;
    let mut findings: Vec<_> = report.findings.iter().collect();
    if findings.is_empty() {
        return Ok(());
    }
    // What is held back must be met again to be filed, and the common ones will be.
    findings.sort_by_key(|finding| finding.origins.len());

    let mut numbers = BTreeMap::new();
    let mut left = settings.max;
    for issue in gh.issues()? {
        for id in draft::ids(&issue) {
            numbers.entry(id.to_owned()).or_insert(issue.number);
        }
        left = left.saturating_sub(usize::from(draft::is_from(&issue, report.seed)));
    }

    for finding in findings {
        let filing = match numbers.get(&finding.id) {
            Some(number) => Filing::Exists(*number),
            None if !finding.minimal => Filing::NotReduced,
            None if left == 0 => Filing::OverLimit,
            None => {
                let draft = draft::of(finding, report.seed)?;
                left -= 1;
                if settings.dry_run { Filing::WouldOpen } else { Filing::Opened(gh.open(&draft)?) }
            }
        };
        filed(finding, filing);
    }
    Ok(())
}
