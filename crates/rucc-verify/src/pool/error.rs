//! How a solver fails.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// How much of what a solver said a message quotes: a few lines of a terminal.
const QUOTED_CHARS: usize = 300;

/// How a solver failed. None of these is an answer, or a reason to ask an easier query.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SolverError {
    /// The pinned z3 was not found.
    #[error("{0}")]
    Missing(String),
    /// The program did not name itself as a solver that this crate can drive.
    #[error(
        "`{}` is neither z3 nor cvc5: asked for `--version`, it printed {said:?} and {how}",
        program.display()
    )]
    #[non_exhaustive]
    Unknown {
        /// The program.
        program: PathBuf,
        /// How it ended.
        how: String,
        /// The start of its output.
        said: String,
    },
    /// It could not be started or watched.
    #[error(transparent)]
    Process(Arc<supervisor::Error>),
    /// It ended, or was ended for the memory that it took, before it had answered.
    #[error("the solver {how} before it answered{}{said}", if said.is_empty() { "" } else { ": " })]
    #[non_exhaustive]
    Died {
        /// How it ended.
        how: String,
        /// The start of its standard error.
        said: String,
    },
    /// It worked for several times the timeout, and neither answered nor gave up.
    #[error("the solver neither answered nor gave up in {} seconds of CPU time", after.as_secs())]
    #[non_exhaustive]
    Deadline {
        /// The CPU time that it used.
        after: Duration,
    },
    /// It did nothing for longer than the timeout.
    #[error("the solver neither answered nor gave up, and sat idle for {} seconds", after.as_secs())]
    #[non_exhaustive]
    Stalled {
        /// The time in which it used no CPU.
        after: Duration,
    },
    /// It printed an error, or something else that is no answer.
    #[error("the solver said `{said}`")]
    #[non_exhaustive]
    Unexpected {
        /// The start of that.
        said: String,
    },
    /// It said `unknown` with steps left, as after a signal or at a time limit that is not ours.
    #[error("the solver was stopped before its steps were used up; its reason: {reason}")]
    #[non_exhaustive]
    Stopped {
        /// What it gave for `:reason-unknown`.
        reason: String,
    },
    /// It finished a request without an answer.
    #[error("the solver gave no answer")]
    NoAnswer,
    /// It got a query with a known answer wrong, or gave up on it.
    #[error("the solver gave the wrong answer to a trial question")]
    Unqualified,
    /// The evaluator does not agree that the solver's counterexample is one.
    #[error("the solver's counterexample is none, by our own evaluator: {values}")]
    #[non_exhaustive]
    Contradicted {
        /// The start of the solver's values.
        values: String,
    },
    /// It said that there is no counterexample, and the evaluator has one.
    #[error("the solver proved a rule that our own evaluator refutes")]
    Unsound,
    /// The second solver found a solution where the first found none.
    #[error("{second} contradicts the proof: it finds a solution to the {route} query")]
    #[non_exhaustive]
    Disputed {
        /// The second solver's name.
        second: &'static str,
        /// Whose query it was.
        route: &'static str,
    },
    /// The second solver failed.
    #[error("with the second solver: {0}")]
    Second(Box<SolverError>),
    /// The second solver is the first, in the same version.
    #[error("the second solver is the same as the first, so it can confirm nothing")]
    NotSecond,
    /// It failed several times in a row, and was not asked again.
    #[error("the solver keeps failing, so it was not asked")]
    KeepsFailing,
}

impl From<supervisor::Error> for SolverError {
    fn from(error: supervisor::Error) -> SolverError {
        SolverError::Process(Arc::new(error))
    }
}

/// The start of what a solver said, on one line.
pub(crate) fn quote(said: &str) -> String {
    said.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(QUOTED_CHARS).collect()
}
