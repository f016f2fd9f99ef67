//! The limits of one run of a target, and what counts as its failure.

use std::sync::Arc;

use cov_exec::{Class, Ending, Exit, Limits, Supervisor, Symptoms};

use crate::expected::Expected;

/// The default classes, but a fuzz target must return. As under libFuzzer, one that calls
/// `exit(0)` fails: the rest of its work was not done.
pub(crate) struct Policy {
    pub(crate) limits: Limits,
    pub(crate) must_return: bool,
    pub(crate) expected: Arc<Expected>,
}

impl Supervisor for Policy {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn may_excuse(&self, symptoms: &Symptoms) -> bool {
        self.expected.is_met(symptoms)
    }

    fn blame(&self, exit: Exit, stderr_tail: &[u8], symptoms: &mut Symptoms) {
        self.expected.blame(exit, stderr_tail, symptoms);
    }

    fn classify(&self, ending: &Ending<'_>) -> Class {
        let has_quit = || ending.exit == Exit::Code(0) && cov_cargo::has_exited(ending.stderr_tail);
        if self.must_return && has_quit() { Class::Failure } else { ending.class() }
    }
}
