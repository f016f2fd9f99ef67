//! Deciding one goal: the evaluator, the cache and the routes, with the plain query behind them.
//!
//! The [`Prover`] holds what lasts for a run: its settings, the cache of proofs, what it has proved
//! so far, and its counters. A [`ProofSearch`] tries the cheap ways first, in the order that
//! `docs/rule-routes.md` gives. A route may fail to decide a goal, but never has the last word on
//! giving up, and each solution that a solver finds is put to the evaluator.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::assignment::{Assignment, search};
use crate::cache::{Cache, Key};
use crate::decision::{Decision, Refutation};
use crate::goal::Goal;
use crate::pool::{Answer, Budget, CheckOptions, Context, ProcessPool, SolverError, quote};
use crate::routes::{self, Attempt, Route};
use crate::second::{self, SecondSolver};
use crate::smt::{Exact, Query};

/// Values tried before any query: about the cost of the easiest one.
const FIRST_TRIES: usize = 64;

/// The same for a goal with a shape that makes queries slow.
const TRIES_IF_SPECIAL: usize = 512;

/// Values tried before a slow query, or for a witness to a guard.
const FURTHER_TRIES: usize = 4000;

/// The most that a route gets in a shared context. Nearly all proofs take a hundredth of it.
const QUICK: Duration = Duration::from_secs(2);

/// A route gets this part of a rule's budget in a fresh context, and at most a tenth of that in
/// a shared one. So what a process was asked before could change a verdict only by making a
/// query ten times easier.
const ROUTE_SHARE: u32 = 4;
const QUICK_SHARE: u32 = 10 * ROUTE_SHARE;

/// A second solver gets this part of the timeout for a query, in CPU time.
const SECOND_SHARE: u32 = 10;

/// Tags the key under which the cache holds that a guard can be satisfied. A route's name tags
/// that of a proof.
const WITNESS_TAG: &str = "guard has a witness";

#[derive(Debug)]
pub(crate) struct Prover {
    pub(crate) pool: ProcessPool,
    /// Whether the routes are off.
    pub(crate) plain: bool,
    pub(crate) cache: Cache,
    pub(crate) second: Option<SecondSolver>,
    /// Whether rules are proved again without each test of their guards.
    pub(crate) finds_needless_tests: bool,
    /// The first failure of the solver in the search for a guard to suggest.
    pub(crate) lost_advice: OnceLock<String>,
    /// What has been taken up in this run, and whether it was proved.
    memo: Mutex<FxHashMap<MemoKey, Arc<OnceLock<bool>>>>,
    queries_sent: AtomicU64,
    proofs_started: AtomicU64,
}

/// With the budget in the key, no goal gains by which of two got to its turn first.
#[derive(Debug, PartialEq, Eq, Hash)]
enum MemoKey {
    Goal(Key, Budget),
    /// One case of a split.
    Case(Key, CheckOptions),
}

/// What the solver made of all the queries of an attempt.
enum AttemptResult {
    Proved,
    Refuted(Assignment),
    /// A query had a solution that is no counterexample.
    Spurious,
    GaveUp,
}

impl Prover {
    pub(crate) fn new(pool: ProcessPool) -> Prover {
        Prover {
            lost_advice: OnceLock::new(),
            pool,
            plain: false,
            cache: Cache::new(None),
            second: None,
            finds_needless_tests: false,
            memo: Mutex::default(),
            queries_sent: AtomicU64::new(0),
            proofs_started: AtomicU64::new(0),
        }
    }

    pub(crate) fn full_budget(&self) -> Budget {
        Budget(self.pool.timeout())
    }

    pub(crate) fn queries_sent(&self) -> u64 {
        self.queries_sent.load(Ordering::Relaxed)
    }

    pub(crate) fn proofs_started(&self) -> u64 {
        self.proofs_started.load(Ordering::Relaxed)
    }

    pub(crate) fn run_script(&self, script: &str) -> Result<Answer, SolverError> {
        self.queries_sent.fetch_add(1, Ordering::Relaxed);
        self.pool.run(script)
    }

    /// Finds a witness to the guard, and then decides the claim with `budget`.
    pub(crate) fn prove(&self, goal: &Goal, budget: Budget) -> Result<Decision, SolverError> {
        match self.guard_is_satisfiable(goal)? {
            Answer::Sat => self.prove_claim(goal, budget),
            Answer::Unsat => Ok(Decision::Vacuous),
            Answer::Unknown => Ok(Decision::GaveUpOnGuard),
        }
    }

    pub(crate) fn guard_is_satisfiable(&self, goal: &Goal) -> Result<Answer, SolverError> {
        if !goal.has_guard() {
            return Ok(Answer::Sat);
        }
        let empty = goal.that_guard_is_empty();
        if !self.plain && search(&empty, FURTHER_TRIES).is_some() {
            return Ok(Answer::Sat);
        }
        let attempt = Attempt::plain(&empty, self.encoding());
        let key = self.key(WITNESS_TAG, &attempt);
        if self.cache.holds(key) {
            return Ok(Answer::Sat);
        }
        Ok(match self.ask(&empty, &attempt, Context::Fresh, self.full_budget())? {
            AttemptResult::Refuted(_) => {
                self.cache.keep(key);
                Answer::Sat
            }
            AttemptResult::Proved => Answer::Unsat,
            AttemptResult::Spurious | AttemptResult::GaveUp => Answer::Unknown,
        })
    }

    /// Like [`prove`](Self::prove), but a goal whose guard nothing satisfies is proved.
    pub(crate) fn prove_claim(&self, goal: &Goal, budget: Budget) -> Result<Decision, SolverError> {
        let mut decision = self.decide(goal, budget)?;
        if let (Decision::Proved { confirmed_by, .. }, Some(second)) = (&mut decision, &self.second)
        {
            *confirmed_by = self.confirm(goal, second)?;
        }
        Ok(decision)
    }

    /// The route by which `second` proves a goal that is proved already. The plain query goes
    /// first, since that tests our routes as well.
    pub(crate) fn confirm(
        &self,
        goal: &Goal,
        second: &SecondSolver,
    ) -> Result<Option<Route>, SolverError> {
        let plain = Attempt::plain(goal, Exact::Portable);
        if self.confirms(second, &plain, second::QUICK)? {
            return Ok(Some(Route::Plain));
        }
        let special = routes::special(&routes::normalized(goal), Exact::Portable);
        let time = second::QUICK.max(self.pool.timeout() / SECOND_SHARE);
        // A route without queries would be only our own word.
        let special = special.iter().filter(|attempt| !self.plain && !attempt.queries.is_empty());
        for attempt in special.chain([&plain]) {
            if self.confirms(second, attempt, time)? {
                return Ok(Some(attempt.route));
            }
        }
        Ok(None)
    }

    fn confirms(
        &self,
        second: &SecondSolver,
        attempt: &Attempt,
        time: Duration,
    ) -> Result<bool, SolverError> {
        let queries = attempt.queries.iter().flat_map(|query| [query.logic, &query.body]);
        let key = Key::of([second.name, &second.version, "confirmed"].into_iter().chain(queries));
        if self.cache.holds(key) {
            return Ok(true);
        }
        let first_proves = |query: &Query| {
            let (context, budget) = (Context::Fresh, Budget(self.pool.timeout() / QUICK_SHARE));
            let options = CheckOptions { context, tactic: attempt.tactic, budget };
            Ok::<_, SolverError>(self.pool.check(query, options)?.0 == Answer::Unsat)
        };
        for query in &attempt.queries {
            match second.ask(query, time).map_err(|error| SolverError::Second(error.into()))? {
                Some(Answer::Unsat) => {}
                // An inexact query of a true goal may have solutions, but not for one solver alone.
                Some(Answer::Sat) if attempt.exact || first_proves(query)? => {
                    let (second, route) = (second.name, attempt.route.name());
                    return Err(SolverError::Disputed { second, route });
                }
                _ => return Ok(false),
            }
        }
        self.cache.keep(key);
        Ok(true)
    }

    fn decide(&self, goal: &Goal, budget: Budget) -> Result<Decision, SolverError> {
        let by = |routes| ProofSearch { prover: self, goal, budget, started: false }.run(routes);
        if self.plain {
            return by(Vec::new());
        }
        let normal = routes::normalized(goal);
        if normal.is_trivial() {
            return Ok(Decision::Proved {
                route: Route::SameTerm,
                cached: false,
                confirmed_by: None,
            });
        }
        let direct = Attempt::bit_blast(&normal, self.encoding());
        let earlier = self.memo(MemoKey::Goal(self.proof_key(&direct), budget));
        let prove = || {
            let mut attempts = routes::special(&normal, self.encoding());
            attempts.push(direct.clone());
            by(attempts)
        };
        let mut own = None;
        let proved =
            *earlier.get_or_init(|| own.insert(prove()).as_ref().is_ok_and(Decision::is_proved));
        match own {
            Some(decision) => decision,
            None if proved => {
                Ok(Decision::Proved { route: Route::SameQuery, cached: false, confirmed_by: None })
            }
            None => prove(),
        }
    }

    fn ask(
        &self,
        goal: &Goal,
        attempt: &Attempt,
        context: Context,
        budget: Budget,
    ) -> Result<AttemptResult, SolverError> {
        // The cases of a split share what one query would get.
        let cases = u32::try_from(attempt.queries.len()).unwrap_or(u32::MAX);
        let budget =
            if context == Context::Fresh { Budget(budget.0 / cases.max(1)) } else { budget };
        let options = CheckOptions { context, tactic: attempt.tactic, budget };
        for query in &attempt.queries {
            // Goals that differ can still share their cases, as the two readings of a rule do.
            let earlier =
                (cases > 1).then(|| self.memo(MemoKey::Case(Key::of([&*query.body]), options)));
            // An entry is set only by an `unsat`.
            if earlier.as_ref().is_some_and(|earlier| earlier.get().is_some()) {
                continue;
            }
            self.queries_sent.fetch_add(1, Ordering::Relaxed);
            let reply = match self.pool.check(query, options)? {
                (Answer::Unsat, _) => {
                    if let Some(earlier) = earlier {
                        earlier.get_or_init(|| true);
                    }
                    continue;
                }
                (Answer::Unknown, _) => return Ok(AttemptResult::GaveUp),
                (Answer::Sat, reply) => reply,
            };
            let found = query.values.read(&goal.terms, &reply);
            let found = found.ok_or_else(|| SolverError::Unexpected { said: quote(&reply) })?;
            return match (found.refutes(goal), attempt.exact) {
                (Some(true), _) | (None, true) => Ok(AttemptResult::Refuted(found)),
                (_, false) => Ok(AttemptResult::Spurious),
                (Some(false), true) => Err(SolverError::Contradicted { values: quote(&reply) }),
            };
        }
        Ok(AttemptResult::Proved)
    }

    fn encoding(&self) -> Exact {
        self.pool.dialect().encoding()
    }

    fn memo(&self, key: MemoKey) -> Arc<OnceLock<bool>> {
        self.memo.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }

    fn proof_key(&self, attempt: &Attempt) -> Key {
        self.key(attempt.route.name(), attempt)
    }

    /// The key of a fact about these queries. It takes in the very text that a route sends, so a
    /// change to a route or to an encoding cannot be hidden by an older proof.
    fn key(&self, tag: &str, attempt: &Attempt) -> Key {
        let queries = attempt.queries.iter().flat_map(|query| [query.logic, &query.body]);
        Key::of([self.pool.dialect().name(), self.pool.version(), tag].into_iter().chain(queries))
    }
}

/// The work on one goal.
struct ProofSearch<'a> {
    prover: &'a Prover,
    goal: &'a Goal,
    budget: Budget,
    /// Whether it is counted among the proofs that needed the solver.
    started: bool,
}

impl ProofSearch<'_> {
    /// Tries these routes, and then the plain query.
    fn run(mut self, routes: Vec<Attempt>) -> Result<Decision, SolverError> {
        let ProofSearch { prover, goal, .. } = self;
        let cached = |attempt: &Attempt| {
            let held = prover.cache.holds(prover.proof_key(attempt));
            held.then_some(Decision::Proved {
                route: attempt.route,
                cached: true,
                confirmed_by: None,
            })
        };
        let evaluated = |tries| {
            let found = search(goal, tries)?;
            Some(Decision::Refuted(Refutation::new(goal, found, Route::Evaluator)))
        };
        let sampled = |tries| if prover.plain { None } else { evaluated(tries) };
        let tries = if routes.len() > 1 { TRIES_IF_SPECIAL } else { FIRST_TRIES };
        if let Some(decision) = routes.iter().find_map(cached).or_else(|| sampled(tries)) {
            return Ok(decision);
        }
        let plain = Attempt::plain(goal, prover.encoding());
        if let Some(decision) = cached(&plain).filter(|_| !self.is_known_false()) {
            return Ok(decision);
        }

        let quick = Budget(QUICK.min(self.budget.0 / QUICK_SHARE));
        let mut unfinished = Vec::new();
        for attempt in &routes {
            match self.attempt(attempt, Context::Shared, quick)? {
                Some(Decision::GaveUp) if attempt.route != Route::BitBlast => {
                    unfinished.push(attempt);
                }
                // The plain query is bit-blasting's second turn.
                Some(Decision::GaveUp) | None => {}
                Some(decision) => return Ok(decision),
            }
        }
        if let Some(decision) = sampled(FURTHER_TRIES) {
            return Ok(decision);
        }
        for attempt in unfinished {
            match self.attempt(attempt, Context::Fresh, Budget(self.budget.0 / ROUTE_SHARE))? {
                Some(Decision::GaveUp) | None => {}
                Some(decision) => return Ok(decision),
            }
        }
        match self.attempt(&plain, Context::Fresh, self.budget)? {
            // Narrow widths may come next, and must not pass what the evaluator refutes.
            Some(Decision::GaveUp) | None if prover.plain => {
                Ok(evaluated(FURTHER_TRIES).unwrap_or(Decision::GaveUp))
            }
            decision => Ok(decision.unwrap_or(Decision::GaveUp)),
        }
    }

    /// Without routes the solver goes first, but its proof must not contradict the evaluator.
    /// With them that has had its turn before any query.
    fn is_known_false(&self) -> bool {
        self.prover.plain && search(self.goal, FIRST_TRIES).is_some()
    }

    /// `None` if the route cannot decide the goal with any budget.
    fn attempt(
        &mut self,
        attempt: &Attempt,
        context: Context,
        budget: Budget,
    ) -> Result<Option<Decision>, SolverError> {
        let ProofSearch { prover, goal, .. } = *self;
        if !attempt.queries.is_empty() && !std::mem::replace(&mut self.started, true) {
            prover.proofs_started.fetch_add(1, Ordering::Relaxed);
        }
        let route = attempt.route;
        Ok(match prover.ask(goal, attempt, context, budget)? {
            AttemptResult::Proved if self.is_known_false() => return Err(SolverError::Unsound),
            AttemptResult::Proved => {
                // A proof without queries has nothing to be known by, and costs nothing.
                if !attempt.queries.is_empty() {
                    prover.cache.keep(prover.proof_key(attempt));
                }
                Some(Decision::Proved { route, cached: false, confirmed_by: None })
            }
            AttemptResult::Refuted(found) => {
                Some(Decision::Refuted(Refutation::new(goal, found, route)))
            }
            AttemptResult::GaveUp => Some(Decision::GaveUp),
            AttemptResult::Spurious => None,
        })
    }
}
