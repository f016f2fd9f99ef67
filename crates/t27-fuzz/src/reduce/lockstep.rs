//! Several reductions that take their steps together, so that they share each compilation.
//!
//! To start a compiler costs more than a round's candidates do. So each reduction offers a fixed
//! number of candidates, all are judged as one batch, and each hears which of its own kept the
//! disagreement.

use std::time::Duration;

use t27_gen::Trigger;
use t27_gen::shrink::Shrinker;
use t27_lang::{Ending, Fuel, Program};
use t27_oracle::{Case, Limits, Opinion, Outcome, Signature, Symptom, TestEnd, Verdict};

use super::Disagreement;
use crate::engines::{Before, Engines};
use crate::error::Result;
use crate::fixture::Fixture;
use crate::workers;

/// Candidates a reduction and round. They then cost about as much as the compilation that they
/// are in. It is fixed, so that a result does not depend on what else was being reduced.
const CANDIDATES: usize = 64;

/// A candidate that a defect sends into an endless loop costs this much.
const SHORT_TIMEOUT: Duration = Duration::from_millis(250);

/// Even an emulator runs this many of the model's steps well within [`SHORT_TIMEOUT`].
const SHORT_RUN: Fuel = Fuel(1_000_000);

/// The CPU time to make a round's candidates, for any module and for each of its bytes. That is some
/// fifty times what a generated case takes.
const STEP_TIME: (Duration, Duration) = (Duration::from_secs(10), Duration::from_millis(1));

/// A variant is close up to this many times the reduced module's bytes. A larger one may well fail
/// by another defect.
const CLOSE: usize = 2;

/// A module that has more lines than this after so many rounds is stalled. Nearly any edit loses its
/// failure, as with a fault in allocating registers, and to finish would cost a hundred reductions.
const STALLED: (usize, usize) = (30, 14);

/// If an engine shows a disagreement on this, then there is nothing in any module to look for.
const EMPTY: &str = "module M;\ntest t {\n}\n";

/// Where a reduction got to.
pub(crate) struct Reduced {
    pub(crate) program: Program,
    /// The engine's opinion of it, unless not even the original showed the disagreement again.
    pub(crate) seen: Option<Opinion>,
    /// Whether there was nothing left to try.
    pub(crate) minimal: bool,
    /// The rounds that it took.
    pub(crate) rounds: usize,
    /// The candidates that were not much larger than it, and either failed alike or passed.
    pub(crate) variants: Vec<Variant>,
}

impl Reduced {
    pub(crate) fn is_stalled(&self) -> bool {
        let (lines, rounds) = STALLED;
        self.rounds >= rounds && self.program.source().lines().count() > lines
    }
}

/// A candidate, as evidence of what the disagreement takes.
pub(crate) struct Variant {
    pub(crate) source: String,
    pub(crate) fails: bool,
}

/// What an engine made of a candidate.
#[derive(Clone)]
enum Shown {
    /// The disagreement that is looked for.
    Same(Opinion),
    /// It passes, though it [could have](could_show) shown that.
    Agreement,
    Other,
}

impl Shown {
    fn opinion(self) -> Option<Opinion> {
        if let Self::Same(opinion) = self { Some(opinion) } else { None }
    }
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
    is_short: bool,
    /// The triggers that no candidate may match.
    other_triggers: Vec<Trigger>,
    /// There is none until the first round has tested the predicate.
    shrinker: Option<Shrinker<'static>>,
    /// What the next round judges.
    candidates: Vec<Program>,
    best: Reduced,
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
        self.tasks.iter().map(|task| &task.best.program)
    }

    pub(crate) fn add(&mut self, disagreement: Disagreement, tag: T) {
        let original = Program::parse(&disagreement.source).expect("it was a program's source");
        let other_triggers = (self.known.iter())
            .filter(|fixture| *fixture.engine() == disagreement.signature.engine)
            .filter(|fixture| !fixture.is_triggered_by(&original))
            .flat_map(|fixture| fixture.triggers().iter().cloned())
            .collect();
        self.tasks.push(Task {
            tag,
            disagreement,
            is_short: ends_soon(&original),
            other_triggers,
            shrinker: None,
            candidates: vec![
                original.clone(),
                Program::parse(EMPTY).expect("an empty test is valid"),
            ],
            best: Reduced {
                program: original,
                seen: None,
                minimal: false,
                rounds: 0,
                variants: Vec::new(),
            },
        });
    }

    /// Judges one batch of candidates, and gives the reductions that are over.
    pub(crate) fn round(&mut self) -> Result<Vec<(T, Reduced)>> {
        // Each gets its own timeout, so that no result depends on what else was being reduced.
        for is_short in [true, false] {
            let tasks = self.tasks.iter().filter(|task| task.is_short == is_short);
            let mut shown = self.judge(tasks, self.limits(is_short))?.into_iter();
            for task in self.tasks.iter_mut().filter(|task| task.is_short == is_short) {
                task.learn(shown.by_ref().take(task.candidates.len()).collect())?;
            }
        }
        let over = self.tasks.extract_if(.., |task| task.candidates.is_empty());
        Ok(over.map(|task| (task.tag, task.best)).collect())
    }

    /// Ends the reductions that are stalled, and gives them.
    pub(crate) fn take_stalled(&mut self) -> Vec<(T, Reduced)> {
        let stalled = self.tasks.extract_if(.., |task| task.best.is_stalled());
        stalled.map(|task| (task.tag, task.best)).collect()
    }

    /// The reductions that have had a round, as far as they got, the smallest first. The
    /// others stay unreduced.
    pub(crate) fn cut_short(self) -> Vec<(T, Reduced)> {
        let begun = self.tasks.into_iter().filter(|task| task.best.seen.is_some());
        let mut all: Vec<_> = begun.map(|task| (task.tag, task.best)).collect();
        all.sort_by_key(|(_, best)| best.program.source().len());
        all
    }

    /// What the engine makes of each program of each task.
    fn judge<'t>(
        &self,
        tasks: impl Iterator<Item = &'t Task<T>>,
        limits: Limits,
    ) -> Result<Vec<Shown>>
    where
        T: 't,
    {
        let (mut wanted, mut programs, mut cases) = (Vec::new(), Vec::new(), Vec::new());
        for Task { disagreement, candidates, .. } in tasks {
            for program in candidates {
                wanted.push(disagreement);
                programs.push(program);
                let case = Case::from(program.clone()).only_for(disagreement.audience.clone());
                let is_refusal = disagreement.signature.class.is_rejection();
                cases.push(if is_refusal { case.doubtful() } else { case });
            }
        }
        if cases.is_empty() {
            return Ok(Vec::new());
        }
        let judged = self.engines.oracle.judge(&cases, limits)?;
        let mut shown = Vec::new();
        for ((wanted, program), judgement) in wanted.iter().zip(programs).zip(judged) {
            let same = Verdict::Differs(wanted.signature.clone());
            let could_fail = could_show(&wanted.signature, &judgement.model);
            let (same, others): (Vec<_>, Vec<_>) =
                judgement.opinions.into_iter().partition(|opinion| opinion.verdict == same);
            // A candidate is no case of the run. Unless a compiler dies of it, one that does
            // anything else is only not the next step.
            others.iter().try_for_each(|own| self.engines.note_death(own, program, self.known))?;
            shown.push(match same.into_iter().next() {
                Some(opinion) => Shown::Same(opinion),
                None if could_fail && others.iter().all(|own| own.verdict == Verdict::Agrees) => {
                    Shown::Agreement
                }
                None => Shown::Other,
            });
        }

        if let Some(baseline) = &self.engines.earlier {
            let (slots, cases): (Vec<_>, Vec<_>) = (shown.iter_mut().zip(cases).zip(wanted))
                .filter(|((shown, _), wanted)| wanted.introduced && matches!(shown, Shown::Same(_)))
                .map(|(pair, _)| pair)
                .unzip();
            for (slot, before) in slots.into_iter().zip(baseline.judge(&cases, limits)?) {
                if matches!(slot, Shown::Same(now) if Before::of(now, Some(&before)) != Before::Right)
                {
                    *slot = Shown::Other;
                }
            }
        }
        Ok(shown)
    }

    fn limits(&self, is_short: bool) -> Limits {
        let limits = self.engines.limits;
        match is_short {
            true => limits.with_timeout(limits.timeout.min(SHORT_TIMEOUT)),
            false => limits,
        }
    }
}

impl<T> Task<T> {
    /// Takes the verdicts on the candidates, and makes the next. There are none
    /// if the reduction is over.
    fn learn(&mut self, shown: Vec<Shown>) -> Result<()> {
        let mut judged = std::mem::take(&mut self.candidates);
        self.best.rounds += 1;
        let most = CLOSE * self.best.program.source().len();
        let telling = judged.iter().zip(&shown).filter(|(_, shown)| !matches!(shown, Shown::Other));
        self.best.variants.extend(telling.map(|(program, shown)| Variant {
            source: program.source().to_owned(),
            fails: matches!(shown, Shown::Same(_)),
        }));
        self.best.variants.retain(|variant| variant.source.len() <= most);
        let mut shown: Vec<_> = shown.into_iter().map(Shown::opinion).collect();
        let limit = STEP_TIME.0 + STEP_TIME.1 * self.best.program.source().len() as u32;
        let step = match self.shrinker.take() {
            Some(mut shrinker) => {
                let kept: Vec<_> = shown.iter().map(Option::is_some).collect();
                next_candidates(limit, move || {
                    shrinker.report(&kept);
                    shrinker
                })?
            }
            // With nothing `seen`, it counts as unconfirmed, and fails the run.
            None if shown[0].is_none() => return Ok(()),
            None if shown[1].is_some() => {
                let (program, seen) = (judged.remove(1), shown.remove(1));
                self.best =
                    Reduced { program, seen, minimal: true, rounds: 1, variants: Vec::new() };
                return Ok(());
            }
            None => {
                self.best.seen = shown[0].clone();
                let (original, is_short) = (self.best.program.clone(), self.is_short);
                let other_triggers = std::mem::take(&mut self.other_triggers);
                let keep = move |candidate: &Program| {
                    !Trigger::any_matches(&other_triggers, candidate)
                        && (!is_short || ends_soon(candidate))
                };
                next_candidates(limit, move || Shrinker::new(original, keep))?
            }
        };
        let Some((shrinker, candidates)) = step else {
            // It is reported as it is, and as not minimal.
            let source = self.best.program.source();
            tracing::debug!("the reducer took too long on this module:\n{source}");
            return Ok(());
        };
        if let Some(best) = judged.iter().position(|c| c.source() == shrinker.best().source()) {
            (self.best.program, self.best.seen) =
                (judged.swap_remove(best), shown.swap_remove(best));
        }
        self.best.minimal = candidates.is_empty();
        (self.shrinker, self.candidates) = (Some(shrinker), candidates);
        Ok(())
    }
}

/// The shrinker knows no clock, and one module must cost neither the run nor Ctrl-C.
fn next_candidates(
    limit: Duration,
    ready: impl FnOnce() -> Shrinker<'static> + Send + 'static,
) -> Result<Option<(Shrinker<'static>, Vec<Program>)>> {
    workers::within(limit, "making smaller modules", || {
        let mut shrinker = ready();
        let candidates = shrinker.candidates(CANDIDATES);
        (shrinker, candidates)
    })
}

/// Whether a module of which the model says this could have the signature at all. One that has lost
/// its trap cannot miss it, and as evidence it would teach a trigger to avoid every such trap.
fn could_show(signature: &Signature, model: &Outcome) -> bool {
    let (Symptom::Trap(due), Outcome::Ran(tests)) = (&signature.expected, model) else {
        return true;
    };
    tests.iter().any(|test| matches!(&test.end, TestEnd::Trapped { kinds, .. } if kinds == due))
}

fn ends_soon(program: &Program) -> bool {
    program.run(SHORT_RUN).iter().all(|run| run.ending != Ending::OutOfFuel)
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use t27_oracle::{Engine, EngineName, Oracle};

    use super::*;

    /// Runs no test of any module, and keeps the timeout that each had.
    #[derive(Default)]
    struct Recorder(Mutex<Vec<(String, Duration)>>);

    impl Engine for Recorder {
        fn name(&self) -> EngineName {
            "recorder".into()
        }

        fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, t27_oracle::Error> {
            let timeouts = cases.iter().map(|case| (case.source().to_owned(), limits.timeout));
            self.0.lock().unwrap().extend(timeouts);
            Ok(vec![Outcome::Ran(Vec::new()); cases.len()])
        }
    }

    #[test]
    fn a_long_module_does_not_change_the_timeout_of_a_short_one() {
        let recorder = Arc::new(Recorder::default());
        let oracle = Oracle::new([recorder.clone() as Arc<dyn Engine>]).unwrap();
        let engines = Engines::new(oracle, Limits::DEFAULT);
        let mut lockstep = Lockstep::new(&engines, &[]);
        let sources = ["a", "b"].map(|name| format!("module M; test {name} {{ }}"));
        for source in &sources {
            let program = Program::parse(source).unwrap();
            let judgement = engines.judge_alone(program.clone().into()).unwrap();
            let signature = judgement.signatures().next().unwrap();
            lockstep.add(Disagreement::new(&program, signature, &judgement), ());
        }
        lockstep.tasks[1].is_short = false;
        recorder.0.lock().unwrap().clear();
        lockstep.round().unwrap();
        let mut seen = recorder.0.lock().unwrap().clone();
        seen.retain(|(source, _)| source != EMPTY);
        let [short, long] = sources;
        assert_eq!(seen, [(short, SHORT_TIMEOUT), (long, Limits::DEFAULT.timeout)]);
    }
}
