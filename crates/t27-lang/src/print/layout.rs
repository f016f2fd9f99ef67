//! What printing a tree would settle, found without making the text: the line of each node, and
//! which of its spellings show.
//!
//! The model reports by lines, and counts spellings as constructs. With these settled, a tree that
//! was built or edited runs exactly as its printed text would. The tests hold the two together.

use crate::ast::{Expr, ExprKind, Item, Iterable, Module, Stmt, StmtKind};
use crate::construct::Construct;
use crate::error::{Error, Result};
use crate::limits::MAX_NESTING;
use crate::position::{Line, Position};
use crate::spelling::{BEFORE_SUFFIX, Standing, else_if, integer_as_written};

/// Places the nodes of a module, and gives the number of its lines. It refuses a tree that is too
/// deep for the passes that follow.
pub(crate) fn lay_out(module: &mut Module) -> Result<usize> {
    let mut cursor = Cursor { line: 1 };
    module.items.iter_mut().try_for_each(|item| cursor.item(item))?;
    Ok(cursor.line as usize)
}

/// The line that the printer has reached.
struct Cursor {
    line: u32,
}

impl Cursor {
    fn here(&self) -> Position {
        Position { line: Line(self.line), offset: 0 }
    }

    fn within_nesting(&self, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(Error::limit(self.here(), MAX_NESTING, "levels of nesting"));
        }
        Ok(())
    }

    fn item(&mut self, item: &mut Item) -> Result<()> {
        self.line += 1;
        if let Some((own, fitting)) = item.head_spelling() {
            *own = *own & fitting;
        }
        match item {
            Item::Struct(declared) => declared.position = self.here(),
            Item::Enum(declared) => {
                declared.position = self.here();
                declared.spelling = declared.spelling.with(Construct::EnumValues, declared.pinned);
                declared.infer_tag();
                declared.written = match declared.is_numbered() {
                    true => declared.printed_numbers(),
                    false => Vec::new(),
                };
            }
            Item::Alias(alias) => alias.position = self.here(),
            Item::Global(global) => global.position = self.here(),
            Item::Function(function) => function.position = self.here(),
            Item::Test(test) | Item::Invariant(test) | Item::Bench(test) => {
                test.position = self.here()
            }
        }
        item.constants_mut().into_iter().try_for_each(|expr| self.expr(expr, 1))?;
        let standing = item.standing();
        item.body_mut().map_or(Ok(()), |body| self.block(body, 1, standing))
    }

    /// Goes from the line of a block's opening brace to that of its closing one.
    fn block(&mut self, body: &mut [Stmt], depth: usize, standing: Standing) -> Result<()> {
        let length = body.len();
        for (index, stmt) in body.iter_mut().enumerate() {
            self.line += 1;
            self.stmt(stmt, depth, standing.at(index, length))?;
        }
        self.line += 1;
        Ok(())
    }

    fn stmt(&mut self, stmt: &mut Stmt, depth: usize, standing: Standing) -> Result<()> {
        self.within_nesting(depth)?;
        let has_comment = !matches!(standing, Standing::Joined | Standing::Clause)
            && stmt.spelling.contains(Construct::LineComment);
        self.line += u32::from(has_comment);
        stmt.position = self.here();
        let last_value =
            inclusive_end(stmt).map(|(end, last)| integer_as_written(last, end.spelling));
        stmt.expressions_mut().try_for_each(|expr| self.expr(expr, depth + 1))?;
        if let Some(((end, _), spelling)) = inclusive_end(stmt).zip(last_value) {
            end.spelling = spelling;
        }
        stmt.spelling = stmt.fitting(stmt.spelling, standing);

        if let StmtKind::While { step: Some(inner), .. } | StmtKind::Defer(inner) = &mut stmt.kind {
            self.stmt(inner, depth + 1, Standing::Joined)?;
        }
        let StmtKind::If { then, otherwise, .. } = &mut stmt.kind else {
            return stmt
                .blocks_mut()
                .try_for_each(|body| self.block(body, depth + 1, Standing::OnItsLine));
        };
        let inner = standing.of_branches(otherwise, stmt.spelling);
        self.block(then, depth + 1, inner)?;
        match else_if(otherwise) {
            Some(_) => self.stmt(&mut otherwise[0], depth + 1, Standing::Joined)?,
            None if otherwise.is_empty() => {}
            None => self.block(otherwise, depth + 1, inner)?,
        }
        // Without braces there is no line for a closing one.
        self.line -= u32::from(stmt.spelling.contains(Construct::BareBranch));
        Ok(())
    }

    fn expr(&self, expr: &mut Expr, depth: usize) -> Result<()> {
        self.within_nesting(depth)?;
        if let ExprKind::Suffixed(literal, _) = &mut expr.kind {
            literal.spelling = literal.spelling & BEFORE_SUFFIX.iter().copied().collect();
        }
        // A float is printed with no more digits than an `f64` has.
        expr.facts.note = None;
        expr.children_mut().try_for_each(|child| self.expr(child, depth + 1))?;
        expr.position = self.here();
        expr.spelling = expr.fitting(expr.spelling);
        if let ExprKind::Int(value) = expr.kind
            && !expr.spelling.is_empty()
        {
            expr.spelling = integer_as_written(value, expr.spelling);
        }
        Ok(())
    }
}

/// The end of a range that is written with `..=`, and the number that then stands for it.
fn inclusive_end(stmt: &mut Stmt) -> Option<(&mut Expr, i128)> {
    let StmtKind::For { over: Iterable::Range(_, end, _), .. } = &mut stmt.kind else {
        return None;
    };
    let ExprKind::Int(past @ 1..) = end.kind else { return None };
    stmt.spelling.contains(Construct::InclusiveRange).then_some((end, past - 1))
}
