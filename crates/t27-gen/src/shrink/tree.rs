//! Finding and rewriting the nodes of a syntax tree.

use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Function, Item, Module, Stmt, StmtKind};
use t27_lang::{Name, Position, Type};

/// Names a statement or an expression for as long as it lives, through any edits around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(pub(super) usize);

impl NodeId {
    /// What a node has that an edit has just built. As the anchor of an edit: the whole module.
    pub(super) const NONE: Self = Self(0);
}

/// A node of a draft. Its id stands in its position, in place of the offset.
pub(super) trait Node {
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

/// The statements of `block` at any depth, each before those inside it.
pub(super) fn statements_in(block: &[Stmt]) -> Vec<&Stmt> {
    let mut all = Vec::new();
    block.iter().for_each(|stmt| stmt.walk(&mut |inner| all.push(inner)));
    all
}

/// The expressions of `block` at any depth, each before those inside it.
pub(super) fn expressions_in(block: &[Stmt]) -> Vec<&Expr> {
    let mut all = Vec::new();
    block.iter().for_each(|stmt| stmt.walk_expressions(&mut |expr| all.push(expr)));
    all
}

/// `expr` and all that is inside it.
pub(super) fn subexpressions(expr: &Expr) -> Vec<&Expr> {
    let mut all = Vec::new();
    expr.walk(&mut |inner| all.push(inner));
    all
}

pub(super) fn statements(module: &Module) -> Vec<&Stmt> {
    module.items.iter().flat_map(|item| statements_in(item.body())).collect()
}

pub(super) fn expressions(module: &Module) -> Vec<&Expr> {
    let mut all = Vec::new();
    module.items.iter().for_each(|item| item.walk_expressions(&mut |expr| all.push(expr)));
    all
}

/// The blocks directly inside a statement.
pub(super) fn inner_blocks(stmt: &Stmt) -> Vec<&[Stmt]> {
    match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => vec![then, otherwise],
        StmtKind::While { body, .. } | StmtKind::For { body, .. } => vec![body],
        _ => Vec::new(),
    }
}

/// The blocks of an item that hold any statement, its body first.
pub(super) fn blocks(item: &Item) -> Vec<&[Stmt]> {
    let inner = statements_in(item.body()).into_iter().flat_map(inner_blocks);
    [item.body()].into_iter().chain(inner).filter(|block| !block.is_empty()).collect()
}

/// The variable that `expr` is, if it is one.
pub(super) fn variable(expr: &Expr) -> Option<&Name> {
    match &expr.kind {
        ExprKind::Name(name) => Some(name),
        _ => None,
    }
}

/// The variable that a statement declares, or stores in.
pub(super) fn defined(stmt: &Stmt) -> Option<&Name> {
    match &stmt.kind {
        StmtKind::Let { name, .. } => Some(name),
        _ => assigned(stmt),
    }
}

/// The variable that an assignment stores in.
pub(super) fn assigned(stmt: &Stmt) -> Option<&Name> {
    match &stmt.kind {
        StmtKind::Assign { target, .. } => variable(target.root()),
        _ => None,
    }
}

/// The capture of an `if` or a `for`.
pub(super) fn capture(stmt: &Stmt) -> Option<&Name> {
    match &stmt.kind {
        StmtKind::If { capture, .. } => capture.as_ref(),
        StmtKind::For { capture, .. } => Some(capture),
        _ => None,
    }
}

/// How often `block` reads or writes the variable `name`.
pub(super) fn mentions(block: &[Stmt], name: &Name) -> usize {
    let mut count = 0;
    for stmt in block {
        stmt.walk_expressions(&mut |expr| count += usize::from(variable(expr) == Some(name)));
    }
    count
}

/// Calls `visit` on everything inside `expr`, and then on `expr`. So what it builds is not visited.
pub(super) fn rewrite_expr(expr: &mut Expr, visit: &mut impl FnMut(&mut Expr)) {
    expr.children_mut().for_each(|child| rewrite_expr(child, visit));
    visit(expr);
}

/// Calls `visit` on every statement of `block`, each before those inside it.
pub(super) fn rewrite_statements_in(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        for child in stmt.children_mut() {
            rewrite_statements_in(std::slice::from_mut(child), visit);
        }
    }
}

pub(super) fn rewrite_statements(module: &mut Module, visit: &mut impl FnMut(&mut Stmt)) {
    for body in module.items.iter_mut().filter_map(Item::body_mut) {
        rewrite_statements_in(body, visit);
    }
}

pub(super) fn rewrite_expressions_in(block: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    rewrite_statements_in(block, &mut |stmt| {
        stmt.expressions_mut().for_each(|expr| rewrite_expr(expr, visit));
    });
}

pub(super) fn rewrite_expressions(module: &mut Module, visit: &mut impl FnMut(&mut Expr)) {
    for item in &mut module.items {
        if let Item::Global(global) = item {
            rewrite_expr(&mut global.value, visit);
        } else if let Some(body) = item.body_mut() {
            rewrite_expressions_in(body, visit);
        }
    }
}

/// Calls `visit` on the blocks inside `block`, and then on `block`.
pub(super) fn rewrite_blocks_in(block: &mut Vec<Stmt>, visit: &mut impl FnMut(&mut Vec<Stmt>)) {
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| rewrite_blocks_in(inner, visit));
    visit(block);
}

pub(super) fn rewrite_blocks(module: &mut Module, visit: &mut impl FnMut(&mut Vec<Stmt>)) {
    for body in module.items.iter_mut().filter_map(Item::body_mut) {
        rewrite_blocks_in(body, visit);
    }
}

/// Calls `change` with the block that holds the statement `id`, and its index there.
pub(super) fn at_statement(
    module: &mut Module,
    id: NodeId,
    mut change: impl FnMut(&mut Vec<Stmt>, usize),
) {
    rewrite_blocks(module, &mut |block| {
        if let Some(index) = block.iter().position(|stmt| stmt.id() == id) {
            change(block, index);
        }
    });
}

/// Puts `value` in place of every use of the variable `name`.
pub(super) fn substitute(block: &mut [Stmt], name: &Name, value: &Expr) {
    rewrite_expressions_in(block, &mut |expr| {
        if variable(expr) == Some(name) {
            *expr = value.clone();
        }
    });
}

/// Calls `change` with the arguments of every call of `function`.
pub(super) fn rewrite_calls(module: &mut Module, function: &Name, change: impl Fn(&mut Vec<Expr>)) {
    rewrite_expressions(module, &mut |expr| match &mut expr.kind {
        ExprKind::Call(name, arguments) if name == function => change(arguments),
        _ => {}
    });
}

pub(super) fn functions_mut(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    module.items.iter_mut().filter_map(|item| match item {
        Item::Function(function) => Some(function),
        _ => None,
    })
}

/// The type inside an array or an optional.
pub(super) fn inner_type(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Array(inner, _) | Type::Optional(inner) => Some(inner),
        _ => None,
    }
}

/// Every type that is written in an item, and those inside them.
pub(super) fn written_types(item: &Item) -> Vec<&Type> {
    let mut all: Vec<&Type> = match item {
        Item::Struct(declared) => declared.fields.iter().map(|field| &field.ty).collect(),
        Item::Function(f) => f.parameters.iter().map(|p| &p.ty).chain([&f.result]).collect(),
        Item::Global(global) => global.ty.iter().collect(),
        _ => Vec::new(),
    };
    for stmt in statements_in(item.body()) {
        if let StmtKind::Let { ty, .. } = &stmt.kind {
            all.extend(ty);
        }
    }
    item.walk_expressions(&mut |expr| {
        if let ExprKind::Cast(_, ty) | ExprKind::Array(Some(ty), _) = &expr.kind {
            all.push(ty);
        }
    });
    all.into_iter().flat_map(|ty| std::iter::successors(Some(ty), |ty| inner_type(ty))).collect()
}

/// Replaces each written type for which `replacement` gives another, at any depth.
pub(super) fn rewrite_types(module: &mut Module, replacement: &impl Fn(&Type) -> Option<Type>) {
    fn rewrite(ty: &mut Type, replacement: &impl Fn(&Type) -> Option<Type>) {
        if let Some(new) = replacement(ty) {
            *ty = new;
        } else if let Type::Array(inner, _) | Type::Optional(inner) = ty {
            rewrite(Arc::make_mut(inner), replacement);
        }
    }
    let visit = |ty: &mut Type| rewrite(ty, replacement);
    for item in &mut module.items {
        match item {
            Item::Struct(declared) => declared.fields.iter_mut().for_each(|f| visit(&mut f.ty)),
            Item::Global(global) => global.ty.iter_mut().for_each(visit),
            Item::Function(function) => {
                function.parameters.iter_mut().for_each(|parameter| visit(&mut parameter.ty));
                visit(&mut function.result);
            }
            _ => {}
        }
    }
    rewrite_statements(module, &mut |stmt| {
        if let StmtKind::Let { ty: Some(ty), .. } = &mut stmt.kind {
            visit(ty);
        }
    });
    rewrite_expressions(module, &mut |expr| {
        if let ExprKind::Cast(_, ty) | ExprKind::Array(Some(ty), _) = &mut expr.kind {
            visit(ty);
        }
    });
}

/// Calls `visit` on the position of every node, in an order that only the tree's shape decides.
pub(super) fn rewrite_positions(module: &mut Module, visit: &mut impl FnMut(&mut Position)) {
    rewrite_statements(module, &mut |stmt| visit(&mut stmt.position));
    rewrite_expressions(module, &mut |expr| visit(&mut expr.position));
}
