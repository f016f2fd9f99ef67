//! Telling prose from code, where t27c skips either without a word.
//!
//! Prose may be passed over, and a check may not. Code has no run of bare words, so that is the sign.

use super::lex::{Token, TokenKind, tokens};

/// The words that code has beside another word.
const JOINERS: &[&str] = &[
    "and",
    "as",
    "assert",
    "const",
    "else",
    "given",
    "if",
    "invariant",
    "not",
    "or",
    "orelse",
    "return",
    "test",
    "then",
    "try",
    "var",
    "when",
];

/// Whether a line has `run` bare words in a row, or a character outside ASCII is a token.
fn is_prose(tokens: &[Token<'_>], run: usize) -> bool {
    let is_bare = |it: &Token<'_>| it.kind == TokenKind::Word && !JOINERS.contains(&it.text);
    let is_run =
        |row: &[Token<'_>]| row.iter().all(is_bare) && !row[1..].iter().any(|it| it.starts_line);
    tokens.windows(run).any(is_run)
        || tokens.iter().any(|it| it.kind == TokenKind::Stray && !it.text.is_ascii())
}

/// Whether an invariant that cannot be read is prose. A mistyped keyword makes only two bare words.
pub(super) fn is_invariant_in_prose(tokens: &[Token<'_>]) -> bool {
    is_prose(tokens, 3)
}

/// Whether a comment that starts with `; ` is an assertion or a clause, or opens a test.
pub(super) fn is_check(comment: &str) -> bool {
    let line = comment.trim_start_matches([';', ' ', '\t']).trim_end();
    if (line.starts_with("assert") || line.starts_with("invariant ")) && line.ends_with(';')
        || line.starts_with("test ") && line.contains('{')
    {
        return true;
    }
    // Prose has lone apostrophes.
    let Ok(all) = tokens(line) else { return false };
    let has = |texts: &[&str]| all.iter().any(|it| texts.contains(&it.text));
    let calls_check = all.windows(2).any(|pair| {
        let checks = ["assert", "expect", "compileAssert"];
        checks.iter().any(|it| pair[0].text.trim_start_matches('@').starts_with(it))
            && pair[1].text == "("
    });
    let compares = has(&["==", "!=", "<", ">", "<=", ">=", "("]);
    let is_clause = match all[..] {
        [_, second, ..] if matches!(second.text, "" | ":" | ",") => false,
        [first, ..] => match first.text {
            "then" | "assert" => true,
            "given" | "when" | "and" | "try" | "invariant" => compares || has(&["=", "{"]),
            _ => false,
        },
        [] => false,
    };
    // By the tokens, since a comment of its own may follow.
    let last = all.iter().rfind(|it| it.kind != TokenKind::End).map_or("", |it| it.text);
    let is_code = !is_prose(&all, 2) && last != ".";
    is_code && (is_clause || calls_check)
        || matches!(last, ";" | "}") && (calls_check || has(&["assert"]))
        || (0..all.len()).any(|at| opens_test(&all[at..]))
}

/// Whether these tokens start with the head of a test or an invariant, and go on to its body.
pub(super) fn opens_test(tokens: &[Token<'_>]) -> bool {
    let [keyword, name, rest @ ..] = tokens else { return false };
    if !matches!(keyword.text, "test" | "invariant")
        || !matches!(name.kind, TokenKind::Word | TokenKind::Text)
    {
        return false;
    }
    let hyphens = rest.chunks(2).take_while(|pair| pair[0].text == "-").count();
    rest.get(2 * hyphens).is_some_and(|body| {
        matches!(body.text, "{" | "assert")
            || body.starts_line && matches!(body.text, "given" | "when" | "then")
    })
}
