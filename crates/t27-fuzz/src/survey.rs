//! The start of a run: which constructs each engine handles, and which fixtures still fail.

mod doubts;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use t27_gen::{Example, Probe, Trigger};
use t27_lang::Construct;
use t27_oracle::{Case, EngineName, Judgement, Opinion, Outcome, Signature, Symptom, Verdict};

use crate::engines::{Before, Engines};
use crate::error::Result;
use crate::files;
use crate::fixture::{Fixture, Fixtures, Status};
use crate::idle;
use crate::reduce::Suspect;
use crate::report::{EngineSummary, FailedProbe, Omission, Replay, ReplayState, Standing, add};
use crate::run::Progress;
use crate::selection::Origin;
use crate::text::{counted, first_few};

/// The engines that run no invariant.
const WITHOUT_INVARIANTS: [EngineName; 2] = [EngineName::GEN_C, EngineName::GEN_RUST];

#[derive(Default)]
pub(crate) struct Survey<'a> {
    pub(crate) engines: BTreeMap<EngineName, EngineSummary>,
    pub(crate) replays: Vec<Replay>,
    /// A digest of the text of the fixtures that are replayed.
    pub(crate) fixture_texts: String,
    /// The fixtures that fail today, for whatever cause. Their triggers are to be avoided.
    pub(crate) failing: Vec<&'a Fixture>,
    /// Those of them that were judged, each with what its engine did and what the baseline says.
    pub(crate) failures: Vec<(&'a Fixture, Opinion, Before)>,
    /// The constructs that an engine named when it refused their probes.
    lacks: Vec<(EngineName, Construct)>,
    /// The fixtures and the probes that an engine fails, and on which its baseline's tools failed.
    unjudged_before: Vec<String>,
    pub(crate) not_replayed: BTreeMap<EngineName, u64>,
    /// What the engines made of each of [`t27_gen::probes`].
    pub(crate) probed: Vec<Judgement>,
    pub(crate) failed_probes: Vec<FailedProbe>,
    /// The files and the fixtures that were passed over.
    pub(crate) omissions: Vec<Omission>,
    /// The failed probes that nothing accounts for.
    pub(crate) suspects: Vec<Suspect>,
}

impl<'a> Survey<'a> {
    /// All that is known before any engine has run.
    pub(crate) fn empty(engines: &Engines) -> Self {
        let summary = |name: EngineName| {
            let (version, unsupported, lost) = (engines.version(&name), BTreeMap::new(), vec![]);
            (name, EngineSummary { version, unsupported, lost, passed_probes: None })
        };
        Self { engines: engines.names().into_iter().map(summary).collect(), ..Self::default() }
    }

    /// Runs the fixtures and the probes.
    pub(crate) fn take(
        engines: &Engines,
        fixtures: &'a Fixtures,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Self> {
        let step = |done| progress(Progress::Surveying { done, total: 4 });
        step(0);
        engines.oracle.self_check()?;
        step(1);
        engines.baseline.iter().try_for_each(|baseline| baseline.self_check())?;
        step(2);

        let mut survey = Self::empty(engines);
        survey.engines.values_mut().for_each(|engine| engine.passed_probes = Some(0));
        survey.omissions.extend(passed_over(fixtures));
        let (fixtures, others): (Vec<_>, Vec<_>) =
            fixtures.iter().partition(|fixture| survey.engines.contains_key(fixture.engine()));
        survey.fixture_texts =
            files::digest(fixtures.iter().map(ToString::to_string).collect::<String>());
        let unknown = others.iter().map(|f| f.engine()).filter(|name| !name.is_built_in());
        add(&mut survey.not_replayed, unknown.map(|name| (name.clone(), 1)));
        let idle = others.iter().map(|f| f.engine()).filter(|name| name.is_built_in());
        if let count @ 1.. = idle.clone().count() as u64 {
            let names = first_few(idle.collect::<BTreeSet<_>>());
            let what = format!("{} of {names}", counted(count, "fixture"));
            survey.omissions.push(Omission::new(Standing::OtherEngine, what));
        }
        let probes = t27_gen::probes();
        let own = |fixture: &&Fixture| {
            let case = Case::from(fixture.program().clone()).only_for([fixture.engine().clone()]);
            (case, engines.as_recorded(fixture))
        };
        let probed = probes.iter().map(|probe| (probe.program.clone().into(), engines.limits));
        let mut judged =
            engines.judge_each(fixtures.iter().map(own).chain(probed).collect())?.into_iter();

        for (fixture, (now, before)) in fixtures.into_iter().zip(&mut judged) {
            survey.replay(fixture, &now, before.as_ref());
        }
        for (probe, (now, before)) in probes.iter().zip(judged) {
            for own in &now.opinions {
                survey.probe(probe, own, engines.death(own).is_some(), &now, before.as_ref());
            }
            survey.probed.push(now);
        }
        survey.match_probes(&probes);
        step(3);
        survey.try_failing(engines)?;
        survey.try_lacks(engines, &probes)?;
        if !survey.unjudged_before.is_empty() {
            let names = first_few(&survey.unjudged_before);
            let what = format!("failures that are unjudged on the baseline: {names}");
            survey.omissions.push(Omission::new(Standing::NoPass, what));
        }
        Ok(survey)
    }

    /// Notes for each failing fixture the constructs and the kinds of trap whose plainest use its
    /// triggers match.
    fn match_probes(&mut self, probes: &[Probe]) {
        fn matched<T: Copy>(examples: &[(T, Example)], triggers: &[Trigger]) -> Vec<T> {
            let matched =
                examples.iter().filter(|(_, probe)| triggers.iter().any(|it| probe.has(it)));
            matched.map(|(what, _)| *what).collect()
        }
        let constructs: Vec<_> =
            probes.iter().map(|it| (it.construct, Example::of(&it.program))).collect();
        let traps = t27_gen::trap_probes().into_iter();
        let traps: Vec<_> = traps.map(|(kind, program)| (kind, Example::of(&program))).collect();
        for replay in &mut self.replays {
            let fixture = self.failing.iter().find(|fixture| fixture.name() == replay.name);
            let triggers = fixture.map(|fixture| fixture.triggers()).unwrap_or_default();
            (replay.probes, replay.traps) =
                (matched(&constructs, triggers), matched(&traps, triggers));
        }
    }

    /// Has each engine fail each kind of assertion whose probe it has passed.
    fn try_failing(&mut self, engines: &Engines) -> Result<()> {
        let mut probes = Vec::new();
        let (asserts, comparisons) = (t27_gen::failing_probes(), t27_gen::false_comparisons());
        let is_comparison =
            |it: &Probe| comparisons.iter().any(|own| own.construct == it.construct);
        for probe in asserts.into_iter().chain(comparisons.clone()) {
            let has_passed = |(name, engine): &(&EngineName, &EngineSummary)| {
                let is_own =
                    |it: &FailedProbe| it.engine == **name && it.construct == probe.construct;
                !engine.unsupported.contains_key(&probe.construct)
                    && !self.failed_probes.iter().any(is_own)
            };
            let names = self.engines.iter().filter(has_passed).map(|(name, _)| name.clone());
            let mut names: BTreeSet<_> = names.collect();
            for name in WITHOUT_INVARIANTS {
                if probe.construct == Construct::Invariant && names.remove(&name) {
                    let what = format!("invariants, on {name}, which does not run them");
                    self.omissions.push(Omission::new(Standing::Allowed, what));
                }
            }
            probes.extend((!names.is_empty()).then_some((probe, names)));
        }
        let case = |(probe, names): &(Probe, BTreeSet<EngineName>)| {
            (Case::from(probe.program.clone()).only_for(names.clone()), engines.limits)
        };
        let written = idle::written_forms();
        let others = written.iter().map(|program| {
            let has_invariant = program.module().invariants().next().is_some();
            let runs = |name: &&EngineName| !(has_invariant && WITHOUT_INVARIANTS.contains(name));
            let names = self.engines.keys().filter(runs).cloned();
            (Case::from(program.clone()).only_for(names), engines.limits)
        });
        let mut judged = engines.judge_each(probes.iter().map(case).chain(others).collect())?;
        // No case has these forms, so they need only fail, or be refused.
        for (program, (now, before)) in written.iter().zip(judged.split_off(probes.len())) {
            for own in &now.opinions {
                engines.note_death(own, program, &self.failing)?;
                let was = before.as_ref().and_then(|it| it.opinion(&own.engine));
                self.omissions.extend(idle::omission(program, own, was));
            }
        }
        for ((probe, _), (now, before)) in probes.iter().zip(judged) {
            for own in now.opinions.iter().filter(|own| own.verdict != Verdict::Agrees) {
                // How an engine prints these values is its own affair.
                if is_comparison(probe) && idle::fails_an_assertion(&own.outcome) {
                    continue;
                }
                // Neither a baseline nor a fixture makes up for an assertion that cannot fail.
                if idle::passes(&own.outcome) {
                    let what =
                        format!("a false `{}`, which passes on `{}`", probe.construct, own.engine);
                    self.omissions.push(Omission::new(Standing::NoPass, what));
                }
                // To refuse a false assertion by name is no pass of it, but may be a loss.
                let is_refused = matches!(own.outcome, Outcome::Unsupported(_));
                let was = Before::of(own, before.as_ref());
                if is_refused && matches!(was, Before::Same | Before::Unknown) {
                    let (construct, engine) = (probe.construct, &own.engine);
                    let what = format!("a false `{construct}`, which `{engine}` calls unsupported");
                    self.omissions.push(Omission::new(Standing::Allowed, what));
                } else {
                    self.probe(probe, own, engines.death(own).is_some(), &now, before.as_ref());
                }
            }
        }
        Ok(())
    }

    /// Gives t27c's other back ends the probes of what they are declared to lack, to notice a fix.
    fn try_lacks(&mut self, engines: &Engines, probes: &[Probe]) -> Result<()> {
        for name in [EngineName::GEN_C, EngineName::GEN_RUST] {
            let lacked =
                probes.iter().filter(|it| self.lacks.contains(&(name.clone(), it.construct)));
            if lacked.clone().next().is_none() {
                continue;
            }
            let case = |it: &Probe| {
                Case::from(it.program.clone()).only_for([name.clone()]).despite_lacks()
            };
            let judged = engines.judge(&lacked.clone().map(case).collect::<Vec<_>>())?;
            for (probe, judgement) in lacked.clone().zip(&judged) {
                engines.note_death(&judgement.opinions[0], &probe.program, &self.failing)?;
            }
            let passed =
                lacked.zip(judged).filter(|(_, it)| it.opinions[0].verdict == Verdict::Agrees);
            let passed: Vec<_> = passed.map(|(probe, _)| probe.construct.name()).collect();
            if !passed.is_empty() {
                let what = format!(
                    "constructs that {name} is declared to lack, though it now passes their probes: {}",
                    passed.join(", ")
                );
                self.omissions.push(Omission::new(Standing::Allowed, what));
            }
        }
        Ok(())
    }

    fn replay(&mut self, fixture: &'a Fixture, judgement: &Judgement, before: Option<&Judgement>) {
        let (now, model) = (&judgement.opinions[0], &judgement.model);
        let open = fixture.status() == Status::Open;
        let unsupported = matches!(now.outcome, Outcome::Unsupported(_));
        let has_baseline = before.is_some_and(|before| before.opinion(&now.engine).is_some());
        let before = Before::of(now, before);
        // The record of a shared defect has no value of this engine's, but the baseline has one.
        let has_moved =
            fixture.is_shared() && !fixture.varies() && has_baseline && before == Before::Unknown;
        let as_recorded = open && fixture.fails_as_recorded(now) && !has_moved;
        self.unjudged_before
            .extend((before == Before::Unjudged).then(|| fixture.name().to_owned()));
        let is_own_pass = now.verdict == Verdict::Agrees && !fixture.is_shared();
        let doubts = if is_own_pass { doubts::of(fixture, model) } else { Vec::new() };
        let shows_nothing = doubts.iter().any(|it| it.standing == Standing::NoPass);
        self.omissions.extend(doubts);
        let state = match (&now.verdict, before) {
            (Verdict::Agrees, _) if shows_nothing => ReplayState::Unjudged,
            (Verdict::Agrees, _) if open => ReplayState::NowPasses,
            (Verdict::Agrees, _) => ReplayState::StaysFixed,
            (Verdict::Differs(_), Before::Right) => ReplayState::Regressed,
            (Verdict::Differs(_), _) if as_recorded => ReplayState::StillFails,
            (Verdict::Differs(_), Before::Same) => ReplayState::Inherited,
            (Verdict::Differs(_), _) if open && unsupported => ReplayState::Unsupported,
            (Verdict::Differs(_), _) if open => ReplayState::Changed,
            (Verdict::Differs(_), _) => ReplayState::Regressed,
            _ => ReplayState::Unjudged,
        };
        // It says nothing of an engine that it was not recorded for, unless that fails on it.
        let is_lacked = unsupported && before != Before::Right;
        if fixture.is_shared() && (is_lacked || now.verdict == Verdict::Agrees) {
            return;
        }
        if now.verdict != Verdict::Agrees {
            self.failing.push(fixture);
        }
        if let Verdict::Differs(_) = &now.verdict {
            self.failures.push((fixture, now.clone(), before));
        }
        self.replays.push(Replay {
            name: fixture.name().to_owned(),
            title: fixture.title().to_owned(),
            class: fixture.class(),
            engine: fixture.engine().clone(),
            status: fixture.status(),
            state,
            observed: now.outcome.clone(),
            removed: 0,
            matched: Vec::new(),
            probes: Vec::new(),
            traps: Vec::new(),
        });
    }

    fn probe(
        &mut self,
        probe: &Probe,
        now: &Opinion,
        died: bool,
        all: &Judgement,
        before: Option<&Judgement>,
    ) {
        let before = Before::of(now, before);
        let origin = Origin::Probe(probe.construct);
        self.unjudged_before.extend((before == Before::Unjudged).then(|| origin.to_string()));
        let engine = self.engines.get_mut(&now.engine).expect("it is one of the run's");
        let signature = match (&now.outcome, &now.verdict) {
            (_, Verdict::Agrees) => {
                *engine.passed_probes.get_or_insert(0) += 1;
                return;
            }
            (Outcome::Unsupported(blockers), _) => {
                if blockers.iter().any(|it| it.construct == probe.construct.name()) {
                    self.lacks.push((now.engine.clone(), probe.construct));
                }
                engine.unsupported.insert(probe.construct, now.outcome.to_string());
                engine.lost.extend((before == Before::Right).then_some(probe.construct));
                return;
            }
            (_, Verdict::Differs(signature)) => Some(signature.clone()),
            // A failed probe without a signature is unjudged, and so is the run.
            _ => None,
        };
        // A refusal does not explain a compiler's death.
        let is_alike = if died { Symptom::eq } else { same_kind };
        let known = self.failures.iter().filter(|_| before != Before::Right).find(
            |(fixture, replay, _)| {
                let Verdict::Differs(Signature { observed: symptom, .. }) = &replay.verdict else {
                    return false;
                };
                *fixture.engine() == now.engine
                    && signature.as_ref().is_some_and(|own| is_alike(&own.observed, symptom))
                    && (signature.as_ref().is_some_and(Signature::names_its_cause)
                        || fixture.is_triggered_by(&probe.program))
            },
        );
        let failed = FailedProbe {
            construct: probe.construct,
            engine: now.engine.clone(),
            observed: now.outcome.clone(),
            signature,
            known: known.map(|(fixture, ..)| fixture.name().to_owned()),
            inherited: before == Before::Same,
        };
        self.suspects.extend(
            failed
                .unexplained()
                .map(|signature| Suspect::new(origin, &probe.program, signature, all, before)),
        );
        self.failed_probes.push(failed);
    }
}

fn passed_over(fixtures: &Fixtures) -> Option<Omission> {
    let names = fixtures.passed_over().iter().map(|path| path.display().to_string());
    let names = names.collect::<Vec<_>>().join(", ");
    let what = format!("hidden or not `.t27`, among the fixtures: {names}");
    (!names.is_empty()).then(|| Omission::new(Standing::Allowed, what))
}

/// The wording may differ, since a probe is another program than the fixture whose defect it meets.
fn same_kind(a: &Symptom, b: &Symptom) -> bool {
    match (a, b) {
        (Symptom::Rejected { stage: a, .. }, Symptom::Rejected { stage: b, .. }) => a == b,
        _ => discriminant(a) == discriminant(b),
    }
}
