//! What is put to a solver.

use super::values::ValueRequest;

/// Declarations and assertions, without the commands around them.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub(crate) logic: &'static str,
    pub(crate) body: String,
    /// What to ask for if it is `sat`.
    pub(crate) values: ValueRequest,
}

impl Query {
    /// One whose solution, if it has any, is of no interest.
    pub(crate) fn without_values(logic: &'static str, body: String) -> Query {
        Query { logic, body, values: ValueRequest::default() }
    }

    /// The query as a file that a solver runs by itself.
    pub(crate) fn script(&self) -> String {
        format!("(set-logic {})\n{}(check-sat)\n", self.logic, self.body)
    }
}

/// How z3 is to go about a query. cvc5 has no tactics, and always does as it sees fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tactic {
    /// Whatever the solver picks for the logic.
    Default,
    /// The same after a `push`, where a bare `check-sat` would skip the preprocessing.
    ByContents,
    /// Simplify thoroughly, then bit-blast.
    BitBlast,
    /// Bit-blast at once. Shifters gain nothing from the rest, which triples their time.
    Circuit,
    /// Remove the uninterpreted functions, then bit-blast.
    Functions,
    /// The core solver with its theories, and no preprocessing to speak of.
    Theories,
}
