//! Guessing the trigger of a finding, and testing the guess.
//!
//! A reduction has judged hundreds of variants of its module, of which some fail and some pass.
//! Together with the probes and a sample of generated cases they are the evidence from which
//! `t27-gen` learns a pattern. A guess is kept only if it matches the module, if no close variant
//! that it misses still fails, and if it matches little that passes.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use t27_gen::{Example, Trigger};
use t27_lang::Program;
use t27_oracle::{Case, Judgement, Signature, Verdict};

use super::Reduced;
use crate::engines::{Engines, same_symptom};
use crate::error::Result;
use crate::fixture::Fixture;
use crate::workers::lock;

/// The fewest and the most generated cases that a guess is tried on.
pub(crate) const SAMPLE: (u64, u64) = (40, 160);

/// A trigger may match one in this many of the passing cases and probes.
const PASSING_PER_MATCH: u64 = 10;

/// A defect that takes more patterns than this is not understood.
const MOST_LINES: usize = 3;

// What a guess pays for all the programs of a kind, in words of a trigger. So one more word is
// worth it if it saves 8% of the passing cases, or one in eight of the passing variants.
const PASSING_CASES: f64 = 12.0;
const PASSING_VARIANTS: f64 = 8.0;
/// A variant may lose a wrong value by the chance of its numbers, but hardly a refusal.
const PASSING_VARIANTS_OF_REFUSAL: f64 = 14.0;
const FAILING_VARIANTS: f64 = -12.0;
/// A case that fails in some way says little, since it may have any number of defects.
const CASES_FAILING_ALIKE: f64 = -2.0;
const CASES_FAILING_OTHERWISE: f64 = 2.0;
/// Where hardly any case passes, only those show how common a shape is.
const CASES_FAILING_OTHERWISE_ALONE: f64 = 6.0;
/// Those are enough to weigh so little.
const FAILING_CASES_USED: usize = 20;
/// A few passing cases are no measure of what passes, and weigh as a share of this many.
const LEAST_CASES: usize = 25;
/// For each: a probe is the plainest use of a construct.
const PASSING_PROBE: f64 = 3.0;
const OWN_CASE: f64 = -5.0;
/// For each fixture that has the same symptom. It may be another shape of the same
/// defect, and a pattern that covers both covers shapes that no run has met yet.
const SIBLING: f64 = -3.0;
/// More siblings than these share their weight.
const SIBLINGS_WEIGHED: usize = 4;

/// A guess that fails its test, or takes all of a tag that works, is made again
/// without siblings, and with passing cases this much dearer.
const CAUTION: f64 = 5.0;

/// How a guessed trigger did on programs whose outcome is known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TriggerTest {
    /// The guess, a pattern a line.
    pub guess: Vec<String>,
    /// Whether it passed the test, and so is in the fixture's header.
    pub kept: bool,
    /// Whether it matches the case as that was before it was reduced.
    pub matches_case: bool,
    /// The close variants of the module that it does not match.
    pub avoiding: u64,
    /// Those of them that still fail.
    pub still_failing: u64,
    /// The passing cases and probes on which it was tried.
    pub passing: u64,
    /// Those of them that it matches.
    pub removes: u64,
}

/// Programs that have nothing to do with one finding, and what the engines made of them.
pub(crate) struct Sample {
    probes: Vec<(Example, Judgement)>,
    cases: Vec<(Example, Judgement)>,
}

/// Gives judged cases. They are the same for every shard of a run.
pub(crate) type Cases<'a> = &'a (dyn Fn() -> Result<Vec<(Program, Judgement)>> + Sync);

/// A [`Sample`] that is taken when the first finding needs it. That finding fails the run already,
/// so what goes wrong in the sample is only evidence.
pub(crate) struct LazySample<'a> {
    /// The judgement of each probe, unless they are still to be run.
    probes: Option<&'a [Judgement]>,
    cases: Cases<'a>,
    taken: Mutex<Option<Arc<Sample>>>,
}

impl<'a> LazySample<'a> {
    pub(crate) fn new(probes: Option<&'a [Judgement]>, cases: Cases<'a>) -> Self {
        Self { probes, cases, taken: Mutex::default() }
    }

    pub(crate) fn get(&self, engines: &Engines) -> Result<Arc<Sample>> {
        let mut taken = lock(&self.taken);
        if let Some(sample) = &*taken {
            return Ok(sample.clone());
        }
        let probes: Vec<_> = t27_gen::probes().into_iter().map(|probe| probe.program).collect();
        let judged = match self.probes {
            Some(judged) => judged.to_vec(),
            None => engines.judge(&probes.iter().cloned().map(Case::from).collect::<Vec<_>>())?,
        };
        let example = |(program, judgement): (Program, _)| (Example::of(&program), judgement);
        let sample = Sample {
            probes: probes.into_iter().zip(judged).map(example).collect(),
            cases: (self.cases)()?.into_iter().map(example).collect(),
        };
        Ok(taken.insert(Arc::new(sample)).clone())
    }
}

impl Sample {
    /// Guesses the trigger of a disagreement that was reduced from `original`.
    pub(crate) fn guess(
        &self,
        signature: &Signature,
        original: &str,
        reduced: &Reduced,
        known: &[&Fixture],
    ) -> TriggerTest {
        let siblings = known
            .iter()
            .filter(|it| it.has_signature(signature))
            .map(|it| Example::of(it.program()));
        let siblings: Vec<_> = siblings.collect();
        match self.guess_from(signature, original, reduced, &siblings, PASSING_CASES) {
            bold if bold.kept && !bold.takes_a_working_tag() => bold,
            _ => self.guess_from(signature, original, reduced, &[], CAUTION * PASSING_CASES),
        }
    }

    fn guess_from(
        &self,
        signature: &Signature,
        original: &str,
        reduced: &Reduced,
        siblings: &[Example],
        of_passing_cases: f64,
    ) -> TriggerTest {
        let example = |source: &str| Example::of(&Program::parse(source).expect("it was judged"));
        let variants = |fails: bool| -> Vec<_> {
            let own = reduced.variants.iter().filter(|variant| variant.fails == fails);
            let sources: BTreeSet<_> = own.map(|it| (it.source.len(), &it.source)).collect();
            sources.into_iter().map(|(_, source)| example(source)).collect()
        };
        let (module, original) = (Example::of(&reduced.program), example(original));
        let (failing, passing) = (variants(true), variants(false));
        let those = |all, wanted: &dyn Fn(&Verdict) -> bool| having(all, signature, wanted);
        let passes = |verdict: &Verdict| *verdict == Verdict::Agrees;
        let (probes, cases) = (those(&self.probes, &passes), those(&self.cases, &passes));
        let fail = |alike: bool| {
            let mut all = those(
                &self.cases,
                &|verdict| matches!(verdict, Verdict::Differs(own) if same_symptom(own, signature) == alike),
            );
            all.truncate(FAILING_CASES_USED);
            all
        };

        let of_variants = match signature.class.is_rejection() {
            true => PASSING_VARIANTS_OF_REFUSAL,
            false => PASSING_VARIANTS,
        };
        let of_others = match cases.len() < LEAST_CASES {
            true => CASES_FAILING_OTHERWISE_ALONE,
            false => CASES_FAILING_OTHERWISE,
        };
        let mut evidence = vec![(&original, OWN_CASE)];
        evidence.extend(probes.iter().map(|probe| (*probe, PASSING_PROBE)));
        evidence.extend(sharing(of_passing_cases, LEAST_CASES, cases.clone()));
        let of_siblings = SIBLING * SIBLINGS_WEIGHED as f64;
        evidence.extend(sharing(of_siblings, SIBLINGS_WEIGHED, siblings.iter().collect()));
        evidence.extend(sharing(of_variants, 1, passing.iter().collect()));
        evidence.extend(sharing(CASES_FAILING_ALIKE, FAILING_CASES_USED / 4, fail(true)));
        evidence.extend(sharing(of_others, FAILING_CASES_USED, fail(false)));
        // Each further pattern is for the smallest failing variant that is still missed.
        let mut missed: Vec<_> = [&module].into_iter().chain(&failing).collect();
        let mut lines: Vec<Trigger> = Vec::new();
        while let Some(smallest) = missed.first().filter(|_| lines.len() < MOST_LINES) {
            let own = sharing(FAILING_VARIANTS, 1, missed.clone());
            let line =
                Trigger::learn(smallest, &evidence.iter().copied().chain(own).collect::<Vec<_>>());
            missed.retain(|variant| !variant.has(&line));
            evidence.retain(|(example, _)| !example.has(&line));
            lines.push(line);
        }

        let is_matched = |example: &Example| lines.iter().any(|line| example.has(line));
        let avoiding = passing.iter().filter(|it| !is_matched(it)).count() as u64;
        let all = || probes.iter().chain(&cases);
        let (tried, removes) =
            (all().count() as u64, all().filter(|it| is_matched(it)).count() as u64);
        TriggerTest {
            kept: missed.is_empty() && avoiding > 0 && removes * PASSING_PER_MATCH <= tried,
            matches_case: is_matched(&original),
            avoiding: avoiding + missed.len() as u64,
            still_failing: missed.len() as u64,
            passing: tried,
            removes,
            guess: lines.iter().map(Trigger::to_string).collect(),
        }
    }
}

/// The examples on which the engine of `signature` has a verdict that is `wanted`.
fn having<'a>(
    all: &'a [(Example, Judgement)],
    signature: &Signature,
    wanted: &dyn Fn(&Verdict) -> bool,
) -> Vec<&'a Example> {
    let is_wanted =
        |it: &Judgement| it.opinion(&signature.engine).is_some_and(|own| wanted(&own.verdict));
    all.iter().filter(|(_, judgement)| is_wanted(judgement)).map(|(example, _)| example).collect()
}

/// Shares out a weight among the examples, as if there were at `least` so many.
fn sharing(weight: f64, least: usize, all: Vec<&Example>) -> impl Iterator<Item = (&Example, f64)> {
    let share = weight / all.len().max(least) as f64;
    all.into_iter().map(move |example| (example, share))
}

impl TriggerTest {
    /// Whether it removes every node of some tag, such as every `break`, though some of those pass.
    fn takes_a_working_tag(&self) -> bool {
        self.removes > 0 && self.guess.iter().any(|line| !line.contains([':', '(']))
    }

    /// The lines for a fixture's header.
    pub(crate) fn lines(&self) -> &[String] {
        if self.kept { &self.guess } else { &[] }
    }
}

impl std::fmt::Display for TriggerTest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { avoiding, still_failing, passing, removes, .. } = self;
        let guess = self.guess.join(" or ");
        match self.kept {
            true => {
                write!(f, "trigger {guess}, which matches {removes} of {passing} passing programs")
            }
            false if *still_failing > 0 => {
                write!(
                    f,
                    "no trigger: {still_failing} of {avoiding} variants without {guess} still fail"
                )
            }
            false if *avoiding == 0 => write!(f, "no trigger: no variant passes without {guess}"),
            false => {
                write!(f, "no trigger: {guess} matches {removes} of {passing} passing programs")
            }
        }
    }
}
