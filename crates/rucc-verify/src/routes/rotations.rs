//! Rotations of rotations as one, by the sum of their counts.
//!
//! `x << s | x >> t` is taken for a rotation however `s` and `t` are computed. That it is one is a
//! goal of its own, so no spelling of the counts is trusted.

use rustc_hash::FxHashMap;
use smt_terms::{Bits, Op, TermId, Terms};

use super::normalize::normalize;
use crate::goal::{Goal, width};

/// `value << left | value >> right`.
#[derive(Clone, Copy)]
struct Shifts {
    value: TermId,
    left: TermId,
    right: TermId,
}

/// Only at a width that is a power of two do counts wrap as they should.
fn shifts(terms: &Terms, op: &Op, args: &[TermId]) -> Option<Shifts> {
    let (Op::BvOr, &[a, b]) = (op, args) else { return None };
    let (up, down) = if *terms.op(a) == Op::BvShl { (a, b) } else { (b, a) };
    let (Op::BvShl, Op::BvLshr, &[value, left], &[same, right]) =
        (terms.op(up), terms.op(down), terms.args(up), terms.args(down))
    else {
        return None;
    };
    (value == same && width(terms, value).is_power_of_two()).then_some(Shifts {
        value,
        left,
        right,
    })
}

/// Two goals that together imply `goal`, if it has rotations to join: that they are rotations,
/// and the goal with them joined.
pub(super) fn goals(goal: &Goal) -> Option<[Goal; 2]> {
    let find = |term| shifts(&goal.terms, goal.terms.op(term), goal.terms.args(term));
    let found: Vec<_> = goal.subterms().into_iter().filter_map(find).collect();
    if found.len() < 2 {
        return None;
    }
    // For each new term that is a rotation, what it rotates left and by how much.
    let mut rotations: FxHashMap<TermId, [TermId; 2]> = FxHashMap::default();
    let mut has_joined = false;
    let joined = goal.rebuild_with_ids(|terms, old, args| {
        let op = goal.terms.op(old);
        if let Some(Shifts { value, left, .. }) = find(old).and(shifts(terms, op, args)) {
            let inner = rotations.get(&value).copied();
            has_joined |= inner.is_some();
            let sum =
                |[base, count]: [TermId; 2]| [base, normalize(terms, Op::BvAdd, &[count, left])];
            let [base, count] = inner.map_or([value, left], sum);
            let rotation = terms.rotate_left(base, count);
            rotations.insert(rotation, [base, count]);
            return rotation;
        }
        if let (Op::Eq, [a, b]) = (op, args)
            && let (Some(&[x, m]), Some(&[y, n])) = (rotations.get(a), rotations.get(b))
        {
            has_joined = true;
            let difference = terms.build(Op::BvSub, &[m, n]);
            let turned = terms.rotate_left(x, difference);
            return normalize(terms, Op::Eq, &[turned, y]);
        }
        normalize(terms, op.clone(), args)
    });
    has_joined.then(|| [that_they_rotate(goal, &found), joined])
}

/// The counts are at most the width, and add up to it or are both 0.
fn that_they_rotate(goal: &Goal, found: &[Shifts]) -> Goal {
    let mut terms = goal.terms.clone();
    let mut claim = terms.boolean(true);
    for &Shifts { value, left, right } in found {
        let bits = width(&terms, value);
        let [zero, whole] = [0, bits].map(|number| terms.constant(Bits::new(bits, number.into())));
        let rest = terms.build(Op::BvSub, &[whole, left]);
        let all = [
            (Op::BvUle, left, whole),
            (Op::Eq, right, rest),
            (Op::Eq, left, zero),
            (Op::Eq, right, zero),
        ];
        let [fits, is_rest, no_left, no_right] = all.map(|(op, a, b)| terms.build(op, &[a, b]));
        let either = [[fits, is_rest], [no_left, no_right]].map(|both| terms.build(Op::And, &both));
        let rotates = terms.build(Op::Or, &either);
        claim = normalize(&mut terms, Op::And, &[claim, rotates]);
    }
    Goal { terms, guard: goal.guard, claim }
}
