//! Running a batch of inputs, and keeping those that reach something new.
//!
//! The counters are read once for the whole batch. If a sought region has run, the inputs that
//! passed are [bisected](super::bisect), and each find is run alone, shortened and reported. Panics
//! are reported on the way, and a region that does not run again is set aside for a while.

use super::bisect::{Bisected, Changes, bisect, less};
use super::runner::{Measured, Outcome, Panic};
use super::{Scout, Stop, send};
use crate::wire::{self, Entry, Event, Record};

/// How many inputs that passed before are run again after a panic.
const WITNESSES: usize = 2;
/// The most runs spent on shortening one find.
const TRIM_RUNS: usize = 200;

/// Whether finds are shortened. The user's own files are proposed as they are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Finds {
    Trimmed,
    Whole,
}

/// What one input did, alone.
pub(super) struct Profile {
    pub(super) entry: Entry,
    pub(super) changes: Changes,
}

/// The scout, during one bisection.
struct Bisection<'a>(&'a mut Scout, Finds);

impl Bisected for Bisection<'_> {
    type Error = Stop;

    fn is_sought(&self, expr: u32) -> bool {
        self.0.pool.is_sought(expr)
    }

    fn measure_again(&mut self, changes: &Changes, inputs: &[&[u8]]) -> Result<Changes, Stop> {
        self.0.measure_again(changes, inputs)
    }

    fn isolated(&mut self, input: &[u8]) -> Result<(), Stop> {
        self.0.try_alone(input, self.1).map(drop)
    }
}

impl Scout {
    /// Runs the inputs, and keeps those that reach an expression first. Says whether any seemed to.
    pub(super) fn evaluate(&mut self, inputs: &[&[u8]], finds: Finds) -> Result<bool, Stop> {
        if let [input] = inputs {
            return self.try_alone(input, finds);
        }
        let watch_list = self.sought();
        let Measured { outcomes, mut changes } = self.runner.measure(&watch_list, inputs)?;
        self.report_panics(inputs, &outcomes)?;
        if changes.is_empty() {
            return Ok(false);
        }
        let those = |passed: bool| -> Vec<&[u8]> {
            let judged = inputs.iter().zip(&outcomes);
            judged.filter(|(_, o)| (**o == Outcome::Passed) == passed).map(|(i, _)| *i).collect()
        };
        let (passed, others) = (those(true), those(false));
        // What the others reached does not count, and a run cut short even makes counts lie.
        let by_all = changes.clone();
        if others.len() > passed.len() {
            changes = self.measure_again(&changes, &passed)?;
        } else if !others.is_empty() {
            changes = less(&changes, &self.measure_again(&changes, &others)?);
        }
        self.report_new_ways(inputs, &outcomes, less(&by_all, &changes))?;
        changes.retain(|&(_, count)| count > 0);
        bisect(&mut Bisection(self, finds), &passed, changes.clone())?;
        self.report_vanished(&passed, &changes)?;
        Ok(!changes.is_empty())
    }

    /// The outcomes are known. Should one differ, the runner itself tells a panic of a new kind.
    fn measure_again(&mut self, changes: &Changes, inputs: &[&[u8]]) -> Result<Changes, Stop> {
        let watch_list =
            self.runner.counters.narrow_watch_list(changes.iter().map(|&(expr, _)| expr));
        Ok(self.runner.measure(&watch_list, inputs)?.changes)
    }

    fn try_alone(&mut self, input: &[u8], finds: Finds) -> Result<bool, Stop> {
        match self.profile(input)? {
            Some(profile) => self.consider(profile.entry, finds),
            None => Ok(false),
        }
    }

    /// Keeps an input that has run alone, if it reached something new or set a record.
    pub(super) fn consider(&mut self, mut entry: Entry, finds: Finds) -> Result<bool, Stop> {
        let mut new: Vec<u32> = self.new_exprs(&entry).collect();
        if new.is_empty() && entry.records.is_empty() {
            return Ok(false);
        }
        if finds == Finds::Trimmed && !new.is_empty() && !self.generator.has_hooks() {
            match self.trim(&entry.input, &new) {
                Ok(Some(short))
                    if new.iter().all(|expr| short.exprs.binary_search(expr).is_ok()) =>
                {
                    new = self.new_exprs(&short).collect();
                    entry = short;
                }
                Ok(_) | Err(Stop::Spent) => {}
                Err(stop) => return Err(stop),
            }
        }
        // The host hears first: a find that only the journal knew of would never be confirmed.
        // Only a region can be a point, and so be worth an end of the search.
        if new.first().is_some_and(|&expr| expr < self.first_edge) {
            (self.has_news, self.dry_effort) = (true, 0);
        }
        let further = entry.records.iter().map(|record| record.expr).collect();
        send(&mut self.events, &Event::Found { input: entry.input.clone(), exprs: new, further })?;
        self.keep(entry)?;
        Ok(true)
    }

    fn new_exprs(&self, entry: &Entry) -> impl Iterator<Item = u32> {
        entry.exprs.iter().copied().filter(|&expr| self.pool.is_sought(expr))
    }

    /// All that an input reaches, if it passes.
    pub(super) fn profile(&mut self, input: &[u8]) -> Result<Option<Profile>, Stop> {
        self.runner.counters.mark(&self.everything)?;
        let before = self.runner.counters.sum();
        let Measured { outcomes, mut changes } = self.runner.measure(&self.everything, &[input])?;
        let cost = self.runner.counters.sum().wrapping_sub(before);
        self.climb.note_run(cost + input.len() as u64);
        self.report_panics(&[input], &outcomes)?;
        if outcomes != [Outcome::Passed] {
            return Ok(None);
        }
        changes.retain(|&(expr, count)| count > 0 && !self.pool.is_resting(expr));
        let counts = changes.iter().map(|&(expr, count)| Record { expr, count: count as u64 });
        let records = counts.filter(|it| self.pool.is_record(it.expr, it.count)).collect();
        let exprs = changes.iter().map(|&(expr, _)| expr).collect();
        Ok(Some(Profile { entry: Entry { input: input.to_vec(), exprs, records, cost }, changes }))
    }

    /// Deletes ever smaller parts of `input`, as long as it still reaches `expressions`.
    fn trim(&mut self, input: &[u8], exprs: &[u32]) -> Result<Option<Entry>, Stop> {
        let watch_list = self.runner.counters.narrow_watch_list(exprs.iter().copied());
        let mut best = input.to_vec();
        let (mut size, mut end) = (best.len().div_ceil(2), best.len());
        for _ in 0..TRIM_RUNS {
            if end == 0 {
                (size, end) = (size / 2, best.len());
            }
            if size == 0 || end == 0 {
                break;
            }
            let start = end.saturating_sub(size);
            let shorter = [&best[..start], &best[end..]].concat();
            end = start;
            if self.generator.avoids(&shorter) {
                continue;
            }
            let Measured { outcomes, changes } = self.runner.measure(&watch_list, &[&shorter])?;
            self.report_panics(&[&shorter], &outcomes)?;
            let reached = changes.iter().filter(|(_, count)| *count > 0).count();
            if outcomes == [Outcome::Passed] && reached == exprs.len() {
                best = shorter;
            }
        }
        if best.len() < input.len() {
            Ok(self.profile(&best)?.map(|it| it.entry))
        } else {
            Ok(None)
        }
    }

    fn report_panics(&mut self, inputs: &[&[u8]], outcomes: &[Outcome]) -> Result<(), Stop> {
        let mut panics = inputs.iter().zip(outcomes).filter_map(|(input, outcome)| match outcome {
            Outcome::Panicked(panic) => Some((input, panic)),
            _ => None,
        });
        let Some((input, panic)) = panics.next() else { return Ok(()) };
        self.report_panic(input, panic)?;
        // The first panic may have poisoned a lock, and the others may be its echoes.
        for _ in 0..WITNESSES {
            let Some(witness) = self.pool.any(&mut self.random) else { break };
            match self.runner.run(&[&witness.input]) {
                Ok(outcomes) if matches!(outcomes[..], [Outcome::Panicked(_)]) => {
                    return Err(Stop::Poisoned);
                }
                Ok(_) => {}
                Err(Stop::Spent) => break,
                Err(stop) => return Err(stop),
            }
        }
        panics.try_for_each(|(input, panic)| self.report_panic(input, panic))
    }

    /// Few of the panics at one place are reported. But one that ran code which no input ran before
    /// may have come through another caller. `changes` are those of the inputs that did not pass.
    fn report_new_ways(
        &mut self,
        inputs: &[&[u8]],
        outcomes: &[Outcome],
        mut changes: Changes,
    ) -> Result<(), Stop> {
        changes.retain(|&(expr, _)| expr < self.first_edge);
        changes.retain(|&(expr, count)| count > 0 && self.reached_in_vain.insert(expr));
        for (input, outcome) in inputs.iter().zip(outcomes) {
            if let (Outcome::Panicked(panic), false) = (outcome, changes.is_empty()) {
                let (own, before) = (self.measure_again(&changes, &[input])?, changes.len());
                changes.retain(|&(expr, _)| !own.iter().any(|it| it.0 == expr && it.1 > 0));
                if changes.len() < before {
                    self.tell(&panic.event(input))?;
                }
            }
        }
        Ok(())
    }

    fn report_panic(&mut self, input: &[u8], panic: &Panic) -> Result<(), Stop> {
        let site = panic.site(self.sites.len(), |it| self.sites.contains_key(it));
        let count = self.sites.entry(site).or_default();
        *count += 1;
        if wire::is_reported(*count) {
            self.tell(&panic.event(input))?;
        }
        panic.later.iter().try_for_each(|later| self.report_panic(input, later))
    }

    /// Lazy initialisation, a thread or chance reached these expressions. They rest, so that they
    /// do not set off a bisection in each batch.
    fn report_vanished(&mut self, inputs: &[&[u8]], changes: &Changes) -> Result<(), Stop> {
        let mut exprs = Vec::new();
        for &(expr, _) in changes {
            if self.pool.is_sought(expr) {
                let misses = self.vanishings.entry(expr).or_default();
                *misses += 1;
                exprs.extend((*misses == 1).then_some(expr));
                self.pool.rest(expr, *misses, self.runner.total.runs);
                self.sought = None;
            }
        }
        if !exprs.is_empty() {
            let inputs = inputs.iter().map(|input| input.to_vec()).collect();
            self.tell(&Event::Vanished { inputs, exprs })?;
        }
        Ok(())
    }
}
