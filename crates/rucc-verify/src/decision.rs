//! What became of a goal.

use smt_terms::{Evaluation, Memory, TermId, Value};

use crate::assignment::Assignment;
use crate::goal::Goal;
use crate::routes::Route;
use crate::shrink::shrink;

/// What [`Solver::prove`](crate::Solver::prove) found. Only [`Proved`](Self::Proved) is a pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Decision {
    /// Some values satisfy the guard, and the claim holds for all that do.
    #[non_exhaustive]
    Proved {
        /// What proved it.
        route: Route,
        /// Whether the proof was read from the cache.
        cached: bool,
        /// Whose queries a second solver has proved too, if it has.
        confirmed_by: Option<Route>,
    },
    /// The claim is false for some values that satisfy the guard.
    Refuted(Refutation),
    /// Nothing satisfies the guard, so a proof would be about nothing.
    Vacuous,
    /// The solver gave up on finding values that satisfy the guard.
    GaveUpOnGuard,
    /// The solver gave up on the claim.
    GaveUp,
}

impl Decision {
    /// Whether the goal is proved.
    pub fn is_proved(&self) -> bool {
        matches!(self, Decision::Proved { .. })
    }
}

/// Small values that satisfy the guard of a goal, and for which its claim is false.
#[derive(Clone, Debug)]
pub struct Refutation {
    route: Route,
    assignment: Assignment,
    values: Evaluation,
    confirmed: bool,
}

impl Refutation {
    pub(crate) fn new(goal: &Goal, found: Assignment, route: Route) -> Refutation {
        let assignment = shrink(goal, found);
        let confirmed = assignment.refutes(goal) == Some(true);
        Refutation { route, values: assignment.evaluate(&goal.terms), confirmed, assignment }
    }

    /// What found them.
    pub fn route(&self) -> Route {
        self.route
    }

    /// The value of each of the goal's variables, in the order in which they were made.
    pub fn variables(&self) -> &[Value] {
        &self.assignment.variables
    }

    /// The initial memory.
    pub fn memory(&self) -> &Memory {
        &self.assignment.memory
    }

    /// The value of any term in the goal's arena, unless that is unspecified.
    pub fn value(&self, term: TermId) -> Option<&Value> {
        self.values.value(term)
    }

    /// Whether our own evaluator agrees. It cannot judge values that turn on an unspecified one,
    /// such as the bits of a NaN; then there is only the solver's word.
    pub fn is_confirmed(&self) -> bool {
        self.confirmed
    }
}
