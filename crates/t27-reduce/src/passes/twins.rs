//! Edits of an expression that is written more than once, made to all of its copies.
//!
//! A defect in the elimination of common subexpressions is lost as soon as the copies differ.

use std::collections::HashMap;
use std::sync::Arc;

use t27_lang::ast::{Expr, Module, NodeId, Stmt};
use t27_lang::visit;

use super::{Pass, constants, expressions};
use crate::edit::Edit;
use crate::literal;
use crate::subject::Subject;

/// The passes whose edits stay inside one expression.
const LOCAL: &[Pass] = &[
    expressions::hoist_children,
    expressions::to_parameters,
    expressions::respell,
    constants::one_by_one,
];

/// The first copy of an expression, and the others.
#[derive(Clone)]
struct Twins {
    statement: NodeId,
    /// Where the first copy comes among the expressions of `statement`. An edit may replace the
    /// copy itself, so its id would not find it again.
    index: usize,
    others: Vec<NodeId>,
}

fn own_expressions(stmt: &Stmt) -> impl Iterator<Item = &Expr> {
    stmt.expressions().flat_map(visit::subexpressions)
}

/// For each node inside the first copy of a repeated expression, the largest such expression.
fn repeated(module: &Module) -> HashMap<NodeId, Twins> {
    let mut inside = HashMap::new();
    for function in module.functions() {
        let mut firsts = Vec::new();
        let mut copies: HashMap<String, Vec<NodeId>> = HashMap::new();
        for stmt in visit::statements_in(&function.body) {
            for (index, expr) in own_expressions(stmt).enumerate() {
                if expr.children().next().is_some() && !literal::is_literal(expr) {
                    let text = expr.to_string();
                    let same = copies.entry(text.clone()).or_default();
                    same.push(expr.id);
                    firsts.extend((same.len() == 1).then_some((stmt.id, index, expr, text)));
                }
            }
        }
        for (statement, index, expr, text) in firsts {
            let twins = Twins { statement, index, others: copies[&text][1..].to_vec() };
            if !twins.others.is_empty() {
                expr.walk(&mut |inner| _ = inside.entry(inner.id).or_insert_with(|| twins.clone()));
            }
        }
    }
    inside
}

pub(super) fn together(subject: &Arc<Subject>) -> Vec<Edit> {
    let repeated = repeated(subject.module());
    if repeated.is_empty() {
        return Vec::new();
    }
    let mut edits = Vec::new();
    for (index, pass) in LOCAL.iter().enumerate() {
        for edit in pass(subject) {
            let Some(twins) = repeated.get(&edit.anchor()).cloned() else { continue };
            edits.push(Edit::at(edit.anchor(), (index, edit.key()), move |module| {
                edit.apply(module);
                twins.copy_first(module);
            }));
        }
    }
    edits
}

impl Twins {
    fn copy_first(&self, module: &mut Module) {
        let stmt = visit::statements(module).into_iter().find(|stmt| stmt.id == self.statement);
        let Some(first) = stmt.and_then(|stmt| own_expressions(stmt).nth(self.index)).cloned()
        else {
            return;
        };
        visit::rewrite_expressions(module, &mut |expr| {
            if self.others.contains(&expr.id) {
                // Each copy keeps its id, so that the next edit of this kind finds it.
                expr.kind = first.kind.clone();
            }
        });
    }
}
