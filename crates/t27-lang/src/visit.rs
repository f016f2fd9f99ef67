//! Walks over a whole block, item or module: to list its nodes, or to rewrite them.
//!
//! They are built from the one-level accessors of the nodes, such as [`Expr::children`] and
//! [`Stmt::blocks`], which name every variant. So a pass that goes through here reaches the inside
//! of a new kind of node without knowing it.

use std::collections::{HashMap, HashSet};

use crate::ast::{Expr, ExprKind, Item, Module, Qualifier, Stmt, StmtKind};
use crate::name::Name;
use crate::types::Type;

/// The statements of `block` at any depth, each before those inside it.
pub fn statements_in(block: &[Stmt]) -> Vec<&Stmt> {
    let mut all = Vec::new();
    block.iter().for_each(|stmt| stmt.walk(&mut |inner| all.push(inner)));
    all
}

/// The expressions of `block` at any depth, each before those inside it.
pub fn expressions_in(block: &[Stmt]) -> Vec<&Expr> {
    let mut all = Vec::new();
    block.iter().for_each(|stmt| stmt.walk_expressions(&mut |expr| all.push(expr)));
    all
}

/// `expr` and all that is inside it.
pub fn subexpressions(expr: &Expr) -> Vec<&Expr> {
    let mut all = Vec::new();
    expr.walk(&mut |inner| all.push(inner));
    all
}

/// The statements of every function and test, in the order of [`statements_in`].
pub fn statements(module: &Module) -> Vec<&Stmt> {
    module.items.iter().flat_map(|item| statements_in(item.body())).collect()
}

/// The expressions of every item, in the order of [`expressions_in`].
pub fn expressions(module: &Module) -> Vec<&Expr> {
    let mut all = Vec::new();
    module.items.iter().for_each(|item| item.walk_expressions(&mut |expr| all.push(expr)));
    all
}

/// The blocks of an item that hold any statement, its body first.
pub fn blocks(item: &Item) -> Vec<&[Stmt]> {
    let inner = statements_in(item.body()).into_iter().flat_map(Stmt::blocks);
    [item.body()].into_iter().chain(inner).filter(|block| !block.is_empty()).collect()
}

/// How often `block` reads or writes the variable `name`.
pub fn mentions(block: &[Stmt], name: &Name) -> usize {
    let mut count = 0;
    for stmt in block {
        stmt.walk_expressions(&mut |expr| count += usize::from(expr.as_name() == Some(name)));
    }
    count
}

/// Calls `visit` on everything inside `expr`, and then on `expr`. So what it builds is not visited.
pub fn rewrite_expr(expr: &mut Expr, visit: &mut impl FnMut(&mut Expr)) {
    expr.children_mut().for_each(|child| rewrite_expr(child, visit));
    visit(expr);
}

/// Calls `visit` on every statement of `block`, each before those inside it.
pub fn rewrite_statements_in(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        for child in stmt.children_mut() {
            rewrite_statements_in(std::slice::from_mut(child), visit);
        }
    }
}

/// [`rewrite_statements_in`] every function and test.
pub fn rewrite_statements(module: &mut Module, visit: &mut impl FnMut(&mut Stmt)) {
    for body in module.items.iter_mut().filter_map(Item::body_mut) {
        rewrite_statements_in(body, visit);
    }
}

/// [`rewrite_expr`] on each expression of each statement of `block`, at any depth.
pub fn rewrite_expressions_in(block: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    rewrite_statements_in(block, &mut |stmt| {
        stmt.expressions_mut().for_each(|expr| rewrite_expr(expr, visit));
    });
}

/// [`rewrite_expr`] on each expression of each item.
pub fn rewrite_expressions(module: &mut Module, visit: &mut impl FnMut(&mut Expr)) {
    for item in &mut module.items {
        item.constants_mut().into_iter().for_each(|expr| rewrite_expr(expr, visit));
        if let Some(body) = item.body_mut() {
            rewrite_expressions_in(body, visit);
        }
    }
}

/// Calls `visit` on the blocks inside `block`, and then on `block`.
pub(crate) fn rewrite_blocks_in(block: &mut Vec<Stmt>, visit: &mut impl FnMut(&mut Vec<Stmt>)) {
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| rewrite_blocks_in(inner, visit));
    visit(block);
}

/// The names that the tests and invariants refer to, directly or through other items.
pub fn reached(module: &Module) -> HashSet<Name> {
    let named = module.items.iter().filter(|item| !item.is_root());
    let items: HashMap<&Name, &Item> = named.map(|item| (item.name(), item)).collect();
    let mut reached = HashSet::new();
    let runs = |item: &&Item| matches!(item, Item::Test(_) | Item::Invariant(_));
    let mut waiting: Vec<&Item> = module.items.iter().filter(runs).collect();
    while let Some(item) = waiting.pop() {
        for name in references(item) {
            if reached.insert(name.clone()) {
                waiting.extend(items.get(name));
            }
        }
    }
    reached
}

/// Calls `visit` on every block, after those inside it.
pub fn rewrite_blocks(module: &mut Module, visit: &mut impl FnMut(&mut Vec<Stmt>)) {
    for body in module.items.iter_mut().filter_map(Item::body_mut) {
        rewrite_blocks_in(body, visit);
    }
}

/// The type that is written in an `ExprKind` itself, as a shared or as a mutable reference.
macro_rules! written_type {
    ($kind:expr) => {
        match $kind {
            ExprKind::Cast(_, ty) | ExprKind::Suffixed(_, ty) => Some(ty),
            ExprKind::Array(ty, _) | ExprKind::Builtin(_, ty, _) => ty.into(),
            ExprKind::Int(_)
            | ExprKind::String(_)
            | ExprKind::Undefined
            | ExprKind::AddressOf(_)
            | ExprKind::Deref(_)
            | ExprKind::Slice(..)
            | ExprKind::Tuple(_)
            | ExprKind::Power(..)
            | ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Null
            | ExprKind::Name(_)
            | ExprKind::Variant(..)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::BitCast(_)
            | ExprKind::Call(..)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Unwrap(_)
            | ExprKind::If(..)
            | ExprKind::Switch(..)
            | ExprKind::Struct(..)
            | ExprKind::Repeat(..) => None,
        }
    };
}

/// Every type that is written in an item, and those inside them.
pub fn written_types(item: &Item) -> Vec<&Type> {
    let mut all: Vec<&Type> = match item {
        Item::Struct(declared) => declared.fields.iter().map(|field| &field.ty).collect(),
        Item::Function(f) => f.parameters.iter().map(|p| &p.ty).chain([&f.result]).collect(),
        Item::Global(global) => global.ty.iter().collect(),
        Item::Alias(alias) => vec![&alias.ty],
        Item::Enum(_) | Item::Test(_) | Item::Invariant(_) | Item::Bench(_) => Vec::new(),
    };
    for stmt in statements_in(item.body()) {
        if let StmtKind::Let { ty, .. } = &stmt.kind {
            all.extend(ty);
        }
    }
    item.walk_expressions(&mut |expr| all.extend(written_type!(&expr.kind)));
    fn add<'a>(ty: &'a Type, found: &mut Vec<&'a Type>) {
        found.push(ty);
        ty.parts().iter().for_each(|part| add(part, found));
    }
    let mut found = Vec::new();
    all.into_iter().for_each(|ty| add(ty, &mut found));
    found
}

/// Replaces each written type for which `replacement` gives another, at any depth.
pub fn rewrite_types(module: &mut Module, replacement: &impl Fn(&Type) -> Option<Type>) {
    fn rewrite(ty: &mut Type, replacement: &impl Fn(&Type) -> Option<Type>) {
        if let Some(new) = replacement(ty) {
            *ty = new;
            return;
        }
        ty.parts_mut().iter_mut().for_each(|part| rewrite(part, replacement));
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
            Item::Alias(alias) => visit(&mut alias.ty),
            Item::Enum(_) | Item::Test(_) | Item::Invariant(_) | Item::Bench(_) => {}
        }
    }
    rewrite_statements(module, &mut |stmt| {
        if let StmtKind::Let { ty: Some(ty), .. } = &mut stmt.kind {
            visit(ty);
        }
    });
    rewrite_expressions(module, &mut |expr| {
        written_type!(&mut expr.kind).into_iter().for_each(visit);
    });
}

/// The names by which an item may refer to others: of types, functions and variables. It need not
/// be checked, so the names of its locals are among them.
pub fn references(item: &Item) -> Vec<&Name> {
    let mut all: Vec<_> = written_types(item).into_iter().filter_map(Type::named).collect();
    item.walk_expressions(&mut |expr| match &expr.kind {
        ExprKind::Name(name)
        | ExprKind::Call(name, _)
        | ExprKind::Struct(name, _)
        | ExprKind::Variant(Qualifier::Dot(name) | Qualifier::Colons(name), _) => all.push(name),
        ExprKind::Int(_)
        | ExprKind::Float(_)
        | ExprKind::Bool(_)
        | ExprKind::Null
        | ExprKind::Variant(..)
        | ExprKind::Unary(..)
        | ExprKind::Binary(..)
        | ExprKind::Cast(..)
        | ExprKind::BitCast(_)
        | ExprKind::Field(..)
        | ExprKind::Index(..)
        | ExprKind::Unwrap(_)
        | ExprKind::If(..)
        | ExprKind::Switch(..)
        | ExprKind::Array(..)
        | ExprKind::Repeat(..)
        | ExprKind::String(_)
        | ExprKind::Suffixed(..)
        | ExprKind::Undefined
        | ExprKind::AddressOf(_)
        | ExprKind::Deref(_)
        | ExprKind::Slice(..)
        | ExprKind::Tuple(_)
        | ExprKind::Power(..)
        | ExprKind::Builtin(..) => {}
    });
    all
}
