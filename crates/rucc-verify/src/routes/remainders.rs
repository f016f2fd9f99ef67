//! Remainders as `x - (x / y) * y`, and low bits computed at their own width.
//!
//! Both keep a term's value, also for a divisor of zero and for the least number over -1.

use rustc_hash::FxHashMap;
use smt_terms::{Op, TermId, Terms};

use super::normalize::normalize;
use crate::goal::{Goal, width};

/// How far an `extract` is pushed inward. It recurses, and an instruction is a few levels deep.
const MAX_DEPTH: u32 = 32;

pub(super) fn applies(goal: &Goal) -> bool {
    let divides = |op: &Op| matches!(op, Op::BvUdiv | Op::BvSdiv | Op::BvUrem | Op::BvSrem);
    goal.subterms().into_iter().any(|term| divides(goal.terms.op(term)))
}

pub(super) fn rewritten(goal: &Goal) -> Goal {
    let mut narrowed = Narrowed::default();
    goal.rebuild(|terms, op, args| match (&op, args) {
        (Op::BvUrem | Op::BvSrem, &[x, y]) => {
            let divide = if op == Op::BvUrem { Op::BvUdiv } else { Op::BvSdiv };
            let quotient = normalize(terms, divide, &[x, y]);
            let product = normalize(terms, Op::BvMul, &[quotient, y]);
            normalize(terms, Op::BvSub, &[x, product])
        }
        (&Op::Extract { high, low: 0 }, &[whole]) => narrowed.low_bits(terms, whole, high + 1, 0),
        _ => normalize(terms, op, args),
    })
}

/// The low bits of terms, by term and count.
#[derive(Default)]
struct Narrowed(FxHashMap<(TermId, u32), TermId>);

impl Narrowed {
    fn low_bits(&mut self, terms: &mut Terms, whole: TermId, count: u32, depth: u32) -> TermId {
        use Op::*;
        if let Some(&known) = self.0.get(&(whole, count)) {
            return known;
        }
        let (op, mut args) = (terms.op(whole).clone(), terms.args(whole).to_vec());
        // The arguments whose low bits are all that the low bits of the result depend on.
        let narrowable = match op {
            _ if depth == MAX_DEPTH || count == width(terms, whole) => None,
            BvAdd | BvSub | BvMul | BvNeg | BvNot | BvAnd | BvOr | BvXor => Some(0..),
            Ite => Some(1..),
            BvUdiv | BvSdiv => {
                let to = width(terms, whole);
                let extend = if op == BvUdiv { ZeroExtend { to } } else { SignExtend { to } };
                let extended = |&arg: &TermId| {
                    *terms.op(arg) == extend && width(terms, terms.args(arg)[0]) == count
                };
                args.iter().all(extended).then_some(0..)
            }
            _ => None,
        };
        let low = match narrowable {
            Some(range) => {
                for arg in &mut args[range] {
                    *arg = self.low_bits(terms, *arg, count, depth + 1);
                }
                normalize(terms, op, &args)
            }
            None => normalize(terms, Extract { high: count - 1, low: 0 }, &[whole]),
        };
        self.0.insert((whole, count), low);
        low
    }
}
