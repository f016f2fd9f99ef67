//! A case for each power of two that a factor or divisor can be, and one that these are all.

use num_bigint::BigUint;
use rule_lang::{Bits, Op, TermId, Terms};

use super::tidy::tidy;
use super::uninterpreted::nonlinear;
use crate::goal::{Goal, width};

/// A wider variable would make too many cases.
const MAX_WIDTH: u32 = 128;

/// A variable that the guard constrains, and that is multiplied or divided by an unknown.
pub(super) fn candidate(goal: &Goal) -> Option<usize> {
    let terms = &goal.terms;
    let guarded = terms.reachable(&[goal.guard]);
    let products = goal.subterms().into_iter().filter(|&term| nonlinear(terms, term).is_some());
    products.flat_map(|term| terms.args(term).iter().rev()).find_map(|operand| {
        let &Op::Var(index) = terms.op(*operand) else { return None };
        let fits = width(terms, *operand) <= MAX_WIDTH;
        (fits && guarded.binary_search(operand).is_ok()).then_some(index)
    })
}

/// Goals that together imply `goal`. The first, which is quick to fail, is that the guard admits
/// nothing but powers of two for this variable.
pub(super) fn cases(goal: &Goal, index: usize) -> Vec<Goal> {
    let bits = width(&goal.terms, goal.terms.variables()[index].term());
    let powers: Vec<_> =
        (0..bits).map(|n| Bits::from_biguint(bits, &(BigUint::from(1_u8) << n))).collect();
    let is = |terms: &mut Terms, power: &Bits| -> TermId {
        let sides = [terms.variables()[index].term(), terms.constant(power.clone())];
        tidy(terms, Op::Eq, &sides)
    };

    let mut cover = goal.clone();
    cover.claim = cover.terms.boolean(false);
    for power in &powers {
        let case = is(&mut cover.terms, power);
        cover.claim = tidy(&mut cover.terms, Op::Or, &[cover.claim, case]);
    }
    let each = powers.iter().map(|power| {
        let mut case = goal.rebuild(|terms, op, args| match op {
            Op::Var(found) if found == index => terms.constant(power.clone()),
            _ => tidy(terms, op, args),
        });
        // With this, a counterexample to the case is one to the goal.
        let fixed = is(&mut case.terms, power);
        case.guard = tidy(&mut case.terms, Op::And, &[fixed, case.guard]);
        case
    });
    std::iter::once(cover).chain(each).collect()
}
