//! What a long task tells its caller on the way.

use crate::report::{Counts, Finding};

/// News of a task. It can come from any thread, and after every execution.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Stored inputs are being run.
    Loading {
        /// How many have been.
        done: u64,
        /// How many there are.
        total: u64,
    },
    /// The search has got this far.
    Searching(&'a Counts),
    /// A new failure, which this text describes, is being confirmed or reduced.
    Reducing(&'a str),
    /// A new failure is saved, as it was met.
    Found(&'a Finding),
    /// The kept inputs are being run for `llvm-cov`.
    Auditing,
    /// A finding has a simpler input now, and so another artifact.
    Reduced(&'a Finding),
    /// This target of a suite is being built.
    Building(&'a str),
    /// The news from now on is of this target of a suite.
    Turn(&'a str),
}

/// Who hears of [`Progress`].
pub type Listener<'a> = &'a (dyn Fn(Progress<'_>) + Sync);
