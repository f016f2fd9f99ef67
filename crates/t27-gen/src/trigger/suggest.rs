//! Guessing a trigger from a reduced program.

use super::tag::{Tag, Tags};
use super::tree::{Node, Tree};

/// Levels below a statement that a suggestion describes.
const DEPTH: usize = 3;

/// Children of one node that it describes. With `DEPTH`, this keeps it within a trigger's length.
const WIDTH: usize = 3;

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
    "for-array",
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
    "call",
    "field",
    "index",
    "unwrap",
    "if-expression",
    "switch",
    "struct-literal",
    "array-literal",
    "array-repeat",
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

fn has(node: Node<'_>, name: &str) -> bool {
    Tags::named(name).is_some_and(|tag| node.tags().has_all(tag))
}

/// A pattern for `node`, and how unusual that is.
fn describe(node: Node<'_>, depth: usize) -> (String, usize) {
    let operator = t27_lang::ast::BinaryOp::ALL.iter().find(|op| node.tags().has_all(**op));
    let head = HEADS.iter().copied().find(|head| has(node, head));
    let marks = MARKS.iter().filter(|(mark, _)| has(node, mark));
    let words = head.into_iter().chain(operator.map(|op| op.symbol()));
    let mut text = words.chain(marks.clone().map(|(mark, _)| *mark)).collect::<Vec<_>>().join(":");
    if text.is_empty() {
        text.push('_');
    }
    let is_plain =
        matches!(head, Some("literal" | "name" | "call" | "return" | "declaration" | "function"));
    let mut score = marks.map(|(_, weight)| weight).sum::<usize>() + if is_plain { 0 } else { 2 };
    // A block's statements are candidates of their own.
    let parts = node.children().take_while(|child| depth > 0 && !child.tags().has_all(Tag::Block));
    let parts: Vec<_> = parts.take(WIDTH).map(|child| describe(child, depth - 1)).collect();
    if !parts.is_empty() {
        score += parts.iter().map(|(_, score)| score).sum::<usize>();
        let parts: Vec<_> = parts.into_iter().map(|(text, _)| text).collect();
        text = format!("({text} {})", parts.join(" "));
    }
    (text, score)
}

pub(super) fn pattern(tree: &Tree) -> String {
    let blocks = tree.nodes().filter(|node| node.tags().has_all(Tag::Block));
    let statements = blocks.flat_map(Node::children);
    let declarations = tree.nodes().filter(|node| node.tags().has_all(Tag::Declaration));
    let candidates = statements.chain(declarations).map(|node| {
        let (text, score) = describe(node, DEPTH);
        // Every case ends in an `assert_eq`, so that is the last thing to avoid.
        (text, if node.tags().has_all(Tag::AssertEq) { 0 } else { score + 1 })
    });
    candidates.max_by_key(|(_, score)| *score).map_or_else(|| "_".into(), |(text, _)| text)
}
