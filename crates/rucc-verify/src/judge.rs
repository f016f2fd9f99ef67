//! From one rule to its verdict.

use std::time::{Duration, Instant};

use rule_lang::{Elaborated, Model, Rule, elaborate, elaborate_at};

use crate::counterexample::Reading;
use crate::goal::Goal;
use crate::prove::{Settled, guard_has_witness, settle};
use crate::solver::Effort;
use crate::{Answer, Counterexample, Outcome, Route, Solver, SolverError};
use crate::{Undecided, Verdict, Widths};

/// What a `bounded` rule gets at its own width. Its author expects the solver to give up, and
/// every run pays for that.
const BEFORE_NARROWING: Duration = Duration::from_secs(10);

pub(crate) fn judge(rule: &Rule, model: &Model, solver: &Solver) -> Outcome {
    let started = Instant::now();
    let mut judge = Judge { rule, model, solver, route: None, cached: false };
    let verdict = judge.verdict();
    let settled = verdict.is_accepted() || matches!(verdict, Verdict::Refuted(_));
    Outcome {
        span: rule.span().clone(),
        route: judge.route.filter(|_| settled),
        cached: judge.cached && verdict.is_accepted(),
        has_bounded_clause: rule.bounded().is_some(),
        verdict,
        time: started.elapsed(),
    }
}

struct Judge<'a> {
    rule: &'a Rule,
    model: &'a Model,
    solver: &'a Solver,
    /// What settled the last question.
    route: Option<Route>,
    cached: bool,
}

impl Judge<'_> {
    fn verdict(&mut self) -> Verdict {
        let widths = self.rule.bounded().map(|_| Widths::below(self.rule.width()));
        let effort = match widths {
            Some(Some(_)) => self.solver.timeout.min(BEFORE_NARROWING),
            _ => self.solver.timeout,
        };
        match (self.at(None, Effort(effort)), widths) {
            (Verdict::GaveUp(Undecided::NotBounded), Some(Some(widths))) => self.narrowed(widths),
            (Verdict::GaveUp(Undecided::NotBounded), Some(None)) => {
                Verdict::GaveUp(Undecided::NothingNarrower)
            }
            (verdict, _) => verdict,
        }
    }

    fn narrowed(&mut self, widths: Widths) -> Verdict {
        for &width in widths.as_slice() {
            match self.at(Some(width), Effort(self.solver.timeout)) {
                Verdict::Discharged => {}
                Verdict::GaveUp(_) => return Verdict::GaveUp(Undecided::AlsoAt(width)),
                Verdict::Vacuous => return Verdict::GaveUp(Undecided::GuardEmptyAt(width)),
                refused => return refused,
            }
        }
        Verdict::Bounded(widths)
    }

    /// The verdict at one width, were there no `bounded` clause.
    fn at(&mut self, narrow: Option<u32>, effort: Effort) -> Verdict {
        let elaborated = match narrow {
            Some(width) => elaborate_at(self.rule, self.model, width),
            None => elaborate(self.rule, self.model),
        };
        match elaborated {
            Ok(rule) => self.prove(&rule, narrow, effort).unwrap_or_else(Verdict::Error),
            Err(rule_lang::Error::Refused(reasons)) => Verdict::Invalid(reasons),
            Err(other) => unreachable!("elaboration reads no file and no values: {other}"),
        }
    }

    fn prove(
        &mut self,
        rule: &Elaborated,
        narrow: Option<u32>,
        effort: Effort,
    ) -> Result<Verdict, SolverError> {
        let goal = Goal::of(rule);
        if rule.guard().is_some() {
            match guard_has_witness(self.solver, &goal, Effort(self.solver.timeout))? {
                Answer::Sat => {}
                Answer::Unsat => return Ok(Verdict::Vacuous),
                Answer::Unknown => return Ok(Verdict::GaveUp(Undecided::Guard)),
            }
        }
        let exact = Reading { narrow_width: narrow, wrapping: false };
        let verdict = self.reading(rule, &goal, exact, effort)?;
        // The guard of the other reading may be empty: it is not the one that the compiler runs.
        // It is asked after giving up too, lest narrow widths pass a rule that it refutes.
        let (Verdict::Discharged | Verdict::GaveUp(_), Some(other)) =
            (&verdict, rule.bitvector_reading())
        else {
            return Ok(verdict);
        };
        let (route, cached) = (self.route, self.cached);
        let wrapping = Reading { wrapping: true, ..exact };
        let whole = Goal::of(other);
        let rest = if self.solver.plain { whole } else { whole.beyond(&goal) };
        let second = self.reading(other, &rest, wrapping, effort)?;
        if !second.is_accepted() {
            return Ok(second);
        }
        if route != Some(Route::SameTerm) {
            let free = matches!(self.route, Some(Route::SameTerm | Route::SameQuery));
            (self.route, self.cached) = (route, cached && (self.cached || free));
        }
        Ok(verdict)
    }

    fn reading(
        &mut self,
        rule: &Elaborated,
        goal: &Goal,
        reading: Reading,
        effort: Effort,
    ) -> Result<Verdict, SolverError> {
        Ok(match settle(self.solver, goal, effort)? {
            Settled::Proved { route, cached } => {
                (self.route, self.cached) = (Some(route), cached);
                Verdict::Discharged
            }
            Settled::Refuted { route, by } => {
                self.route = Some(route);
                Verdict::Refuted(Box::new(Counterexample::new(rule, goal, by, reading)))
            }
            Settled::GaveUp => Verdict::GaveUp(Undecided::NotBounded),
        })
    }
}
