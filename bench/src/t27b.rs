//! `bench t27b`: a run against the stand-in for t27b passes, and fails with each fault planted.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use cli_output::{line, note};
use serde::Deserialize;
use supervisor::{Exit, Job, Scratch};

use super::program::Macroonz;
use super::{Bound, Options, Target};
use xtask::child::succeed;
use xtask::workspace;

/// Most faults show in this many cases, and the rest are run only for one that does not.
const FIRST_CASES: u64 = 100;

#[derive(clap::Args)]
pub(super) struct StandInOptions {
    /// The cases of each run
    #[arg(long, value_name = "N", default_value_t = 1000)]
    t27b_cases: u64,
}

#[derive(Deserialize)]
struct Latest {
    fuzz: Counts,
}

#[derive(Deserialize)]
struct Counts {
    seed: u64,
    disagree: u64,
    known: BTreeMap<String, u64>,
}

impl Counts {
    fn read(out: &Path) -> Result<Self> {
        let report = fs::read(out.join("latest.json")).context("the run left no report")?;
        Ok(serde_json::from_slice::<Latest>(&report)?.fuzz)
    }

    /// The generated cases that disagree in a new way. A probe or a fixture is none.
    fn new_disagreements(&self) -> u64 {
        self.disagree.saturating_sub(self.known.values().sum())
    }
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let (macroonz, scratch) = (Macroonz::prepare(options)?, Scratch::new()?);
    let stand_in = workspace::build("bench", "t27b-stand-in")?;
    let listed = String::from_utf8(succeed(&Job::new(&stand_in).arg("faults"))?.stdout)?;
    let (out, cases) = (scratch.path().join("out"), options.t27b.t27b_cases);
    let fuzz = |cases, seed| macroonz.fuzz(None, cases, seed, &out).arg("--t27b").arg(&stand_in);
    let (mut seed, mut false_alarms) = (options.seed, 0);
    for flags in [&[][..], &["--overflow", "wrap"]] {
        note("Running without a fault");
        let exit = fuzz(cases, seed).args(flags).run()?.exit;
        let seed = seed.insert(Counts::read(&out)?.seed);
        line(format!("{:<28}{exit}; seed {seed}", format!("no fault {}", flags.join(" "))));
        false_alarms += u32::from(!exit.success());
    }
    let mut missed = 0;
    for (name, what) in listed.lines().filter_map(|row| row.split_once(' ')) {
        let mut caught = None;
        let parts = [0..cases.min(FIRST_CASES), FIRST_CASES..cases];
        for part in parts.into_iter().filter(|part| !part.is_empty()) {
            let job = fuzz(part.end - part.start, seed).arg(format!("--first={}", part.start));
            let job = job.args(["--engine", "t27b", "--no-reduce"]).env("T27B_FAULT", name);
            if job.run()?.exit == Exit::Code(1)
                && let found @ 1.. = Counts::read(&out)?.new_disagreements()
            {
                caught = Some(format!("{found} of {} cases", part.end));
                break;
            }
        }
        line(format!("{name:<28}{:<20}{what}", caught.as_deref().unwrap_or("missed")));
        missed += u32::from(caught.is_none());
    }
    Ok(vec![
        Target::new("Runs without a fault that fail", false_alarms.into(), Bound::AtMost(0.0)),
        Target::new("Faults that no case makes exit 1", missed.into(), Bound::AtMost(0.0)),
    ])
}
