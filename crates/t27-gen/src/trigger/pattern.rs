//! Matching a pattern against a node.

use super::tag::{Tag, Tags};
use super::tree::Node;

/// A test of a node's own tags, and then of what lies below it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Pattern {
    pub(super) with: Tags,
    pub(super) without: Tags,
    pub(super) relation: Relation,
    pub(super) parts: Vec<Pattern>,
}

/// What the parts of a pattern are matched against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Relation {
    /// The first part against the first child, and so on.
    #[default]
    Children,
    /// The node matches all the parts.
    All,
    /// It matches one of them.
    Any,
    /// It matches none.
    None,
    /// One of its children matches one of them.
    Child,
    /// It, or anything below it, matches one.
    Has,
    /// It matches one, or is a binary operator with an operand of which the same is true.
    Operand,
}

impl Pattern {
    #[inline]
    pub(super) fn matches(&self, node: Node<'_>) -> bool {
        node.tags().has_all(self.with)
            && !node.tags().has_any(self.without)
            && self.parts_match(node)
    }

    fn parts_match(&self, node: Node<'_>) -> bool {
        let any = |node| self.parts.iter().any(|part| part.matches(node));
        match self.relation {
            Relation::Children => {
                let mut children = node.children();
                self.parts
                    .iter()
                    .all(|part| children.next().is_some_and(|child| part.matches(child)))
            }
            Relation::All => self.parts.iter().all(|part| part.matches(node)),
            Relation::Any => any(node),
            Relation::None => !any(node),
            Relation::Child => node.children().any(any),
            Relation::Has => node.subtree().any(any),
            Relation::Operand => {
                any(node)
                    || (node.tags().has_all(Tag::Binary)
                        && node.children().any(|operand| self.parts_match(operand)))
            }
        }
    }
}
