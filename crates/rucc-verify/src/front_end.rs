//! The front end for rule files: from one rule to its goals, and from their decisions to a verdict.
//!
//! A rule makes one [`Goal`] for each reading of its guard and computed operands, and both must be
//! proved. If the solver gives up on a rule with a `bounded` clause, the same is done at narrow
//! widths. All that is particular to rules is here: the prover sees only the goals.

use std::time::{Duration, Instant};

use rule_lang::{Diagnostic, Elaborated, Model, Rule, Usage, elaborate, elaborate_at};
use smt_terms::{Op, Value};

use crate::advice::{needless_tests, suggested_test};
use crate::counterexample::{Counterexample, Reading};
use crate::decision::{Decision, Refutation};
use crate::error::Error;
use crate::goal::Goal;
use crate::pool::{Answer, Budget, Dialect, SolverError};
use crate::prover::Prover;
use crate::routes::{self, Attempt, Route};
use crate::smt::{Exact, encode};
use crate::verdict::{Outcome, Undecided, Verdict};
use crate::widths::Widths;

/// What a `bounded` rule gets at its own width. Its author expects the solver to give up, and
/// every run pays for that.
const BEFORE_NARROWING: Duration = Duration::from_secs(10);

const STALE_LOAD: &str = "a load may miss an earlier store to its byte, as `(mem)` is the memory \
    before the rule: load first, load from the memory that the store gives, or keep the addresses \
    apart with a guard";

/// A script in standard SMT-LIB whose answer is `unsat` if the rule holds at its own width, in
/// both readings of its guard and computed operands.
///
/// That alone is no proof: it is also `unsat` if nothing satisfies the guard, which
/// [`verify`](crate::verify) refuses.
pub fn query(rule: &Rule, model: &Model) -> Result<String, Error> {
    Ok(script(&elaborate(rule, model)?))
}

/// Like [`query`], with every width in the rule scaled so that its own becomes `width`.
pub fn query_at(rule: &Rule, model: &Model, width: u32) -> Result<String, Error> {
    if width == rule.width() {
        return query(rule, model);
    }
    Ok(script(&elaborate_at(rule, model, width)?))
}

/// The queries that `route` sends to z3 for the rule at `width`, as one script, or a comment if it
/// sends none. They prove the rule if all are `unsat`. A `sat` may be no counterexample.
pub fn query_by(rule: &Rule, model: &Model, width: u32, route: Route) -> Result<String, Error> {
    let rule = elaborate_at(rule, model, width)?;
    let first = goal_of(&rule);
    let second = rule.bitvector_reading().map(|other| goal_of(other).beyond(&first));
    let mut scripts = Vec::new();
    for (goal, reading) in [Some(first), second].into_iter().flatten().zip(["exact", "wrapping"]) {
        let normal = routes::normalized(&goal);
        let mut attempts = routes::special(&normal, Exact::Z3);
        attempts.extend([Attempt::bit_blast(&normal, Exact::Z3), Attempt::plain(&goal, Exact::Z3)]);
        attempts.retain(|it| it.route == route && !it.queries.is_empty());
        if attempts.is_empty() {
            scripts.push(format!("; {route} sends nothing for the {reading} reading\n"));
        }
        for Attempt { queries, tactic, .. } in attempts {
            let check = Dialect::Z3.check(tactic);
            scripts.extend(
                queries.iter().map(|it| format!("(set-logic {})\n{}{check}", it.logic, it.body)),
            );
        }
    }
    Ok(legend(&rule) + &scripts.join("(reset)\n"))
}

fn legend(rule: &Elaborated) -> String {
    // A name holds no line break, so it cannot get out of its comment.
    let names = rule.terms().variables().iter().enumerate();
    names.map(|(n, v)| format!("; v{n} is {}\n", v.name())).collect()
}

fn script(rule: &Elaborated) -> String {
    let goal = goal_of(rule);
    let both = rule.bitvector_reading().map(|other| goal.and(&goal_of(other)));
    legend(rule) + &encode(&both.unwrap_or(goal), &Exact::Portable).script()
}

/// Both obligations of a rule. The terms keep the ids that they have in `rule`.
fn goal_of(rule: &Elaborated) -> Goal {
    let mut terms = rule.terms().clone();
    let claim = terms.build(Op::And, &[rule.agreement(), rule.claim()]);
    Goal::new(terms, rule.guard(), claim).expect("elaboration has checked the sorts and widths")
}

/// `goal`, for only the values at which its proof shows something. `None` if that is all.
///
/// Those are where the pattern has a value, and at the rule's own width also where it traps. A
/// narrow width stands for the values of a wider one, so traps alone show nothing there.
fn where_binding(rule: &Elaborated, goal: &Goal, is_narrow: bool) -> Option<Goal> {
    let pattern = rule.refinement().endings[0];
    let traps = pattern.trap.map(|[traps, _]| traps);
    let mut excuses = pattern.poison.into_iter().chain(traps.filter(|_| is_narrow));
    let (first, mut goal) = (excuses.next()?, goal.clone());
    let excused = excuses.fold(first, |any, other| goal.terms.build(Op::Or, &[any, other]));
    let mut binding = goal.terms.build(Op::Not, &[excused]);
    if let (Some(traps), false) = (traps, is_narrow) {
        binding = goal.terms.build(Op::Or, &[traps, binding]);
    }
    goal.guard = goal.terms.build(Op::And, &[goal.guard, binding]);
    Some(goal)
}

/// Whether these values show only that the rule's terms are not what a machine would compute.
fn loads_stale_byte(rule: &Elaborated, found: &Refutation) -> bool {
    rule.refinement().loads.is_some_and(|it| matches!(found.value(it), Some(Value::Bool(false))))
}

pub(crate) fn check_rule(rule: &Rule, model: &Model, prover: &Prover) -> (Outcome, Usage) {
    let started = Instant::now();
    let mut check = RuleCheck::new(rule, model, prover);
    let mut verdict = check.verdict();
    let prove = |variant: &Rule, time: Duration| {
        RuleCheck::new(variant, model, prover).at(None, Budget(time.min(prover.pool.timeout())))
    };
    let (mut needless, mut suggested) = (Vec::new(), None);
    match verdict {
        Verdict::Discharged if prover.finds_needless_tests => match needless_tests(rule, prove) {
            Ok(tests) => needless = tests,
            Err(error) => verdict = Verdict::Error(error),
        },
        // `--plain` is to ask the rule's own query, and no other.
        Verdict::Refuted(ref found) if !prover.plain => match suggested_test(rule, found, prove) {
            Ok(test) => suggested = test,
            // Nobody asked for it, and the counterexample stands without it.
            Err(error) => {
                let warning = || format!("a guard could not be sought for a refuted rule: {error}");
                prover.lost_advice.get_or_init(warning);
            }
        },
        _ => {}
    }
    let decided = verdict.is_accepted() || matches!(verdict, Verdict::Refuted(_));
    let outcome = Outcome {
        span: rule.span().clone(),
        instance: rule.instance().map(Into::into),
        route: check.route.filter(|_| decided),
        cached: check.cached && verdict.is_accepted(),
        confirmed_by: check.confirmed_by.filter(|_| verdict.is_accepted()),
        needless_tests: needless,
        suggested_test: suggested,
        has_bounded_clause: rule.bounded().is_some(),
        verdict,
        time: started.elapsed(),
    };
    (outcome, check.usage)
}

struct RuleCheck<'a> {
    rule: &'a Rule,
    model: &'a Model,
    prover: &'a Prover,
    /// What decided the last goal.
    route: Option<Route>,
    cached: bool,
    /// `None` once a goal is proved and not confirmed. Any route says more than the plain query.
    confirmed_by: Option<Route>,
    usage: Usage,
}

impl<'a> RuleCheck<'a> {
    fn new(rule: &'a Rule, model: &'a Model, prover: &'a Prover) -> Self {
        let (confirmed_by, usage) = (Some(Route::Plain), Usage::default());
        RuleCheck { rule, model, prover, route: None, cached: false, confirmed_by, usage }
    }

    fn verdict(&mut self) -> Verdict {
        let widths = self.rule.bounded().map(|_| Widths::below(self.rule.width()));
        let budget = match widths {
            Some(Some(_)) => self.prover.pool.timeout().min(BEFORE_NARROWING),
            _ => self.prover.pool.timeout(),
        };
        match (self.at(None, Budget(budget)), widths) {
            (Verdict::GaveUp(Undecided::NotBounded), Some(Some(widths))) => self.narrowed(widths),
            (Verdict::GaveUp(Undecided::NotBounded), Some(None)) => {
                Verdict::GaveUp(Undecided::NothingNarrower)
            }
            (verdict, _) => verdict,
        }
    }

    fn narrowed(&mut self, widths: Widths) -> Verdict {
        for &width in widths.as_slice() {
            match self.at(Some(width), self.prover.full_budget()) {
                Verdict::Discharged => {}
                Verdict::AlwaysPoison => return Verdict::GaveUp(Undecided::NoValueAt(width)),
                Verdict::GaveUp(_) => {
                    return Verdict::GaveUp(Undecided::AlsoAt(width));
                }
                Verdict::Vacuous => return Verdict::GaveUp(Undecided::GuardEmptyAt(width)),
                refused => return refused,
            }
        }
        Verdict::Bounded(widths)
    }

    /// The verdict at one width, were there no `bounded` clause.
    fn at(&mut self, narrow: Option<u32>, budget: Budget) -> Verdict {
        let elaborated = match narrow {
            Some(width) => elaborate_at(self.rule, self.model, width),
            None => elaborate(self.rule, self.model),
        };
        match elaborated {
            Ok(rule) => {
                if narrow.is_none() {
                    self.usage = rule.usage().clone();
                }
                self.prove(&rule, narrow, budget).unwrap_or_else(Verdict::Error)
            }
            Err(rule_lang::Error::Refused(reasons)) => Verdict::Invalid(reasons),
            Err(other) => unreachable!("elaboration reads no file and no values: {other}"),
        }
    }

    fn prove(
        &mut self,
        rule: &Elaborated,
        narrow: Option<u32>,
        budget: Budget,
    ) -> Result<Verdict, SolverError> {
        let goal = goal_of(rule);
        let exact = Reading { narrow_width: narrow, wrapping: false };
        let verdict = self.record(rule, exact, self.prover.prove(&goal, budget)?);
        if let (Verdict::Discharged, Some(binding)) =
            (&verdict, where_binding(rule, &goal, narrow.is_some()))
        {
            match self.prover.guard_is_satisfiable(&binding)? {
                Answer::Sat => {}
                Answer::Unsat => return Ok(Verdict::AlwaysPoison),
                Answer::Unknown => return Ok(Verdict::GaveUp(Undecided::Guard)),
            }
        }
        // The guard of the other reading may be empty: it is not the one that the compiler runs.
        // It is asked after giving up too, lest narrow widths pass a rule that it refutes.
        let (Verdict::Discharged | Verdict::GaveUp(Undecided::NotBounded), Some(other)) =
            (&verdict, rule.bitvector_reading())
        else {
            return Ok(verdict);
        };
        let (route, cached) = (self.route, self.cached);
        let wrapping = Reading { wrapping: true, ..exact };
        let whole = goal_of(other);
        let rest = if self.prover.plain { whole } else { whole.beyond(&goal) };
        let second = self.record(other, wrapping, self.prover.prove_claim(&rest, budget)?);
        if !second.is_accepted() {
            return Ok(second);
        }
        if route != Some(Route::SameTerm) {
            let free = matches!(self.route, Some(Route::SameTerm | Route::SameQuery));
            (self.route, self.cached) = (route, cached && (self.cached || free));
        }
        Ok(verdict)
    }

    /// The verdict on one reading. It notes the route that led there.
    fn record(&mut self, rule: &Elaborated, reading: Reading, decision: Decision) -> Verdict {
        match decision {
            Decision::Proved { route, cached, confirmed_by } => {
                let both = self.confirmed_by.zip(confirmed_by);
                self.confirmed_by =
                    both.map(|(old, new)| if old == Route::Plain { new } else { old });
                (self.route, self.cached) = (Some(route), cached);
                Verdict::Discharged
            }
            Decision::Refuted(found) if loads_stale_byte(rule, &found) => {
                Verdict::Invalid(vec![Diagnostic::new(self.rule.span(), STALE_LOAD)])
            }
            Decision::Refuted(found) => {
                self.route = Some(found.route());
                Verdict::Refuted(Box::new(Counterexample::new(rule, &found, reading)))
            }
            Decision::Vacuous => Verdict::Vacuous,
            Decision::GaveUpOnGuard => Verdict::GaveUp(Undecided::Guard),
            Decision::GaveUp => Verdict::GaveUp(Undecided::NotBounded),
        }
    }
}
