//! The limits of one run of a target, and what counts as its failure.

use cov_exec::{Class, DefaultSupervisor, Ending, Limits, Supervisor};

/// The default supervisor, but a panic fails a run even if the program then exits with success.
pub(crate) struct Policy {
    pub(crate) limits: DefaultSupervisor,
    pub(crate) allows_panics: bool,
}

impl Supervisor for Policy {
    fn limits(&self) -> Limits {
        self.limits.limits()
    }

    fn classify(&self, ending: &Ending<'_>) -> Class {
        match ending.class() {
            Class::Success if !self.allows_panics && cov_replay::has_panic(ending.stderr_tail) => {
                Class::Failure
            }
            class => class,
        }
    }
}
