//! Passes that get rid of a variable, or move it where it costs less.

use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Field, Item, Module, Stmt, StmtKind};
use t27_lang::{Name, visit};

use crate::edit::Edit;
use crate::literal;
use crate::subject::Subject;
use crate::tree;

/// Each declaration of a local, with the statements that can see it.
fn locals(module: &Module) -> Vec<(&Stmt, &Name, &[Stmt])> {
    let mut all = Vec::new();
    for block in module.items.iter().flat_map(visit::blocks) {
        for (index, stmt) in block.iter().enumerate() {
            if let StmtKind::Let { name, .. } = &stmt.kind {
                all.push((stmt, name, &block[index + 1..]));
            }
        }
    }
    all
}

fn is_assigned(block: &[Stmt], name: &Name) -> bool {
    let is_direct = |stmt: &&Stmt| !stmt.expressions().next().is_some_and(Expr::is_indirect);
    visit::statements_in(block)
        .into_iter()
        .filter(is_direct)
        .any(|stmt| stmt.assigned() == Some(name))
}

/// Deletes every assignment to one variable.
pub(super) fn drop_stores(subject: &Arc<Subject>) -> Vec<Edit> {
    let statements = visit::statements(subject.module());
    let mut names: Vec<&Name> = statements.into_iter().filter_map(Stmt::assigned).collect();
    names.sort();
    names.dedup();
    let edit = |name: Name| {
        Edit::whole(name.clone(), move |module| {
            visit::rewrite_blocks(module, &mut |block| {
                block.retain(|stmt| stmt.assigned() != Some(&name));
            });
        })
    };
    names.into_iter().cloned().map(edit).collect()
}

/// Gives `function` one more parameter, and passes `argument` for it in every call.
pub(super) fn add_parameter(
    module: &mut Module,
    function: &Name,
    parameter: Field,
    argument: &Expr,
) {
    let found = module.functions_mut().find(|other| other.name == *function);
    found.into_iter().for_each(|function| function.parameters.push(parameter.clone()));
    tree::rewrite_calls(module, function, |arguments| arguments.push(argument.clone()));
}

/// Turns a local that is never assigned into a parameter, so that its value stays unknown to the
/// compiler.
pub(super) fn to_parameters(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for item in subject.module().items.iter().filter(|item| matches!(item, Item::Function(_))) {
        for stmt in visit::statements_in(item.body()) {
            let StmtKind::Let { name, ty, value, .. } = &stmt.kind else { continue };
            let parameter = Field::new(name.clone(), ty.as_ref().unwrap_or(value.ty()).clone());
            let Some(argument) = subject.literal(value) else { continue };
            let (id, function) = (stmt.id, item.name().clone());
            edits.push(Edit::at(id, (), move |module| {
                tree::at_statement(module, id, |block, index| drop(block.remove(index)));
                add_parameter(module, &function, parameter.clone(), &argument);
            }));
        }
    }
    edits
}

/// Puts the value of a variable that is never assigned in place of its uses, where that copies
/// no computation.
pub(super) fn inline(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (stmt, name, later) in locals(subject.module()) {
        let is_small = |value: &Expr| {
            literal::is_literal(value)
                || value.as_name().is_some()
                || matches!(value.kind, ExprKind::AddressOf(_))
        };
        if is_assigned(later, name)
            || (visit::mentions(later, name) > 1 && !stmt.expressions().all(is_small))
        {
            continue;
        }
        let id = stmt.id;
        edits.push(Edit::at(id, (), move |module| {
            tree::at_statement(module, id, |block, index| {
                if let StmtKind::Let { name, value, .. } = block.remove(index).kind {
                    tree::substitute(&mut block[index..], &name, &value);
                }
            });
        }));
    }
    for item in &subject.module().items {
        let Item::Global(global) = item else { continue };
        let (name, value) = (global.name.clone(), global.value.clone());
        edits.push(Edit::whole(name.clone(), move |module| {
            visit::rewrite_expressions(module, &mut |expr| {
                if expr.as_name() == Some(&name) {
                    *expr = value.clone();
                }
            });
        }));
    }
    edits
}

/// Starts a local with the value that is next assigned to it, in place of that assignment.
pub(super) fn merge_stores(subject: &Arc<Subject>) -> Vec<Edit> {
    let assigned = locals(subject.module()).into_iter().filter(|(_, n, l)| is_assigned(l, n));
    let edit = |id| {
        Edit::at(id, (), move |module| {
            tree::at_statement(module, id, |block, index| _ = merge_store(block, index));
        })
    };
    assigned.map(|(stmt, ..)| edit(stmt.id)).collect()
}

fn merge_store(block: &mut Vec<Stmt>, index: usize) -> Option<()> {
    let StmtKind::Let { name, mutable, ty, value: first } = block[index].kind.clone() else {
        return None;
    };
    let next = (index + 1..block.len()).find(|&at| visit::mentions(&block[at..=at], &name) > 0)?;
    let StmtKind::Assign { target, .. } = &block[next].kind else { return None };
    target.as_name().filter(|target| **target == name)?;
    tree::substitute(&mut block[next..=next], &name, &first);
    let StmtKind::Assign { target, op, value } = block[next].kind.clone() else { return None };
    let value = if let Some(op) = op { target.binary(op, value) } else { value };
    block[next].kind = StmtKind::Let { name, mutable, ty, value };
    block.remove(index);
    Some(())
}

/// Moves a global into the first function that uses it.
pub(super) fn localise_globals(subject: &Arc<Subject>) -> Vec<Edit> {
    let globals = subject.module().items.iter().filter(|item| matches!(item, Item::Global(_)));
    let edit = |name: Name| Edit::whole(name.clone(), move |module| _ = localise(module, &name));
    globals.map(|item| edit(item.name().clone())).collect()
}

fn localise(module: &mut Module, name: &Name) -> Option<()> {
    let index = (module.items.iter())
        .position(|item| matches!(item, Item::Global(global) if global.name == *name))?;
    let Item::Global(global) = module.items.remove(index) else { return None };
    let user = module.functions_mut().find(|f| visit::mentions(&f.body, name) > 0)?;
    let (name, mutable, ty, value) = (global.name, global.mutable, global.ty, global.value);
    user.body.insert(0, StmtKind::Let { name, mutable, ty, value }.into());
    Some(())
}
