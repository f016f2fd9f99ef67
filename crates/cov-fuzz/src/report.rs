//! What a run found, as it is stored in `latest.json`.

use std::path::{Path, PathBuf};

use cov_exec::ExecutionReport;
use cov_replay::{Callers, Fingerprint};
use serde::{Deserialize, Serialize};
use storage::Format;

use crate::account::{Account, Conclusion};
use crate::error::Result;
use crate::expected::ExpectedPanic;

/// A key can be added without a new version. There is room for 50 values of 4 MiB.
pub(crate) const FORMAT: Format = Format::new("macroonz-cover-report", 1, 256 << 20);

/// The record of a run. Times leave out the build and the audit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The name of the binary or target.
    pub target: String,
    /// The run's seed.
    pub seed: u64,
    /// How many workers searched.
    pub jobs: usize,
    /// The command that repeats it, given the corpus that it started with.
    pub repeat: String,
    /// The verdict.
    pub conclusion: Conclusion,
    /// Why the verdict is not [`Conclusion::Clean`].
    pub reasons: Vec<String>,
    /// The work that the verdict is drawn from.
    pub account: Account,
    /// What the user should know about how the subject was built.
    pub notes: Vec<String>,
    /// What ended the search.
    pub ended: Ending,
    /// The time that it took.
    pub seconds: f64,
    /// The CPU time that it took, the subject's included.
    pub cpu_seconds: f64,
    /// What was done.
    #[serde(flatten)]
    pub counts: Counts,
    /// The bytes of an execution, on average.
    pub mean_input_length: f64,
    /// The points that the subject has.
    pub all_points: usize,
    /// The folder of inputs.
    #[serde(serialize_with = "lossy")]
    pub corpus: PathBuf,
    /// Each distinct failure, in the order of discovery.
    pub findings: Vec<Finding>,
    /// Each entry of the file of expected panics, with what it matched.
    pub expected_panics: Vec<ExpectedPanic>,
    /// What went wrong, and may not be the subject's fault. Once, it changes no verdict.
    pub warnings: Vec<Warning>,
    /// What `llvm-cov` says of the corpus, if it was asked.
    pub audit: Option<Audit>,
    /// How the points grew.
    pub growth: Vec<Sample>,
    /// The campaign, the toolchain and the binary.
    pub execution: ExecutionReport,
}

/// What ended a search.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "by", content = "detail")]
#[non_exhaustive]
pub enum Ending {
    /// It made as many inputs as it was asked to.
    Runs,
    /// Its time, or CPU time, was up.
    Time,
    /// It found as many distinct failures as it may.
    Findings,
    /// A budget of the campaign was spent, as the text says.
    Budget(String),
    /// The user stopped it.
    Interrupted,
    /// It could not go on, as the text says.
    Error(String),
}

/// What a run has done so far.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Inputs that were in the corpus and artifacts folders at the start.
    pub stored: u64,
    /// Those of them that were run.
    pub loaded: u64,
    /// Inputs that the search made.
    pub runs: u64,
    /// Executions, in scouts and in fresh processes. Reduction and the audit are left out.
    pub executions: u64,
    /// The bytes of their inputs.
    pub executed_bytes: u64,
    /// Those executions that had a process of their own.
    pub fresh_processes: u64,
    /// The points reached.
    pub points: usize,
    /// Inputs that added a point, stored ones included.
    pub kept: usize,
    /// Those of them that the search made.
    pub added: u64,
    /// Distinct failures.
    pub failures: usize,
    /// Inputs for which a scout claimed a new point.
    pub proposals: u64,
    /// Those of them that added none in a fresh process.
    pub unconfirmed_proposals: u64,
    /// Inputs that were stopped before the timeout, as likely repeats of a known hang.
    pub cut_off: u64,
}

/// One distinct failure.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How it fails.
    pub fingerprint: Fingerprint,
    /// What tells it from other failures with that fingerprint.
    pub callers: Callers,
    /// The fingerprint in words.
    pub title: String,
    /// The file that holds the input.
    #[serde(serialize_with = "lossy")]
    pub artifact: PathBuf,
    /// The command that runs it again.
    pub replay: String,
    /// The stored input that failed, if the search did not make it.
    #[serde(serialize_with = "lossy_if_any")]
    pub origin: Option<PathBuf>,
    /// The input, and how it fails.
    #[serde(flatten)]
    pub failure: Failure,
    /// How many inputs were seen to fail this way.
    pub hits: u64,
    /// When it was first met.
    pub seconds: f64,
    /// The CPU time by then.
    pub cpu_seconds: f64,
}

/// A failing input, as a person is shown it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The start of the input, escaped as in a byte string.
    pub input: String,
    /// The length of the input.
    pub len: usize,
    /// Its length before it was reduced.
    pub original_len: usize,
    /// How far it was reduced.
    pub reduction: Reduction,
    /// The value that an `Arbitrary` target makes of it.
    pub debug: Option<String>,
    /// The end of what the subject wrote to standard error.
    pub stderr: String,
    /// The innermost calls in the subject's own code, each as `FUNCTION at FILE:LINE:COLUMN`.
    pub backtrace: Vec<String>,
    /// The file that ties the input to its fingerprint, its binary and its toolchain.
    #[serde(serialize_with = "lossy_if_any")]
    pub replay_file: Option<PathBuf>,
}

/// How far an input was reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reduction {
    /// No smaller input that the reducer knows to try fails the same way.
    Minimal,
    /// The reducer was stopped first.
    Partial,
    /// Not at all, since it does not fail every time.
    Flaky,
    /// Not at all: it failed in a scout, after other inputs, and passes in a fresh process.
    ScoutOnly,
}

/// A kind of mishap that a fresh process did not repeat, and that need not be the subject's fault.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// What happened, such as "a scout timed out".
    pub title: String,
    /// The file that holds the input on which it first did.
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// How often it happened.
    pub hits: u64,
}

/// What `llvm-cov` says of the kept inputs, run once more.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The points that it counts.
    pub points: usize,
    /// The lines that ran.
    pub lines: usize,
    /// The lines that have code.
    pub all_lines: usize,
    /// Points on which it and our reader disagree about the very same runs.
    pub differences: Vec<String>,
    /// Points that come and go: reached in the search or in the audit, but not in both.
    pub unstable: Vec<String>,
    /// Kept inputs that did not pass this time.
    pub failed: usize,
}

/// A moment of a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// The time since its start.
    pub seconds: f64,
    /// The executions by then.
    pub executions: u64,
    /// The points by then.
    pub points: usize,
}

impl Report {
    /// Draws the verdict and its reasons from the account.
    pub(crate) fn conclude(&mut self) {
        (self.conclusion, self.reasons) = (self.account.conclusion(), self.account.reasons());
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        Ok(FORMAT.write(path, self)?)
    }
}

/// A name that is not UTF-8 must not cost a run its report.
fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    path.to_string_lossy().serialize(serializer)
}

fn lossy_if_any<S: serde::Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}
