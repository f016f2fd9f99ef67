//! `bench bugs`: the CPU time to real bugs of published crates, under cargo-fuzz and under us.
//!
//! The `list` says which bugs each target has. Four contenders search it from nothing: each tool,
//! with AddressSanitizer and without. One `judge` runs every failing input that any of them saves,
//! and names the bug that it shows, so what is counted is causes and not sites.

mod judge;
mod list;
mod ours;
mod theirs;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::{ValueEnum, value_parser};
use cli_output::{line, note};
use supervisor::Scratch;
use toolbox::{Tool, Toolbox};

use super::average::median;
use super::{Bound, Options, Target};
use judge::Judge;
use list::{Bug, Subject};
use xtask::workspace;

#[derive(clap::Args)]
pub(super) struct BugOptions {
    /// A target of fixtures/subjects/bugs [default: all]
    #[arg(long, value_name = "NAME")]
    bug_target: Vec<String>,
    /// A tool and its setting [default: all]
    #[arg(long, value_name = "NAME")]
    contender: Vec<Contender>,
    /// The most CPU time of a run
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u64).range(1..))]
    bug_seconds: u64,
    /// The runs of each contender on each target
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    bug_seeds: u16,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Contender {
    Ours,
    OursAsan,
    CargoFuzz,
    CargoFuzzAsan,
}

impl Contender {
    fn is_ours(self) -> bool {
        matches!(self, Contender::Ours | Contender::OursAsan)
    }

    fn is_sanitized(self) -> bool {
        matches!(self, Contender::OursAsan | Contender::CargoFuzzAsan)
    }

    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }
}

/// One run of one contender.
struct Trial<'a> {
    subject: &'a Subject,
    judge: &'a Judge<'a>,
    is_sanitized: bool,
    seed: u32,
    cpu: Duration,
    /// An empty folder, for its corpus and its artifacts.
    folder: &'a Path,
}

/// The CPU seconds by which a run had met each bug, by the bug's place in its target's list.
type Found = BTreeMap<usize, f64>;

/// A bug, and for each contender the median of its times. A miss takes for ever.
struct Row<'a> {
    subject: &'a Subject,
    bug: &'a Bug,
    seconds: BTreeMap<Contender, f64>,
}

impl Row<'_> {
    fn is_found_by(&self, contender: Contender) -> bool {
        self.seconds[&contender].is_finite()
    }
}

fn project() -> PathBuf {
    workspace::root().join("fixtures/subjects/bugs/fuzz")
}

/// Where the builds stay from one benchmark to the next.
fn builds() -> Result<PathBuf> {
    Ok(workspace::target_folder()?.join("bench-bugs"))
}

pub(super) fn run(all_options: &Options) -> Result<Vec<Target>> {
    let options = &all_options.bugs;
    let subjects = list::read(&options.bug_target)?;
    // libFuzzer takes 32 bits, and to it 0 means any.
    let seed = all_options.seed.map_or_else(|| fastrand::u32(..), |seed| seed as u32);
    let seeds = (0..options.bug_seeds).map(|trial| seed.wrapping_add(trial.into()).max(1));
    line(format!("seed {seed}\n"));
    for tool in [Tool::LlvmProfdata, Tool::LlvmCov] {
        Toolbox::from_env()?.ensure(tool)?;
    }
    let macroonz = workspace::macroonz(all_options.macroonz.as_deref())?;
    let mut contenders = Contender::value_variants().to_vec();
    contenders.retain(|it| options.contender.is_empty() || options.contender.contains(it));

    let mut rows = Vec::new();
    for subject in &subjects {
        note(format!("Confirming the bugs of {}", subject.name));
        let judge = Judge::new(subject)?;
        let mut runs: BTreeMap<Contender, Vec<Found>> = BTreeMap::new();
        for (&contender, seed) in
            contenders.iter().flat_map(|it| seeds.clone().map(move |s| (it, s)))
        {
            let scratch = Scratch::new()?;
            let (is_sanitized, cpu) =
                (contender.is_sanitized(), Duration::from_secs(options.bug_seconds));
            let trial =
                Trial { subject, judge: &judge, is_sanitized, seed, cpu, folder: scratch.path() };
            let mut found = if contender.is_ours() {
                ours::run(&trial, &macroonz)?
            } else {
                theirs::run(&trial)?
            };
            // Both tools finish the input that they are at.
            found.retain(|_, seconds| *seconds <= cpu.as_secs_f64());
            let times = found.iter().map(|(&at, s)| format!(" {} {s:.2} s", subject.bugs[at].name));
            let times = times.collect::<Vec<_>>().join(",");
            line(format!("{}, seed {seed}, {}:{times}", subject.name, contender.name()));
            runs.entry(contender).or_default().push(found);
        }
        for (at, bug) in subject.bugs.iter().enumerate() {
            let time = |found: &Found| found.get(&at).copied().unwrap_or(f64::INFINITY);
            let seconds =
                runs.iter().map(|(&it, runs)| (it, median(runs.iter().map(time).collect())));
            rows.push(Row { subject, bug, seconds: seconds.collect() });
        }
    }
    table(&rows, &contenders);
    Ok(targets(&rows, &contenders))
}

fn table(rows: &[Row], contenders: &[Contender]) {
    let cells = |cell: &dyn Fn(Contender) -> String| -> String {
        contenders.iter().map(|&it| format!(" {} |", cell(it))).collect()
    };
    line(format!(
        "\n| Bug | Kind |{}\n|---|---|{}",
        cells(&Contender::name),
        "---|".repeat(contenders.len())
    ));
    for row in rows {
        let time =
            |it| if row.is_found_by(it) { format!("{:.2}", row.seconds[&it]) } else { "-".into() };
        let mark = if row.subject.held_out { "*" } else { "" };
        line(format!(
            "| `{}`{mark}: {} | {} |{}",
            row.subject.name,
            row.bug.name,
            row.bug.kind,
            cells(&time)
        ));
    }
    for (label, only_held_out) in [("All", false), ("Held out (*)", true)] {
        let part = || rows.iter().filter(|row| row.subject.held_out || !only_held_out);
        let count = |it| part().filter(|row| row.is_found_by(it)).count().to_string();
        line(format!("| {label}: {} | |{}", part().count(), cells(&count)));
    }
    line("");
}

/// There are none unless both tools ran.
fn targets(rows: &[Row], contenders: &[Contender]) -> Vec<Target> {
    let count = |it, only_held_out: bool| {
        let part = rows.iter().filter(|row| row.subject.held_out || !only_held_out);
        part.filter(|row| row.is_found_by(it)).count()
    };
    let better = |is_ours| {
        let settings = contenders.iter().copied().filter(|it| it.is_ours() == is_ours);
        settings.max_by_key(|&it| (count(it, false), count(it, true)))
    };
    let (Some(ours), Some(theirs)) = (better(true), better(false)) else { return Vec::new() };
    let percent = |what: &str, part| {
        let percent = 100.0 * count(ours, part) as f64 / count(theirs, part) as f64;
        Target::new(
            format!("{what}, % of those of {}", theirs.name()),
            percent,
            Bound::AtLeast(130.0),
        )
    };
    let missed =
        rows.iter().filter(|row| row.is_found_by(theirs) && !row.is_found_by(ours)).count();
    let mut targets = vec![percent(&format!("Bugs found by {}", ours.name()), false)];
    targets.extend(
        rows.iter().any(|row| row.subject.held_out).then(|| percent("Held-out bugs", true)),
    );
    targets.push(Target::new("Bugs that only cargo-fuzz finds", missed as f64, Bound::AtMost(2.0)));
    targets
}
