//! Reading t27 source: the cursor over its tokens, names and lists.
//!
//! The parser reads what t27c's does. A form that t27c has and the model has not is refused by its
//! name, as [`Unsupported`](crate::ErrorKind::Unsupported), and not as the writer's mistake.

mod clause;
mod expr;
mod item;
mod lex;
mod line_ends;
mod literal;
mod prose;
mod skip;
mod splice;
mod stmt;
mod types;

use std::ops::Range;

pub(crate) use lex::is_identifier;
use lex::{Token, TokenKind};
pub use line_ends::check_line_ends;
pub(crate) use skip::Unread;
pub use splice::{resolve_uses, unresolved_uses};
use types::TypeNames;

use crate::ast::{Expr, Module};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::limits::{MAX_NESTING, MAX_SOURCE_BYTES};
use crate::name::Name;
use crate::position::{Line, Position};
use crate::types::Type;

/// The items that can be read, and those that have a construct which is not supported yet.
pub(crate) fn module(source: &str) -> Result<(Module, Vec<Unread>)> {
    check_line_ends(source)?;
    let tokens = tokens(source)?;
    Parser { types: TypeNames::of(&tokens), tokens, ..Parser::default() }.module()
}

fn tokens(source: &str) -> Result<Vec<Token<'_>>> {
    if source.len() > MAX_SOURCE_BYTES {
        let start = Position { line: Line(1), offset: 0 };
        return Err(Error::limit(start, MAX_SOURCE_BYTES, "bytes of source"));
    }
    lex::tokens(source)
}

#[derive(Default)]
struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    types: TypeNames<'a>,
    /// The depth in the tree of the node that is being read.
    depth: usize,
    /// In `for i in 0..n {`, the brace opens the body and not a literal of a struct `n`.
    before_block: bool,
    /// Whether this is the body of a function that may end in a bare value.
    owes_result: bool,
    /// Whether this is the body of an invariant, where an expression alone is asserted.
    in_invariant: bool,
    /// Whether this is the value of a clause, which an `and` that starts another one ends.
    in_clause: bool,
    /// The tokens of the last expression that stood in parentheses, with those.
    group: Range<usize>,
}

impl<'a> Parser<'a> {
    fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens[(self.next + count).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += 1;
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let token = self.peek();
        let message = match token.kind {
            TokenKind::End => format!("expected {wanted}, found the end of the file"),
            TokenKind::Stray => {
                format!("unexpected character {:?}", token.text.chars().next().unwrap_or_default())
            }
            _ => format!("expected {wanted}, found `{:.40}`", token.text),
        };
        Error::syntax(token.position, message)
    }

    fn unsupported<T>(&self, construct: &str) -> Result<T> {
        Err(Error::unsupported(self.peek().position, construct))
    }

    /// Whether the next tokens are these.
    fn sees(&self, texts: &[&str]) -> bool {
        texts.iter().enumerate().all(|(index, text)| self.ahead(index).text == *text)
    }

    fn eat_all(&mut self, texts: &[&str]) -> bool {
        let found = self.sees(texts);
        self.next += if found { texts.len() } else { 0 };
        found
    }

    /// Reads a semicolon, which may be left out at the end of a line or a branch.
    fn end(&mut self) -> Result<()> {
        let next = self.peek();
        let is_implied =
            matches!(next.text, "}" | "else") || next.starts_line && next.kind != TokenKind::End;
        if self.eat(";") || is_implied { Ok(()) } else { Err(self.unexpected("`;`")) }
    }

    /// The name of a field or a variant, which may be a keyword.
    fn member(&mut self) -> Result<Name> {
        if self.peek().kind == TokenKind::Word {
            Ok(self.advance().text.into())
        } else {
            self.name()
        }
    }

    fn name(&mut self) -> Result<Name> {
        if !is_identifier(self.peek().text) {
            return Err(self.unexpected("a name"));
        }
        Ok(self.advance().text.into())
    }

    fn within_nesting(&self, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(Error::limit(self.peek().position, MAX_NESTING, "levels of nesting"));
        }
        Ok(())
    }

    /// Reads something one level deeper.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.within_nesting(self.depth)?;
        let inner = read(self)?;
        self.depth -= 1;
        Ok(inner)
    }

    /// Reads members with commas between them, and perhaps after them, and then `close`.
    fn list<T>(&mut self, close: &str, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut members = Vec::new();
        while !self.eat(close) {
            members.push(read(self)?);
            if !self.eat(",") && self.peek().text != close {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(members)
    }

    /// The spelling of the [`list`](Self::list) that has just ended.
    fn trailing_comma(&self) -> Constructs {
        Constructs::default().with(Construct::TrailingComma, self.tokens[self.next - 2].text == ",")
    }

    /// Reads `: T = value`, where the type may be left out.
    fn initialiser(&mut self) -> Result<(Option<Type>, Expr)> {
        let ty = if self.eat(":") { Some(self.ty()?) } else { None };
        if self.peek().text == ";" {
            return self.unsupported("a declaration without a value");
        }
        self.expect("=")?;
        Ok((ty, self.expr()?))
    }
}
