//! Passing over an item that is not read, without losing a test along with it.

use super::Parser;
use super::lex::{Token, TokenKind};
use super::prose::{is_invariant_in_prose, opens_test};
use crate::error::{Error, Result};
use crate::name::Name;

/// What starts a line of a body that has neither braces nor indentation.
const CLAUSES: [&str; 8] =
    ["given", "when", "then", "and", "assert", "forall", "measure", "target"];

/// An item that has a construct which is not supported yet.
pub(crate) struct Unread {
    /// The name by which other items may use it.
    pub(crate) name: Option<Name>,
    /// Whether an engine runs it: a test, or an invariant that t27c can make a check of.
    pub(crate) runs: bool,
    pub(crate) error: Error,
}

impl Parser<'_> {
    /// What a `use` brings is in the text already, if [`resolve_uses`](super::resolve_uses) found it.
    pub(super) fn skip_use(&mut self) {
        let mut depth = 0;
        self.advance();
        while self.peek().kind != TokenKind::End && (depth > 0 || !self.peek().starts_line) {
            match self.advance().text {
                "{" => depth += 1,
                "}" => depth -= 1,
                ";" => break,
                _ => {}
            }
        }
    }

    /// Whether an item starts here, or the module ends. A declaration at `column` or past it is none.
    pub(super) fn is_at_item(&self, column: usize) -> bool {
        let token = self.peek();
        match token.text {
            "const" | "var" => token.column < column,
            "" | "}" | "pub" | "fn" | "enum" | "struct" | "test" | "invariant" | "bench"
            | "use" | "using" | "module" | "endmodule" => true,
            _ => false,
        }
    }

    /// Goes on to the item after the one that starts at the token `start`.
    pub(super) fn skip_item(&mut self, start: usize) {
        self.next = start;
        let (column, mut depth) = (self.advance().column, 0);
        while self.peek().kind != TokenKind::End {
            let token = self.peek();
            if depth == 0 && (token.starts_line || token.text == "}") && self.is_at_item(column + 1)
            {
                break;
            }
            depth += i32::from(token.text == "{") - i32::from(token.text == "}");
            self.advance();
        }
    }

    /// Refuses a test that was skipped with the item at `start`, since it shares a line with that,
    /// or since a brace of that is left open.
    pub(super) fn check_skipped(&self, start: usize) -> Result<()> {
        for at in start + 1 + usize::from(self.tokens[start].text == "pub")
            ..self.next.min(self.tokens.len())
        {
            let token = &self.tokens[at];
            let message = match token.starts_line {
                false => {
                    "this is skipped with what stands before it; start it on a line of its own"
                }
                true => "this is skipped, since it stands within braces of the item before it",
            };
            let is_item = |line: &str| line.starts_with("test ") || line.starts_with("invariant ");
            if token.text.lines().skip(1).map(str::trim_start).any(is_item) {
                let message = "this quote runs on over a test, which is skipped with it";
                return Err(Error::hidden(token.position, message));
            }
            if opens_test(&self.tokens[at..]) {
                return Err(Error::hidden(token.position, message));
            }
        }
        Ok(())
    }

    pub(super) fn give_up(&mut self, start: usize, mut error: Error) -> Result<Unread> {
        let stopped = self.peek().position;
        self.next = start;
        self.eat("pub");
        let (keyword, name) = (self.advance().text, self.peek().text);
        let is_named = matches!(keyword, "fn" | "const" | "var" | "struct" | "enum" | "type");
        self.skip_item(start);
        self.check_skipped(start)?;
        if matches!(keyword, "invariant" | "bench") {
            self.check_headings(start)?;
        } else {
            self.check_after_end(start)?;
        }
        if keyword == "invariant"
            && error.construct() == Some("a clause in prose")
            && !is_invariant_in_prose(&self.tokens[start..self.next])
        {
            error = Error::unsupported(stopped, "a clause that is neither valid code nor prose");
        }
        let is_prose = keyword == "invariant"
            && matches!(
                error.construct(),
                Some("`forall`" | "a clause in prose" | "a test or an invariant without a body")
            );
        (self.depth, self.before_block, self.owes_result, self.in_invariant, self.in_clause) =
            Default::default();
        Ok(Unread {
            name: is_named.then(|| name.into()),
            runs: !is_named && !is_prose && keyword != "bench",
            error,
        })
    }

    /// Refuses what was skipped with the item at `start`, and stands under a heading of its own.
    /// That is a mistyped test, or the like.
    pub(super) fn check_headings(&self, start: usize) -> Result<()> {
        let (item, skipped) = (&self.tokens[start], &self.tokens[start + 1..self.next]);
        let first_line = skipped.iter().find(|it| it.starts_line);
        let is_indented = first_line.is_some_and(|it| it.column > item.column);
        let is_heading = |it: &Token<'_>| {
            it.starts_line
                && it.column <= item.column
                && (it.kind == TokenKind::Word || it.text.starts_with('@'))
                && (is_indented || !CLAUSES.contains(&it.text))
        };
        refuse_checks(skipped.iter().position(is_heading).map_or(&[], |at| &skipped[at..]))
    }

    /// Likewise, for the lines that were skipped after the declaration at `start` had ended.
    fn check_after_end(&self, start: usize) -> Result<()> {
        let (skipped, mut depth) = (&self.tokens[start..self.next], 0);
        let end = skipped.windows(2).position(|pair| {
            depth += i32::from(pair[0].text == "{") - i32::from(pair[0].text == "}");
            depth == 0
                && matches!(pair[0].text, "}" | ";")
                && pair[1].starts_line
                && pair[1].column <= skipped[0].column
        });
        refuse_checks(end.map_or(&[], |at| &skipped[at + 1..]))
    }
}

/// Refuses tokens that belong to no item, if they seem to check something.
fn refuse_checks(strays: &[Token<'_>]) -> Result<()> {
    let signs =
        ["assert", "@compileAssert", "compileAssert", "expect", "then", "==", "!=", "<", ">"];
    if strays.iter().any(|token| signs.iter().any(|it| token.text.starts_with(it))) {
        let message = "this starts no item, and is skipped with the one before it";
        return Err(Error::hidden(strays[0].position, message));
    }
    Ok(())
}
