//! Costly operators as functions of which nothing is known, except that a product does not
//! depend on the order.
//!
//! The real operators are among those functions, so `unsat` carries over. `sat` does not.

use easy_smt::SExpr;
use rule_lang::{Op, TermId, Terms};

use crate::goal::{Goal, width};
use crate::smt::{Encoding, Exact, Writer};

/// A solver compares two shifters in a millisecond, and the four of a rotation in half a second.
const MANY_SHIFTS: usize = 3;

/// The operators that are hidden from the solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hidden {
    /// Multiplication and division of two unknowns.
    Products,
    /// Shifts of an unknown by an unknown.
    Shifts,
}

impl Hidden {
    /// Whether the goal has enough of them for hiding to pay.
    pub(super) fn applies(self, goal: &Goal) -> bool {
        let found = goal.subterms().into_iter().filter_map(|term| self.name(&goal.terms, term));
        found.count() >= if self == Hidden::Shifts { MANY_SHIFTS } else { 1 }
    }

    /// The operator's name, if `term` is one of them.
    pub(super) fn name(self, terms: &Terms, term: TermId) -> Option<&'static str> {
        let name = match (self, terms.op(term)) {
            (Hidden::Products, Op::BvMul) => "mul",
            (Hidden::Products, Op::BvUdiv) => "udiv",
            (Hidden::Products, Op::BvSdiv) => "sdiv",
            (Hidden::Products, Op::BvUrem) => "urem",
            (Hidden::Products, Op::BvSrem) => "srem",
            (Hidden::Shifts, Op::BvShl) => "shl",
            (Hidden::Shifts, Op::BvLshr) => "lshr",
            (Hidden::Shifts, Op::BvAshr) => "ashr",
            _ => return None,
        };
        terms.args(term).iter().all(|&arg| !matches!(terms.op(arg), Op::Const(_))).then_some(name)
    }
}

/// The exact encoding, but for the hidden operators.
pub(super) struct Uninterpreted(pub(super) Hidden, pub(super) Exact);

impl Encoding for Uninterpreted {
    fn logic(&self, terms: &Terms, used: &[TermId]) -> &'static str {
        if self.1.logic(terms, used) == "QF_BV" { "QF_UFBV" } else { "ALL" }
    }

    fn term(&self, writer: &mut Writer, term: TermId) -> SExpr {
        let terms = writer.terms;
        let (Some(name), &[a, b]) = (self.0.name(terms, term), terms.args(term)) else {
            return self.1.term(writer, term);
        };
        let function = format!("any_{name}_{}", width(terms, term));
        writer.declare_function(&function, term);
        let (a, b) = (writer.named(a), writer.named(b));
        let result = writer.call(&function, &[a, b]);
        if *terms.op(term) == Op::BvMul {
            writer.assert(writer.smt.eq(result, writer.call(&function, &[b, a])));
        }
        result
    }
}
