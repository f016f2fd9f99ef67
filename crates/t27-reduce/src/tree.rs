//! The small edits of a tree that several passes make.

use t27_lang::ast::{Expr, ExprKind, Module, NodeId, Stmt};
use t27_lang::{Name, visit};

/// The variables that a statement declares, or stores in.
pub(crate) fn defined(stmt: &Stmt) -> impl Iterator<Item = &Name> {
    stmt.declared().iter().chain(stmt.assigned())
}

/// Whether `expr` is the address or a slice of the variable `name`, or of a part of it.
pub(crate) fn borrows(expr: &Expr, name: &Name) -> bool {
    matches!(&expr.kind, ExprKind::AddressOf(place) | ExprKind::Slice(place, ..) if place.root().as_name() == Some(name))
}

/// Calls `change` with the block that holds the statement `id`, and its index there.
pub(crate) fn at_statement(
    module: &mut Module,
    id: NodeId,
    mut change: impl FnMut(&mut Vec<Stmt>, usize),
) {
    visit::rewrite_blocks(module, &mut |block| {
        if let Some(index) = block.iter().position(|stmt| stmt.id == id) {
            change(block, index);
        }
    });
}

/// Puts `value` in place of every use of the variable `name`.
pub(crate) fn substitute(block: &mut [Stmt], name: &Name, value: &Expr) {
    visit::rewrite_expressions_in(block, &mut |expr| {
        if expr.as_name() == Some(name) {
            *expr = value.clone();
        }
    });
}

/// Calls `change` with the arguments of every call of `function`.
pub(crate) fn rewrite_calls(module: &mut Module, function: &Name, change: impl Fn(&mut Vec<Expr>)) {
    visit::rewrite_expressions(module, &mut |expr| {
        if let ExprKind::Call(name, arguments) = &mut expr.kind
            && name == function
        {
            change(arguments);
        }
    });
}
