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
use crate::spelling::{Standing, else_if, integer_as_written};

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
                declared.written = match declared.spelling.contains(Construct::EnumValues) {
                    true => declared.printed_numbers(),
                    false => Vec::new(),
                };
            }
            Item::Global(global) => {
                global.position = self.here();
                self.expr(&mut global.value, 1)?;
            }
            Item::Function(function) => {
                function.position = self.here();
                self.block(&mut function.body, 1, true)?;
            }
            Item::Test(test) => {
                test.position = self.here();
                self.block(&mut test.body, 1, false)?;
            }
        }
        Ok(())
    }

    /// Goes from the line of a block's opening brace to that of its closing one.
    fn block(&mut self, body: &mut [Stmt], depth: usize, is_function: bool) -> Result<()> {
        let length = body.len();
        for (index, stmt) in body.iter_mut().enumerate() {
            self.line += 1;
            self.stmt(stmt, depth, Standing::in_body(is_function, index, length))?;
        }
        self.line += 1;
        Ok(())
    }

    fn stmt(&mut self, stmt: &mut Stmt, depth: usize, standing: Standing) -> Result<()> {
        self.within_nesting(depth)?;
        let has_comment =
            standing != Standing::Joined && stmt.spelling.contains(Construct::LineComment);
        self.line += u32::from(has_comment);
        stmt.position = self.here();
        let last_value =
            inclusive_end(stmt).map(|(end, last)| integer_as_written(last, end.spelling));
        stmt.expressions_mut().try_for_each(|expr| self.expr(expr, depth + 1))?;
        if let Some(((end, _), spelling)) = inclusive_end(stmt).zip(last_value) {
            end.spelling = spelling;
        }
        stmt.spelling = stmt.fitting(stmt.spelling, standing);

        if let StmtKind::While { step: Some(step), .. } = &mut stmt.kind {
            self.stmt(step, depth + 1, Standing::Joined)?;
        }
        let StmtKind::If { then, otherwise, .. } = &mut stmt.kind else {
            return stmt.blocks_mut().try_for_each(|body| self.block(body, depth + 1, false));
        };
        self.block(then, depth + 1, false)?;
        match else_if(otherwise) {
            Some(_) => self.stmt(&mut otherwise[0], depth + 1, Standing::Joined),
            None if otherwise.is_empty() => Ok(()),
            None => self.block(otherwise, depth + 1, false),
        }
    }

    fn expr(&self, expr: &mut Expr, depth: usize) -> Result<()> {
        self.within_nesting(depth)?;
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
