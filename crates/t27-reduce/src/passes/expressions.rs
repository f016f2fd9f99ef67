//! Passes that replace one expression by a simpler one.

use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Field, Module, Pattern, Qualifier, UnaryOp};
use t27_lang::{Name, Type, visit};

use super::variables::add_parameter;
use crate::edit::Edit;
use crate::literal::{self, is_literal};
use crate::size;
use crate::subject::Subject;

/// How many of the simplest operators of its family are tried in place of another.
const SIMPLEST_OPERATORS: usize = 4;

/// Every expression but for literals and the calls that plain tests make.
fn computed(module: &Module) -> Vec<&Expr> {
    let mut all = Vec::new();
    for item in module.items.iter().filter(|item| !literal::is_plain_test(item)) {
        item.walk_expressions(&mut |expr| all.extend(Some(expr).filter(|e| !is_literal(e))));
    }
    all
}

fn to_literal(subject: &Subject, expr: &Expr) -> Option<Edit> {
    let literal = subject.literal(expr)?;
    Some(Edit::expression(expr, (), move |_| Some(literal.clone())))
}

/// Replaces each call, and the whole expression of each statement, by its value.
pub(super) fn whole_to_literals(subject: &Arc<Subject>) -> Vec<Edit> {
    let module = subject.module();
    let calls = computed(module).into_iter().filter(|e| matches!(e.kind, ExprKind::Call(..)));
    let whole = visit::statements(module).into_iter().flat_map(|stmt| stmt.expressions());
    let whole = whole.filter(|expr| !is_literal(expr) && expr.children().next().is_some());
    calls.chain(whole).filter_map(|expr| to_literal(subject, expr)).collect()
}

/// Replaces any expression by its value.
pub(super) fn parts_to_literals(subject: &Arc<Subject>) -> Vec<Edit> {
    computed(subject.module()).into_iter().filter_map(|expr| to_literal(subject, expr)).collect()
}

/// Replaces an expression by a new parameter that is passed its value. Unlike a literal, that
/// leaves the compiler nothing to fold.
pub(super) fn to_parameters(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for function in subject.module().functions() {
        let all = visit::expressions_in(&function.body);
        let operands = all.iter().filter(|e| size::has_operands(e)).flat_map(|e| e.children());
        let stores = visit::statements_in(&function.body).into_iter();
        let operands = operands.chain(stores.filter_map(size::assigned_operand));
        let is_parameter =
            |expr: &Expr| function.parameters.iter().any(|p| Some(&p.name) == expr.as_name());
        let computed = all.iter().copied().filter(|expr| !is_literal(expr) && !is_parameter(expr));
        for expr in computed.chain(operands.filter(|expr| is_literal(expr))) {
            let Some(argument) = subject.literal(expr) else { continue };
            let (id, function) = (expr.id, function.name.clone());
            let name = Name::from(format!("lifted{id}"));
            let parameter = Field::new(name.clone(), expr.type_in_context().clone());
            let read = Edit::expression(expr, (), move |_| Some(Expr::name(name.clone())));
            edits.push(Edit::at(id, (), move |module| {
                read.apply(module);
                add_parameter(module, &function, parameter.clone(), &argument);
            }));
        }
    }
    edits
}

/// Replaces `expr` by the descendant that `path` leads to; and by that, cast to the old type.
fn hoist(expr: &Expr, path: Vec<usize>) -> Vec<Edit> {
    let follow = move |expr: &Expr, path: &[usize]| {
        path.iter().try_fold(expr, |expr, index| expr.children().nth(*index)).cloned()
    };
    let is_number = |ty: &Type| ty.as_int().is_some() || matches!(ty, Type::F32 | Type::F64);
    let can_cast = follow(expr, &path)
        .is_some_and(|inner| inner.ty() != expr.ty() && is_number(inner.ty()))
        && is_number(expr.ty());
    let edit = |casts: bool| {
        let path = path.clone();
        Edit::expression(expr, (path.clone(), casts), move |expr| {
            follow(expr, &path)
                .map(|inner| if casts { inner.cast(expr.ty().clone()) } else { inner })
        })
    };
    [edit(false)].into_iter().chain(can_cast.then(|| edit(true))).collect()
}

/// The children that are worth keeping on their own. A literal is the job of another pass.
fn children(expr: &Expr) -> impl Iterator<Item = (usize, &Expr)> {
    expr.children().enumerate().filter(|(_, child)| !is_literal(child))
}

pub(super) fn hoist_children(subject: &Arc<Subject>) -> Vec<Edit> {
    (computed(subject.module()).into_iter())
        .flat_map(|expr| children(expr).flat_map(|(index, _)| hoist(expr, vec![index])))
        .collect()
}

pub(super) fn hoist_grandchildren(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for expr in computed(subject.module()) {
        for (first, child) in children(expr) {
            edits.extend(children(child).flat_map(|(second, _)| hoist(expr, vec![first, second])));
        }
    }
    edits
}

/// Takes an arm out of a `switch`. The last arm that is left takes its values.
pub(super) fn drop_arms(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for expr in computed(subject.module()) {
        let ExprKind::Switch(_, arms) = &expr.kind else { continue };
        edits.extend(arms.iter().map(|arm| arm.pattern.clone()).map(|pattern| {
            Edit::expression(expr, pattern.clone(), move |expr| {
                let mut expr = expr.clone();
                let ExprKind::Switch(_, arms) = &mut expr.kind else { return None };
                arms.retain(|arm| arm.pattern != pattern);
                arms.last_mut()?.pattern = Pattern::Else;
                Some(expr)
            })
        }));
    }
    edits
}

/// Writes an expression with a simpler operator, or in a plainer way.
pub(super) fn respell(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for expr in visit::expressions(subject.module()) {
        edits.extend((0..spellings(expr)).map(|way| {
            Edit::expression(expr, way, move |expr| {
                let mut expr = expr.clone();
                expr.kind = respelled(&expr, way)?;
                Some(expr)
            })
        }));
    }
    edits
}

fn spellings(expr: &Expr) -> usize {
    match expr.kind {
        ExprKind::Binary(..) => SIMPLEST_OPERATORS,
        ExprKind::Unary(..)
        | ExprKind::Variant(..)
        | ExprKind::Array(..)
        | ExprKind::Repeat(..) => 1,
        _ => 0,
    }
}

fn respelled(expr: &Expr, way: usize) -> Option<ExprKind> {
    Some(match (expr.kind.clone(), expr.ty()) {
        (ExprKind::Binary(op, left, right), _) => {
            let family = size::OPERATORS.iter().find(|family| family.contains(&op))?;
            ExprKind::Binary(*family.get(way)?, left, right)
        }
        (ExprKind::Unary(_, operand), _) => ExprKind::Unary(UnaryOp::Neg, operand),
        (ExprKind::Variant(_, name), Type::Enum(ty)) => {
            ExprKind::Variant(Qualifier::Dot(ty.clone()), name)
        }
        (ExprKind::Array(_, elements), _) => ExprKind::Array(None, elements),
        (ExprKind::Repeat(element, 1), _) => ExprKind::Array(None, vec![*element]),
        _ => return None,
    })
}
