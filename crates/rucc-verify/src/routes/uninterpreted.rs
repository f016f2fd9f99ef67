//! Multiplication and division of two unknowns as functions of which nothing is known, except
//! that a product does not depend on the order.
//!
//! The real operators are among those functions, so `unsat` carries over. `sat` does not.

use easy_smt::SExpr;
use rule_lang::{Op, TermId, Terms};

use crate::goal::{Goal, width};
use crate::smt::{Encoding, Exact, Writer};

pub(super) fn applies(goal: &Goal) -> bool {
    goal.subterms().into_iter().any(|term| nonlinear(&goal.terms, term).is_some())
}

/// The operator's name, if `term` multiplies or divides and neither operand is a constant.
pub(super) fn nonlinear(terms: &Terms, term: TermId) -> Option<&'static str> {
    let name = match terms.op(term) {
        Op::BvMul => "mul",
        Op::BvUdiv => "udiv",
        Op::BvSdiv => "sdiv",
        Op::BvUrem => "urem",
        Op::BvSrem => "srem",
        _ => return None,
    };
    terms.args(term).iter().all(|&arg| !matches!(terms.op(arg), Op::Const(_))).then_some(name)
}

/// The exact encoding, but for those operators.
pub(super) struct Uninterpreted(pub(super) Exact);

impl Encoding for Uninterpreted {
    fn logic(&self, terms: &Terms, used: &[TermId]) -> &'static str {
        if self.0.logic(terms, used) == "QF_BV" { "QF_UFBV" } else { "ALL" }
    }

    fn term(&self, writer: &mut Writer, term: TermId) -> SExpr {
        let terms = writer.terms;
        let (Some(name), &[a, b]) = (nonlinear(terms, term), terms.args(term)) else {
            return self.0.term(writer, term);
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
