//! A test or an invariant without braces, whose lines are `given`, `when` and `then` clauses.

use std::ops::Range;

use super::token::Token;

/// At the start of a line, these end a body without braces.
const ITEMS: &[&str] =
    &["test", "invariant", "bench", "fn", "pub", "struct", "enum", "use", "module", "endmodule"];

/// The words that start a clause and are no part of its statement. The first three do so anywhere.
const CLAUSES: &[&str] = &["given", "when", "then", "and", "assert"];

/// The words that start a statement which ends in a block.
const BLOCKS: &[&str] = &["while", "for"];

/// The tokens of each clause of the body that starts at `from`. `head` is its item's keyword.
pub(super) fn split(
    source: &str,
    tokens: &[Token<'_>],
    head: &Token<'_>,
    from: usize,
) -> Vec<Range<usize>> {
    let column = |token: &Token<'_>| source[..token.offset].rsplit('\n').next().map(str::len);
    let mut clauses: Vec<Range<usize>> = Vec::new();
    let mut depth = 0_usize;
    for (at, token) in tokens.iter().enumerate().skip(from) {
        let starts_line = tokens[at - 1].line != token.line;
        let declares = matches!(token.text, "const" | "var");
        let is_item =
            ITEMS.contains(&token.text) || declares && starts_line && column(token) <= column(head);
        if depth == 0 && (token.text == "}" || starts_line && is_item) {
            break;
        }
        let starts_statement = declares
            || CLAUSES.contains(&token.text)
            || BLOCKS.contains(&token.text)
            || tokens[at - 1].text == ";";
        let starts_clause =
            depth == 0 && (starts_line && starts_statement || CLAUSES[..3].contains(&token.text));
        match clauses.last_mut() {
            Some(clause) if !starts_clause => clause.end = at + 1,
            _ => clauses.push(at..at + 1),
        }
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    clauses
}

/// The tokens of a clause without its first word, if that only says what kind it is.
pub(super) fn statement<'t, 'a>(clause: &'t [Token<'a>]) -> &'t [Token<'a>] {
    &clause[usize::from(CLAUSES.contains(&clause[0].text))..]
}

/// The edits that make a clause a statement: a `const` of a binding, and else an `assert`.
pub(super) fn as_statement(clause: &[Token<'_>]) -> Vec<(Range<usize>, String)> {
    let (first, last) = (&clause[0], &clause[clause.len() - 1]);
    let words: Vec<&str> = clause.iter().skip(1).take(3).map(|token| token.text).collect();
    let (open, close) = match words[..] {
        _ if BLOCKS.contains(&first.text) => (first.text, ""),
        _ if !CLAUSES.contains(&first.text) => (first.text, ";"),
        [_, "=", "="] => ("assert(", ");"),
        [_, "=" | ":", _] => ("const", ";"),
        _ if matches!(first.text, "given" | "when") => ("", ";"),
        _ => ("assert(", ");"),
    };
    let end = if last.text == ";" { last.offset } else { last.end() };
    let mut edits = vec![(first.offset..first.end(), open.to_owned())];
    let mut depth = 0;
    for token in clause.iter().filter(|_| open == "const") {
        depth += i32::from(matches!(token.text, "(" | "[" | "{"));
        depth -= i32::from(matches!(token.text, ")" | "]" | "}"));
        // One clause may bind several names.
        let parts = depth == 0 && token.text == ",";
        edits.extend(parts.then(|| (token.offset..token.end(), "; const ".to_owned())));
    }
    edits.push((end..last.end(), close.to_owned()));
    edits
}
