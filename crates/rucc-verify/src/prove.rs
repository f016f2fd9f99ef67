//! Settling one goal: the evaluator, the cache and the routes, with the plain query behind them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::assignment::{Assignment, search};
use crate::cache::Key;
use crate::error::SolverError;
use crate::goal::Goal;
use crate::routes::{self, Attempt, Route};
use crate::smt::Exact;
use crate::solver::{Answer, Context, Effort, Manner, Solver, quote};

/// Values tried before any query: about the cost of the easiest one.
const FIRST_TRIES: usize = 64;

/// The same for a goal with a shape that makes queries slow.
const TRIES_IF_SPECIAL: usize = 512;

/// Values tried before a slow query, or for a witness to a guard.
const FURTHER_TRIES: usize = 4000;

/// The most that a route gets in a shared context. Nearly all proofs take a hundredth of it.
const QUICK: Duration = Duration::from_secs(2);

/// A route gets this part of a rule's effort in a fresh context, and at most a tenth of that in
/// a shared one. So what a process was asked before could change a verdict only by making a
/// question ten times easier.
const ROUTE_SHARE: u32 = 4;
const QUICK_SHARE: u32 = 10 * ROUTE_SHARE;

/// What became of a goal.
#[derive(Debug)]
pub(crate) enum Settled {
    Proved { route: Route, cached: bool },
    Refuted { route: Route, by: Assignment },
    GaveUp,
}

/// What has been taken up in this run, and whether it was proved: goals, and cases of a split.
#[derive(Debug, Default)]
pub(crate) struct Seen(Mutex<FxHashMap<Key, Arc<OnceLock<bool>>>>);

impl Seen {
    fn entry(&self, key: Key) -> Arc<OnceLock<bool>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }
}

/// Whether anything satisfies the guard of `goal`.
pub(crate) fn guard_has_witness(
    solver: &Solver,
    goal: &Goal,
    effort: Effort,
) -> Result<Answer, SolverError> {
    let empty = goal.that_guard_is_empty();
    if !solver.plain && search(&empty, FURTHER_TRIES).is_some() {
        return Ok(Answer::Sat);
    }
    let attempt = Attempt::plain(&empty, Exact::of(solver.dialect));
    let key = key(solver, "guard has a witness", &attempt);
    if solver.cache.holds(key) {
        return Ok(Answer::Sat);
    }
    Ok(match ask(solver, &empty, &attempt, Context::Fresh, effort)? {
        Asked::Refuted(_) => {
            solver.cache.keep(key);
            Answer::Sat
        }
        Asked::Proved => Answer::Unsat,
        Asked::Spurious | Asked::GaveUp => Answer::Unknown,
    })
}

pub(crate) fn settle(solver: &Solver, goal: &Goal, effort: Effort) -> Result<Settled, SolverError> {
    if solver.plain {
        return Proof { solver, goal, effort, started: false }.by(Vec::new());
    }
    let tidied = routes::tidied(goal);
    if tidied.is_trivial() {
        return Ok(Settled::Proved { route: Route::SameTerm, cached: false });
    }
    let encoding = Exact::of(solver.dialect);
    let direct = Attempt::bit_blast(&tidied, encoding);
    // With the effort in the key, no rule gains by which of two got to its turn first.
    let seen = solver.seen.entry(key(solver, &format!("{effort:?}"), &direct));
    let prove = || {
        let mut attempts = routes::special(&tidied, encoding);
        attempts.push(direct.clone());
        Proof { solver, goal, effort, started: false }.by(attempts)
    };
    let mut own = None;
    let proved = *seen.get_or_init(|| matches!(own.insert(prove()), Ok(Settled::Proved { .. })));
    match own {
        Some(settled) => settled,
        None if proved => Ok(Settled::Proved { route: Route::SameQuery, cached: false }),
        None => prove(),
    }
}

struct Proof<'a> {
    solver: &'a Solver,
    goal: &'a Goal,
    effort: Effort,
    started: bool,
}

impl Proof<'_> {
    /// Tries these routes, and then the plain query.
    fn by(mut self, routes: Vec<Attempt>) -> Result<Settled, SolverError> {
        let Proof { solver, goal, .. } = self;
        let cached = |attempt: &Attempt| {
            let held = solver.cache.holds(key(solver, attempt.route.name(), attempt));
            held.then_some(Settled::Proved { route: attempt.route, cached: true })
        };
        let evaluated =
            |tries| search(goal, tries).map(|by| Settled::Refuted { route: Route::Evaluator, by });
        let sampled = |tries| if solver.plain { None } else { evaluated(tries) };
        let tries = if routes.len() > 1 { TRIES_IF_SPECIAL } else { FIRST_TRIES };
        let known = routes.iter().find_map(cached).or_else(|| sampled(tries));
        if let Some(settled) = known {
            return Ok(settled);
        }
        let plain = Attempt::plain(goal, Exact::of(solver.dialect));
        if let Some(settled) = cached(&plain).filter(|_| !self.is_known_false()) {
            return Ok(settled);
        }

        let quick = Effort(QUICK.min(self.effort.0 / QUICK_SHARE));
        let mut unfinished = Vec::new();
        for attempt in &routes {
            match self.attempt(attempt, Context::Shared, quick)? {
                Some(Settled::GaveUp) if attempt.route != Route::BitBlast => {
                    unfinished.push(attempt);
                }
                // The plain query is bit-blasting's second turn.
                Some(Settled::GaveUp) | None => {}
                Some(settled) => return Ok(settled),
            }
        }
        if let Some(settled) = sampled(FURTHER_TRIES) {
            return Ok(settled);
        }
        for attempt in unfinished {
            match self.attempt(attempt, Context::Fresh, Effort(self.effort.0 / ROUTE_SHARE))? {
                Some(Settled::GaveUp) | None => {}
                Some(settled) => return Ok(settled),
            }
        }
        match self.attempt(&plain, Context::Fresh, self.effort)? {
            // Narrow widths may come next, and must not pass what the evaluator refutes.
            Some(Settled::GaveUp) | None if solver.plain => {
                Ok(evaluated(FURTHER_TRIES).unwrap_or(Settled::GaveUp))
            }
            settled => Ok(settled.unwrap_or(Settled::GaveUp)),
        }
    }

    /// Without routes the solver goes first, but its proof must not contradict the evaluator.
    /// With them it has had its turn before any query.
    fn is_known_false(&self) -> bool {
        self.solver.plain && search(self.goal, FIRST_TRIES).is_some()
    }

    /// `None` if the route cannot settle the goal with any effort.
    fn attempt(
        &mut self,
        attempt: &Attempt,
        context: Context,
        effort: Effort,
    ) -> Result<Option<Settled>, SolverError> {
        let Proof { solver, goal, .. } = *self;
        if !attempt.questions.is_empty() && !std::mem::replace(&mut self.started, true) {
            solver.count_proof();
        }
        let route = attempt.route;
        Ok(match ask(solver, goal, attempt, context, effort)? {
            Asked::Proved if self.is_known_false() => return Err(SolverError::Unsound),
            Asked::Proved => {
                // A proof without questions has nothing to be known by, and costs nothing.
                if !attempt.questions.is_empty() {
                    solver.cache.keep(key(solver, route.name(), attempt));
                }
                Some(Settled::Proved { route, cached: false })
            }
            Asked::Refuted(by) => Some(Settled::Refuted { route, by }),
            Asked::GaveUp => Some(Settled::GaveUp),
            Asked::Spurious => None,
        })
    }
}

enum Asked {
    Proved,
    Refuted(Assignment),
    /// A question had a solution that is no counterexample.
    Spurious,
    GaveUp,
}

fn ask(
    solver: &Solver,
    goal: &Goal,
    attempt: &Attempt,
    context: Context,
    effort: Effort,
) -> Result<Asked, SolverError> {
    // The cases of a split share what one question would get.
    let cases = u32::try_from(attempt.questions.len()).unwrap_or(u32::MAX);
    let effort = if context == Context::Fresh { Effort(effort.0 / cases.max(1)) } else { effort };
    let manner = Manner { context, tactic: attempt.tactic, effort };
    for posed in &attempt.questions {
        // Goals that differ can still share their cases, as the two readings of a rule do.
        let seen = (cases > 1)
            .then(|| solver.seen.entry(Key::of([&*format!("{manner:?}"), &posed.question.body])));
        // An entry is set only by an `unsat`.
        if seen.as_ref().is_some_and(|seen| seen.get().is_some()) {
            continue;
        }
        let reply = match solver.check(&posed.question, manner, &posed.probe.wanted())? {
            (Answer::Unsat, _) => {
                if let Some(seen) = seen {
                    seen.get_or_init(|| true);
                }
                continue;
            }
            (Answer::Unknown, _) => return Ok(Asked::GaveUp),
            (Answer::Sat, reply) => reply,
        };
        let found = posed.probe.read(&goal.terms, &reply);
        let found = found.ok_or_else(|| SolverError::Unexpected { said: quote(&reply) })?;
        return match (found.refutes(goal), attempt.exact) {
            (Some(true), _) | (None, true) => Ok(Asked::Refuted(found)),
            (_, false) => Ok(Asked::Spurious),
            (Some(false), true) => Err(SolverError::Contradicted { values: quote(&reply) }),
        };
    }
    Ok(Asked::Proved)
}

/// The key of a fact about these questions. It takes in the very text that a route sends, so a
/// change to a route cannot be hidden by an older proof.
fn key(solver: &Solver, fact: &str, attempt: &Attempt) -> Key {
    let questions = attempt.questions.iter().flat_map(|q| [q.question.logic, &q.question.body]);
    Key::of([solver.name(), solver.version(), fact].into_iter().chain(questions))
}
