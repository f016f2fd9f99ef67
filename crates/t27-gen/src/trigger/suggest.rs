//! Guessing a trigger from a reduced program.

use t27_lang::Constructs;
use t27_lang::ast::BinaryOp;

use super::tag::Tags;
use super::tree::{Node, Tree};

/// Children of one node that a suggestion describes.
const WIDTH: usize = 3;

/// Heads that every program has. They say nothing unless a mark narrows them.
const PLAIN: &[&str] =
    &["literal", "name", "call", "let", "return", "block", "function", "declaration", "assert-eq"];

/// Tags that say what a node is. The first that a node has is its head.
const HEADS: &[&str] = &[
    "let",
    "assign",
    "return",
    "if-capture",
    "if",
    "while",
    "for-in",
    "for-range",
    "for-multi",
    "for-array",
    "for-slice",
    "destructure",
    "defer",
    "panic",
    "break",
    "continue",
    "assert",
    "assert-eq",
    "call-statement",
    "discard",
    "block",
    "function",
    "literal",
    "name",
    "variant",
    "neg",
    "not",
    "~",
    "cast-truncate",
    "cast-checked",
    "cast-bool",
    "cast-to-float",
    "cast-from-float",
    "cast-widen",
    "bit-cast",
    "scalar-bit-cast",
    "call",
    "field",
    "index",
    "unwrap",
    "if-expression",
    "switch",
    "struct-literal",
    "array-literal",
    "array-repeat",
    "array-power",
    "tuple-literal",
    "string-literal",
    "literal-suffix",
    "undefined",
    "address-of",
    "deref",
    "slicing",
    "open-slicing",
    "builtin",
    "invariant",
    "bench",
    "declaration",
];

/// Tags that narrow a head, and how much each hints at a defect.
const MARKS: &[(&str, usize)] = &[
    ("signed", 0),
    ("unsigned", 0),
    ("float", 1),
    ("bool", 0),
    ("struct", 1),
    ("array", 1),
    ("enum", 1),
    ("optional", 1),
    ("pointer", 1),
    ("slice", 1),
    ("tuple", 1),
    ("f32", 1),
    ("odd-width", 1),
    ("aliased", 4),
    ("shadowing", 8),
    ("assigned-parameter", 4),
    ("global", 1),
    ("mixed-widths", 2),
    ("run-time-index", 1),
    ("power-of-two", 0),
    ("few", 2),
    ("repeated", 8),
    ("never-read", 4),
    ("bound-to-literal", 4),
    ("copy", 4),
    ("redeclared", 8),
    ("namesake", 8),
    ("reserved", 8),
    ("missing-return", 8),
];

/// How much a spelling hints at a defect.
const SPELLING: usize = 8;

fn has(node: Node<'_>, name: &str) -> bool {
    Tags::named(name).is_some_and(|tag| node.tags().has_all(tag))
}

/// The tags that describe `node` alone, and how unusual it is. A plain node is `_`, of no weight.
fn describe(node: Node<'_>) -> (String, usize) {
    let operator = BinaryOp::ALL.iter().find(|op| node.tags().has_all(**op)).map(|op| op.symbol());
    let head = HEADS.iter().copied().find(|head| has(node, head));
    let marks = MARKS.iter();
    // One that a reduction could not take off is part of the defect.
    let spellings = Constructs::spellings().iter().map(|it| (it.name(), SPELLING));
    let marks = marks.copied().chain(spellings).filter(|(mark, _)| has(node, mark));
    let marks: Vec<_> = marks.collect();
    let is_plain = operator.is_none() && head.is_none_or(|head| PLAIN.contains(&head));
    let weight = marks.iter().map(|(_, weight)| weight).sum::<usize>() + 2 * usize::from(!is_plain);
    if weight == 0 {
        return ("_".to_owned(), 0);
    }
    let words = head.into_iter().chain(operator).chain(marks.iter().map(|(mark, _)| *mark));
    (words.collect::<Vec<_>>().join(":"), weight)
}

/// A pattern for an unusual node with its unusual children, and their weight together.
fn describe_with_children(node: Node<'_>) -> Option<(String, usize)> {
    let (head, weight) = Some(describe(node)).filter(|(_, weight)| *weight > 0)?;
    let mut children: Vec<_> = node.children().take(WIDTH).map(describe).collect();
    while children.pop_if(|(_, weight)| *weight == 0).is_some() {}
    let (parts, weights): (Vec<_>, Vec<_>) = children.into_iter().unzip();
    let text = if parts.is_empty() { head } else { format!("({head} {})", parts.join(" ")) };
    Some((text, weight + weights.iter().sum::<usize>()))
}

pub(super) fn pattern(tree: &Tree) -> Option<String> {
    // Of equals the last is taken, which is the innermost.
    let best = tree.nodes().filter_map(describe_with_children).max_by_key(|(_, weight)| *weight);
    best.map(|(text, _)| text)
}

/// `HEADS` is a list of words, so no match would miss a new kind of node. Its probe does.
#[test]
fn every_node_of_every_probe_has_a_head() {
    for probe in crate::probes() {
        let tree = Tree::of_module(probe.program.module());
        for node in tree.nodes() {
            let mut heads = HEADS.iter().chain(&["binary", "test"]);
            assert!(heads.any(|head| has(node, head)), "a node of `{}`", probe.construct);
        }
    }
}
