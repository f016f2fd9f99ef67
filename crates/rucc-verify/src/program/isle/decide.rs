//! Puts a rule's obligations to the prover, each only once in a run.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use isle_rules::{Case, Ending, Obligation, Release, Rule};
use rustc_hash::FxHashMap;

use super::verdict::{Finding, Outcome, Verdict};
use crate::cache::Key;
use crate::pool::Budget;
use crate::routes::diagrams::{self, Decided};
use crate::{Decision, Goal, Route, Solver, SolverError, Value};

/// Once a rule cannot be proved, its other goals get this part of the timeout. That is enough to
/// find most counterexamples, and a rule that is too hard costs one timeout and not one a type.
const SHARE_AFTER_A_FAILURE: u32 = 40;

/// A [`Decision`], without what is too large to keep for each goal of a run.
#[derive(Clone)]
enum Answer {
    Holds { route: Route, is_confirmed: bool },
    Vacuous,
    Refuted(Vec<Value>),
    GaveUp,
    Failed(String),
}

/// Whoever comes second waits for the first.
type Slot = Arc<OnceLock<Answer>>;

pub(super) struct Decider<'a> {
    solver: &'a Solver,
    answers: Mutex<FxHashMap<(Key, Budget), Slot>>,
}

impl<'a> Decider<'a> {
    pub(super) fn new(solver: &'a Solver) -> Decider<'a> {
        Decider { solver, answers: Mutex::default() }
    }

    pub(super) fn rule(&self, release: &Release, rule: &Rule) -> Outcome {
        let (started, full) = (Instant::now(), self.solver.prover.full_budget());
        let (mut instances, mut budget) = (Vec::new(), full);
        for instance in release.instances(rule) {
            let mut all = Finding::new(Verdict::Vacuous, "");
            for case in instance.cases() {
                for obligation in case.obligations() {
                    all = all.join(self.obligation(case, obligation, budget));
                    if all.verdict >= Verdict::GaveUp {
                        budget = Budget(full.0 / SHARE_AFTER_A_FAILURE);
                    }
                }
            }
            instances.push((instance.types().to_owned(), all));
        }
        Outcome::new(instances, started.elapsed())
    }

    fn obligation(&self, case: &Case, obligation: &Obligation, budget: Budget) -> Finding {
        let (verdict, why) = match case.ending() {
            Ending::Replaced => (Verdict::Refuted, "the pattern and the replacement differ".into()),
            Ending::IllTyped(why) => {
                (Verdict::Refuted, format!("the replacement is ill typed: {why}"))
            }
            Ending::Panics(why) => (Verdict::Panics, why.clone()),
            Ending::Invalid(why) => return Finding::new(Verdict::Invalid, why),
            Ending::Unsupported { term, why } => {
                let finding = Finding::new(Verdict::Unsupported, format!("`{term}` {why}"));
                return Finding { term: Some(term.clone()), ..finding };
            }
        };
        match self.answer(obligation, budget) {
            Answer::Holds { route, is_confirmed } => Finding {
                route: Some(route),
                is_unconfirmed: self.solver.second().is_some() && !is_confirmed,
                ..Finding::new(Verdict::Proved, "")
            },
            Answer::Vacuous => Finding::new(Verdict::Vacuous, ""),
            Answer::Refuted(values) => Finding {
                example: Some(case.example(obligation, &values)),
                ..Finding::new(verdict, why)
            },
            Answer::GaveUp => Finding::new(Verdict::GaveUp, ""),
            Answer::Failed(error) => Finding::new(Verdict::Error, error),
        }
    }

    fn answer(&self, obligation: &Obligation, budget: Budget) -> Answer {
        let key = (Key::of([obligation.key()]), budget);
        let slot = self
            .answers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_default()
            .clone();
        slot.get_or_init(|| self.ask(obligation, budget)).clone()
    }

    /// The prover keeps only its own proofs. Here an empty guard is common, and some rules are known
    /// to be too hard, so those answers are kept too. Giving up is by a count of steps, and repeats.
    fn ask(&self, obligation: &Obligation, budget: Budget) -> Answer {
        let (solver, cache) = (self.solver, &self.solver.prover.cache);
        let key = |fact: &str| {
            let routes = if solver.prover.plain { "plain" } else { "routes" };
            Key::of([solver.name(), solver.version(), routes, fact, obligation.key()])
        };
        let gave_up = key(&format!("gave up after {:?} of {:?}", budget.0, solver.timeout()));
        let vacuous = key("nothing satisfies the guard");
        if cache.holds(vacuous) {
            return Answer::Vacuous;
        }
        if cache.holds(gave_up) {
            return Answer::GaveUp;
        }
        let (terms, guard) = (obligation.terms().clone(), Some(obligation.guard()));
        let goal = Goal::new(terms, guard, obligation.claim()).expect("an obligation is a goal");
        match self.decide(&goal, budget, key) {
            Ok(Decision::Proved { route, confirmed_by, .. }) => {
                Answer::Holds { route, is_confirmed: confirmed_by.is_some() }
            }
            Ok(Decision::Refuted(found)) => Answer::Refuted(found.variables().into()),
            Ok(Decision::Vacuous) => {
                cache.keep(vacuous);
                Answer::Vacuous
            }
            Ok(Decision::GaveUp | Decision::GaveUpOnGuard) => {
                cache.keep(gave_up);
                Answer::GaveUp
            }
            Err(error) => Answer::Failed(error.to_string()),
        }
    }

    /// By diagrams if they prove it. The prover has the rest, and finds every counterexample.
    fn decide(
        &self,
        goal: &Goal,
        budget: Budget,
        key: impl Fn(&str) -> Key,
    ) -> Result<Decision, SolverError> {
        let prover = &self.solver.prover;
        let (proved, undecided) = (key("diagrams prove it"), key("diagrams do not decide it"));
        let cached = prover.cache.holds(proved);
        if !cached {
            if prover.plain || goal.is_trivial() || prover.cache.holds(undecided) {
                return prover.prove(goal, budget);
            }
            match diagrams::decide(goal) {
                Some(Decided::Vacuous) => return Ok(Decision::Vacuous),
                Some(Decided::Holds) => prover.cache.keep(proved),
                Some(Decided::Fails) => return prover.prove(goal, budget),
                None => {
                    prover.cache.keep(undecided);
                    return prover.prove(goal, budget);
                }
            }
        }
        let second = prover.second.as_ref().map(|second| prover.confirm(goal, second));
        Ok(Decision::Proved {
            route: Route::Diagrams,
            cached,
            confirmed_by: second.transpose()?.flatten(),
        })
    }
}
