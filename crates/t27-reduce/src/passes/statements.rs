//! Passes that delete statements, and take them out of their branches and loops.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Iterable, NodeId, RangeStyle, Stmt, StmtKind};
use t27_lang::{IntType, Name, Type, visit};

use crate::edit::Edit;
use crate::subject::Subject;
use crate::{size, tree};

/// A run of this many statements, at any depth, is worth deleting before anything finer is tried.
const LONG_RUN: usize = 6;

/// Deletes statements. A declaration that is still needed, and the `return` that ends a function,
/// stay with a literal for their value.
fn delete<'a>(subject: &Subject, chosen: impl IntoIterator<Item = &'a Stmt>) -> Edit {
    let chosen: Vec<&Stmt> = chosen.into_iter().collect();
    let ids: Vec<NodeId> = chosen.iter().map(|stmt| stmt.id).collect();
    let literal = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Let { value, .. }
        | StmtKind::Destructure { value, .. }
        | StmtKind::Return(Some(value)) => subject.literal(value),
        _ => None,
    };
    let literals: HashMap<_, _> = chosen.iter().map(|stmt| (stmt.id, literal(stmt))).collect();
    let ends: Vec<NodeId> =
        subject.module().functions().filter_map(|f| Some(f.body.last()?.id)).collect();
    Edit::at(ids.first().copied().unwrap_or(NodeId::NONE), ids, move |module| {
        visit::rewrite_blocks(module, &mut |block| {
            for index in (0..block.len()).rev() {
                let id = block[index].id;
                let Some(literal) = literals.get(&id) else { continue };
                let (stmt, later) = block[index..].split_at_mut(1);
                match (&mut stmt[0].kind, literal) {
                    (StmtKind::Let { name, ty, value, .. }, Some(literal))
                        if visit::mentions(later, name) > 0 =>
                    {
                        *ty = ty.take().or_else(|| written(value.ty()));
                        *value = literal.clone();
                    }
                    (StmtKind::Destructure { names, value, .. }, Some(literal))
                        if names.iter().any(|name| visit::mentions(later, name) > 0) =>
                    {
                        *value = literal.clone().coerced(value.ty().clone());
                    }
                    (StmtKind::Return(Some(value)), Some(literal)) if ends.contains(&id) => {
                        *value = literal.clone();
                    }
                    _ => drop(block.remove(index)),
                }
            }
        });
    })
}

/// `ty`, if it can be written in a declaration.
fn written(ty: &Type) -> Option<Type> {
    (!ty.is_untyped()).then(|| ty.clone())
}

/// The halves of each block, their halves, and so on, each with the statements that it holds at
/// any depth. The longest come first.
fn runs(subject: &Subject) -> Vec<(usize, &[Stmt])> {
    let mut runs = Vec::new();
    let mut waiting: Vec<&[Stmt]> = subject.module().items.iter().flat_map(visit::blocks).collect();
    while let Some(run) = waiting.pop() {
        runs.push((visit::statements_in(run).len(), run));
        if run.len() > 1 {
            waiting.extend(<[_; 2]>::from(run.split_at(run.len() / 2)));
        }
    }
    runs.sort_by_key(|(length, _)| Reverse(*length));
    runs
}

pub(super) fn delete_long_runs(subject: &Arc<Subject>) -> Vec<Edit> {
    let long = runs(subject).into_iter().filter(|(length, _)| *length >= LONG_RUN);
    long.map(|(_, run)| delete(subject, run)).collect()
}

pub(super) fn delete_short_runs(subject: &Arc<Subject>) -> Vec<Edit> {
    let short = runs(subject).into_iter().filter(|(length, _)| *length < LONG_RUN);
    short.map(|(_, run)| delete(subject, run)).collect()
}

/// Deletes the last use of something, and leaves that: its declaration may be what matters.
pub(super) fn delete_without_sweep(subject: &Arc<Subject>) -> Vec<Edit> {
    let all = visit::statements(subject.module());
    all.into_iter().map(|stmt| delete(subject, [stmt]).without_sweep()).collect()
}

/// Deletes all that no test executes.
pub(super) fn drop_unexecuted(subject: &Arc<Subject>) -> Vec<Edit> {
    let all = visit::statements(subject.module());
    vec![delete(subject, all.into_iter().filter(|stmt| !subject.executed(stmt)))]
}

/// Puts one block of an `if` or a loop in its place, or takes away its `else` or its step.
pub(super) fn unwrap(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for stmt in visit::statements(subject.module()) {
        for (index, block) in stmt.blocks().enumerate() {
            if block.is_empty() {
                continue;
            }
            let captures = stmt.captures().iter().filter(|_| index == 0);
            let binding: Vec<_> =
                captures.filter_map(|name| bind_capture(subject, stmt, name)).collect();
            edits.push(Edit::statement(stmt, index, move |mut stmt| {
                let is_loop = !matches!(stmt.kind, StmtKind::If { .. });
                let mut block =
                    stmt.blocks_mut().nth(index).map(std::mem::take).unwrap_or_default();
                if is_loop {
                    drop_jumps(&mut block);
                }
                binding.iter().cloned().chain(block).collect()
            }));
        }
        edits.push(Edit::statement(stmt, "tail", |mut stmt| {
            match &mut stmt.kind {
                StmtKind::If { then, otherwise, capture: None, .. } if then.is_empty() => {
                    std::mem::swap(then, otherwise);
                }
                StmtKind::If { otherwise, .. } => otherwise.clear(),
                StmtKind::While { step, .. } => *step = None,
                _ => {}
            }
            vec![stmt]
        }));
    }
    edits
}

/// Takes one object out of a `for` over several, runs a deferred statement at once, and declares
/// the parts of a tuple one by one.
pub(super) fn take_apart(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for stmt in visit::statements(subject.module()) {
        match &stmt.kind {
            StmtKind::ForEach { captures, .. } => {
                edits.extend(captures.iter().enumerate().map(|(index, name)| {
                    let value = bind_capture(subject, stmt, name)
                        .and_then(|it| it.expressions().next().cloned());
                    Edit::statement(stmt, index, move |mut stmt| {
                        without_object(&mut stmt.kind, index, value.as_ref());
                        vec![stmt]
                    })
                }))
            }
            StmtKind::Defer(_) => edits.push(Edit::statement(stmt, (), |stmt| {
                stmt.joined().cloned().into_iter().collect()
            })),
            StmtKind::Panic(_) => {
                edits.push(Edit::statement(stmt, (), |_| vec![StmtKind::Panic("".into()).into()]))
            }
            StmtKind::Destructure { names, mutable, value } => {
                let literal = subject.literal(value);
                for (index, name) in names.iter().enumerate().filter(|it| !it.1.is_discard()) {
                    let (name, mutable, ty) =
                        (name.clone(), *mutable, value.ty().parts().get(index).cloned());
                    let own = match &value.kind {
                        ExprKind::Tuple(parts) => parts[index].clone(),
                        _ => value.clone().field(index.to_string().into()),
                    };
                    let kept: Stmt = StmtKind::Let { name, mutable, ty, value: own }.into();
                    let others: Vec<_> = names
                        .iter()
                        .cloned()
                        .zip(literal.iter().flat_map(Expr::children).cloned())
                        .collect();
                    let id = stmt.id;
                    edits.push(Edit::at(id, index, move |module| {
                        tree::at_statement(module, id, |block, at| {
                            block[at] = kept.clone();
                            for (name, value) in
                                others.iter().filter(|it| !kept.declared().contains(&it.0))
                            {
                                tree::substitute(&mut block[at + 1..], name, value);
                            }
                        });
                    }));
                }
            }
            _ => {}
        }
    }
    edits
}

/// The capture of the object gives way to `value`.
fn without_object(kind: &mut StmtKind, index: usize, value: Option<&Expr>) {
    let StmtKind::ForEach { captures, objects, body } = kind else { return };
    if index < objects.len() {
        let (name, _) = (captures.remove(index), objects.remove(index));
        value.into_iter().for_each(|value| tree::substitute(body, &name, value));
    }
    if let ([capture], [object]) = (&captures[..], &objects[..]) {
        let over = Iterable::Array(Box::new(object.clone()));
        *kind = StmtKind::For { capture: capture.clone(), over, body: std::mem::take(body) };
    }
}

/// A declaration that gives a capture of `stmt` a value that it had.
fn bind_capture(subject: &Subject, stmt: &Stmt, name: &Name) -> Option<Stmt> {
    let reads = visit::expressions_in(stmt.blocks().next()?);
    let read = reads.into_iter().find(|expr| expr.as_name() == Some(name))?;
    let (ty, value) = (written(read.ty()), subject.literal(read)?);
    Some(StmtKind::Let { name: name.clone(), mutable: false, ty, value }.into())
}

/// Deletes each `break` and `continue` that belongs to a loop around `block`.
pub(super) fn drop_jumps(block: &mut Vec<Stmt>) {
    block.retain(|stmt| !matches!(stmt.kind, StmtKind::Break | StmtKind::Continue));
    let branches = block.iter_mut().filter(|stmt| matches!(stmt.kind, StmtKind::If { .. }));
    branches.flat_map(Stmt::blocks_mut).for_each(drop_jumps);
}

/// Writes a statement in a plainer way.
pub(super) fn respell(subject: &Arc<Subject>) -> Vec<Edit> {
    const WAYS: &[fn(&mut StmtKind)] = &[
        |kind| match kind {
            StmtKind::Let { mutable, .. } | StmtKind::Destructure { mutable, .. } => {
                *mutable = false
            }
            StmtKind::Assign { op, .. } => *op = None,
            StmtKind::For { over: Iterable::Range(_, _, style), .. } => {
                *style = RangeStyle::Capture
            }
            _ => {}
        },
        |kind| match kind {
            StmtKind::Let { ty: ty @ None, value, .. } => {
                *ty = written(value.ty()).or(Some(IntType::U8.into()));
            }
            StmtKind::Assign { op: Some(op), .. } => *op = size::OPERATORS[0][0],
            StmtKind::For { over, .. } => {
                let (start, end) = (Box::new(Expr::int(0)), Box::new(Expr::int(1)));
                *over = Iterable::Range(start, end, RangeStyle::Capture);
            }
            _ => {}
        },
    ];
    let mut edits = Vec::new();
    for id in visit::statements(subject.module()).into_iter().map(|stmt| stmt.id) {
        edits.extend(WAYS.iter().enumerate().map(|(index, way)| {
            Edit::at(id, index, move |module| {
                visit::rewrite_statements(module, &mut |stmt| {
                    if stmt.id == id {
                        way(&mut stmt.kind);
                    }
                });
            })
        }));
    }
    edits
}
