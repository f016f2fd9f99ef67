//! The identity of a node, apart from its place in any text.

use std::fmt;

/// Names a statement or an expression of a module for as long as it lives, through any edits
/// around it. Checking the module gives an id to each node that has none, and to each copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(crate) usize);

impl NodeId {
    /// What a node has that was built, and whose module was not checked since.
    pub const NONE: Self = Self(0);
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
