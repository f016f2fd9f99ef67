//! The statements and expressions of the Zig that t27c prints, as a tree of spans.
//!
//! Only what a fault may change is in the tree. The rest, such as types, patterns, t27c's prelude
//! and the test blocks, is text between the nodes.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::token::{Token, tokens};

/// Zig's binary operators, loosest first.
const LEVELS: &[&[&str]] = &[
    &["or"],
    &["and"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["&", "|", "^"],
    &["<<", ">>"],
    &["+", "-", "+%", "-%"],
    &["*", "/", "%", "*%", "**"],
];
const ASSIGNMENTS: &[&str] = &["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="];

/// What a node is. Each comment lists its parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind<'a> {
    /// A name or a literal.
    Word,
    /// Anything that no fault aims at as a whole.
    Other,
    /// Its operand.
    Unary(&'a str),
    /// Its operands.
    Binary(&'a str),
    /// Its arguments.
    Builtin(&'a str),
    /// The function, then the arguments.
    Call,
    /// The array and the index.
    Index,
    /// The struct.
    Field,
    /// The optional.
    Unwrap,
    /// The values.
    Struct,
    /// The values.
    Array,
    /// The condition and the two values.
    IfExpression,
    /// The condition and the branches.
    ElseIf,
    /// What is asserted.
    Assert,
    /// The subject, then each arm's value.
    Switch { on_enum: bool },
    /// Its start and its end.
    Range,
    /// The array or the range, and the body.
    For,
    /// The assignment that ends each turn of a `while`.
    Step,
    /// The place and the value.
    Assign(&'a str),
    /// The name and the value.
    Global { mutable: bool },
    /// `break`, `continue` or `return`, and the value if there is one.
    Jump(&'a str),
}

#[derive(Debug)]
pub(super) struct Node<'a> {
    pub(super) kind: Kind<'a>,
    pub(super) span: Range<usize>,
    pub(super) text: &'a str,
    pub(super) parts: Vec<Node<'a>>,
}

/// The whole file. Its parts are the globals and the bodies of the module's own functions.
pub(super) fn parse(zig: &str) -> Result<Node<'_>> {
    let mut parser = Parser { zig, tokens: tokens(zig), at: 0 };
    let mut parts = Vec::new();
    while !parser.peek(0).is_empty() {
        parts.extend(parser.item()?);
    }
    Ok(Node { kind: Kind::Other, span: 0..zig.len(), text: zig, parts })
}

struct Parser<'a> {
    zig: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn item(&mut self) -> Result<Option<Node<'a>>> {
        self.eat("pub");
        let (start, word, name) = (self.at, self.peek(0), self.peek(1));
        if word == "fn" || word == "test" {
            self.skip_to("{")?;
            if word == "fn" && name != "assert_eq" && !name.starts_with("__t27") {
                return self.block().map(Some);
            }
            self.skip_group()?;
            return Ok(None);
        }
        self.next()?;
        self.next()?;
        let name = self.node(Kind::Word, start + 1, []);
        self.skip_to("=")?;
        self.next()?;
        let global = match self.peek(0) {
            "struct" | "enum" | "@import" => self.skip_to(";").map(|()| None)?,
            _ => Some([name, self.expression()?]),
        };
        self.expect(";")?;
        Ok(global.map(|parts| self.node(Kind::Global { mutable: word == "var" }, start, parts)))
    }

    fn block(&mut self) -> Result<Node<'a>> {
        let (start, mut parts) = (self.at, Vec::new());
        self.expect("{")?;
        while !self.eat("}") {
            parts.push(self.statement()?);
            self.eat(";");
        }
        Ok(self.node(Kind::Other, start, parts))
    }

    fn statement(&mut self) -> Result<Node<'a>> {
        let start = self.at;
        let (kind, parts) = match self.peek(0) {
            "{" => return self.block(),
            "if" => return self.if_statement(Kind::Other),
            "const" | "var" => {
                self.skip_to("=")?;
                self.next()?;
                (Kind::Other, vec![self.expression()?])
            }
            word @ ("break" | "continue" | "return") => {
                self.next()?;
                let value = (self.peek(0) != ";").then(|| self.expression()).transpose()?;
                (Kind::Jump(word), value.into_iter().collect())
            }
            "while" => {
                let mut parts = vec![self.head(Self::expression)?];
                if self.peek(0) == ":" {
                    parts.push(self.head(|parser| {
                        let (start, step) = (parser.at, parser.statement()?);
                        Ok(parser.node(Kind::Step, start, [step]))
                    })?);
                }
                parts.push(self.block()?);
                (Kind::Other, parts)
            }
            "for" => (Kind::For, vec![self.head(Self::range)?, self.block()?]),
            _ => {
                let place = self.expression()?;
                if !ASSIGNMENTS.contains(&self.peek(0)) {
                    return Ok(place);
                }
                (Kind::Assign(self.next()?), vec![place, self.expression()?])
            }
        };
        Ok(self.node(kind, start, parts))
    }

    fn if_statement(&mut self, kind: Kind<'a>) -> Result<Node<'a>> {
        let start = self.at;
        let mut parts = vec![self.head(Self::expression)?];
        if matches!(self.peek(0), "__t27_assert_fail" | "@panic") {
            self.skip_to(";")?;
            // The `!` around what is asserted is t27c's own.
            return Ok(self.node(Kind::Assert, start, parts.remove(0).parts));
        }
        parts.push(self.statement()?);
        if self.eat("else") {
            let chained = self.peek(0) == "if";
            parts.push(if chained { self.if_statement(Kind::ElseIf)? } else { self.statement()? });
        }
        Ok(self.node(kind, start, parts))
    }

    /// `WORD (INSIDE)`, and the capture that may follow.
    fn head(&mut self, inside: fn(&mut Self) -> Result<Node<'a>>) -> Result<Node<'a>> {
        self.next()?;
        self.expect("(")?;
        let node = inside(self)?;
        self.expect(")")?;
        if self.eat("|") {
            self.skip_to("|")?;
            self.next()?;
        }
        Ok(node)
    }

    fn range(&mut self) -> Result<Node<'a>> {
        let (start, first) = (self.at, self.expression()?);
        if !self.eat("..") {
            return Ok(first);
        }
        let end = self.expression()?;
        Ok(self.node(Kind::Range, start, [first, end]))
    }

    fn expression(&mut self) -> Result<Node<'a>> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Result<Node<'a>> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let (start, mut left) = (self.at, self.binary(level + 1)?);
        while operators.contains(&self.peek(0)) {
            let (operator, right) = (self.next()?, self.binary(level + 1)?);
            left = self.node(Kind::Binary(operator), start, [left, right]);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Node<'a>> {
        let start = self.at;
        if matches!(self.peek(0), "-" | "!" | "~" | "&") {
            let (operator, operand) = (self.next()?, self.unary()?);
            return Ok(self.node(Kind::Unary(operator), start, [operand]));
        }
        let mut node = self.primary()?;
        loop {
            let mut parts = vec![node];
            let kind = if self.eat("(") {
                parts.extend(self.list(")")?);
                Kind::Call
            } else if self.eat("[") {
                parts.extend(self.list("]")?);
                Kind::Index
            } else if self.eat(".") {
                if self.next()? == "?" { Kind::Unwrap } else { Kind::Field }
            } else {
                return Ok(parts.remove(0));
            };
            node = self.node(kind, start, parts);
        }
    }

    fn primary(&mut self) -> Result<Node<'a>> {
        let start = self.at;
        let (kind, parts) = match self.peek(0) {
            "if" => {
                let (condition, then) = (self.head(Self::expression)?, self.expression()?);
                self.expect("else")?;
                (Kind::IfExpression, vec![condition, then, self.expression()?])
            }
            "switch" => {
                let mut parts = vec![self.head(Self::expression)?];
                self.expect("{")?;
                let on_enum = self.peek(0) == "." || self.peek(1) == ".";
                while !self.eat("}") {
                    self.skip_to("=>")?;
                    self.next()?;
                    parts.push(self.expression()?);
                    self.eat(",");
                }
                (Kind::Switch { on_enum }, parts)
            }
            "[" => {
                self.skip_to("{")?;
                self.next()?;
                (Kind::Array, self.list("}")?)
            }
            _ => match self.next()? {
                "(" => (Kind::Other, self.list(")")?),
                "." if self.eat("{") => (Kind::Array, self.list("}")?),
                "." => self.next().map(|_| (Kind::Word, Vec::new()))?,
                name if name.starts_with('@') && self.eat("(") => {
                    (Kind::Builtin(name), self.list(")")?)
                }
                _ if self.eat("{") => (Kind::Struct, self.list("}")?),
                _ => (Kind::Word, Vec::new()),
            },
        };
        Ok(self.node(kind, start, parts))
    }

    /// Values up to `end`, each of which may have `.NAME =` before it.
    fn list(&mut self, end: &str) -> Result<Vec<Node<'a>>> {
        let mut values = Vec::new();
        while !self.eat(end) {
            if self.peek(0) == "." && self.peek(2) == "=" {
                self.at += 3;
            }
            values.push(self.expression()?);
            self.eat(",");
        }
        Ok(values)
    }

    /// The node from the token at `start` to the last one that was read.
    fn node(&self, kind: Kind<'a>, start: usize, parts: impl Into<Vec<Node<'a>>>) -> Node<'a> {
        let last = self.tokens[self.at - 1];
        let span = self.tokens[start].offset..last.offset + last.text.len();
        Node { kind, text: &self.zig[span.clone()], span, parts: parts.into() }
    }

    fn skip_to(&mut self, text: &str) -> Result<()> {
        while self.peek(0) != text {
            self.skip_group()?;
        }
        Ok(())
    }

    /// Skips one token, and if that opens a bracket, all up to its end.
    fn skip_group(&mut self) -> Result<()> {
        let end = match self.next()? {
            "(" => ")",
            "[" => "]",
            "{" => "}",
            _ => return Ok(()),
        };
        self.skip_to(end)?;
        self.expect(end)
    }

    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |token| token.text)
    }

    fn next(&mut self) -> Result<&'a str> {
        let text = self.peek(0);
        ensure!(!text.is_empty(), "the Zig ends too soon");
        self.at += 1;
        Ok(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek(0) == text;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        let found = self.next()?;
        let line = || self.zig[..self.tokens[self.at - 1].offset].matches('\n').count() + 1;
        ensure!(found == text, "expected `{text}` in line {} of the Zig, found `{found}`", line());
        Ok(())
    }
}
