//! Why rules were not verified.

use std::path::PathBuf;

use crate::pool::SolverError;
use crate::verdict::Report;

/// Why rules were not verified or admitted, or a query not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Some rule is not proved. The report has every reason.
    #[error("{0}")]
    Refused(Report),
    /// The solver failed on some rule, so nothing is known about that one.
    #[error("{0}")]
    Unchecked(Report),
    /// There is no rule, so a pass would mean nothing.
    #[error("there is no rule to prove")]
    NoRules,
    /// `FILE:LINE` names a line that no rule is on.
    #[error("there is no rule on line {line}")]
    #[non_exhaustive]
    NoRuleOnLine {
        /// The line.
        line: usize,
    },
    /// The model beside a rule file is a pipe or a device.
    #[error("cannot read `{}`: it is not a regular file", path.display())]
    #[non_exhaustive]
    NotAFile {
        /// The model.
        path: PathBuf,
    },
    /// A rule or a model could not be read, or makes no sense.
    #[error(transparent)]
    Language(#[from] rule_lang::Error),
    /// The solver could not be used at all.
    #[error(transparent)]
    Solver(#[from] SolverError),
    /// This program was asked to stop.
    #[error("interrupted")]
    Interrupted,
}
