//! `bench bootstrap`: from no fixtures to a green run, by rounds of running and accepting alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cli_output::line;
use serde::Deserialize;
use supervisor::{Exit, Scratch};

use super::program::Macroonz;
use super::{Bound, Options, Target};
use xtask::child::succeed;

/// The cases of the first round after the probes', and of the run that has to pass.
const CASES: (u64, u64) = (40, 1000);

/// A round gets about as many cases as give this many failures. More would only repeat them.
const FAILURES_PER_ROUND: u64 = 50;

/// A round reduces one disagreement of each signature, and one more for each so many of its cases.
/// A duplicate then costs less than the round that it may save.
const CASES_PER_REDUCTION: u64 = 250;

#[derive(clap::Args)]
pub(super) struct BootstrapOptions {
    /// The rounds after which to give up
    #[arg(long, value_name = "N", default_value_t = 60)]
    rounds: u64,
    /// Keep the fixtures and each round's results here, and go on from the rounds that it has
    #[arg(long, value_name = "DIR")]
    rounds_in: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Latest {
    fuzz: Round,
}

#[derive(Deserialize)]
struct Round {
    seed: u64,
    conclusion: String,
    partial: bool,
    cases: u64,
    agree: u64,
    findings: Vec<Finding>,
    constructs: BTreeMap<String, u64>,
    failed_probes: Vec<Probe>,
}

#[derive(Deserialize)]
struct Finding {
    header: String,
}

#[derive(Deserialize)]
struct Probe {
    construct: String,
}

impl Round {
    fn read(out: &Path) -> Result<Self> {
        let report = fs::read(out.join("latest.json")).context("the run left no report")?;
        Ok(serde_json::from_slice::<Latest>(&report)?.fuzz)
    }

    fn is_green(&self) -> bool {
        self.conclusion == "clean" && self.cases == CASES.1
    }

    /// The cases of the next round, and how many disagreements of one signature it reduces.
    fn next(&self) -> (u64, u64) {
        let failures = self.cases - self.agree;
        let cases = self.cases * FAILURES_PER_ROUND / failures.max(1);
        let cases = cases.clamp(CASES.0, CASES.1);
        (cases, 1 + cases / CASES_PER_REDUCTION)
    }

    /// The percentage that ran of the constructs that t27c compiles, in a case or in their probe.
    fn constructs_run(&self) -> f64 {
        let failed: BTreeSet<_> = self.failed_probes.iter().map(|it| &it.construct).collect();
        let compiled = self.constructs.iter().filter(|(name, n)| **n > 0 || !failed.contains(name));
        let ran = self.constructs.values().filter(|cases| **cases > 0);
        100.0 * ran.count() as f64 / compiled.count() as f64
    }
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let (macroonz, scratch) = (Macroonz::prepare(options)?, Scratch::new()?);
    let folder = options.bootstrap.rounds_in.as_deref().unwrap_or(scratch.path());
    let fixtures = folder.join("fixtures");
    fs::create_dir_all(&fixtures)?;
    line("round      seed  cases  agree  findings  with a trigger  constructs  CPU");
    let mut last: Option<(u64, Round)> = None;
    for number in 1..=options.bootstrap.rounds {
        let (out, started) = (folder.join(format!("round-{number}")), supervisor::cpu_time()?);
        let (cases, per_signature) = last.as_ref().map_or((0, 9), |(_, round)| round.next());
        if !Round::read(&out).is_ok_and(|round| !round.partial) {
            // Each round has new cases, so that the last one passes on programs that none has seen.
            let seed = last.as_ref().map(|(_, round)| round.seed + 1).or(options.seed);
            let job = macroonz.fuzz(None, cases, seed, &out).args(["--no-fixtures", "--fixtures"]);
            let job = job.arg(&fixtures).arg(format!("--per-signature={per_signature}"));
            let ended = job.arg("--reduce-seconds=86400").run()?;
            let said = String::from_utf8_lossy(&ended.stderr);
            ensure!(
                matches!(ended.exit, Exit::Code(0..=2)),
                "round {number}: {}: {said}",
                ended.exit
            );
            ensure!(Round::read(&out).is_ok_and(|it| !it.partial), "round {number} failed: {said}");
        }
        succeed(
            &macroonz.t27(None, "accept").arg(&out).args(["--all", "--fixtures"]).arg(&fixtures),
        )?;
        let round = Round::read(&out)?;
        let Round { seed, cases, agree, findings, .. } = &round;
        let triggers = findings.iter().filter(|it| it.header.contains("// trigger:")).count();
        line(format!(
            "{number:>5}{seed:>10}{cases:>7}{agree:>7}{:>10}{triggers:>16}{:>11.0}%{:>5.0} s",
            findings.len(),
            round.constructs_run(),
            (supervisor::cpu_time()? - started).as_secs_f64(),
        ));
        if last.insert((number, round)).1.is_green() {
            break;
        }
    }
    let (rounds, last) = last.context("no round was asked for")?;
    line(format!(
        "\n{} after {rounds} rounds",
        if last.is_green() { "Green" } else { "Not green" }
    ));
    Ok(vec![
        Target::new(
            "Green runs of 1,000 cases",
            u8::from(last.is_green()).into(),
            Bound::AtLeast(1.0),
        ),
        Target::new("Constructs that still run, in %", last.constructs_run(), Bound::AtLeast(90.0)),
    ])
}
