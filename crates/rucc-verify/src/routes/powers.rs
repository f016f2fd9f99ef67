//! A case for each power of two that a factor or divisor can be, and one that these are all.

use num_bigint::BigInt;
use smt_terms::{Bits, Op, TermId, Terms, Value};

use super::normalize::normalize;
use super::uninterpreted::Abstraction;
use crate::assignment::Assignment;
use crate::goal::{Goal, width};
use crate::numbers::wrapped;

/// A wider variable would make too many cases.
const MAX_WIDTH: u32 = 128;

/// A variable that the guard constrains, and that is multiplied or divided by an unknown.
pub(super) fn candidate(goal: &Goal) -> Option<usize> {
    let terms = &goal.terms;
    let guarded = terms.reachable(&[goal.guard]);
    let products = goal
        .subterms()
        .into_iter()
        .filter(|&term| Abstraction::Products.name(terms, term).is_some());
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
    let powers: Vec<_> = (0..bits).map(|n| wrapped(bits, &(BigInt::from(1) << n))).collect();
    let is = |terms: &mut Terms, power: &Bits| -> TermId {
        let sides = [terms.variables()[index].term(), terms.constant(power.clone())];
        normalize(terms, Op::Eq, &sides)
    };

    let each = powers.iter().map(|power| {
        let mut case = substituted(goal, index, power);
        // With this, a counterexample to the case is one to the goal.
        let fixed = is(&mut case.terms, power);
        case.guard = normalize(&mut case.terms, Op::And, &[fixed, case.guard]);
        case
    });
    std::iter::once(cover(goal, index)).chain(each).collect()
}

/// `goal` with a constant for one variable, and for each term that depends on nothing else.
fn substituted(goal: &Goal, index: usize, value: &Bits) -> Goal {
    let mut assignment = Assignment::zero(&goal.terms);
    assignment.variables[index] = Value::Bits(value.clone());
    let values = assignment.evaluate(&goal.terms);
    goal.rebuild_with_ids(|terms, old, args| {
        let op = goal.terms.op(old);
        let is_constant = |&arg: &TermId| matches!(terms.op(arg), Op::Const(_) | Op::Bool(_));
        let fixed = *op == Op::Var(index) || !args.is_empty() && args.iter().all(is_constant);
        match values.value(old).filter(|_| fixed) {
            Some(Value::Bits(bits)) => terms.constant(bits.clone()),
            Some(Value::Bool(truth)) => terms.boolean(*truth),
            _ => normalize(terms, op.clone(), args),
        }
    })
}

/// That the guard implies `k != 0 and k & (k - 1) == 0`. Most guards say just that.
fn cover(goal: &Goal, index: usize) -> Goal {
    let mut terms = goal.terms.clone();
    let k = terms.variables()[index].term();
    let [zero, one] = [0, 1].map(|value| terms.constant(Bits::new(width(&terms, k), value)));
    let is_zero = normalize(&mut terms, Op::Eq, &[k, zero]);
    let some_bit = normalize(&mut terms, Op::Not, &[is_zero]);
    let less_one = normalize(&mut terms, Op::BvSub, &[k, one]);
    let higher_bits = normalize(&mut terms, Op::BvAnd, &[k, less_one]);
    let no_other = normalize(&mut terms, Op::Eq, &[higher_bits, zero]);
    let claim = normalize(&mut terms, Op::And, &[some_bit, no_other]);
    Goal { terms, guard: goal.guard, claim }
}
