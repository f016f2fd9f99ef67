//! Finding the statements of a source, and marking them in its marked copy.
//!
//! This goes by tokens and not by the syntax tree, so that it also serves a module that the model
//! cannot read.

use std::fmt::Write;
use std::ops::Range;

use t27_lang::Line;

use super::token::{self, Token};

/// Called before the statement whose index follows.
pub(super) const BEFORE: &str = "__t27_before_";
/// Called first in the block of the `if` whose index follows. No call fits into an `else if`, and
/// t27c also prints one for an `else` that holds nothing but an `if`.
pub(super) const INSIDE: &str = "__t27_inside_";

/// The statements and tests of a source.
pub(crate) struct Outline<'a> {
    source: &'a str,
    pub(super) statements: Vec<Statement<'a>>,
    tests: Vec<&'a str>,
    /// Where each test has its keyword and its name.
    test_heads: Vec<Range<usize>>,
    /// For each `while` with a step: where its body ends, and the index of its statement. In C
    /// and Rust the step is printed there.
    steps: Vec<(usize, usize)>,
}

pub(super) struct Statement<'a> {
    /// `None` for a branch without braces that spans lines, and so may hold another statement.
    pub(super) line: Option<Line>,
    /// The name of its function or test.
    pub(super) item: &'a str,
    /// Without that of its block.
    pub(super) key_tokens: Vec<&'a str>,
    /// Where its marker goes, and which.
    marker: Option<(usize, &'static str)>,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(source: &'a str) -> Self {
        let tokens = token::tokens(source);
        let (statements, tests, test_heads, steps) = Default::default();
        let mut outline = Self { source, statements, tests, test_heads, steps };
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            at += 1;
            if let ("fn" | "test", Some(name)) = (token.text, tokens.get(at)) {
                let item = name.text.trim_matches('"');
                if token.text == "test" {
                    outline.tests.push(item);
                    outline.test_heads.push(token.offset..name.offset + name.text.len());
                }
                at = end_of_head(&tokens, at, true);
                if tokens.get(at).is_some_and(|token| token.text == "{") {
                    at = outline.read_body(&tokens, at + 1, item);
                }
            }
        }
        outline
    }

    /// Reads the statements from `at` to the end of the body, and gives the index after that.
    fn read_body(&mut self, tokens: &[Token<'a>], mut at: usize, item: &'a str) -> usize {
        // For each open block, the `while` with a step whose body it is.
        let (mut blocks, mut stepped) = (vec![None], None);
        while let Some(first) = tokens.get(at).filter(|_| !blocks.is_empty()) {
            match first.text {
                "{" => blocks.push(stepped.take()),
                "}" => self.steps.extend(blocks.pop().flatten().map(|index| (first.offset, index))),
                "else" | ";" => {}
                keyword => {
                    let has_block = matches!(keyword, "if" | "while" | "for");
                    let end = end_of_head(tokens, at + 1, has_block);
                    let brace = tokens.get(end).filter(|token| token.text == "{");
                    let marker = match brace {
                        Some(brace) if keyword == "if" => Some((brace.offset + 1, INSIDE)),
                        _ if tokens[at - 1].text == "else" => None,
                        _ => Some((first.offset, BEFORE)),
                    };
                    let vague = has_block && brace.is_none() && tokens[end - 1].line != first.line;
                    let (line, key_tokens) =
                        ((!vague).then_some(first.line), token::key_tokens(&tokens[at..end]));
                    let is_step = |pair: &[Token<'_>]| (pair[0].text, pair[1].text) == (")", ":");
                    stepped = (brace.filter(|_| keyword == "while"))
                        .filter(|_| tokens[at..end].windows(2).any(is_step))
                        .map(|_| self.statements.len());
                    self.statements.push(Statement { line, item, key_tokens, marker });
                    at = end;
                    continue;
                }
            }
            at += 1;
        }
        at
    }

    /// The names of the tests, in order.
    pub(crate) fn tests(&self) -> &[&'a str] {
        &self.tests
    }

    /// How many tests there are, not counting a field or a variant that is called `test`.
    pub(crate) fn named_tests(&self) -> usize {
        self.tests.iter().filter(|name| name.contains(char::is_alphanumeric)).count()
    }

    /// The line of the `assert_eq`, if the source has just one. That needs no marked copy.
    pub(crate) fn only_assert_eq(&self) -> Option<Line> {
        let mut all =
            self.statements.iter().filter(|found| found.key_tokens.contains(&"assert_eq"));
        all.next().filter(|_| all.next().is_none())?.line
    }

    /// The source with a call that marks each statement. Every statement stays on its line.
    pub(crate) fn marked_copy(&self) -> String {
        let own = (self.statements.iter().enumerate())
            .filter_map(|(index, found)| found.marker.map(|(at, marker)| (at, marker, index)));
        let steps = self.steps.iter().map(|&(at, index)| (at, BEFORE, index));
        let mut markers: Vec<_> = own.chain(steps).collect();
        markers.sort_by_key(|(offset, ..)| *offset);
        let mut copy = String::new();
        let mut copied = 0;
        for (offset, marker, index) in markers {
            write!(copy, "{}{marker}{index}(); ", &self.source[copied..offset])
                .expect("a String takes any text");
            copied = offset;
        }
        copy + &self.source[copied..]
    }

    /// The source with its nth test turned into a function that is called `prefix` and n. Every
    /// statement stays on its line.
    pub(crate) fn with_tests_as_functions(&self, prefix: &str) -> String {
        let mut source = self.source.to_owned();
        for (nth, head) in self.test_heads.iter().enumerate().rev() {
            let breaks = "\n".repeat(source[head.clone()].matches('\n').count());
            source.replace_range(head.clone(), &format!("fn {prefix}{nth}() -> void{breaks}"));
        }
        source
    }
}

/// The index of the `;` that ends a statement, of the `}` that ends its block, or, where it
/// `has_block`, of the `{` that starts that.
fn end_of_head(tokens: &[Token<'_>], from: usize, has_block: bool) -> usize {
    let mut depth = usize::from(matches!(tokens[from - 1].text, "(" | "["));
    let end = tokens[from..].iter().position(|token| {
        match token.text {
            ";" | "}" if depth == 0 => return true,
            "{" if depth == 0 && has_block => return true,
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    });
    end.map_or(tokens.len(), |end| from + end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_marks_each_statement_on_its_own_line() {
        let source = "\
fn f(a: u8) -> u8 { // if {
    const p = P { x: [a; 2] };
    if (a > 1) {
        return 1;
    } else if (switch (a) { else => true, }) {}
    while (a < 2) : (a += 1) { g(\"};\"); }
    a
}";
        let copy = "\
fn f(a: u8) -> u8 { // if {
    __t27_before_0(); const p = P { x: [a; 2] };
    if (a > 1) {__t27_inside_1(); 
        __t27_before_2(); return 1;
    } else if (switch (a) { else => true, }) {__t27_inside_3(); }
    __t27_before_4(); while (a < 2) : (a += 1) { __t27_before_5(); g(\"};\"); __t27_before_4(); }
    __t27_before_6(); a
}";
        assert_eq!(Outline::new(source).marked_copy(), copy);
    }

    #[test]
    fn a_source_that_is_cut_short_keeps_its_text() {
        let source = "fn f() { if (é) { x = \"a\\\"\"; } else y(); /* c */ } test t { assert(";
        for (end, _) in source.char_indices() {
            let outline = Outline::new(&source[..end]);
            let mut copy = outline.marked_copy();
            for index in 0..outline.statements.len() {
                copy = copy.replace(&format!("{BEFORE}{index}(); "), "");
                copy = copy.replace(&format!("{INSIDE}{index}(); "), "");
            }
            assert_eq!(copy, source[..end]);
        }
    }
}
