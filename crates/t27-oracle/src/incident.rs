//! What goes wrong with an engine's tools and is no case's outcome.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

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
}
