//! Passes that move constants toward 0 and 1.

use std::sync::Arc;

use t27_lang::ast::{Expr, ExprKind, Module};
use t27_lang::{IntType, visit};

use crate::edit::Edit;
use crate::literal;
use crate::size::{float_cost, int_cost};
use crate::subject::Subject;

/// Sets many numbers in one edit: those above 1 to 1; those above 9 to 2, 3, 4 and so on; and the
/// arguments of the tests to 0, which is enough where the program need not even run.
pub(super) fn all_at_once(_: &Arc<Subject>) -> Vec<Edit> {
    vec![
        Edit::whole("zeros", |module| {
            let tests = module.items.iter_mut().filter(|i| literal::is_plain_test(i));
            for body in tests.filter_map(|test| test.body_mut()) {
                visit::rewrite_expressions_in(body, &mut |expr| set_above(expr, 0.0, || 0));
            }
        }),
        Edit::whole("ones", |module| set_all_above(module, 1.0, || 1)),
        Edit::whole("digits", |module| {
            let mut digits = (2..=9).cycle();
            set_all_above(module, 9.0, || digits.next().unwrap_or(1));
        }),
    ]
}

fn set_all_above(module: &mut Module, limit: f64, mut number: impl FnMut() -> u8) {
    visit::rewrite_expressions(module, &mut |expr| set_above(expr, limit, &mut number));
}

fn set_above(expr: &mut Expr, limit: f64, mut number: impl FnMut() -> u8) {
    match &mut expr.kind {
        ExprKind::Int(value) if (*value as f64).abs() > limit => *value = number().into(),
        ExprKind::Float(value) if value.abs() > limit => *value = number().into(),
        _ => {}
    }
}

/// Tries a few simpler values for each constant.
#[warn(clippy::wildcard_enum_match_arm, reason = "every literal must have simpler values")]
pub(super) fn one_by_one(subject: &Arc<Subject>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for expr in visit::expressions(subject.module()) {
        let simpler: Vec<ExprKind> = match expr.kind {
            ExprKind::Int(value) => {
                simpler_ints(value, literal::int_type(expr)).map(ExprKind::Int).collect()
            }
            ExprKind::Float(value) => simpler_floats(value).map(ExprKind::Float).collect(),
            ExprKind::String(ref text) => {
                let singles =
                    text.chars().filter(|it| !it.is_ascii_alphanumeric()).take(2).map(String::from);
                let shorter = ["", "a"].map(String::from).into_iter().chain(singles);
                let half = text[..text.floor_char_boundary(text.len() / 2)].to_owned();
                shorter.chain([half]).map(|text| ExprKind::String(text.into())).collect()
            }
            ExprKind::Bool(true) => vec![ExprKind::Bool(false)],
            ExprKind::Null => {
                let zero = literal::filled(subject.module(), expr.type_in_context(), 0);
                zero.into_iter().map(|zero| zero.kind).collect()
            }
            ExprKind::Bool(_)
            | ExprKind::Name(_)
            | ExprKind::Variant(..)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Cast(..)
            | ExprKind::BitCast(_)
            | ExprKind::Call(..)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Unwrap(_)
            | ExprKind::If(..)
            | ExprKind::Switch(..)
            | ExprKind::Struct(..)
            | ExprKind::Array(..)
            | ExprKind::Repeat(..)
            | ExprKind::Suffixed(..)
            | ExprKind::Undefined
            | ExprKind::AddressOf(_)
            | ExprKind::Deref(_)
            | ExprKind::Slice(..)
            | ExprKind::Tuple(_)
            | ExprKind::Power(..)
            | ExprKind::Builtin(..) => continue,
            _ => unreachable!(),
        };
        edits.extend(simpler.into_iter().enumerate().map(|(choice, kind)| {
            let edit = Edit::expression(expr, format!("{kind:?}"), move |expr| {
                let mut expr = expr.clone();
                expr.kind = kind.clone();
                Some(expr)
            });
            (choice, edit)
        }));
    }
    edits.sort_by_key(|(choice, _)| *choice);
    edits.into_iter().map(|(_, edit)| edit).collect()
}

/// The smallest numbers, the first that no byte holds, the powers of two on either side, and the
/// edge of the type.
fn simpler_ints(value: i128, ty: Option<IntType>) -> impl Iterator<Item = i128> {
    let below = 1_i128 << value.unsigned_abs().checked_ilog2().unwrap_or(0).min(125);
    let edge = ty.map(|ty| if value < 0 { ty.min_value() } else { ty.max_value() });
    let near = [1, 2, 3, 4, 8, 256, below, 2 * below - i128::from(value > 0)];
    ([0, 1].into_iter().chain(near.map(|near| near * value.signum())).chain(edge))
        .filter(move |simpler| int_cost(*simpler) < int_cost(value))
}

fn simpler_floats(value: f64) -> impl Iterator<Item = f64> {
    [0.0, 1.0, -1.0, 2.0, 0.5, 0.1, value.trunc(), 256.0, 1e30_f64.copysign(value)]
        .into_iter()
        .filter(move |simpler| float_cost(*simpler) < float_cost(value))
}
