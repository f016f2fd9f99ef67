//! Making disagreements small, and finding out what each one is.
//!
//! `queue` picks the disagreements that are likeliest to be distinct defects, and `lockstep` reduces
//! several at once. A result is then explained: the baseline has it too, or a fixture records it, or
//! it is confirmed in a run of its own and becomes a finding, for which `trigger` guesses what to avoid.

mod lockstep;
mod queue;
mod trigger;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use t27_lang::Program;
use t27_oracle::{Case, Class, EngineName, Judgement, Signature};

pub(crate) use lockstep::{Lockstep, Reduced};
pub(crate) use queue::Queue;
pub use trigger::TriggerTest;
pub(crate) use trigger::{LazySample, SAMPLE};

use crate::engines::{Before, Engines, same_symptom};
use crate::error::Result;
use crate::fixture::{Confirmed, Fixture, Notes};
use crate::report::{Explanation, Finding, Reduction};
use crate::selection::Origin;
use crate::workers::{self, Deadline, lock};

/// Reductions that share each compilation. With more, little of the fixed cost is left to save,
/// and each takes longer to finish.
const SHARING: usize = 4;

/// Reductions under way on all threads. The candidates of each take up to 25 MiB.
const MOST_AT_ONCE: usize = 16;

/// Past its deadline, a thread has this long to confirm what it has half reduced. That is enough
/// for two or three plain compilations.
const GRACE: Duration = Duration::from_secs(3);

/// A disagreement to reduce.
#[derive(Clone, Debug)]
pub(crate) struct Disagreement {
    /// The text alone: a syntax tree is fifty times the size, and many of these are held.
    pub(crate) source: String,
    pub(crate) signature: Signature,
    /// The engines that it takes to get that signature.
    pub(crate) audience: Vec<EngineName>,
    /// Whether the baseline gets it right. It must then get every step of the reduction right.
    pub(crate) introduced: bool,
}

impl Disagreement {
    pub(crate) fn new(program: &Program, signature: &Signature, judgement: &Judgement) -> Self {
        // Two engines that agree against the model make a gap, and one of them alone does not.
        let audience = match signature.class == Class::SemanticsGap && judgement.gaps.is_empty() {
            true => judgement.opinions.iter().map(|opinion| opinion.engine.clone()).collect(),
            false => vec![signature.engine.clone()],
        };
        let (source, signature) = (program.source().to_owned(), signature.clone());
        Self { source, signature, audience, introduced: false }
    }
}

/// A disagreement of a run.
#[derive(Clone, Debug)]
pub(crate) struct Suspect {
    pub(crate) origin: Origin,
    pub(crate) disagreement: Disagreement,
    /// Whether its case ignores a trigger of its engine. Only an earlier build can then excuse it.
    pub(crate) ignores_trigger: bool,
}

impl Suspect {
    pub(crate) fn new(
        origin: Origin,
        program: &Program,
        signature: &Signature,
        judgement: &Judgement,
        before: Before,
    ) -> Self {
        let disagreement = Disagreement::new(program, signature, judgement);
        let introduced = before == Before::Right;
        let disagreement = Disagreement { introduced, ..disagreement };
        Self { origin, disagreement, ignores_trigger: false }
    }
}

impl Reduced {
    /// Runs the module outside any batch, on every engine. Gives nothing if the disagreement is
    /// not there.
    pub(crate) fn confirm(
        &self,
        engines: &Engines,
        signature: &Signature,
        known: &[&Fixture],
    ) -> Result<Option<Confirmed>> {
        let judgement = engines.judge_alone(self.program.clone().into())?;
        if !judgement.signatures().any(|alone| same_symptom(alone, signature)) {
            let mut dropped = self.seen.iter().chain(&judgement.opinions);
            dropped.try_for_each(|opinion| engines.note_death(opinion, &self.program, known))?;
            return Ok(None);
        }
        let mut others = judgement.opinions.iter().filter(|it| it.engine != signature.engine);
        others.try_for_each(|opinion| engines.note_death(opinion, &self.program, known))?;
        let alone = judgement.opinion(&signature.engine).map(|opinion| &opinion.outcome);
        let first_seen = self.seen.as_ref().map(|opinion| &opinion.outcome);
        Ok(Some(Confirmed {
            program: self.program.clone(),
            signature: signature.clone(),
            version: engines.version(&signature.engine),
            overflow: engines.limits.overflow,
            varies: matches!(alone, Some(t27_oracle::Outcome::Ran(_))) && alone != first_seen,
            judgement,
        }))
    }

    /// The tested guess at its trigger. One that its time cut short says too little for that.
    pub(crate) fn trigger(
        &self,
        engines: &Engines,
        Disagreement { signature, source, .. }: &Disagreement,
        sample: &LazySample<'_>,
        known: &[&Fixture],
    ) -> Result<Option<TriggerTest>> {
        if !(self.minimal || self.is_stalled()) || signature.names_its_cause() {
            return Ok(None);
        }
        Ok(Some(sample.get(engines)?.guess(signature, source, self, known)))
    }
}

/// Reduces the disagreements of a run.
pub(crate) struct Reducer<'a> {
    pub(crate) engines: &'a Engines,
    /// The fixtures that fail today.
    pub(crate) known: &'a [&'a Fixture],
    /// Whether a disagreement that one of those explains is harmless.
    pub(crate) avoid: bool,
    /// The id of the run's profile.
    pub(crate) profile: &'a str,
    pub(crate) deadline: Deadline,
    pub(crate) sample: LazySample<'a>,
}

impl Reducer<'_> {
    /// Works through the queue until it is empty or the time is up. `progress` hears how many
    /// reductions are done and how many are in sight.
    pub(crate) fn run(
        &self,
        queue: &Mutex<Queue>,
        jobs: usize,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<()> {
        let due = lock(queue).due();
        if due == 0 || self.deadline.has_passed() {
            return Ok(());
        }
        progress(0, due);
        let threads = due.min(jobs).min(MOST_AT_ONCE);
        let share = (due.min(MOST_AT_ONCE) / threads).min(SHARING);
        let finish = |suspect: Suspect, reduced: Reduced| -> Result<()> {
            let explanation = self.explain(&suspect, &reduced)?;
            let Suspect { origin, disagreement: Disagreement { source, signature, .. }, .. } =
                suspect;
            let mut queue = lock(queue);
            queue.finish(Reduction { signature, size: source.len(), origin, explanation });
            progress(queue.done(), queue.done() + queue.due());
            Ok(())
        };
        workers::run(threads, "reducing", |stop| {
            let mut lockstep = Lockstep::new(self.engines, self.known);
            while stop.go_on()? && !self.deadline.has_passed() {
                while lockstep.len() < share {
                    let Some(suspect) = lock(queue).next() else { break };
                    lockstep.add(suspect.disagreement.clone(), suspect);
                }
                if lockstep.len() == 0 {
                    break;
                }
                let mut over = lockstep.round()?.into_iter().chain(lockstep.take_stalled());
                over.try_for_each(|(suspect, reduced)| finish(suspect, reduced))?;
            }
            // Half a reduction is worth a confirmation only where its signature has nothing better.
            let grace = Deadline::new(Instant::now(), Some(GRACE));
            for (suspect, reduced) in lockstep.cut_short() {
                let wanted = lock(queue).has_no_finding(&suspect.disagreement.signature);
                if wanted && !grace.has_passed() && stop.go_on()? {
                    finish(suspect, reduced)?;
                }
            }
            Ok(())
        })
    }

    fn explain(&self, suspect: &Suspect, reduced: &Reduced) -> Result<Explanation> {
        let Disagreement { signature, introduced, .. } = &suspect.disagreement;
        let Some(seen) = &reduced.seen else { return Ok(Explanation::Unconfirmed) };
        let earlier = suspect.ignores_trigger.then(|| self.engines.against_earlier());
        let mut before = None;
        if !*introduced {
            let case = Case::from(reduced.program.clone()).only_for([signature.engine.clone()]);
            before = earlier.as_ref().unwrap_or(self.engines).judge_before(&[case])?.remove(0);
        }
        // A large module has many triggers by chance, so one excuses only what is fully reduced.
        let known = self.known.iter().find(|fixture| match reduced.minimal || !self.avoid {
            true => fixture.explains(signature, &reduced.program),
            false => fixture.has_signature(signature) && fixture.has_shape_of(&reduced.program),
        });
        let known = known.map(|known| Explanation::Known(known.name().to_owned()));
        match (Before::of(seen, before.as_ref()), &known) {
            (Before::Same, _) => return Ok(Explanation::Inherited),
            (Before::Unknown, Some(known)) if !*introduced && earlier.is_none() => {
                return Ok(known.clone());
            }
            _ => {}
        }
        let Some(confirmed) = reduced.confirm(self.engines, signature, self.known)? else {
            return Ok(Explanation::Unconfirmed);
        };
        // No build does the same twice with a value that varies.
        let fails_alike = |it: &Judgement| it.signatures().any(|own| same_symptom(own, signature));
        if let Some(known) = known.filter(|_| confirmed.varies && before.iter().any(fails_alike)) {
            return Ok(known);
        }
        let trigger_test =
            reduced.trigger(self.engines, &suspect.disagreement, &self.sample, self.known)?;
        let notes =
            Notes::of_origin(suspect.origin, self.profile).with_guess(trigger_test.as_ref());
        let fixture = confirmed.fixture(&notes)?;
        Ok(Explanation::New(Box::new(Finding {
            id: confirmed.id(),
            name: fixture.name().to_owned(),
            title: fixture.title().to_owned(),
            class: signature.class,
            engine: signature.engine.clone(),
            minimal: reduced.minimal,
            origins: Vec::new(),
            source: fixture.program().source().to_owned(),
            judgement: confirmed.judgement,
            trigger_test,
            emitted: self.engines.emitted(&fixture)?,
            also: Vec::new(),
            header: fixture.header().to_owned(),
            file: String::new(),
            markdown_file: String::new(),
        })))
    }
}
