//! `bench libfuzzer`: the same targets under cargo-fuzz and under `macroonz cover run`.

mod judge;
mod ours;
mod theirs;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{ValueEnum, value_parser};
use cli_output::{line, note};
use supervisor::Scratch;

use super::average::{geometric_mean, median};
use super::{Bound, Options, Target};
use judge::Judge;
use ours::{Limit, Macroonz};
use theirs::CargoFuzz;
use xtask::workspace;

/// The targets of `fixtures/subjects/libraries`. The last two parse mostly inside macros.
const LIBRARIES: [&str; 8] = [
    "toml",
    "pulldown-cmark",
    "url",
    "serde_json",
    "wasmparser",
    "miniz_oxide",
    "httparse",
    "json",
];
/// The targets of `fixtures/subjects/planted`.
const PLANTED: [&str; 3] = ["magic_string", "constant", "length_field"];
/// A text format and a binary one, both too large to be exhausted.
const LONG_RUNS: [&str; 2] = ["pulldown-cmark", "wasmparser"];
/// The time within which a planted panic has to fall.
const PLANTED_SECONDS: u64 = 60;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Lines reached and executions, in equal CPU time
    Lines,
    /// The CPU time to each planted panic
    Planted,
    /// The executions per second of two jobs against one, which needs two idle cores
    Jobs,
    /// Long runs: lines, memory and the closing audit
    Long,
}

#[derive(clap::Args)]
pub(super) struct LibfuzzerOptions {
    /// A part to run [default: all]
    #[arg(long, value_name = "PART")]
    part: Vec<Part>,
    /// A crate to fuzz [default: all eight; the first for `jobs`; two for `long`]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(LIBRARIES))]
    library: Vec<String>,
    /// The CPU time of each tool in a trial
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u64).range(1..))]
    trial_seconds: u64,
    /// The trials of each crate and of each planted panic
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    trials: u16,
    /// The CPU time of each tool in a long run
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = value_parser!(u64).range(1..))]
    long_seconds: u64,
}

/// A fuzz target among the fixtures.
#[derive(Clone, Copy)]
struct Subject<'a> {
    project: &'static str,
    name: &'a str,
}

impl Subject<'_> {
    fn folder(&self) -> PathBuf {
        workspace::root().join("fixtures/subjects").join(self.project).join("fuzz")
    }
}

struct Bench<'a> {
    options: &'a LibfuzzerOptions,
    seed: u32,
    ours: Macroonz,
    /// Where both tools' builds stay from one benchmark to the next.
    builds: &'a Path,
}

/// What one tool did with its time.
struct Score {
    lines: f64,
    executions_a_second: f64,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    // libFuzzer takes 32 bits.
    let seed = options.seed.map_or_else(|| fastrand::u32(..), |seed| seed as u32);
    line(format!("seed {seed}\n"));
    let builds = workspace::target_folder()?.join("bench-libfuzzer");
    let ours = Macroonz::prepare(options, &builds)?;
    let bench = Bench { options: &options.libfuzzer, seed, ours, builds: &builds };
    let mut targets = Vec::new();
    for part in Part::value_variants() {
        if bench.options.part.is_empty() || bench.options.part.contains(part) {
            targets.extend(match part {
                Part::Lines => bench.lines()?,
                Part::Planted => bench.planted()?,
                Part::Jobs => bench.jobs()?,
                Part::Long => bench.long()?,
            });
            line("");
        }
    }
    Ok(targets)
}

impl Bench<'_> {
    fn libraries<'a>(&'a self, default: &[&'a str]) -> Vec<Subject<'a>> {
        let chosen: Vec<&str> = self.options.library.iter().map(String::as_str).collect();
        let names = if chosen.is_empty() { default } else { &chosen };
        names.iter().map(|&name| Subject { project: "libraries", name }).collect()
    }

    fn seeds(&self) -> impl Iterator<Item = u32> {
        // To libFuzzer, 0 means any.
        (0..self.options.trials).map(|trial| self.seed.wrapping_add(trial.into()).max(1))
    }

    fn lines(&self) -> Result<Vec<Target>> {
        let (mut rows, mut lines, mut speeds) = (Vec::new(), Vec::new(), Vec::new());
        for subject in self.libraries(&LIBRARIES) {
            let duel = |seed| self.duel(subject, seed, self.options.trial_seconds, false);
            let duels = self.seeds().map(duel).collect::<Result<Vec<_>>>()?;
            let medians = |of: fn(&Score) -> f64| {
                [0, 1]
                    .map(|tool| median(duels.iter().map(|(scores, _)| of(&scores[tool])).collect()))
            };
            let [our_lines, their_lines] = medians(|score| score.lines);
            let [our_speed, their_speed] = medians(|score| score.executions_a_second);
            lines.push(our_lines / their_lines);
            speeds.push(our_speed / their_speed);
            rows.push(format!(
                "| `{}` | {our_lines:.0} | {their_lines:.0} | {:.3} | {our_speed:.0} | {their_speed:.0} | {:.2} |",
                subject.name,
                our_lines / their_lines,
                our_speed / their_speed,
            ));
        }
        line(
            "\n| Medians | Our lines | libFuzzer's | Ratio | Our executions per CPU-second | libFuzzer's | Ratio |",
        );
        line(format!("|---|---|---|---|---|---|---|\n{}", rows.join("\n")));
        let worst = lines.iter().copied().fold(f64::INFINITY, f64::min);
        Ok(vec![
            Target::new(
                "Lines on the worst crate, % of libFuzzer's",
                100.0 * worst,
                Bound::AtLeast(100.0),
            ),
            Target::new(
                "Lines, geometric mean, %",
                100.0 * geometric_mean(&lines),
                Bound::AtLeast(110.0),
            ),
            Target::new(
                "Executions a CPU-second, times libFuzzer's",
                geometric_mean(&speeds),
                Bound::AtLeast(2.0),
            ),
        ])
    }

    /// One run of each tool from nothing; ours comes first in the result.
    fn duel(
        &self,
        subject: Subject,
        seed: u32,
        seconds: u64,
        audit: bool,
    ) -> Result<([Score; 2], ours::Run)> {
        let theirs = CargoFuzz::build(subject, self.builds)?;
        note(format!("Fuzzing {} with each tool for {seconds} s of CPU", subject.name));
        let (our_folder, their_folder) = (Scratch::new()?, Scratch::new()?);
        let our = self.ours.run(subject, seed, Limit::Cpu { seconds, audit }, our_folder.path())?;
        let their = theirs.run(seed, Duration::from_secs(seconds), false, their_folder.path())?;

        let judge = Judge::new(self.ours.program_of(subject, &our)?)?;
        let score = |tool: &str, folder: &Scratch, executions: u64, cpu: f64, rest: String| {
            let judged = judge.judge(&folder.path().join("corpus"))?;
            line(format!(
                "{}, seed {seed}, {tool}: {} lines in {cpu:.1} s of CPU, {executions} executions; \
                 {} inputs kept, of {:.0} bytes on average; {rest}",
                subject.name, judged.lines, judged.inputs, judged.mean_length,
            ));
            anyhow::Ok(Score {
                lines: judged.lines as f64,
                executions_a_second: executions as f64 / cpu,
            })
        };
        let our_rest = format!(
            "{:.0} bytes an execution, {} proposals unconfirmed, {} failures",
            our.mean_input_length,
            our.unconfirmed_proposals,
            our.findings.len(),
        );
        let their_rest = format!("{} crashes", their.crashes);
        let scores = [
            score("ours", &our_folder, our.executions, our.cpu_seconds, our_rest)?,
            score(
                "libFuzzer",
                &their_folder,
                their.executions,
                their.cpu.as_secs_f64(),
                their_rest,
            )?,
        ];
        Ok((scores, our))
    }

    fn planted(&self) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for name in PLANTED {
            let subject = Subject { project: "planted", name };
            let theirs = CargoFuzz::build(subject, self.builds)?;
            let mut slowest: f64 = 0.0;
            for seed in self.seeds() {
                let (our_folder, their_folder) = (Scratch::new()?, Scratch::new()?);
                let limit = Limit::FirstFailure { seconds: PLANTED_SECONDS };
                let our = self.ours.run(subject, seed, limit, our_folder.path())?;
                let planted =
                    our.findings.first().filter(|found| found.stderr.contains("planted behind"));
                let our = planted.map(|found| found.cpu_seconds);
                let their = theirs.run(
                    seed,
                    Duration::from_secs(PLANTED_SECONDS),
                    true,
                    their_folder.path(),
                )?;
                let their = (their.crashes > 0).then_some(their.cpu.as_secs_f64());
                let [our_words, their_words] = [our, their].map(|seconds| match seconds {
                    Some(seconds) => format!("{seconds:.2} s"),
                    None => format!("not in {PLANTED_SECONDS} s"),
                });
                line(format!("{name}, seed {seed}: ours {our_words}, libFuzzer {their_words}"));
                slowest = slowest.max(our.unwrap_or(f64::INFINITY));
            }
            let what = format!("Most seconds of CPU to the panic of {name}");
            targets.push(Target::new(what, slowest, Bound::AtMost(PLANTED_SECONDS as f64)));
        }
        Ok(targets)
    }

    fn jobs(&self) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for subject in self.libraries(&LIBRARIES[..1]) {
            let speed = |seed, jobs| {
                let limit = Limit::Wall { seconds: self.options.trial_seconds, jobs };
                let run = self.ours.run(subject, seed, limit, Scratch::new()?.path())?;
                line(format!(
                    "{}, seed {seed}, --jobs {jobs}: {} executions in {:.1} s, with {:.1} s of CPU",
                    subject.name, run.executions, run.seconds, run.cpu_seconds,
                ));
                anyhow::Ok(run.executions as f64 / run.seconds)
            };
            let gains = self.seeds().map(|seed| Ok(speed(seed, 2)? / speed(seed, 1)?));
            let what = format!("Executions a second of two jobs on {}, % of one", subject.name);
            targets.push(Target::new(
                what,
                100.0 * median(gains.collect::<Result<_>>()?),
                Bound::AtLeast(170.0),
            ));
        }
        Ok(targets)
    }

    fn long(&self) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for subject in self.libraries(&LONG_RUNS) {
            let name = subject.name;
            let ([our, their], run) =
                self.duel(subject, self.seed.max(1), self.options.long_seconds, true)?;
            let audit = anyhow::Context::context(run.audit, "the run made no audit")?;
            line(format!(
                "{name}: {:.3} times libFuzzer's lines; peak memory {:.0} MiB in macroonz and {:.0} MiB \
                 in the scout; {} unstable points",
                our.lines / their.lines,
                run.own_mib,
                run.scout_mib,
                audit.unstable.len(),
            ));
            let differences = (audit.differences.len() + audit.failed) as f64;
            targets.extend([
                Target::new(
                    format!("Peak memory on {name}, MiB"),
                    run.own_mib + run.scout_mib,
                    Bound::AtMost(512.0),
                ),
                Target::new(
                    format!("Differences in the audit of {name}"),
                    differences,
                    Bound::AtMost(0.0),
                ),
            ]);
        }
        Ok(targets)
    }
}
