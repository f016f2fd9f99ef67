//! Places in a source text.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A line of a t27 source, counted from 1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Line(pub u32);

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Where a node of the syntax tree starts. A node that was built, not parsed, is on line 0.
///
/// All positions are equal, so that two trees are equal when they differ only in layout.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Position {
    /// The line.
    pub line: Line,
    /// Bytes from the start of the source.
    pub offset: usize,
}

impl PartialEq for Position {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
