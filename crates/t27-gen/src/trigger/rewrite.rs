//! The tags that say whether one of t27c's rewrites would do harm.
//!
//! Hoisting an operation and unrolling a loop are right for most programs. To tell those from the
//! rest, the rewrite is made on a copy of the module, which is then checked and run. That takes the
//! whole module, so the generator learns the answer only when a case is complete.

use t27_lang::ast::{Expr, ExprKind, Iterable, Module, NodeId, Stmt, StmtKind};
use t27_lang::{CheckedModule, Value, visit};

use super::values;

/// Whether the operation `id` would trap in some call, if it came first in its function.
pub(super) fn traps_if_hoisted(module: &Module, id: NodeId) -> bool {
    let found = module.functions().enumerate().find_map(|(index, function)| {
        let operation = visit::expressions_in(&function.body).into_iter().find(|it| it.id == id)?;
        Some((index, operation))
    });
    let Some((index, operation)) = found else { return false };
    let mut hoisted = module.clone();
    let function = hoisted.functions_mut().nth(index).expect("it is a copy");
    function.body.insert(0, StmtKind::Discard(operation.clone()).into());
    // It is invalid there if it names a local, which is another defect.
    CheckedModule::new(hoisted).is_ok_and(|hoisted| {
        let first = hoisted.module().functions().nth(index).map(|it| it.body[0].position.line);
        values::run(hoisted.module(), false).0.iter().any(|trap| Some(trap.line) == first)
    })
}

/// Whether the module would be invalid, if the loop `id` were a copy of its body for each value of
/// its counter.
pub(super) fn is_invalid_if_unrolled(module: &Module, id: NodeId) -> bool {
    let is_it = |stmt: &&Stmt| stmt.id == id;
    let Some(rounds) = visit::statements(module).into_iter().find(is_it).and_then(rounds) else {
        return false;
    };
    let mut unrolled = module.clone();
    visit::rewrite_blocks(&mut unrolled, &mut |block| {
        if let Some(at) = block.iter().position(|stmt| stmt.id == id) {
            block.splice(at..=at, rounds.iter().cloned());
        }
    });
    CheckedModule::new(unrolled).is_err()
}

/// Each round stays a loop, of one iteration, so that it keeps its scope and its jumps.
fn rounds(stmt: &Stmt) -> Option<Vec<Stmt>> {
    let StmtKind::For { capture, over: Iterable::Range(start, end, style), body } = &stmt.kind
    else {
        return None;
    };
    let bound = |expr: &Expr| expr.facts.known.as_ref().and_then(Value::as_int);
    let round = |value| {
        let mut body = body.clone();
        visit::rewrite_expressions_in(&mut body, &mut |expr| {
            if expr.as_name() == Some(capture) {
                *expr = ExprKind::Int(value).into();
            }
        });
        let over = Iterable::Range(Box::new(Expr::int(0)), Box::new(Expr::int(1)), *style);
        StmtKind::For { capture: "_".into(), over, body }.into()
    };
    (!capture.is_discard()).then_some(())?;
    Some((bound(start)?..bound(end)?).map(round).collect())
}
