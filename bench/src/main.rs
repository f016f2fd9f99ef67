//! `cargo xtask bench [NAME]`: the figures of `docs/figures.md`.

mod average;
mod bootstrap;
mod bugs;
mod cover;
mod division;
mod guided;
mod isle;
mod libfuzzer;
mod machine;
mod mutants;
mod process;
mod program;
mod published;
mod regressions;
mod rules;
mod scale;
mod specs;
mod t27;
mod t27b;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser};
use cli_output::{Exit, line};

struct Benchmark {
    name: &'static str,
    measures: &'static str,
    run: fn(&Options) -> Result<Vec<Target>>,
}

const BENCHMARKS: &[Benchmark] = &[
    Benchmark {
        name: "t27",
        measures: "CPU per case, against one `t27c gen` and `zig test` per case",
        run: t27::run,
    },
    Benchmark {
        name: "regressions",
        measures: "The cases that it takes to catch each regression planted in t27c's source",
        run: regressions::run,
    },
    Benchmark {
        name: "bootstrap",
        measures: "The rounds of running and accepting that lead from no fixtures to a green run",
        run: bootstrap::run,
    },
    Benchmark {
        name: "t27-scale",
        measures: "Peak memory and disk use of a short run and of a long one",
        run: scale::run,
    },
    Benchmark {
        name: "specs",
        measures: "The specs under DIR that t27c and zig run, and those of them that get a verdict",
        run: specs::run,
    },
    Benchmark {
        name: "t27b",
        measures: "Runs against the stand-in for t27b, without a fault and with each",
        run: t27b::run,
    },
    Benchmark {
        name: "rules",
        measures: "CPU to prove the published rules, against the published `rucc-verify`",
        run: rules::run,
    },
    Benchmark {
        name: "mutants",
        measures: "The verdicts on mutants of the published rules: routed, plain and published",
        run: mutants::run,
    },
    Benchmark {
        name: "division",
        measures: "CPU to prove division by each constant from 3 to 100, and wrong multipliers",
        run: division::run,
    },
    Benchmark {
        name: "machine",
        measures: "The entries tested on their machines, and the wrong rules and entries that are noticed",
        run: machine::run,
    },
    Benchmark {
        name: "isle",
        measures: "Cranelift's mid-end rules, its past bugs, mutants, and our meanings against its interpreter",
        run: isle::run,
    },
    Benchmark {
        name: "cover",
        measures: "The direct coverage reader, against `llvm-profdata` and `llvm-cov` for each case",
        run: cover::run,
    },
    Benchmark {
        name: "libfuzzer",
        measures: "Lines reached and executions, against cargo-fuzz on the same targets",
        run: libfuzzer::run,
    },
    Benchmark {
        name: "bugs",
        measures: "CPU time to real bugs of published crates, against cargo-fuzz",
        run: bugs::run,
    },
    Benchmark {
        name: "guided",
        measures: "Lines of t27c reached and defects found, guided against blind",
        run: guided::run,
    },
];

/// Measure the release programs. Exit 1 means that a target was missed.
#[derive(Parser)]
#[command(name = "cargo xtask bench", no_binary_name = true)]
struct Options {
    /// The benchmark [default: all]
    #[arg(value_parser = names())]
    name: Option<String>,
    /// For `specs`, a folder of specs
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// A ready `macroonz` to measure [default: build it in release]
    #[arg(long, value_name = "PATH")]
    macroonz: Option<PathBuf>,
    /// What the cases are drawn from [default: a fresh one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten, next_help_heading = "t27")]
    t27: t27::CostOptions,
    #[command(flatten, next_help_heading = "regressions")]
    regressions: regressions::RegressionOptions,
    #[command(flatten, next_help_heading = "bootstrap")]
    bootstrap: bootstrap::BootstrapOptions,
    #[command(flatten, next_help_heading = "t27-scale")]
    scale: scale::ScaleOptions,
    #[command(flatten, next_help_heading = "t27b")]
    t27b: t27b::StandInOptions,
    #[command(flatten, next_help_heading = "rules")]
    rules: rules::RuleOptions,
    #[command(flatten, next_help_heading = "mutants")]
    mutants: mutants::MutantOptions,
    #[command(flatten, next_help_heading = "machine")]
    machine: machine::MachineOptions,
    #[command(flatten, next_help_heading = "isle")]
    isle: isle::IsleOptions,
    #[command(flatten, next_help_heading = "cover")]
    cover: cover::CoverOptions,
    #[command(flatten, next_help_heading = "libfuzzer")]
    libfuzzer: libfuzzer::LibfuzzerOptions,
    #[command(flatten, next_help_heading = "bugs")]
    bugs: bugs::BugOptions,
    #[command(flatten, next_help_heading = "guided")]
    guided: guided::GuidedOptions,
}

/// A figure, and the bound that it should keep to.
struct Target {
    what: String,
    measured: f64,
    bound: Bound,
}

#[derive(Clone, Copy)]
enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

impl Target {
    fn new(what: impl Into<String>, measured: f64, bound: Bound) -> Self {
        Self { what: what.into(), measured, bound }
    }

    /// Prints it, and says whether it is met.
    fn report(&self) -> bool {
        let (met, words, bound) = match self.bound {
            Bound::AtLeast(bound) => (self.measured >= bound, "at least", bound),
            Bound::AtMost(bound) => (self.measured <= bound, "at most", bound),
        };
        let verdict = if met { "met" } else { "MISSED" };
        line(format!("{}: {:.1} (target: {words} {bound}) {verdict}", self.what, self.measured));
        met
    }
}

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    cli_output::main(|| run(&args).map_err(|error| format!("{error:#}")))
}

fn run(flags: &[OsString]) -> Result<Exit> {
    supervisor::handle_interrupts()?;
    let options = Options::parse_from(flags);
    let mut all_met = true;
    for benchmark in BENCHMARKS {
        if options.name.as_ref().is_none_or(|name| name == benchmark.name) {
            line(format!("# {}: {}\n", benchmark.name, benchmark.measures));
            for target in (benchmark.run)(&options)? {
                all_met &= target.report();
            }
            line("");
        }
    }
    Ok(if all_met { Exit::Clean } else { Exit::Finding })
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(
        BENCHMARKS.iter().map(|row| PossibleValue::new(row.name).help(row.measures)),
    )
}
