//! The start of a run: which constructs each engine handles, and which fixtures still fail.

use std::collections::BTreeMap;

use t27_gen::Probe;
use t27_oracle::{Case, EngineName, Judgement, Opinion, Outcome, Verdict};

use crate::engines::{Before, Engines};
use crate::error::Result;
use crate::fixture::{Fixture, Fixtures, Status};
use crate::reduce::Suspect;
use crate::report::{EngineSummary, FailedProbe, Origin, Replay, ReplayState};

pub(crate) struct Survey<'a> {
    pub(crate) engines: BTreeMap<EngineName, EngineSummary>,
    pub(crate) replays: Vec<Replay>,
    /// The fixtures that fail today, for whatever cause. Their triggers are to be avoided.
    pub(crate) failing: Vec<&'a Fixture>,
    pub(crate) failed_probes: Vec<FailedProbe>,
    /// The failed probes that nothing accounts for.
    pub(crate) suspects: Vec<Suspect>,
}

impl<'a> Survey<'a> {
    /// All that is known before any engine has run.
    pub(crate) fn empty(engines: &Engines) -> Self {
        let summary = |name: EngineName| {
            let (version, unsupported, lost) = (engines.version(&name), BTreeMap::new(), vec![]);
            (name, EngineSummary { version, unsupported, lost })
        };
        Self {
            engines: engines.names().into_iter().map(summary).collect(),
            replays: Vec::new(),
            failing: Vec::new(),
            failed_probes: Vec::new(),
            suspects: Vec::new(),
        }
    }

    /// Runs the fixtures and the probes, as one batch.
    pub(crate) fn take(engines: &Engines, fixtures: &'a Fixtures) -> Result<Self> {
        engines.oracle.self_check()?;
        engines.baseline.iter().try_for_each(|baseline| baseline.self_check())?;

        let mut survey = Self::empty(engines);
        let fixtures: Vec<_> = fixtures
            .iter()
            .filter(|fixture| survey.engines.contains_key(fixture.engine()))
            .collect();
        let probes = t27_gen::probes();
        let own = |f: &&Fixture| Case::from(f.program().clone()).only_for([f.engine().clone()]);
        let cases: Vec<Case> = (fixtures.iter().map(own))
            .chain(probes.iter().map(|probe| probe.program.clone().into()))
            .collect();
        let mut judged = engines.judge(&cases)?.into_iter().zip(engines.judge_before(&cases)?);

        for (fixture, (now, before)) in fixtures.into_iter().zip(&mut judged) {
            survey.replay(fixture, &now.opinions[0], before.as_ref());
        }
        for (probe, (now, before)) in probes.iter().zip(judged) {
            now.opinions.iter().for_each(|own| survey.probe(probe, own, &now, before.as_ref()));
        }
        Ok(survey)
    }

    fn replay(&mut self, fixture: &'a Fixture, now: &Opinion, before: Option<&Judgement>) {
        let open = fixture.status() == Status::Open;
        let as_recorded = open && fixture.fails_as_recorded(now);
        let unsupported = matches!(now.outcome, Outcome::Unsupported(_));
        let state = match (&now.verdict, Before::of(now, before)) {
            (Verdict::Agrees, _) if open => ReplayState::NowPasses,
            (Verdict::Agrees, _) => ReplayState::StaysFixed,
            (Verdict::Differs(_), Before::Right) => ReplayState::Regressed,
            (Verdict::Differs(_), _) if as_recorded => ReplayState::StillFails,
            (Verdict::Differs(_), Before::Same) => ReplayState::Inherited,
            (Verdict::Differs(_), _) if unsupported => ReplayState::Unsupported,
            (Verdict::Differs(_), _) if open => ReplayState::Changed,
            (Verdict::Differs(_), _) => ReplayState::Regressed,
            _ => ReplayState::Unjudged,
        };
        if now.verdict != Verdict::Agrees {
            self.failing.push(fixture);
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
        });
    }

    fn probe(&mut self, probe: &Probe, now: &Opinion, all: &Judgement, before: Option<&Judgement>) {
        let before = Before::of(now, before);
        let signature = match (&now.outcome, &now.verdict) {
            (_, Verdict::Agrees) => return,
            (Outcome::Unsupported(_), _) => {
                let engine = self.engines.get_mut(&now.engine).expect("it is one of the run's");
                engine.unsupported.insert(probe.construct, now.outcome.to_string());
                engine.lost.extend((before == Before::Right).then_some(probe.construct));
                return;
            }
            (_, Verdict::Differs(signature)) => Some(signature.clone()),
            _ => None,
        };
        let known = self.failing.iter().filter(|_| before != Before::Right).find(|fixture| {
            *fixture.engine() == now.engine && fixture.is_triggered_by(&probe.program)
        });
        let failed = FailedProbe {
            construct: probe.construct,
            engine: now.engine.clone(),
            observed: now.outcome.clone(),
            signature,
            known: known.map(|fixture| fixture.name().to_owned()),
            inherited: before == Before::Same,
        };
        self.suspects.extend(failed.unexplained().map(|signature| {
            Suspect::new(Origin::Probe(probe.construct), &probe.program, signature, all, before)
        }));
        self.failed_probes.push(failed);
    }
}
