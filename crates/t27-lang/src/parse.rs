//! Reading t27 source: the cursor over its tokens, names, lists and types.

mod expr;
mod item;
mod lex;
mod line_ends;
mod stmt;

use std::collections::HashSet;
use std::ops::Range;

pub(crate) use lex::is_identifier;
use lex::{Token, TokenKind};
pub use line_ends::check_line_ends;

use crate::ast::{Expr, Module};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::limits::{MAX_NESTING, MAX_SOURCE_BYTES};
use crate::name::Name;
use crate::position::{Line, Position};
use crate::types::{IntType, Type};

pub(crate) fn module(source: &str) -> Result<Module> {
    check_line_ends(source)?;
    if source.len() > MAX_SOURCE_BYTES {
        let start = Position { line: Line(1), offset: 0 };
        return Err(Error::limit(start, MAX_SOURCE_BYTES, "bytes of source"));
    }
    let tokens = lex::tokens(source)?;
    // `E.a` and `s.a` look alike, and an enum may be declared after its first use.
    let enums = (tokens.windows(3))
        .filter_map(|three| match [three[0].text, three[1].text, three[2].text] {
            [name, "=", "enum"] | ["enum", name, "("] => Some(name),
            _ => None,
        })
        .collect();
    Parser { tokens, enums, ..Parser::default() }.module()
}

#[derive(Default)]
struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
    enums: HashSet<&'a str>,
    /// The depth in the tree of the node that is being read.
    depth: usize,
    /// In `for i in 0..n {`, the brace opens the body and not a literal of a struct `n`.
    before_block: bool,
    /// Whether this is the body of a function that may end in a bare value.
    owes_result: bool,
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
            _ => format!("expected {wanted}, found `{:.40}`", token.text),
        };
        Error::syntax(token.position, message)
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

    fn ty(&mut self) -> Result<Type> {
        if self.eat("?") {
            return Ok(Type::optional(self.nested(Self::ty)?));
        }
        if self.eat("[") {
            let length = self.length()?;
            self.expect("]")?;
            return Ok(Type::array(self.nested(Self::ty)?, length));
        }
        let name = self.name().map_err(|_| self.unexpected("a type"))?;
        Ok(match name.as_str() {
            "void" => Type::Void,
            "bool" => Type::Bool,
            "f64" => Type::F64,
            text if self.enums.contains(text) => Type::Enum(name),
            text => IntType::from_name(text).map_or(Type::Struct(name), Type::Int),
        })
    }

    /// Reads `: T = value;`, where the type may be left out.
    fn initialiser(&mut self) -> Result<(Option<Type>, Expr)> {
        let ty = if self.eat(":") { Some(self.ty()?) } else { None };
        self.expect("=")?;
        let value = self.expr()?;
        self.expect(";")?;
        Ok((ty, value))
    }
}
