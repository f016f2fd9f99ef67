//! Finding and rewriting the nodes of a syntax tree.

use t27_lang::ast::{Expr, ExprKind, Module, Stmt, StmtKind};
use t27_lang::{Name, Position, visit};

/// Names a statement or an expression for as long as it lives, through any edits around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(pub(crate) usize);

impl NodeId {
    /// What a node has that an edit has just built. As the anchor of an edit: the whole module.
    pub(crate) const NONE: Self = Self(0);
}

/// A node of a draft. Its id stands in its position, in place of the offset.
pub(crate) trait Node {
    fn position(&self) -> &Position;

    fn id(&self) -> NodeId {
        NodeId(self.position().offset)
    }
}

impl Node for Expr {
    fn position(&self) -> &Position {
        &self.position
    }
}

impl Node for Stmt {
    fn position(&self) -> &Position {
        &self.position
    }
}

/// The variable that a statement declares, or stores in.
pub(crate) fn defined(stmt: &Stmt) -> Option<&Name> {
    if let StmtKind::Let { name, .. } = &stmt.kind { Some(name) } else { stmt.assigned() }
}

/// Calls `change` with the block that holds the statement `id`, and its index there.
pub(crate) fn at_statement(
    module: &mut Module,
    id: NodeId,
    mut change: impl FnMut(&mut Vec<Stmt>, usize),
) {
    visit::rewrite_blocks(module, &mut |block| {
        if let Some(index) = block.iter().position(|stmt| stmt.id() == id) {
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

/// Calls `visit` on the position of every node, in an order that only the tree's shape decides.
pub(crate) fn rewrite_positions(module: &mut Module, visit: &mut impl FnMut(&mut Position)) {
    visit::rewrite_statements(module, &mut |stmt| visit(&mut stmt.position));
    visit::rewrite_expressions(module, &mut |expr| visit(&mut expr.position));
}
