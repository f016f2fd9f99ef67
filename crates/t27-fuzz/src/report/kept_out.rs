//! What the fixtures' triggers have taken out of a run.

use std::fmt;

use serde::{Deserialize, Serialize};
use t27_lang::{Construct, TrapKind};

use super::{Replay, Report};

/// With fewer cases, chance alone leaves some constructs unexecuted.
const TELLING_CASES: u64 = 200;

/// A construct whose probe, which is its plainest use, has the trigger of a failing fixture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeptOut {
    /// The construct.
    pub construct: Construct,
    /// The name of the fixture.
    pub fixture: String,
    /// Whether no case executed the construct. If one did, only the probe's shape is kept out.
    pub whole: bool,
    /// Whether the fixture's engine passes the probe, so that the trigger is wider than the defect.
    pub works: bool,
}

impl fmt::Display for KeptOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { construct, fixture, whole, works } = self;
        let what = if *whole { "every" } else { "the plainest" };
        let works = if *works { ", though its probe passes" } else { "" };
        write!(f, "{fixture} keeps out {what} `{construct}`{works}")
    }
}

/// A kind of trap in which no case ended, and whose plainest program has a failing fixture's trigger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeptOutTrap {
    /// The kind of trap.
    pub trap: TrapKind,
    /// The name of the fixture.
    pub fixture: String,
}

impl fmt::Display for KeptOutTrap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} keeps out every `{}` trap", self.fixture, self.trap.name())
    }
}

impl Report {
    fn avoided(&self) -> impl Iterator<Item = &Replay> {
        let lanes = self.profile.content.lanes();
        self.fixtures.iter().filter(|it| lanes.iter().any(|lane| lane.avoid.contains_key(&it.name)))
    }

    /// Whether something that so many `cases` had was as good as absent. Those that ignore the
    /// fixture's trigger do not count, since they are held only against its known defect.
    fn is_absent(&self, cases: Option<&u64>, replay: &Replay) -> bool {
        let ignoring = self.counts.ignored.get(&replay.name).map_or(0, |it| it.cases);
        cases.copied().unwrap_or(0) <= ignoring && self.counts.cases >= TELLING_CASES
    }

    pub(super) fn kept_out_traps(&self) -> Vec<KeptOutTrap> {
        let all = self.avoided().flat_map(|it| it.traps.iter().map(move |trap| (it, *trap)));
        all.filter(|(replay, trap)| self.is_absent(self.counts.traps.get(trap), replay))
            .map(|(replay, trap)| KeptOutTrap { trap, fixture: replay.name.clone() })
            .collect()
    }

    /// The greatest losses first.
    pub(super) fn kept_out(&self) -> Vec<KeptOut> {
        let mut all = Vec::new();
        for replay in self.avoided() {
            let engine = self.engines.get(&replay.engine);
            for &construct in &replay.probes {
                if engine.is_some_and(|engine| engine.unsupported.contains_key(&construct)) {
                    continue;
                }
                let mut failed = self.failed_probes.iter();
                let works =
                    !failed.any(|it| it.construct == construct && it.engine == replay.engine);
                let whole = self.is_absent(self.counts.constructs.get(&construct), replay);
                all.push(KeptOut { construct, fixture: replay.name.clone(), whole, works });
            }
        }
        all.sort_by_key(|it| (!it.works, !it.whole));
        all
    }
}
