//! The tests and statements of a source, and copies of it that differ in those.
//!
//! This goes by tokens and not by the syntax tree, so that it also serves a module that the model
//! cannot read. A copy is the source with some edits, none of which moves a statement off its line.

use std::ops::Range;

use t27_lang::Line;

use super::clauses;
use super::parser_lines::LastMet;
use super::token::{self, Token};

/// Called before the statement whose index follows.
pub(super) const BEFORE: &str = "__t27_before_";
/// Called first in the block of the `if` whose index follows. No call fits into an `else if`, and
/// t27c also prints one for an `else` that holds nothing but an `if`.
pub(super) const INSIDE: &str = "__t27_inside_";

/// A part of the source, and what takes its place.
type Edit = (Range<usize>, String);

/// The statements and tests of a source.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    source: &'a str,
    pub(super) statements: Vec<Statement<'a>>,
    tests: Vec<&'a str>,
    invariants: Vec<&'a str>,
    benches: Vec<&'a str>,
    /// Where each test has its keyword and its name.
    test_heads: Vec<Range<usize>>,
    /// The text of each test and invariant.
    checks: Vec<Range<usize>>,
    /// What gives each test braces, and makes its clauses statements.
    to_braces: Vec<Edit>,
    /// What gives braces to each branch that is one statement, so that markers fit into it.
    branch_braces: Vec<Edit>,
    /// For each `while` with a step: where its body ends, and the index of its statement. In C
    /// and Rust the step is printed there.
    steps: Vec<(usize, usize)>,
}

pub(super) struct Statement<'a> {
    /// `None` where a branch without braces spans lines, and cannot be told from its head.
    pub(super) line: Option<Line>,
    /// The name of its function or test.
    pub(super) item: &'a str,
    /// Without that of its block.
    pub(super) key_tokens: Vec<&'a str>,
    /// The lines that t27c's parser may give a trap in it.
    parser_lines: Vec<Line>,
    /// Where its marker goes, and which.
    marker: Option<(usize, &'static str)>,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(source: &'a str) -> Self {
        let tokens = token::t27_tokens(source);
        let mut outline = Self { source, ..Self::default() };
        let mut at = 0;
        while let [keyword, name, ..] = &tokens[at..] {
            let is_named = name.is_word() || name.text.starts_with('"');
            at = match keyword.text {
                "fn" if clauses_of_function(&tokens, at).is_some() => {
                    outline.read_check(&tokens, at)
                }
                "fn" => {
                    let brace = end_of_head(&tokens, at + 1, true);
                    match tokens.get(brace).is_some_and(|token| token.text == "{") {
                        true => outline.read_body(&tokens, brace + 1, name.text, keyword.line),
                        false => brace,
                    }
                }
                "test" | "invariant" | "bench" if is_named => outline.read_check(&tokens, at),
                _ => at + 1,
            };
        }
        outline
    }

    /// Reads the test, invariant or bench whose keyword is at `at`, and gives the index after it.
    fn read_check(&mut self, tokens: &[Token<'a>], at: usize) -> usize {
        let keyword = &tokens[at];
        // A name may have hyphens.
        let is_joined = |pair: &[Token<'_>]| {
            pair[0].end() == pair[1].offset && (pair[1].is_word() || pair[1].text == "-")
        };
        let body = at + 2 + tokens[at + 1..].windows(2).take_while(|pair| is_joined(pair)).count();
        let head = keyword.offset..tokens[body - 1].end();
        let name = &self.source[tokens[at + 1].offset..head.end];
        let name = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(name);
        let (head, body) = match clauses_of_function(tokens, at) {
            Some(body) => (head.start..tokens[body - 1].end(), body),
            None => (head, body),
        };
        let end = if tokens.get(body).is_some_and(|token| token.text == "{") {
            // t27c prints a function without a statement as one that is not implemented.
            if keyword.text == "test" && tokens.get(body + 1).is_some_and(|it| it.text == "}") {
                let inside = tokens[body].end();
                self.to_braces.push((inside..inside, " assert(true);".to_owned()));
            }
            self.invariants.extend((keyword.text == "invariant").then_some(name));
            self.read_body(tokens, body + 1, name, keyword.line)
        } else {
            self.read_clauses(tokens, body, name, keyword)
        };
        if keyword.text == "bench" {
            self.benches.push(name);
        } else {
            self.checks.push(head.start..tokens[end - 1].end());
        }
        if matches!(keyword.text, "test" | "fn") {
            self.tests.push(name);
            self.test_heads.push(head);
        }
        end
    }

    /// Reads a body without braces from `at`, and gives the index after it.
    fn read_clauses(
        &mut self,
        tokens: &[Token<'a>],
        at: usize,
        item: &'a str,
        keyword: &Token<'_>,
    ) -> usize {
        let all = clauses::split(self.source, tokens, keyword, at);
        let end = all.last().map_or(at, |last| last.end);
        let is_test = matches!(keyword.text, "test" | "fn");
        let after = |token: &Token<'_>, text: &str| (token.end()..token.end(), text.to_owned());
        let (mut last_met, mut edits) = (LastMet::new(keyword.line), Vec::new());
        edits.push(after(&tokens[at - 1], " {"));
        for clause in all.into_iter().map(|range| &tokens[range]) {
            self.statements.push(Statement {
                line: Some(clause[0].line),
                item,
                key_tokens: token::key_tokens(clauses::statement(clause)),
                parser_lines: last_met.pass_clause(clause),
                marker: is_test.then_some((clause[0].offset, BEFORE)),
            });
            edits.extend(clauses::as_statement(clause));
        }
        edits.push(after(&tokens[end - 1], " }"));
        if is_test {
            self.to_braces.extend(edits);
        }
        end
    }

    /// Reads the statements from `at` to the end of the body, and gives the index after that.
    /// `head` is the line of the item.
    fn read_body(
        &mut self,
        tokens: &[Token<'a>],
        mut at: usize,
        item: &'a str,
        head: Line,
    ) -> usize {
        let mut last_met = LastMet::new(head);
        // For each open block, the `while` with a step whose body it is.
        let (mut blocks, mut stepped) = (vec![None], None);
        // Whether the next statement is the branch of the last.
        let mut follows_head = false;
        while let Some(first) = tokens.get(at).filter(|_| !blocks.is_empty()) {
            match first.text {
                "{" => blocks.push(stepped.take()),
                "}" => {
                    if let Some(index) = blocks.pop().flatten() {
                        self.steps.push((first.offset, index));
                        last_met = LastMet::new(self.statements[index].line.unwrap_or(head));
                    }
                }
                "else" | ";" => {}
                keyword => {
                    let has_block = matches!(keyword, "if" | "while" | "for");
                    let branch = bare_branch(tokens, at);
                    let end = branch.unwrap_or_else(|| end_of_head(tokens, at + 1, has_block));
                    let brace = tokens.get(end).filter(|token| token.text == "{");
                    let is_closed = tokens.get(end).is_some_and(|token| token.text == ";");
                    let follows_else = tokens[at - 1].text == "else";
                    let is_branch = follows_head || follows_else && is_closed && !has_block;
                    if is_branch {
                        let (open, close) = (tokens[at - 1].end(), tokens[end].end());
                        let braces = [(open, " {"), (close, " }")];
                        self.branch_braces.extend(braces.map(|(at, it)| (at..at, it.to_owned())));
                    }
                    follows_head = branch.is_some();
                    let marker = match brace {
                        Some(brace) if keyword == "if" => Some((brace.offset + 1, INSIDE)),
                        None if follows_head => Some((tokens[end].offset, INSIDE)),
                        _ if follows_else && !is_branch => None,
                        _ => Some((first.offset, BEFORE)),
                    };
                    let has_branch = has_block && brace.is_none() && branch.is_none();
                    let vague = has_branch && tokens[end - 1].line != first.line;
                    let (line, key_tokens) =
                        ((!vague).then_some(first.line), token::key_tokens(&tokens[at..end]));
                    let is_step = |pair: &[Token<'_>]| (pair[0].text, pair[1].text) == (")", ":");
                    stepped = (brace.filter(|_| keyword == "while"))
                        .filter(|_| tokens[at..end].windows(2).any(is_step))
                        .map(|_| self.statements.len());
                    let next = tokens.get(end + usize::from(is_closed)).map(|token| token.line);
                    let parser_lines = last_met.pass(&tokens[at..end], next);
                    self.statements.push(Statement {
                        line,
                        item,
                        key_tokens,
                        parser_lines,
                        marker,
                    });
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

    /// The names of the invariants that have braces.
    pub(crate) fn invariants(&self) -> &[&'a str] {
        &self.invariants
    }

    /// The names of the benches.
    pub(crate) fn benches(&self) -> &[&'a str] {
        &self.benches
    }

    /// Whether t27c's parser may give the line `given` to a trap in a statement on line `own`.
    pub(crate) fn is_parser_line(&self, own: Line, given: Line) -> bool {
        let mut here = self.statements.iter().filter(|statement| statement.line == Some(own));
        here.any(|statement| statement.parser_lines.contains(&given))
    }

    /// The line of the `assert_eq` or `expectEqual`, if the source has just one. That needs no marked
    /// copy.
    pub(crate) fn only_assert_eq(&self) -> Option<Line> {
        let compares = |word: &&str| matches!(*word, "assert_eq" | "expectEqual");
        let mut all = self.statements.iter().filter(|found| found.key_tokens.iter().any(compares));
        all.next().filter(|_| all.next().is_none())?.line
    }

    /// The source with a call that marks each statement. Every statement stays on its line.
    pub(crate) fn marked_copy(&self) -> String {
        let own = (self.statements.iter().enumerate())
            .filter_map(|(index, found)| found.marker.map(|(at, marker)| (at, marker, index)));
        let steps = self.steps.iter().map(|&(at, index)| (at, BEFORE, index));
        let call = |(at, marker, index)| (at..at, format!("{marker}{index}(); "));
        let markers = self.branch_braces.iter().cloned().chain(own.chain(steps).map(call));
        self.edited(markers.chain(self.to_braces.iter().cloned()))
    }

    /// The source with its nth test turned into a function that is called `prefix` and n.
    pub(crate) fn with_tests_as_functions(&self, prefix: &str) -> String {
        let heads = (self.test_heads.iter().enumerate())
            .map(|(nth, head)| (head.clone(), format!("fn {prefix}{nth}() -> void")));
        self.edited(heads.chain(self.to_braces.iter().cloned()))
    }

    /// The number of tests and invariants.
    pub(crate) fn check_count(&self) -> usize {
        self.checks.len()
    }

    /// For each test or invariant, the source without the others.
    pub(crate) fn each_check_alone(&self) -> impl Iterator<Item = String> {
        self.checks.iter().map(|kept| {
            let others = self.checks.iter().filter(|other| *other != kept);
            self.edited(others.map(|other| (other.clone(), String::new())))
        })
    }

    /// The source after edits that do not overlap. Each keeps the line ends that it replaces.
    fn edited(&self, edits: impl Iterator<Item = Edit>) -> String {
        let mut edits: Vec<_> = edits.collect();
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut copy, mut copied) = (String::new(), 0);
        for (range, text) in edits {
            copy.extend([&self.source[copied..range.start], &text]);
            copy.extend(self.source[range.clone()].matches('\n'));
            copied = range.end;
        }
        copy + &self.source[copied..]
    }
}

/// The index of the statement that is the branch of the `if` at `at`, if that has no braces and no
/// block of its own.
fn bare_branch(tokens: &[Token<'_>], at: usize) -> Option<usize> {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    if (text(at), text(at + 1)) != ("if", "(") {
        return None;
    }
    let mut depth = 0;
    let close = (at + 1..tokens.len()).find(|&at| {
        depth += i32::from(text(at) == "(") - i32::from(text(at) == ")");
        depth == 0
    })?;
    let has_capture = text(close + 1) == "|" && text(close + 3) == "|";
    let start = close + if has_capture { 4 } else { 1 };
    let goes_on = matches!(text(start), "and" | "or" | "as" | "if" | "while" | "for");
    if !tokens.get(start)?.is_word() || goes_on {
        return None;
    }
    // `if (c) a else b` is a value.
    let end = end_of_head(tokens, start + 1, false);
    let count = |word| (start..end).filter(|&at| text(at) == word && text(at + 1) != "=").count();
    (text(end) == ";" && count("else") <= count("if")).then_some(start)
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

/// Where the clauses start, if `fn NAME() given` stands at `at`. t27c takes that for a test.
fn clauses_of_function(tokens: &[Token<'_>], at: usize) -> Option<usize> {
    let words: Vec<_> = tokens.get(at..at + 5)?.iter().map(|token| token.text).collect();
    matches!(words[..], ["fn", _, "(", ")", "given"]).then_some(at + 4)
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
    fn clauses_become_statements_on_their_own_lines() {
        let source = "\
; test comment {
test a-b
    given x = '{'
    and y: u8 = f(x,
        2)
    then y == 4;
invariant N > 0;
const N = 1;
test c { }";
        let functions = "\
; test comment {
fn t0() -> void {
    const x = '{';
    const y: u8 = f(x,
        2);
    assert( y == 4); }
invariant N > 0;
const N = 1;
fn t1() -> void { assert(true); }";
        let outline = Outline::new(source);
        assert_eq!(outline.tests(), ["a-b", "c"]);
        assert_eq!(outline.with_tests_as_functions("t"), functions);
        let last = outline.each_check_alone().nth(2).unwrap();
        assert_eq!(last, "; test comment {\n\n\n\n\n\n\nconst N = 1;\ntest c { }");
    }

    #[test]
    fn a_source_that_is_cut_short_keeps_its_text() {
        let source = "fn f() { if (é) { x = \"a\\\"\"; } else y(); /* c */ } fn t() { assert(";
        for (end, _) in source.char_indices() {
            let outline = Outline::new(&source[..end]);
            let mut copy = outline.marked_copy();
            for index in 0..outline.statements.len() {
                copy = copy.replace(&format!("{BEFORE}{index}(); "), "");
                copy = copy.replace(&format!("{INSIDE}{index}(); "), "");
            }
            // A branch without braces gets some, to hold its marker.
            assert_eq!(copy.replace("{ y(); }", "y();"), source[..end]);
        }
    }
}
