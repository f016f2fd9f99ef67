//! Several reductions that take their steps together, so that they share each compilation.

use std::time::Duration;

use t27_gen::Trigger;
use t27_gen::shrink::Shrinker;
use t27_lang::{Ending, Fuel, Program};
use t27_oracle::{Case, Judgement, Limits, Opinion, Verdict};

use super::Disagreement;
use crate::engines::{Before, Engines};
use crate::error::Result;
use crate::fixture::Fixture;

/// Candidates a reduction and round. They then cost about as much as the compilation that they
/// are in. It is fixed, so that a result does not depend on what else was being reduced.
const CANDIDATES: usize = 64;

/// A candidate that a defect sends into an endless loop costs this much.
const SHORT_TIMEOUT: Duration = Duration::from_millis(250);

/// Even an emulator runs this many of the model's steps well within [`SHORT_TIMEOUT`].
const SHORT_RUN: Fuel = Fuel(1_000_000);

/// If an engine shows a disagreement on this, then there is nothing in any module to look for.
const EMPTY: &str = "module M;\ntest t {\n}\n";

/// Where a reduction got to.
pub(crate) struct Shrunk {
    pub(crate) program: Program,
    /// The engine's opinion of it, unless not even the original showed the disagreement again.
    pub(crate) seen: Option<Opinion>,
    /// Whether there was nothing left to try.
    pub(crate) minimal: bool,
}

/// Reductions under way, each with a tag of the caller's.
pub(crate) struct Lockstep<'a, T> {
    engines: &'a Engines,
    known: &'a [&'a Fixture],
    tasks: Vec<Task<T>>,
}

struct Task<T> {
    tag: T,
    disagreement: Disagreement,
    shrinker: Shrinker<'static>,
    is_short: bool,
    /// The engine's opinion of the shrinker's best. There is none before the first round.
    seen: Option<Opinion>,
}

impl<'a, T> Lockstep<'a, T> {
    /// No reduction will move onto a trigger of `known` that its original does not have.
    pub(crate) fn new(engines: &'a Engines, known: &'a [&'a Fixture]) -> Self {
        Self { engines, known, tasks: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.tasks.len()
    }

    /// The best module so far of each reduction.
    pub(crate) fn bests(&self) -> impl Iterator<Item = &Program> {
        self.tasks.iter().map(|task| task.shrinker.best())
    }

    pub(crate) fn add(&mut self, disagreement: Disagreement, tag: T) {
        let original = Program::parse(&disagreement.source).expect("it was a program's source");
        let foreign: Vec<Trigger> = (self.known.iter())
            .filter(|fixture| *fixture.engine() == disagreement.signature.engine)
            .filter(|fixture| !fixture.is_triggered_by(&original))
            .flat_map(|fixture| fixture.triggers().iter().cloned())
            .collect();
        let is_short = ends_soon(&original);
        let keep = move |candidate: &Program| {
            !foreign.iter().any(|trigger| trigger.matches(candidate))
                && (!is_short || ends_soon(candidate))
        };
        let shrinker = Shrinker::new(original, keep);
        self.tasks.push(Task { tag, disagreement, shrinker, is_short, seen: None });
    }

    /// Judges one batch of candidates, and gives the reductions that are over.
    pub(crate) fn round(&mut self) -> Result<Vec<(T, Shrunk)>> {
        let offers: Vec<Vec<Program>> = self.tasks.iter_mut().map(Task::offer).collect();
        let mut shown = self.judge(&offers)?.into_iter();
        let mut over = Vec::new();
        for (mut task, offer) in std::mem::take(&mut self.tasks).into_iter().zip(offers) {
            let shown: Vec<_> = shown.by_ref().take(offer.len()).collect();
            match task.learn(&offer, shown) {
                Some(shrunk) => over.push((task.tag, shrunk)),
                None => self.tasks.push(task),
            }
        }
        Ok(over)
    }

    /// The reductions that have had a round, as far as they got, the smallest first.
    pub(crate) fn cut_short(self) -> Vec<(T, Shrunk)> {
        let begun = self.tasks.into_iter().filter(|task| task.seen.is_some());
        let mut all: Vec<_> = begun.map(|task| (task.shrunk(false), task.tag)).collect();
        all.sort_by_key(|(shrunk, _)| shrunk.program.source().len());
        all.into_iter().map(|(shrunk, tag)| (tag, shrunk)).collect()
    }

    /// For each program of each offer, the engine's opinion if that is the disagreement looked for.
    fn judge(&self, offers: &[Vec<Program>]) -> Result<Vec<Option<Opinion>>> {
        let (wanted, cases): (Vec<&Disagreement>, Vec<Case>) = (self.tasks.iter().zip(offers))
            .flat_map(|(task, offer)| offer.iter().map(|program| (&task.disagreement, program)))
            .map(|(wanted, program)| {
                (wanted, Case::from(program.clone()).only_for(wanted.audience.clone()))
            })
            .unzip();
        let limits = self.limits();
        let shows = |(wanted, judgement): (&&Disagreement, Judgement)| {
            let same = Verdict::Differs(wanted.signature.clone());
            judgement.opinions.into_iter().find(|opinion| opinion.verdict == same)
        };
        let judged = self.engines.oracle.judge(&cases, limits)?;
        let mut shown: Vec<_> = wanted.iter().zip(judged).map(shows).collect();

        if let Some(baseline) = &self.engines.baseline {
            let (slots, cases): (Vec<_>, Vec<_>) = (shown.iter_mut().zip(cases).zip(wanted))
                .filter(|((shown, _), wanted)| wanted.introduced && shown.is_some())
                .map(|(pair, _)| pair)
                .unzip();
            for (slot, before) in slots.into_iter().zip(baseline.judge(&cases, limits)?) {
                slot.take_if(|now| Before::of(now, Some(&before)) != Before::Right);
            }
        }
        Ok(shown)
    }

    fn limits(&self) -> Limits {
        let limits = self.engines.limits;
        match self.tasks.iter().all(|task| task.is_short) {
            true => limits.with_timeout(limits.timeout.min(SHORT_TIMEOUT)),
            false => limits,
        }
    }
}

impl<T> Task<T> {
    /// The first offer starts with the original and the empty module, which test the predicate.
    fn offer(&mut self) -> Vec<Program> {
        let mut offer = Vec::new();
        if self.seen.is_none() {
            let empty = Program::parse(EMPTY).expect("an empty test is valid");
            offer.extend([self.shrinker.best().clone(), empty]);
        }
        offer.extend(self.shrinker.candidates(CANDIDATES));
        offer
    }

    /// Gives the result, if the reduction is over.
    fn learn(&mut self, offer: &[Program], mut shown: Vec<Option<Opinion>>) -> Option<Shrunk> {
        if self.seen.is_none() {
            self.seen = shown.remove(0);
            match (&self.seen, shown.remove(0)) {
                (None, _) => return Some(self.shrunk(false)),
                (_, None) => {}
                (_, seen) => {
                    return Some(Shrunk { program: offer[1].clone(), seen, minimal: true });
                }
            }
        }
        if shown.is_empty() {
            return Some(self.shrunk(true));
        }
        self.shrinker.report(&shown.iter().map(Option::is_some).collect::<Vec<_>>());
        let candidates = &offer[offer.len() - shown.len()..];
        let best = candidates.iter().position(|c| c.source() == self.shrinker.best().source());
        self.seen = best.and_then(|best| shown.swap_remove(best)).or(self.seen.take());
        None
    }

    fn shrunk(&self, minimal: bool) -> Shrunk {
        Shrunk { program: self.shrinker.best().clone(), seen: self.seen.clone(), minimal }
    }
}

fn ends_soon(program: &Program) -> bool {
    program.run(SHORT_RUN).iter().all(|run| run.ending != Ending::OutOfFuel)
}
