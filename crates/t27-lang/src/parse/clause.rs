//! Reading a test or an invariant that has no braces: `given`, `when`, `then` and `assert`.
//!
//! Its clauses become plain statements. It ends at the next item. A `const` or `var` is one of
//! its statements if it is indented as far as they are.

use super::Parser;
use super::lex::TokenKind;
use crate::ast::{Stmt, StmtKind};
use crate::construct::Constructs;
use crate::error::{Error, ErrorKind, Result};
use crate::visit;

impl Parser<'_> {
    pub(super) fn clauses(&mut self) -> Result<Vec<Stmt>> {
        self.in_clause = true;
        let body = self.all_clauses().map_err(|error| match error.kind() {
            // t27c takes whatever stands there, and checks nothing of it.
            ErrorKind::Syntax => Error::unsupported(self.peek().position, "a clause in prose"),
            _ => error,
        });
        self.in_clause = false;
        let mut body = body?;
        let assigned: std::collections::HashSet<_> =
            visit::statements_in(&body).into_iter().filter_map(Stmt::assigned).cloned().collect();
        for stmt in &mut body {
            stmt.spelling = Constructs::default();
            if let StmtKind::Let { name, mutable, .. } = &mut stmt.kind {
                *mutable |= assigned.contains(name);
            }
        }
        Ok(body)
    }

    fn all_clauses(&mut self) -> Result<Vec<Stmt>> {
        if self.eat(":") {
            let only = self.assertion()?;
            self.eat(";");
            return if self.is_at_item(usize::MAX) {
                Ok(vec![only])
            } else {
                Err(self.unexpected("an item"))
            };
        }
        // In `invariant f(1) == 2`, what was taken for a name starts an expression.
        if self.in_invariant && self.peek().kind == TokenKind::Symbol && !self.peek().starts_line {
            return Err(self.unexpected("`:` or `{`"));
        }
        let (mut body, column, mut asserts) = (Vec::new(), self.peek().column.max(1), false);
        while !self.is_at_item(column) {
            let keyword = self.peek().text;
            if !matches!(keyword, "given" | "when" | "then" | "assert" | "and") {
                if keyword == "forall" {
                    return self.unsupported("`forall`");
                }
                body.push(self.stmt()?);
                continue;
            }
            let position = self.advance().position;
            let binds = self.peek().kind == TokenKind::Word && self.ahead(1).text == "=";
            if keyword != "and" {
                asserts = matches!(keyword, "then" | "assert");
            }
            let mut clause = if asserts && !binds { self.assertion()? } else { self.action()? };
            while self.peek().text == "," && self.ahead(2).text == "=" {
                self.advance();
                body.push(Stmt {
                    position,
                    ..std::mem::replace(&mut clause, self.binding(false)?)
                });
            }
            body.push(Stmt { position, ..clause });
            if !self.eat(";")
                && !self.peek().starts_line
                && !matches!(self.peek().text, "and" | "when" | "then" | "}")
            {
                return Err(self.unexpected("the end of the clause"));
            }
        }
        if body.is_empty() {
            self.unsupported("a test or an invariant without a body")
        } else {
            Ok(body)
        }
    }

    fn assertion(&mut self) -> Result<Stmt> {
        let position = self.peek().position;
        match self.peek().text {
            "forall" => self.unsupported("`forall`"),
            "for" | "while" | "if" => self.stmt(),
            _ => Ok(Stmt { position, ..StmtKind::Assert(self.asserted()?.0).into() }),
        }
    }

    /// What follows `given` or `when`.
    fn action(&mut self) -> Result<Stmt> {
        if self.peek().text == "(" || matches!(self.ahead(1).text, "=" | ":") {
            self.binding(false)
        } else {
            self.simple_statement()
        }
    }
}
