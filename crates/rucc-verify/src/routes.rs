//! Quicker ways to a proof than a rule's own query. `docs/rule-routes.md` says why each is sound.
//!
//! A route turns a goal into an [`Attempt`]: queries that prove it if all are `unsat`. It asks no
//! solver itself, and sees the goal and nothing else: no name, file or kind of rule.

#[cfg(feature = "program")]
mod bdd;
#[cfg(feature = "program")]
pub(crate) mod diagrams;
mod integers;
mod normalize;
mod polynomials;
mod powers;
mod remainders;
mod rotations;
#[cfg(test)]
mod tests;
mod uninterpreted;

use std::fmt;

use integers::{Translation, Turn};
pub(crate) use normalize::normalized;
use smt_terms::Sort;
use uninterpreted::{Abstraction, Uninterpreted};

use crate::goal::Goal;
use crate::smt::{Exact, Query, Tactic, encode};

/// How a rule was settled. It displays as its name in the JSON report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Route {
    /// Both sides are the same term once the model is expanded.
    SameTerm,
    /// Another rule has the same query, up to names.
    SameQuery,
    /// The evaluator met a counterexample among boundary and random values.
    Evaluator,
    /// The normalized query, with a small budget and in a process that is already warm.
    BitBlast,
    /// A translation to linear integer arithmetic.
    Integers,
    /// Products and quotients, or shifts, as uninterpreted functions.
    Uninterpreted,
    /// Remainders rewritten as `x - (x / y) * y`, and `extract` pushed inward.
    Remainders,
    /// A query for each power of two that the guard admits.
    PowersOfTwo,
    /// The rule's own query.
    Plain,
    /// Rotations of rotations joined into one.
    Rotations,
    /// Decision diagrams of each bit, and no solver. Only `--isle` takes it.
    Diagrams,
}

impl Route {
    /// Those that send queries to a solver.
    #[cfg(feature = "program")]
    pub(crate) const QUERYING: &[Route] = &[
        Route::Integers,
        Route::PowersOfTwo,
        Route::Uninterpreted,
        Route::Remainders,
        Route::Rotations,
        Route::BitBlast,
        Route::Plain,
    ];

    /// It is stored: in the JSON report, and in the key of each proof in the cache.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Route::SameTerm => "same-term",
            Route::SameQuery => "same-query",
            Route::Evaluator => "evaluator",
            Route::BitBlast => "bit-blast",
            Route::Integers => "integers",
            Route::Uninterpreted => "uninterpreted",
            Route::Remainders => "remainders",
            Route::PowersOfTwo => "powers-of-two",
            Route::Plain => "plain",
            Route::Rotations => "rotations",
            Route::Diagrams => "diagrams",
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Queries that prove a goal if every one is `unsat`.
#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub(crate) route: Route,
    pub(crate) tactic: Tactic,
    pub(crate) queries: Vec<Query>,
    /// Whether every solution of a query is a counterexample to the goal.
    pub(crate) exact: bool,
}

impl Attempt {
    pub(crate) fn plain(goal: &Goal, encoding: Exact) -> Attempt {
        let queries = vec![encode(goal, &encoding)];
        Attempt { route: Route::Plain, tactic: Tactic::Default, queries, exact: true }
    }

    pub(crate) fn bit_blast(goal: &Goal, encoding: Exact) -> Attempt {
        let only_shifts = Abstraction::Shifts.applies(goal) && !Abstraction::Products.applies(goal);
        let tactic = tactic(goal, if only_shifts { Tactic::Circuit } else { Tactic::BitBlast });
        Attempt { route: Route::BitBlast, tactic, ..Attempt::plain(goal, encoding) }
    }

    fn integers(Translation { query, is_exact: exact, .. }: Translation) -> Attempt {
        Attempt { route: Route::Integers, tactic: Tactic::Theories, queries: vec![query], exact }
    }

    fn rotations(goal: &Goal, encoding: Exact) -> Option<Attempt> {
        let queries = rotations::goals(goal)?.map(|goal| encode(&goal, &encoding)).into();
        let tactic = tactic(goal, Tactic::BitBlast);
        Some(Attempt { route: Route::Rotations, tactic, queries, exact: false })
    }

    fn uninterpreted(goal: &Goal, abstraction: Abstraction, encoding: Exact) -> Attempt {
        let queries = vec![encode(goal, &Uninterpreted(abstraction, encoding))];
        let tactic = tactic(goal, Tactic::Functions);
        Attempt { route: Route::Uninterpreted, tactic, queries, exact: false }
    }

    fn remainders(goal: &Goal, encoding: Exact) -> Attempt {
        let rewritten = remainders::rewritten(goal);
        let mut attempt = Attempt::uninterpreted(&rewritten, Abstraction::Products, encoding);
        if rewritten.is_trivial() {
            attempt.queries.clear();
        }
        Attempt { route: Route::Remainders, ..attempt }
    }

    fn powers(goal: &Goal, variable: usize, encoding: Exact) -> Attempt {
        let queries =
            powers::cases(goal, variable).into_iter().map(|case| encode(&case, &encoding));
        let queries = queries.collect();
        let tactic = tactic(goal, Tactic::BitBlast);
        Attempt { route: Route::PowersOfTwo, tactic, queries, exact: false }
    }
}

/// The special routes that suit the shape of a normalized goal, likeliest first.
pub(crate) fn special(goal: &Goal, encoding: Exact) -> Vec<Attempt> {
    let mut attempts = Vec::new();
    let mut as_integers = integers::suited(goal);
    let first = as_integers.take_if(|(turn, _)| *turn == Turn::First);
    attempts.extend(first.map(|(_, translation)| Attempt::integers(translation)));
    if Abstraction::Products.applies(goal) {
        attempts.extend(powers::candidate(goal).map(|k| Attempt::powers(goal, k, encoding)));
        attempts.push(Attempt::uninterpreted(goal, Abstraction::Products, encoding));
        if remainders::applies(goal) {
            let attempt = Attempt::remainders(goal, encoding);
            attempts.insert(if attempt.queries.is_empty() { 0 } else { attempts.len() }, attempt);
        }
    }
    attempts.extend(as_integers.map(|(_, translation)| Attempt::integers(translation)));
    if Abstraction::Shifts.applies(goal) {
        attempts.push(Attempt::uninterpreted(goal, Abstraction::Shifts, encoding));
        attempts.extend(Attempt::rotations(goal, encoding));
    }
    attempts
}

/// `for_bits`, unless the goal has floats or memory in it.
fn tactic(goal: &Goal, for_bits: Tactic) -> Tactic {
    let is_bits = |term| matches!(goal.terms.sort(term), Sort::Bool | Sort::Bits(_));
    if goal.subterms().into_iter().all(is_bits) { for_bits } else { Tactic::ByContents }
}
