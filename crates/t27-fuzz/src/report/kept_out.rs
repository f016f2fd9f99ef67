//! What the fixtures' triggers have taken out of a run.

use std::fmt;

use serde::{Deserialize, Serialize};
use t27_lang::Construct;

use super::Report;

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

impl Report {
    /// The greatest losses first.
    pub(super) fn kept_out(&self) -> Vec<KeptOut> {
        let lanes = self.profile.content.lanes();
        let mut all = Vec::new();
        for replay in &self.fixtures {
            if !lanes.iter().any(|lane| lane.avoid.contains_key(&replay.name)) {
                continue;
            }
            let engine = self.engines.get(&replay.engine);
            for &construct in &replay.probes {
                if engine.is_some_and(|engine| engine.unsupported.contains_key(&construct)) {
                    continue;
                }
                let mut failed = self.failed_probes.iter();
                let works =
                    !failed.any(|it| it.construct == construct && it.engine == replay.engine);
                let executed = self.counts.constructs.get(&construct).copied().unwrap_or(0);
                // Those that ignore its trigger are held only against the known defect.
                let ignoring = self.counts.ignored.get(&replay.name).map_or(0, |it| it.cases);
                let whole = executed <= ignoring && self.counts.cases >= TELLING_CASES;
                all.push(KeptOut { construct, fixture: replay.name.clone(), whole, works });
            }
        }
        all.sort_by_key(|it| (!it.works, !it.whole));
        all
    }
}
