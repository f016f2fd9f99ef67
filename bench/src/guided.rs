//! `bench guided`: what the compiler's coverage gains over blind cases, in the same time.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use cli_output::{line, note};
use serde::Deserialize;
use supervisor::{Exit, Scratch};

use super::program::Macroonz;
use super::{Bound, Options, Target};
use xtask::child::succeed;

/// What guidance has to gain to be the default.
const SHARE_OF_TIME: Bound = Bound::AtMost(33.3);

#[derive(clap::Args)]
pub(super) struct GuidedOptions {
    /// The length of each run, on one core
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u64).range(1..))]
    guided_seconds: u64,
    /// How many seeds
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u64).range(1..))]
    guided_seeds: u64,
}

#[derive(Deserialize)]
struct Run {
    cases: u64,
    findings: Vec<serde_json::Value>,
    fixtures: Vec<Replay>,
    guidance: Vec<Grown>,
    profile: Profile,
    #[serde(skip)]
    cpu: f64,
}

#[derive(Deserialize)]
struct Replay {
    matched: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
struct Profile {
    file: String,
}

#[derive(Deserialize)]
struct Grown {
    growth: Vec<Moment>,
}

#[derive(Deserialize)]
struct Moment {
    cases: u64,
    lines: u64,
}

impl Run {
    fn defects(&self) -> usize {
        self.findings.len() + self.fixtures.iter().filter(|known| !known.matched.is_empty()).count()
    }
}

impl Grown {
    fn cases_to(&self, lines: u64) -> Option<u64> {
        self.growth.iter().find(|moment| moment.lines >= lines).map(|moment| moment.cases)
    }

    fn lines(&self) -> u64 {
        self.growth.last().map_or(0, |last| last.lines)
    }
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let GuidedOptions { guided_seconds, guided_seeds } = options.guided;
    let macroonz = Macroonz::prepare(options)?;
    toolbox::Toolbox::from_env()?.ensure(toolbox::Tool::LlvmCov)?;
    succeed(&macroonz.t27(None, "reach").args(["--cases", "1"]).inherit_stderr())?;

    let first = options.seed.unwrap_or_else(|| fastrand::u64(..1 << 48));
    line(
        "seed             run      CPU  cases  lines  to blind's lines   --no-avoid: CPU  defects",
    );
    let mut shares = Vec::new();
    for seed in (0..guided_seeds).map(|nth| first.wrapping_add(nth)) {
        note(format!("Running the seed {seed}"));
        let scratch = Scratch::new()?;
        let out = |name: &str| scratch.path().join(name);
        let fuzz =
            |name: &str, flags: &[&str]| fuzz(&macroonz, seed, guided_seconds, flags, &out(name));
        let blind = fuzz("blind", &["--no-reduce"])?;
        let guided = fuzz("guided", &["--no-reduce", "--guided"])?;
        let defects = [fuzz("a", &["--no-avoid"])?, fuzz("b", &["--no-avoid", "--guided"])?];

        // Measured apart, so that the blind run does not pay for coverage that it does not use.
        let reach = macroonz.t27(None, "reach").arg(format!("--seed={seed}"));
        let reach = reach.arg(format!("--cases={}", blind.cases)).arg("--json").arg(out("reach"));
        succeed(&reach.arg("--profile").arg(out("blind").join(&blind.profile.file)))?;
        let reached: Grown = serde_json::from_slice(&fs::read(out("reach"))?)?;
        let goal = reached.lines();
        // A blind run that levels off early makes the aim easy, and this shows it.
        let own_share = 100.0 * reached.cases_to(goal).unwrap_or(0) as f64 / blind.cases as f64;

        let grown = guided.guidance.first().context("the guided run reports no guidance")?;
        let needed = grown.cases_to(goal);
        let share =
            needed.map(|cases| 100.0 * cases as f64 / guided.cases as f64 * guided.cpu / blind.cpu);
        let rows = [
            ("blind", &blind, goal, Some(own_share), &defects[0]),
            ("guided", &guided, grown.lines(), share, &defects[1]),
        ];
        for (name, Run { cpu, cases, .. }, lines, share, unguarded) in rows {
            let share = share.map_or("never".to_owned(), |share| format!("{share:.0}%"));
            line(format!(
                "{seed:<17}{name:<6}{cpu:>6.1}{cases:>7}{lines:>7}{share:>18}{:>18.1}{:>9}",
                unguarded.cpu,
                unguarded.defects(),
            ));
        }
        shares.push(share.unwrap_or(f64::INFINITY));
    }
    shares.sort_by(f64::total_cmp);
    let what = "Median CPU for the guided run to reach the blind run's lines, % of the blind run's";
    Ok(vec![Target::new(what, shares[shares.len() / 2], SHARE_OF_TIME)])
}

fn fuzz(macroonz: &Macroonz, seed: u64, seconds: u64, flags: &[&str], out: &Path) -> Result<Run> {
    #[derive(Deserialize)]
    struct Latest {
        fuzz: Run,
    }
    let job = macroonz.t27(None, "fuzz").args(flags).arg("--out").arg(out);
    let job =
        job.args([format!("--seed={seed}"), format!("--seconds={seconds}"), "--jobs=1".into()]);
    let finished = job.run()?;
    let said = [finished.stdout, finished.stderr].concat();
    let checked = matches!(finished.exit, Exit::Code(0 | 1));
    ensure!(checked, "`{job}` {}:\n{}", finished.exit, String::from_utf8_lossy(&said));
    let Latest { fuzz } = serde_json::from_slice(&fs::read(out.join("latest.json"))?)?;
    Ok(Run { cpu: finished.cpu_time.as_secs_f64(), ..fuzz })
}
