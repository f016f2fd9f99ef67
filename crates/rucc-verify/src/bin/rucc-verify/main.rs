//! The `rucc-verify` program: arguments and display. The library does the proving.

mod files;
mod json;
mod listing;
mod output;
mod refusal;
mod run;
mod targets;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, ensure};
use clap::Parser;
use tracing::level_filters::LevelFilter;

/// Proves rewrite and lowering rules with an SMT solver.
///
/// X.rules is checked against X.model in the same folder.
#[derive(Parser)]
#[command(name = "rucc-verify", version, after_help = EXIT_CODES, arg_required_else_help = true)]
struct Arguments {
    /// A rule file, a folder of *.rules files, or FILE:LINE for one rule
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Write the list of rules that have only a bounded proof
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Compare the list with the report's file instead, and fail if it has changed
    #[arg(long, requires = "report")]
    check: bool,

    /// Write each rule's verdict, route and time
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// A z3 or cvc5 of any version [default: the pinned z3]
    #[arg(long, value_name = "PATH")]
    solver: Option<PathBuf>,

    /// Rules to prove at once, each by a solver process of its own [default: one a core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Work for a rule before the solver gives up, counted in steps and not by the clock
    /// [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,

    /// The folder of proofs [default: $RUCC_VERIFY_CACHE, or macroonz/proofs in your cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,

    /// Neither read nor keep proofs
    #[arg(long)]
    no_cache: bool,

    /// Turn every route off, and put each rule's own query to the solver
    #[arg(long)]
    plain: bool,

    /// Print the rules' SMT-LIB queries, and prove nothing
    #[arg(long, conflicts_with_all = ["report", "json"])]
    query: bool,

    /// Scale the printed queries to this narrow width
    #[arg(long, value_name = "BITS", requires = "query")]
    width: Option<NonZeroU32>,
}

const EXIT_CODES: &str =
    "Exit 0: every rule is proved. Exit 1: a file is refused. Exit 2: could not check.";

impl Arguments {
    fn cache_folder(&self) -> Option<PathBuf> {
        let var = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let default = || {
            let xdg = var("XDG_CACHE_HOME").filter(|folder| folder.is_absolute());
            Some(xdg.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("macroonz/proofs"))
        };
        let folder = self.cache.clone().or_else(|| var("RUCC_VERIFY_CACHE")).or_else(default);
        folder.filter(|_| !self.no_cache)
    }

    /// `--json *.rules` would otherwise overwrite the first of them.
    fn check_outputs(&self) -> Result<()> {
        let resolved = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
        for output in self.report.iter().chain(&self.json) {
            let file = resolved(output);
            let is_input = file.extension().is_some_and(|it| it == "rules" || it == "model")
                || self.paths.iter().any(|path| resolved(path) == file && file.is_file());
            ensure!(!is_input, "will not write {}: it names rules or a model", output.display());
        }
        Ok(())
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|seconds| !seconds.is_zero()).ok_or("expected a number of seconds above 0")
}

/// How a run ended, from best to worst. The number is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Accepted = 0,
    Refused = 1,
    Unchecked = 2,
}

fn main() -> ExitCode {
    let exit = start(&Arguments::parse()).and_then(|exit| output::finish().map(|()| exit));
    ExitCode::from(exit.unwrap_or_else(|error| {
        refusal::general(&format!("{error:#}"));
        Exit::Unchecked
    }) as u8)
}

fn start(arguments: &Arguments) -> Result<Exit> {
    let level = env::var("MACROONZ_LOG").ok().and_then(|level| level.parse().ok());
    tracing_subscriber::fmt()
        .with_max_level(level.unwrap_or(LevelFilter::WARN))
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .with_target(false)
        .without_time()
        .init();
    arguments.check_outputs()?;
    supervisor::handle_interrupts()?;
    if arguments.query { run::print_queries(arguments) } else { run::prove(arguments) }
}
