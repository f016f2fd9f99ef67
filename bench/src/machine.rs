//! `bench machine`: how much of each model is tested on its machine, and whether `--machine` and
//! `--test-model` notice rules and models that are slightly wrong.

mod entries;
mod rules;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use cli_output::line;
use fastrand::Rng;
use serde::Deserialize;
use supervisor::{Job, Scratch};
use xtask::machines::MACHINES;
use xtask::{child, workspace};

use super::rules::corpus::Corpus;
use super::rules::verifiers::ours_alone;
use super::{Bound, Options, Target};

const CPU_SECONDS: Bound = Bound::AtMost(60.0);
const PERCENT_REFUSED: Bound = Bound::AtLeast(98.0);
const PERCENT_CAUGHT: Bound = Bound::AtLeast(95.0);

#[derive(clap::Args)]
pub(super) struct MachineOptions {
    /// The well-sorted mutants of entries, half of each published model
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(10..=2000))]
    entry_mutants: u32,
}

/// The parts of our program's JSON that matter here.
#[derive(Deserialize)]
struct Report {
    accepted: bool,
    rules: Vec<Judged>,
    machine: Machine,
    #[serde(skip)]
    cpu_seconds: f64,
}

#[derive(Deserialize)]
struct Judged {
    file: PathBuf,
    line: usize,
    verdict: String,
}

#[derive(Deserialize)]
struct Machine {
    held: usize,
    not_held: Vec<Judged>,
    test: Option<Test>,
}

#[derive(Deserialize)]
struct Test {
    models: [TestedModel; 1],
}

#[derive(Deserialize)]
struct TestedModel {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    status: String,
}

impl Report {
    /// Runs a job that may refuse, but must check all.
    fn of(job: Job) -> Result<Self> {
        let scratch = Scratch::new()?;
        let path = scratch.path().join("report.json");
        let finished = job.arg("--json").arg(&path).run()?;
        child::ensure_checked(&finished)?;
        let report = serde_json::from_slice(&fs::read(path)?).context("cannot read the report")?;
        Ok(Self { cpu_seconds: finished.cpu_time.as_secs_f64(), ..report })
    }

    fn entries(&self) -> &[Entry] {
        self.machine.test.as_ref().map_or(&[], |test| &test.models[0].entries)
    }
}

/// Some of a whole, summed over the machines.
#[derive(Default)]
struct Share {
    part: usize,
    whole: usize,
}

impl Share {
    fn percent(&self) -> f64 {
        100.0 * self.part as f64 / self.whole as f64
    }
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let verifier = ours_alone(&options.rules)?.arg("--no-cache");
    let corpus = Corpus::lay_out(&options.rules)?;
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
    line(format!("seed {seed}"));
    let (random, mut targets) = (&mut Rng::with_seed(seed), Vec::new());
    let (mut refused, mut caught) = (Share::default(), Share::default());
    for machine in &MACHINES {
        let name = machine.name;
        let file = corpus.files.iter().find(|file| file.path.ends_with(machine.rules));
        let file = file.filter(|_| machine.is_published);
        ensure!(file.is_some() == machine.is_published, "`machine` takes no `--rule-file`");
        let rules = file.map_or(workspace::root().join(machine.rules), |file| file.path.clone());
        let report = Report::of(machine.testing(verifier.clone(), &rules)?)?;
        let count = |statuses: &[&str]| {
            report.entries().iter().filter(|it| statuses.contains(&it.status.as_str())).count()
        };
        let (known, different) = (count(&["known-difference"]), count(&["different"]));
        let tested = Share {
            part: count(&["tested"]) + known + different,
            whole: report.entries().len() - count(&["other", "no-instruction"]),
        };
        line(format!(
            "\n{name}: {} of {} rules held; {} of {} entries tested, {known} with a known \
             difference and {different} with another",
            report.machine.held,
            report.rules.len(),
            tested.part,
            tested.whole
        ));
        let least = Bound::AtLeast(if name.ends_with("x86-64") { 95.0 } else { 90.0 });
        let failures = f64::from(!report.accepted);
        targets.extend([
            Target::new(format!("{name}: runs that fail"), failures, Bound::AtMost(0.0)),
            Target::new(format!("{name}: instructions tested, %"), tested.percent(), least),
            Target::new(format!("{name}: CPU, s"), report.cpu_seconds, CPU_SECONDS),
        ]);
        let Some(file) = file else {
            let differences = (known + different) as f64;
            targets.push(Target::new(
                format!("{name}: differences"),
                differences,
                Bound::AtMost(0.0),
            ));
            continue;
        };
        rules::judge(machine, file, &verifier, &mut refused)?;
        let wanted = options.machine.entry_mutants as usize / 2;
        entries::judge(machine, file, &verifier, (wanted, random), &mut caught)?;
    }
    line("");
    targets.push(Target::new("Mutants of rules refused, %", refused.percent(), PERCENT_REFUSED));
    targets.push(Target::new("Mutants of entries caught, %", caught.percent(), PERCENT_CAUGHT));
    Ok(targets)
}

/// `items` in as few groups as it takes for no two of a group to have one key.
fn apart<T, K: PartialEq>(items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<(Vec<K>, Vec<T>)> = Vec::new();
    for item in items {
        let own = key(&item);
        let at = groups.iter().position(|(keys, _)| !keys.contains(&own)).unwrap_or(groups.len());
        groups.resize_with(groups.len().max(at + 1), Default::default);
        groups[at].0.push(own);
        groups[at].1.push(item);
    }
    groups.into_iter().map(|(_, items)| items).collect()
}
