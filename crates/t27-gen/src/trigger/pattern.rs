//! Matching a pattern against a node.

use super::tag::{Tag, Tags};
use super::tree::Node;

/// A test of a node's own tags, and then of what lies below it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Pattern {
    pub(super) with: Tags,
    pub(super) without: Tags,
    /// Tags of which a match has at least one, if there are any. They only save time.
    pub(super) one_of: Tags,
    /// Tags that a match has on itself or below it. They only save time too.
    pub(super) below: Tags,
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
    /// Copies what the parts demand of this very node into its own tags. This way
    /// nearly every node is turned down by its tags alone.
    pub(super) fn hoist_tags(&mut self) {
        let demanded = |part: &Self| if part.with.is_empty() { part.one_of } else { part.with };
        let needs_every_part = matches!(self.relation, Relation::All | Relation::Children);
        if needs_every_part || (self.parts.len() == 1 && self.relation != Relation::None) {
            self.parts.iter().for_each(|part| self.below |= part.with | part.below);
        }
        match self.relation {
            Relation::All => {
                for part in &self.parts {
                    self.with |= part.with;
                    self.without |= part.without;
                    if self.one_of.is_empty() {
                        self.one_of = part.one_of;
                    }
                }
            }
            Relation::Any if self.parts.iter().all(|part| !demanded(part).is_empty()) => {
                self.parts.iter().for_each(|part| self.one_of |= demanded(part));
            }
            Relation::Children
            | Relation::Any
            | Relation::None
            | Relation::Child
            | Relation::Has
            | Relation::Operand => {}
        }
    }

    /// Patterns of which a node matches one exactly when it matches this.
    pub(super) fn into_alternatives(self) -> Vec<Self> {
        if self.relation == Relation::Any && self.with.is_empty() && self.without.is_empty() {
            return self.parts.into_iter().flat_map(Self::into_alternatives).collect();
        }
        vec![self]
    }

    /// Every tag that it names.
    pub(super) fn mentioned(&self) -> Tags {
        self.parts.iter().fold(self.with | self.without, |all, part| all | part.mentioned())
    }

    /// Whether it could match in a tree whose nodes have, between them, the tags `present`.
    pub(super) fn may_match(&self, present: Tags) -> bool {
        let mut parts = self.parts.iter();
        present.has_all(self.with | self.below)
            && (present.has_any(self.one_of) || self.one_of.is_empty())
            && match self.relation {
                Relation::None => true,
                Relation::Children | Relation::All => parts.all(|part| part.may_match(present)),
                Relation::Any | Relation::Child | Relation::Has | Relation::Operand => {
                    parts.any(|part| part.may_match(present))
                }
            }
    }

    #[inline]
    pub(super) fn matches(&self, node: Node<'_>) -> bool {
        let tags = node.tags();
        tags.has_all(self.with)
            && !tags.has_any(self.without)
            && (tags.has_any(self.one_of) || self.one_of.is_empty())
            && (self.parts.is_empty() || self.parts_match(node))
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
