//! Costly operators as functions of which nothing is known, except that a product does not
//! depend on the order.
//!
//! The real operators are among those functions, so `unsat` carries over. `sat` does not.

use easy_smt::SExpr;
use smt_terms::{Op, Sort, TermId, Terms};

use crate::goal::{Goal, width};
use crate::smt::{Encoding, Exact, Writer};

/// A solver compares two shifters in a millisecond, and the four of a rotation in half a second.
const MANY_SHIFTS: usize = 3;

/// The operators that become uninterpreted functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Abstraction {
    /// Multiplication and division of two unknowns.
    Products,
    /// Shifts of an unknown by an unknown.
    Shifts,
}

impl Abstraction {
    /// Whether the goal has enough of them for that to pay.
    pub(super) fn applies(self, goal: &Goal) -> bool {
        let found = goal.subterms().into_iter().filter_map(|term| self.name(&goal.terms, term));
        found.count() >= if self == Abstraction::Shifts { MANY_SHIFTS } else { 1 }
    }

    /// The operator's name, if `term` is one of them.
    pub(super) fn name(self, terms: &Terms, term: TermId) -> Option<&'static str> {
        let name = match (self, terms.op(term)) {
            (Abstraction::Products, Op::BvMul) => "mul",
            (Abstraction::Products, Op::BvUdiv) => "udiv",
            (Abstraction::Products, Op::BvSdiv) => "sdiv",
            (Abstraction::Products, Op::BvUrem) => "urem",
            (Abstraction::Products, Op::BvSrem) => "srem",
            (Abstraction::Shifts, Op::BvShl) => "shl",
            (Abstraction::Shifts, Op::BvLshr) => "lshr",
            (Abstraction::Shifts, Op::BvAshr) => "ashr",
            _ => return None,
        };
        terms.args(term).iter().all(|&arg| !matches!(terms.op(arg), Op::Const(_))).then_some(name)
    }
}

/// The exact encoding, but for the abstracted operators.
pub(super) struct Uninterpreted(pub(super) Abstraction, pub(super) Exact);

impl Encoding for Uninterpreted {
    fn logic(&self, terms: &Terms, used: &[TermId]) -> &'static str {
        if self.1.logic(terms, used) == "QF_BV" { "QF_UFBV" } else { "ALL" }
    }

    fn sort(&self, terms: &Terms, sort: Sort) -> String {
        self.1.sort(terms, sort)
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
