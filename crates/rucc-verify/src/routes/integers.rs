//! Bitvectors as the integers that they are when read as unsigned, with each wrap written out.
//!
//! The translation is exact: the integer query has the same solutions. It pays where sums are
//! compared, which takes a SAT solver minutes at 64 bits.

use easy_smt::SExpr;
use num_bigint::BigUint;
use smt_terms::{Op, Sort, TermId, Terms};

use crate::goal::{Goal, width};
use crate::numbers::unsigned;
use crate::smt::{Encoding, Exact, Writer};

/// Whether every operator of the goal has a linear meaning.
pub(super) fn can_translate(goal: &Goal) -> bool {
    use Op::*;
    goal.subterms().into_iter().all(|term| match goal.terms.op(term) {
        Var(_) => matches!(goal.terms.sort(term), Sort::Bits(_)),
        Const(_) | Bool(_) | Not | And | Or | Ite | Eq => true,
        BvAdd | BvSub | BvNeg | BvNot | BvUlt | BvUle | BvSlt | BvSle => true,
        SignExtend { .. } | ZeroExtend { .. } | Extract { .. } | Concat => true,
        _ => false,
    })
}

/// Whether the goal can be translated, and orders a sum or a difference.
pub(super) fn applies(goal: &Goal) -> bool {
    let terms = &goal.terms;
    let orders_a_sum = |term: TermId| {
        matches!(terms.op(term), Op::BvUlt | Op::BvUle | Op::BvSlt | Op::BvSle)
            && terms.args(term).iter().any(|&arg| matches!(terms.op(arg), Op::BvAdd | Op::BvSub))
    };
    can_translate(goal) && goal.subterms().into_iter().any(orders_a_sum)
}

/// The encoding, for a goal that [`can_translate`] admits.
pub(super) struct Integers;

impl Encoding for Integers {
    fn logic(&self, _: &Terms, _: &[TermId]) -> &'static str {
        "QF_LIA"
    }

    fn sort(&self, _: &Terms, sort: Sort) -> String {
        if sort == Sort::Bool { "Bool" } else { "Int" }.into()
    }

    fn term(&self, writer: &mut Writer, term: TermId) -> SExpr {
        let terms = writer.terms;
        let (op, ids) = (terms.op(term), terms.args(term));
        match op {
            Op::Bool(_) | Op::Not | Op::And | Op::Or | Op::Ite | Op::Eq => {
                return Exact::Portable.term(writer, term);
            }
            Op::Var(_) => {
                let (variable, smt) = (writer.inline(term), &writer.smt);
                let end = smt.atom((BigUint::from(1_u8) << width(terms, term)).to_string());
                writer.assert(smt.and(smt.lte(smt.numeral(0), variable), smt.lt(variable, end)));
                return variable;
            }
            _ => {}
        }

        let args: Vec<_> = ids.iter().map(|&arg| writer.named(arg)).collect();
        let smt = &writer.smt;
        let power = |exponent: u32| smt.atom((BigUint::from(1_u8) << exponent).to_string());
        let bits = |index: usize| width(terms, ids[index]);
        let negative = |index: usize| smt.gte(args[index], power(bits(index) - 1));
        let signed = |index: usize| {
            smt.ite(negative(index), smt.sub(args[index], power(bits(index))), args[index])
        };
        let difference = |a, b| {
            let exact = smt.sub(a, b);
            smt.ite(smt.lt(a, b), smt.plus(exact, power(bits(0))), exact)
        };
        match op {
            Op::Const(constant) => smt.atom(unsigned(constant).to_string()),
            Op::BvAdd => {
                let (exact, modulus) = (smt.plus(args[0], args[1]), power(bits(0)));
                smt.ite(smt.lt(exact, modulus), exact, smt.sub(exact, modulus))
            }
            Op::BvSub => difference(args[0], args[1]),
            Op::BvNeg => difference(smt.numeral(0), args[0]),
            Op::BvNot => smt.sub(smt.sub(power(bits(0)), smt.numeral(1)), args[0]),
            Op::BvUlt => smt.lt(args[0], args[1]),
            Op::BvUle => smt.lte(args[0], args[1]),
            Op::BvSlt => smt.lt(signed(0), signed(1)),
            Op::BvSle => smt.lte(signed(0), signed(1)),
            Op::ZeroExtend { .. } => args[0],
            Op::SignExtend { to } => {
                let copies = smt.sub(power(*to), power(bits(0)));
                smt.ite(negative(0), smt.plus(args[0], copies), args[0])
            }
            Op::Extract { high, low } => {
                let shifted = writer.call("div", &[args[0], power(*low)]);
                writer.call("mod", &[shifted, power(high - low + 1)])
            }
            Op::Concat => smt.plus(smt.times(power(bits(1)), args[0]), args[1]),
            _ => unreachable!("{op:?} has no linear meaning"),
        }
    }
}
