//! Reading statements.

use super::{Parser, is_identifier};
use crate::ast::{BinaryOp, Expr, ExprKind, Iterable, RangeStyle, Stmt, StmtKind};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::name::Name;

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

    fn stmt(&mut self) -> Result<Stmt> {
        let first = self.peek();
        let stmt = self.nested(|parser| match first.text {
            "const" | "var" => parser.declaration(),
            "let" if is_identifier(parser.ahead(1).text) => parser.declaration(),
            "if" => parser.if_statement(),
            "while" => parser.while_loop(),
            "for" => parser.for_loop(),
            _ => {
                let stmt = parser.simple_statement()?;
                if !stmt.spelling.contains(Construct::TailExpression) {
                    parser.expect(";")?;
                }
                Ok(stmt)
            }
        })?;
        Ok(Stmt { position: first.position, spelling: stmt.spelling | first.comments, ..stmt })
    }

    fn declaration(&mut self) -> Result<Stmt> {
        let keyword = self.advance().text;
        let with_mut = keyword == "let" && is_identifier(self.ahead(1).text) && self.eat("mut");
        let (mutable, name) = (keyword == "var" || with_mut, self.name()?);
        Ok(match self.initialiser()? {
            (None, value) if name.is_discard() && !mutable => {
                spelled(StmtKind::Discard(value), Construct::DeclaredDiscard, true)
            }
            (ty, value) => {
                let kind = StmtKind::Let { name, mutable, ty, value };
                spelled(kind, Construct::LetKeyword, keyword == "let")
            }
        })
    }

    /// A statement without a block, up to its semicolon.
    fn simple_statement(&mut self) -> Result<Stmt> {
        let kind = if self.eat("break") {
            StmtKind::Break
        } else if self.eat("continue") {
            StmtKind::Continue
        } else if self.eat("return") {
            StmtKind::Return(if self.peek().text == ";" { None } else { Some(self.expr()?) })
        } else if self.eat("_") {
            self.expect("=")?;
            StmtKind::Discard(self.expr()?)
        } else if self.eat("assert") {
            let is_bare = self.peek().text != "(";
            let condition = if is_bare { self.expr()? } else { self.parenthesised()? };
            return Ok(spelled(StmtKind::Assert(condition), Construct::BareAssert, is_bare));
        } else if self.eat("assert_eq") {
            self.expect("(")?;
            let left = self.expr()?;
            self.expect(",")?;
            let right = self.expr()?;
            self.expect(")")?;
            StmtKind::AssertEq(left, right)
        } else {
            let first = self.expr()?;
            match first.kind {
                _ if self.owes_result && self.depth == 1 && self.peek().text == "}" => {
                    let kind = StmtKind::Return(Some(first));
                    return Ok(spelled(kind, Construct::TailExpression, true));
                }
                ExprKind::Call(..) => StmtKind::Call(first),
                _ => self.assignment(first)?,
            }
        };
        Ok(kind.into())
    }

    /// The condition of an `if` or a `while`, and whether it has no parentheses.
    fn condition(&mut self) -> Result<(Expr, bool)> {
        let is_bare = self.peek().text != "(";
        Ok((if is_bare { self.before_block()? } else { self.parenthesised()? }, is_bare))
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

    fn capture(&mut self) -> Result<Name> {
        self.expect("|")?;
        let name = self.name()?;
        self.expect("|")?;
        Ok(name)
    }

    fn if_statement(&mut self) -> Result<Stmt> {
        self.advance();
        let (condition, is_bare) = self.condition()?;
        let capture = if self.peek().text == "|" { Some(self.capture()?) } else { None };
        let then = self.block()?;
        let otherwise = match self.eat("else") {
            false => Vec::new(),
            true if self.peek().text == "if" => vec![self.stmt()?],
            true => self.block()?,
        };
        let kind = StmtKind::If { condition, capture, then, otherwise };
        Ok(spelled(kind, Construct::BareCondition, is_bare))
    }

    fn while_loop(&mut self) -> Result<Stmt> {
        let line = self.advance().position.line;
        let (condition, is_bare) = self.condition()?;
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
        let (capture, (over, spelling)) = if self.eat("(") {
            let over = self.iterable(Self::expr, RangeStyle::Capture)?;
            self.expect(")")?;
            (self.capture()?, over)
        } else {
            let capture = self.name()?;
            self.expect("in")?;
            (capture, self.iterable(Self::before_block, RangeStyle::In)?)
        };
        Ok(Stmt { spelling, ..StmtKind::For { capture, over, body: self.block()? }.into() })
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
        let (inclusive, mut end) = (self.eat("="), read(self)?);
        match &mut end.kind {
            _ if !inclusive => {}
            ExprKind::Int(last) if (0..i128::MAX).contains(last) => *last += 1,
            _ => return Err(Error::syntax(end.position, "expected a literal after `..=`")),
        }
        let spelling = none.with(Construct::InclusiveRange, inclusive);
        Ok((Iterable::Range(first, Box::new(end), style), spelling))
    }
}
