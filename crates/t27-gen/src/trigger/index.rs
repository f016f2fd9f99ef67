//! Matching many triggers at once.
//!
//! A lane has some hundred patterns, and the generator holds thousands of candidates against them
//! for one case. So each pattern is filed under a tag that a matching node must have, the rarer the
//! better, and a node is tried only on the patterns that are filed under its own tags.

use super::Trigger;
use super::pattern::Pattern;
use super::tag::{Tag, Tags};
use super::tree::{Node, Tree};

/// Tags that most nodes have, the least common first. Any other is taken for rare.
const COMMON: &[Tag] = &[
    Tag::Let,
    Tag::Assign,
    Tag::Declaration,
    Tag::Block,
    Tag::Binary,
    Tag::Literal,
    Tag::Name,
    Tag::Untyped,
    Tag::Signed,
    Tag::Mutable,
    Tag::Local,
    Tag::Annotated,
    Tag::Constant,
    Tag::Unsigned,
    Tag::TopLevel,
    Tag::Integer,
];

/// A pattern, and the place of its trigger in the list.
type Entry<'a> = (usize, &'a Pattern);

/// A list of triggers.
pub(crate) struct Index<'a> {
    by_tag: Vec<Vec<Entry<'a>>>,
    /// The patterns that demand no tag of their node.
    for_any_node: Vec<Entry<'a>>,
    /// The tags under which something is filed.
    keys: Tags,
}

/// Tags of which a match of `pattern` has at least one. There may be none.
fn keys_of(pattern: &Pattern) -> Tags {
    let rank = |tag: &Tags| COMMON.iter().position(|common| tag.has_all(*common));
    let demanded = pattern.with.each().min_by_key(rank);
    let commonest = pattern.one_of.each().map(|tag| rank(&tag)).max();
    match demanded {
        Some(tag) if commonest.is_none_or(|commonest| rank(&tag) <= commonest) => tag,
        _ => pattern.one_of,
    }
}

impl<'a> Index<'a> {
    pub(crate) fn new(triggers: impl Iterator<Item = &'a Trigger>) -> Self {
        let (for_any_node, keys) = Default::default();
        let mut index = Self { by_tag: vec![Vec::new(); Tags::COUNT], for_any_node, keys };
        for (place, trigger) in triggers.enumerate() {
            for pattern in &trigger.alternatives {
                let keys = keys_of(pattern);
                index.keys |= keys;
                index.for_any_node.extend(keys.is_empty().then_some((place, pattern)));
                keys.for_each_number(|tag| index.by_tag[tag].push((place, pattern)));
            }
        }
        index
    }

    /// The place of the first trigger that matches the root of `tree`.
    pub(crate) fn first_at_root(&self, tree: &Tree) -> Option<usize> {
        self.first_at(tree.nodes().next()?, tree.tags())
    }

    /// The place of the first trigger that matches anywhere in `tree`.
    pub(crate) fn first_in(&self, tree: &Tree) -> Option<usize> {
        tree.nodes().filter_map(|node| self.first_at(node, tree.tags())).min()
    }

    fn first_at(&self, node: Node<'_>, present: Tags) -> Option<usize> {
        let mut first = None;
        let mut try_on = |entries: &[Entry<'_>]| {
            for &(place, pattern) in entries {
                if present.has_all(pattern.below) && pattern.matches(node) {
                    first = Some(first.map_or(place, |first| place.min(first)));
                }
            }
        };
        try_on(&self.for_any_node);
        (node.tags() & self.keys).for_each_number(|tag| try_on(&self.by_tag[tag]));
        first
    }
}

#[test]
fn an_index_finds_what_each_trigger_finds_alone() {
    let triggers = [
        "(all function (has (switch _ _ _ _ _)) (has continue))",
        "(all binary:signed (any / %) (operand field))",
        "(any neg (let:!annotated name))",
        "(child:!let:!binary binary:%:u8)",
        "(all (any name literal) integer:negative:large)",
        "for-in:few",
        "(assign:integer (any global index))",
    ];
    let triggers = triggers.map(|text| text.parse::<Trigger>().unwrap());
    let mut matched = [0; 7];
    for case in 0..60 {
        let choices = crate::Choices::of_case(3, case);
        let tree = Tree::of_module(crate::generate(&Default::default(), &choices).program.module());
        for skipped in 0..triggers.len() {
            let first = triggers[skipped..].iter().position(|trigger| trigger.occurs_in(&tree));
            assert_eq!(Index::new(triggers[skipped..].iter()).first_in(&tree), first, "{case}");
            matched[skipped] += usize::from(first == Some(0));
        }
    }
    assert!(matched.iter().filter(|cases| (1..60).contains(*cases)).count() >= 5, "{matched:?}");
}
