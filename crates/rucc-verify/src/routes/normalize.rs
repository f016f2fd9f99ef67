//! Identities that make equal terms look equal. Each keeps a term's value under every assignment.

use smt_terms::{Op, TermId, Terms};

use crate::goal::{Goal, width};

pub(crate) fn normalized(goal: &Goal) -> Goal {
    goal.rebuild(normalize)
}

/// `op` applied to `args`, or a simpler term of the same value.
pub(super) fn normalize(terms: &mut Terms, op: Op, args: &[TermId]) -> TermId {
    let truth = |terms: &Terms, term| match terms.op(term) {
        Op::Bool(truth) => Some(*truth),
        _ => None,
    };
    match (&op, args) {
        (Op::Eq, &[a, b]) if a == b => terms.boolean(true),
        (Op::Not, &[a]) if *terms.op(a) == Op::Not => terms.args(a)[0],
        (Op::And | Op::Or, &[a, b]) => {
            let neutral = Some(op == Op::And);
            match (truth(terms, a), truth(terms, b)) {
                (first, _) if first == neutral || a == b => b,
                (_, second) if second == neutral => a,
                _ => terms.build(op, &[a.min(b), a.max(b)]),
            }
        }
        (Op::Ite, &[_, a, b]) if a == b => a,
        (Op::Ite, &[condition, a, b]) if *terms.op(condition) == Op::Not => {
            let condition = terms.args(condition)[0];
            terms.build(op, &[condition, b, a])
        }
        (Op::BvUle | Op::BvSle, &[a, b]) => {
            let less = if op == Op::BvUle { Op::BvUlt } else { Op::BvSlt };
            let greater = terms.build(less, &[b, a]);
            terms.build(Op::Not, &[greater])
        }
        (Op::Eq | Op::BvAdd | Op::BvMul | Op::BvAnd | Op::BvOr | Op::BvXor, &[a, b]) => {
            terms.build(op, &[a.min(b), a.max(b)])
        }
        (Op::SignExtend { to } | Op::ZeroExtend { to }, &[a]) if *to == width(terms, a) => a,
        (&Op::Extract { high, low }, &[a]) => field(terms, a, high, low),
        _ => terms.build(op, args),
    }
}

/// Bits `high` down to `low` of `whole`, taken from the innermost term that has them all.
fn field(terms: &mut Terms, mut whole: TermId, mut high: u32, mut low: u32) -> TermId {
    loop {
        if low == 0 && high + 1 == width(terms, whole) {
            return whole;
        }
        (whole, high, low) = match (terms.op(whole), terms.args(whole)) {
            (Op::Extract { low: base, .. }, &[inner]) => (inner, high + base, low + base),
            (Op::SignExtend { .. } | Op::ZeroExtend { .. } | Op::Concat, &[.., lower])
                if high < width(terms, lower) =>
            {
                (lower, high, low)
            }
            (Op::Concat, &[upper, lower]) if low >= width(terms, lower) => {
                (upper, high - width(terms, lower), low - width(terms, lower))
            }
            _ => return terms.build(Op::Extract { high, low }, &[whole]),
        };
    }
}
