//! The tree that `t27c parse` prints, and what t27b takes from it: lines, and shapes to refuse.

use std::collections::BTreeMap;

use t27_lang::{Line, Program, visit};

/// For the line of each statement, the line that t27b reports for a trap in it.
pub(crate) type Lines = BTreeMap<Line, Line>;

#[derive(Default)]
pub(crate) struct Node {
    kind: String,
    name: String,
    /// 0 where the parser gave it none.
    line: u32,
    has_captures: bool,
    children: Vec<Node>,
}

impl Node {
    /// Reads Rust's `{:#?}` of the tree, which has one field on each line.
    pub(crate) fn read(text: &str) -> Option<Self> {
        let mut open: Vec<Self> = Vec::new();
        for line in text.lines().map(|line| line.trim().trim_end_matches(',')) {
            match line.split_once(": ").unwrap_or((line, "")) {
                ("Node {", _) => open.push(Self::default()),
                ("kind", kind) => open.last_mut()?.kind = kind.to_owned(),
                ("name", name) => open.last_mut()?.name = name.trim_matches('"').to_owned(),
                ("line", number) => open.last_mut()?.line = number.parse().ok()?,
                ("params", list) => open.last_mut()?.has_captures = list != "[]",
                ("}", _) => match (open.pop()?, open.last_mut()) {
                    (node, Some(parent)) => parent.children.push(node),
                    (root, None) => return Some(root),
                },
                _ => {}
            }
        }
        None
    }

    /// The shapes that t27b refuses on purpose, because t27c's Zig back end gets them wrong.
    pub(crate) fn refusals(&self) -> Vec<(&'static str, Line)> {
        let (mut found, mut last) = (Vec::new(), 0);
        self.walk(&mut |node| {
            last = if node.line == 0 { last } else { node.line };
            let starts_with_if = node.children.first().is_some_and(|first| first.kind == "ExprIf");
            match node.kind.as_str() {
                "ExprBinary" if starts_with_if => found.push(("ExprIf", Line(last))),
                "StmtIf" if node.has_captures => found.push(("StmtIf(capture)", Line(last))),
                _ => {}
            }
        });
        found
    }

    /// t27b keeps the last line that it met while lowering, and gives that to each trap. An item
    /// whose statements are not those of the model's tree keeps its true lines.
    pub(crate) fn lines(&self, program: &Program) -> Lines {
        let mut lines = Lines::new();
        for item in program.module().items.iter().filter(|item| !item.body().is_empty()) {
            let mut own: Vec<_> =
                visit::statements_in(item.body()).iter().map(|it| it.position.line).collect();
            own.sort();
            let is_it =
                |node: &&Self| node.name == item.name().as_str() && !node.children.is_empty();
            let Some(node) = self.children.iter().find(is_it) else { continue };
            // A test has no line in the tree, so t27b looks for its head in the text.
            let heads = (1..own[0].0 + 1).zip(program.source().lines());
            let head = heads
                .filter(|(_, text)| {
                    text.contains(&node.name) && text.trim_start().starts_with(['t', 'i'])
                })
                .last();
            let mut last =
                if node.line == 0 { head.map_or(0, |(number, _)| number) } else { node.line };
            let given = node.lower_block(&mut last);
            if given.len() == own.len() {
                // Of several statements on one line, the first counts.
                lines.extend(own.into_iter().zip(given.into_iter().map(Line)).rev());
            }
        }
        lines
    }

    /// The line of each statement of a block, at any depth, in the order of the text.
    fn lower_block(&self, last: &mut u32) -> Vec<u32> {
        let mut lines = Vec::new();
        for statement in &self.children {
            let (blocks, operands): (Vec<_>, Vec<_>) =
                statement.children.iter().partition(|it| it.kind == "Module");
            let mut meet = |node: &Self| *last = if node.line == 0 { *last } else { node.line };
            meet(statement);
            operands.iter().for_each(|operand| operand.walk(&mut meet));
            lines.push(*last);
            match blocks[..] {
                [step, body] if statement.kind == "StmtWhile" => {
                    let body = body.lower_block(last);
                    lines.extend(step.lower_block(last).into_iter().chain(body));
                }
                _ => lines.extend(blocks.iter().flat_map(|block| block.lower_block(last))),
            }
        }
        lines
    }

    fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.children.iter().for_each(|child| child.walk(visit));
    }
}
