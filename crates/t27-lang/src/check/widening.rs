//! Where Zig and t27b widen an `f32` at different times.
//!
//! Zig hands the type that a place wants on to the branches of an `if` or a `switch`, and to the
//! operand of `@sqrt`, `@exp`, `@log` and the roundings. No operator and no other builtin hands it
//! on. t27b computes such a builtin in the type of its operand, and widens the result.

use crate::ast::{Builtin, Expr, ExprKind};
use crate::types::Type;

/// Marks the nodes of a checked expression whose value would be another if `wanted` were handed on.
pub(super) fn mark(expr: &mut Expr, wanted: Option<&Type>) {
    if *expr.ty() == Type::F32 && wanted.map(Type::payload) == Some(&Type::F64) {
        hand_on(expr);
    }
}

#[expect(clippy::wildcard_enum_match_arm, reason = "no other node hands its type on")]
fn hand_on(expr: &mut Expr) {
    use Builtin::{Ceil, Exp, Floor, Log, Round, Sqrt, Trunc};
    match &expr.kind {
        ExprKind::Builtin(builtin @ (Sqrt | Exp | Log | Floor | Ceil | Round | Trunc), ..) => {
            // A rounding gives the same in either type.
            expr.facts.widens_early = matches!(builtin, Sqrt | Exp | Log);
            expr.children_mut().for_each(hand_on);
        }
        ExprKind::If(..) | ExprKind::Switch(..) => expr.children_mut().skip(1).for_each(hand_on),
        _ => expr.facts.widens_early = expr.facts.lost_precision,
    }
}
