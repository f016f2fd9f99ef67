//! Reading statements.

use super::Parser;
use crate::ast::{BinaryOp, Expr, ExprKind, Iterable, RangeStyle, Stmt, StmtKind};
use crate::error::Result;
use crate::name::Name;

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
        let position = self.peek().position;
        let kind = self.nested(|parser| match parser.peek().text {
            "const" | "var" => parser.declaration(),
            "if" => parser.if_statement(),
            "while" => parser.while_loop(),
            "for" => parser.for_loop(),
            _ => {
                let kind = parser.simple_statement()?;
                parser.expect(";")?;
                Ok(kind)
            }
        })?;
        Ok(Stmt { position, ..kind.into() })
    }

    fn declaration(&mut self) -> Result<StmtKind> {
        let mutable = self.advance().text == "var";
        let name = self.name()?;
        let (ty, value) = self.initialiser()?;
        Ok(StmtKind::Let { name, mutable, ty, value })
    }

    /// A statement without a block, up to its semicolon.
    fn simple_statement(&mut self) -> Result<StmtKind> {
        if self.eat("break") {
            Ok(StmtKind::Break)
        } else if self.eat("continue") {
            Ok(StmtKind::Continue)
        } else if self.eat("return") {
            Ok(StmtKind::Return(if self.peek().text == ";" { None } else { Some(self.expr()?) }))
        } else if self.eat("_") {
            self.expect("=")?;
            Ok(StmtKind::Discard(self.expr()?))
        } else if self.eat("assert") {
            Ok(StmtKind::Assert(self.parenthesised()?))
        } else if self.eat("assert_eq") {
            self.expect("(")?;
            let left = self.expr()?;
            self.expect(",")?;
            let right = self.expr()?;
            self.expect(")")?;
            Ok(StmtKind::AssertEq(left, right))
        } else {
            let first = self.expr()?;
            match first.kind {
                ExprKind::Call(..) => Ok(StmtKind::Call(first)),
                _ => self.assignment(first),
            }
        }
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

    fn if_statement(&mut self) -> Result<StmtKind> {
        self.advance();
        let condition = self.parenthesised()?;
        let capture = if self.peek().text == "|" { Some(self.capture()?) } else { None };
        let then = self.block()?;
        let otherwise = match self.eat("else") {
            false => Vec::new(),
            true if self.peek().text == "if" => vec![self.stmt()?],
            true => self.block()?,
        };
        Ok(StmtKind::If { condition, capture, then, otherwise })
    }

    fn while_loop(&mut self) -> Result<StmtKind> {
        let line = self.advance().position.line;
        let condition = self.parenthesised()?;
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
        Ok(StmtKind::While { condition, step, body: self.block()? })
    }

    fn for_loop(&mut self) -> Result<StmtKind> {
        self.advance();
        let (capture, over) = if self.eat("(") {
            let first = Box::new(self.expr()?);
            let over = match self.eat("..") {
                true => Iterable::Range(first, Box::new(self.expr()?), RangeStyle::Capture),
                false => Iterable::Array(first),
            };
            self.expect(")")?;
            (self.capture()?, over)
        } else {
            let capture = self.name()?;
            self.expect("in")?;
            self.in_range = true;
            let start = Box::new(self.expr()?);
            self.expect("..")?;
            let end = Box::new(self.expr()?);
            self.in_range = false;
            (capture, Iterable::Range(start, end, RangeStyle::In))
        };
        Ok(StmtKind::For { capture, over, body: self.block()? })
    }
}
