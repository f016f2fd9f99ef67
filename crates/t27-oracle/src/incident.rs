//! What goes wrong with an engine's tools and is no case's outcome.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use supervisor::Finished;

use crate::outcome::Outcome;
use crate::process;

/// A failure that the outcomes of a batch need not show, since a second try went well.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Incident {
    /// A compiler died by its own fault. That is a finding, though it may never come again.
    Crash(String),
    /// Anything else that a user should know. It cost no case its verdict.
    Warning(String),
}

impl fmt::Display for Incident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Crash(what) | Self::Warning(what)) = self;
        f.write_str(what)
    }
}

/// Those of one engine, each once. Its clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Incidents(Arc<Mutex<BTreeSet<Incident>>>);

impl Incidents {
    pub(crate) fn add(&self, incident: Incident) {
        tracing::debug!("{incident}");
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(incident);
    }

    pub(crate) fn warn(&self, what: String) {
        self.add(Incident::Warning(what));
    }

    pub(crate) fn take(&self) -> Vec<Incident> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::take(&mut *all).into_iter().collect()
    }

    /// Adds the failure of a batch, unless one of `outcomes`, which its files got in the end,
    /// shows it. A refusal of some file does not explain a crash.
    pub(crate) fn add_unexplained<'a>(
        &self,
        failure: BatchFailure,
        mut outcomes: impl Iterator<Item = &'a Outcome>,
    ) {
        let what = format!("{}, on a batch and on none of its files alone", failure.cause);
        match failure.crash {
            Some(how) => {
                let shows = |outcome: &Outcome| outcome.to_string().contains(&how);
                if !outcomes.any(shows) {
                    self.add(Incident::Crash(what));
                }
            }
            None if outcomes.next().is_none() => self.warn(what),
            None => {}
        }
    }
}

/// How the build or the run of several files failed, with no file to blame.
pub(crate) struct BatchFailure {
    pub(crate) cause: String,
    /// How the compiler died, if that was its own fault.
    pub(crate) crash: Option<String>,
}

impl BatchFailure {
    pub(crate) fn of_build(compiler: &str, built: &Finished) -> Self {
        let crash = process::crashed(built).then(|| built.exit.to_string());
        Self { cause: process::describe(compiler, built), crash }
    }

    /// The outcome of a file that `compiler` fails on in this way when it is alone.
    pub(crate) fn outcome(self, compiler: &str) -> Outcome {
        match self.crash {
            Some(_) => Outcome::Rejected { stage: compiler.into(), message: self.cause },
            None => Outcome::Failed(self.cause),
        }
    }
}
