//! The lines that t27c's parser gives a statement, which are often not its own.
//!
//! A function, a local, a `return` and a call have their own line. A store has that of the token
//! after it, and nothing else has any. A compiler on that tree reports, for a trap, the last line
//! that it met. This follows the same walk, so that those wrong lines can be told from any other.

use t27_lang::Line;

use super::token::Token;

/// A parenthesis after one of these is no call.
const KEYWORDS: &[&str] = &["if", "else", "while", "for", "in", "switch", "return", "and", "or"];

/// The lines of which a compiler met one last, at some point of its walk through a body.
pub(super) struct LastMet(Vec<Line>);

impl LastMet {
    pub(super) fn new(line: Line) -> Self {
        Self(vec![line])
    }

    /// Goes past a statement, without its block, and gives the lines that a trap in it can get.
    /// `next` is the line of the token after it.
    pub(super) fn pass(&mut self, statement: &[Token<'_>], next: Option<Line>) -> Vec<Line> {
        let Some(first) = statement.first() else { return self.0.clone() };
        match first.text {
            "const" | "var" | "let" | "return" => self.0 = vec![first.line],
            // The store is in a branch without braces, or it is the step of a loop.
            "if" | "while" | "for" if is_store(statement) => self.0.extend(next),
            _ if is_store(statement) => self.0 = next.into_iter().collect(),
            _ => {}
        }
        self.pass_clause(statement)
    }

    /// The same for a clause, which has no line but those of its calls.
    pub(super) fn pass_clause(&mut self, statement: &[Token<'_>]) -> Vec<Line> {
        let is_call = |pair: &&[Token<'_>]| {
            pair[0].is_word() && !KEYWORDS.contains(&pair[0].text) && pair[1].text == "("
        };
        let mut calls: Vec<_> = statement.windows(2).filter(is_call).map(|it| it[0].line).collect();
        calls.dedup();
        let lines = [&self.0[..], &calls].concat();
        // The parser keeps some array literals as text, and a loop's step is met after its body.
        let may_miss_calls = statement.iter().any(|token| matches!(token.text, "[" | ":"));
        self.0 = if calls.is_empty() || may_miss_calls { lines.clone() } else { calls };
        lines
    }
}

fn is_store(statement: &[Token<'_>]) -> bool {
    let text = |at: Option<usize>| at.and_then(|at| statement.get(at)).map_or("", |it| it.text);
    let mut depth = 0;
    (0..statement.len()).any(|at| {
        let [second_last, last] = [2, 1].map(|back| text(at.checked_sub(back)));
        match statement[at].text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        let compares =
            matches!(last, "=" | "!") || matches!(last, "<" | ">") && second_last != last;
        depth == 0 && statement[at].text == "=" && !compares && text(Some(at + 1)) != "="
    })
}
