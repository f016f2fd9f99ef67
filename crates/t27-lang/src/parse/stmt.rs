//! Reading statements.

use super::expr::operator;
use super::lex::TokenKind;
use super::literal::string;
use super::{Parser, is_identifier};
use crate::ast::{BinaryOp, Builtin, Expr, ExprKind, Iterable, RangeStyle, Stmt, StmtKind};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::name::Name;

/// Refuses a value without `return` that is not the last thing which its function does.
pub(super) fn check_tails(block: &[Stmt], is_tail: bool) -> Result<()> {
    for (index, stmt) in block.iter().enumerate() {
        let is_tail = is_tail && index + 1 == block.len();
        if stmt.spelling.contains(Construct::TailExpression) && !is_tail {
            return Err(Error::unsupported(stmt.position, "a value as a statement"));
        }
        let has_else =
            matches!(&stmt.kind, StmtKind::If { otherwise, .. } if !otherwise.is_empty());
        stmt.blocks().try_for_each(|inner| check_tails(inner, is_tail && has_else))?;
    }
    Ok(())
}

const RANGE_AMONG_OBJECTS: &str = "a range among the objects of a `for`";

fn spelled(kind: StmtKind, spelling: Construct, so_written: bool) -> Stmt {
    Stmt { spelling: Constructs::default().with(spelling, so_written), ..kind.into() }
}

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Result<Vec<Stmt>> {
        self.expect("{")?;
        let mut body = Vec::new();
        while !self.eat("}") {
            body.push(self.stmt()?);
        }
        Ok(body)
    }

    pub(super) fn stmt(&mut self) -> Result<Stmt> {
        let (first, second) = (self.peek(), self.ahead(1));
        let stmt = self.nested(|parser| match first.text {
            "const" | "var" => parser.declaration(),
            "let" if is_identifier(second.text) || second.text == "(" => parser.declaration(),
            "if" => parser.if_statement(),
            "while" => parser.while_loop(),
            "for" => parser.for_loop(),
            "inline" if matches!(second.text, "for" | "while") => {
                parser.unsupported("an `inline` loop")
            }
            "defer" if second.kind == TokenKind::Word && second.text != "as" => {
                parser.advance();
                let inner = parser.stmt()?;
                Ok(StmtKind::Defer(Box::new(Stmt { position: first.position, ..inner })).into())
            }
            "defer" if second.text == "{" => {
                parser.unsupported("`defer` of what is no call or assignment")
            }
            "errdefer" => parser.unsupported("`errdefer`"),
            "fn" | "struct" | "enum" | "pub" | "test" => {
                parser.unsupported("an item inside a body")
            }
            "{" => parser.unsupported("a block as a statement"),
            "switch" if !parser.owes_result => parser.unsupported("`switch` as a statement"),
            _ if second.text == ":" && first.kind == TokenKind::Word => {
                parser.unsupported("a label")
            }
            _ => {
                let stmt = parser.simple_statement()?;
                parser.end().map(|()| stmt)
            }
        })?;
        Ok(Stmt { position: first.position, spelling: stmt.spelling | first.comments, ..stmt })
    }

    fn declaration(&mut self) -> Result<Stmt> {
        let keyword = self.advance().text;
        let with_mut = keyword == "let" && is_identifier(self.ahead(1).text) && self.eat("mut");
        let stmt = self.binding(keyword == "var" || with_mut)?;
        self.end()?;
        let is_let = keyword == "let" && matches!(stmt.kind, StmtKind::Let { .. });
        Ok(Stmt { spelling: stmt.spelling.with(Construct::LetKeyword, is_let), ..stmt })
    }

    /// A declaration, after its keyword.
    pub(super) fn binding(&mut self, mutable: bool) -> Result<Stmt> {
        if self.eat("(") {
            let names = self.list(")", Self::name)?;
            self.expect("=")?;
            return Ok(StmtKind::Destructure { names, mutable, value: self.expr()? }.into());
        }
        let name = self.name()?;
        if mutable && self.eat(":") {
            let (ty, position) = (Some(self.ty()?), self.peek().position);
            if self.peek().text == ";" {
                let value = Expr { position, ..ExprKind::Undefined.into() };
                let kind = StmtKind::Let { name, mutable, ty, value };
                return Ok(spelled(kind, Construct::NoInitialiser, true));
            }
            self.expect("=")?;
            return Ok(StmtKind::Let { name, mutable, ty, value: self.expr()? }.into());
        }
        Ok(match self.initialiser()? {
            (None, value) if name.is_discard() && !mutable => {
                spelled(StmtKind::Discard(value), Construct::DeclaredDiscard, true)
            }
            (ty, value) => StmtKind::Let { name, mutable, ty, value }.into(),
        })
    }

    /// A statement without a block, up to its semicolon.
    pub(super) fn simple_statement(&mut self) -> Result<Stmt> {
        let kind = if matches!(self.peek().text, "break" | "continue") && self.ahead(1).text == ":"
        {
            return self.unsupported("a label");
        } else if self.eat("break") {
            StmtKind::Break
        } else if self.eat("continue") {
            StmtKind::Continue
        } else if self.eat("return") {
            StmtKind::Return(if matches!(self.peek().text, ";" | "}") {
                None
            } else {
                Some(self.expr()?)
            })
        } else if self.eat_all(&["_", "="]) {
            StmtKind::Discard(self.expr()?)
        } else if self.eat("assert") || self.eat_all(&["@", "compileAssert"]) {
            let (condition, is_bare) = self.asserted()?;
            return Ok(spelled(StmtKind::Assert(condition), Construct::BareAssert, is_bare));
        } else if self.eat("invariant") {
            return Ok(spelled(
                StmtKind::Assert(self.asserted()?.0),
                Construct::InvariantAssert,
                true,
            ));
        } else if self.eat("assert_eq") {
            self.expect("(")?;
            let [left, right] = self.arguments()?;
            StmtKind::AssertEq(left, right)
        } else if self.eat_all(&["try", "std", ".", "testing", "."]) {
            return Ok(spelled(self.expectation()?, Construct::StdTesting, true));
        } else if self.eat_all(&["@", "panic", "("]) {
            if self.peek().kind != TokenKind::Text {
                return self.unsupported("`@panic` of what is no string literal");
            }
            let message = string(self.advance())?;
            self.expect(")")?;
            StmtKind::Panic(message)
        } else {
            let first = self.expr()?;
            let is_whole = matches!(self.peek().text, ";" | "}");
            match first.kind {
                _ if self.owes_result && self.peek().text == "}" => {
                    let kind = StmtKind::Return(Some(first));
                    return Ok(spelled(kind, Construct::TailExpression, true));
                }
                ExprKind::Call(..) => StmtKind::Call(first),
                _ if is_whole && self.in_invariant => StmtKind::Assert(first),
                _ if self.peek().text == ";" => return self.unsupported("a value as a statement"),
                ExprKind::Tuple(_) => return self.unsupported("an assignment to a tuple"),
                _ => self.assignment(first)?,
            }
        };
        Ok(kind.into())
    }

    /// The condition of an assertion, without its message, and whether it has no parentheses.
    pub(super) fn asserted(&mut self) -> Result<(Expr, bool)> {
        let start = self.next;
        let mut condition = self.expr()?;
        if let ExprKind::Tuple(parts) = &mut condition.kind
            && matches!(parts[..], [_, Expr { kind: ExprKind::String(_), .. }])
        {
            condition = parts.remove(0);
        }
        Ok((condition, self.group != (start..self.next)))
    }

    /// A call of Zig's `std.testing`, from the name of the function on.
    fn expectation(&mut self) -> Result<StmtKind> {
        Ok(if self.eat_all(&["expect", "("]) {
            let [condition] = self.arguments()?;
            StmtKind::Assert(condition)
        } else if self.eat_all(&["expectEqual", "("]) {
            let [left, right] = self.arguments()?;
            StmtKind::AssertEq(left, right)
        } else if self.eat_all(&["expectEqualStrings", "("]) {
            let [left, right] = self.arguments()?;
            StmtKind::Assert(left.binary(BinaryOp::Eq, right))
        } else if self.eat_all(&["expectApproxEqAbs", "("]) {
            let [left, right, tolerance] = self.arguments()?;
            let builtin =
                |builtin, operand| Expr::from(ExprKind::Builtin(builtin, None, vec![operand]));
            StmtKind::Assert(
                builtin(Builtin::Abs, left.binary(BinaryOp::Sub, right))
                    .binary(BinaryOp::Le, tolerance),
            )
        } else {
            return self.unsupported(&format!("`std.testing.{:.40}`", self.peek().text));
        })
    }

    /// The condition of an `if` or a `while`, and whether it has no parentheses.
    pub(super) fn condition(&mut self) -> Result<(Expr, bool)> {
        if self.peek().text == "(" && !self.goes_on_after_parentheses() {
            return Ok((self.parenthesised()?, false));
        }
        if self.sees(&["let"]) && self.ahead(1).kind == TokenKind::Word {
            return self.unsupported("`if let`");
        }
        Ok((self.before_block()?, true))
    }

    /// Tells `(a) == b {` from `(a) {`, `(a) |v| {` and `(a) -1 else`.
    fn goes_on_after_parentheses(&self) -> bool {
        let mut depth = 0;
        let close = self.tokens[self.next..].iter().position(|token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            depth == 0
        });
        let after = close.map_or("", |close| self.ahead(close + 1).text);
        after == "as" || operator(after).is_some() && !matches!(after, "|" | "-" | "&")
    }

    fn assignment(&mut self, target: Expr) -> Result<StmtKind> {
        let op = match self.peek().text.strip_suffix('=') {
            Some("") => None,
            symbol => {
                let op = symbol.and_then(BinaryOp::from_symbol);
                let op = op.filter(|op| BinaryOp::COMPOUND.contains(op));
                Some(op.ok_or_else(|| self.unexpected("an assignment"))?)
            }
        };
        self.advance();
        Ok(StmtKind::Assign { target, op, value: self.expr()? })
    }

    fn captures(&mut self) -> Result<Vec<Name>> {
        self.expect("|")?;
        self.list("|", |parser| {
            if parser.peek().text == "*" {
                parser.unsupported("a capture by pointer")
            } else {
                parser.name()
            }
        })
    }

    /// A block, or one statement in its place.
    fn branch_body(&mut self) -> Result<Vec<Stmt>> {
        if self.peek().text == "{" { self.block() } else { Ok(vec![self.stmt()?]) }
    }

    fn if_statement(&mut self) -> Result<Stmt> {
        self.advance();
        let (condition, is_bare) = self.condition()?;
        let mut captures = if self.peek().text == "|" { self.captures()? } else { Vec::new() };
        if captures.len() > 1 {
            return Err(Error::invalid(self.peek().position, "an `if` has only one capture"));
        }
        let mut has_braces = self.peek().text == "{";
        let then = self.branch_body()?;
        has_braces &= self.peek().text != "else" || matches!(self.ahead(1).text, "{" | "if");
        let otherwise = if self.eat("else") { self.branch_body()? } else { Vec::new() };
        let kind = StmtKind::If { condition, capture: captures.pop(), then, otherwise };
        let stmt = spelled(kind, Construct::BareCondition, is_bare);
        Ok(Stmt { spelling: stmt.spelling.with(Construct::BareBranch, !has_braces), ..stmt })
    }

    fn while_loop(&mut self) -> Result<Stmt> {
        let line = self.advance().position.line;
        let (condition, is_bare) = self.condition()?;
        if self.peek().text == "|" {
            return self.unsupported("a capture in a `while`");
        }
        let mut step = None;
        if self.eat(":") {
            self.expect("(")?;
            let mut position = self.peek().position;
            // The step is part of the `while`, and traps on its line.
            position.line = line;
            let target = self.expr()?;
            step = Some(Box::new(Stmt { position, ..self.assignment(target)?.into() }));
            self.expect(")")?;
        }
        let kind = StmtKind::While { condition, step, body: self.block()? };
        Ok(spelled(kind, Construct::BareCondition, is_bare))
    }

    fn for_loop(&mut self) -> Result<Stmt> {
        self.advance();
        let in_parentheses = self.eat("(");
        if !in_parentheses || self.ahead(1).text == "in" {
            let capture = self.name()?;
            self.expect("in")?;
            let (over, spelling) = self.iterable(Self::before_block, RangeStyle::In)?;
            if in_parentheses {
                self.expect(")")?;
            }
            return Ok(Stmt {
                spelling,
                ..StmtKind::For { capture, over, body: self.block()? }.into()
            });
        }
        let mut all = self.list(")", |parser| parser.iterable(Self::expr, RangeStyle::Capture))?;
        if self.peek().text == "in" {
            return self.unsupported("a tuple as the variable of a `for`");
        }
        let mut captures = self.captures()?;
        if all.len() == 1 && captures.len() == 1 {
            let ((over, spelling), capture) = (all.remove(0), captures.remove(0));
            return Ok(Stmt {
                spelling,
                ..StmtKind::For { capture, over, body: self.block()? }.into()
            });
        }
        let objects = all.into_iter().map(|(over, _)| match over {
            Iterable::Array(object) => Ok(*object),
            _ => self.unsupported(RANGE_AMONG_OBJECTS),
        });
        Ok(StmtKind::ForEach {
            captures,
            objects: objects.collect::<Result<_>>()?,
            body: self.block()?,
        }
        .into())
    }

    fn iterable(
        &mut self,
        read: fn(&mut Self) -> Result<Expr>,
        style: RangeStyle,
    ) -> Result<(Iterable, Constructs)> {
        let (first, none) = (Box::new(read(self)?), Constructs::default());
        if !self.eat("..") {
            let spelling = none.with(Construct::ForInArray, style == RangeStyle::In);
            return Ok((Iterable::Array(first), spelling));
        }
        if matches!(self.peek().text, ")" | ",") {
            return self.unsupported(RANGE_AMONG_OBJECTS);
        }
        let (inclusive, mut end) = (self.eat("="), read(self)?);
        match &mut end.kind {
            _ if !inclusive => {}
            ExprKind::Int(last) if (0..i128::MAX).contains(last) => *last += 1,
            _ => return Err(Error::unsupported(end.position, "`..=` before what is no literal")),
        }
        let spelling = none.with(Construct::InclusiveRange, inclusive);
        Ok((Iterable::Range(first, Box::new(end), style), spelling))
    }
}
