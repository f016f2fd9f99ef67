//! The compiler's coverage: the flags of `t27 fuzz --guided`, and `t27 reach`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;
use cli_output::{Exit, ProgressLine, inline, line};
use t27_fuzz::{Guidance, Reach, Seed};
use t27_guided::{BackEnd, Compiler, CoverageGuide};

use super::flags::ProfileFlags;
use crate::words::Words;

const PACK: &str = "corpus.seeds.json";

/// The parts that a summary lists. The report has the rest.
const PARTS: usize = 6;

/// As many unreached functions as fit at the end of a row.
const FUNCTIONS: usize = 3;

#[derive(Args)]
#[command(next_help_heading = "Guiding")]
pub(super) struct GuideFlags {
    /// Keep the programs that reach new code in t27c, and vary them
    #[arg(long)]
    guided: bool,
    /// The seed pack to resume and to save [default: corpus.seeds.json in the --out folder]
    #[arg(long, value_name = "FILE", requires = "guided")]
    corpus: Option<PathBuf>,
    /// The checkout that --t27c was built from [default: the pinned release]
    #[arg(long, value_name = "DIR", requires_all = ["guided", "t27c"])]
    t27c_source: Option<PathBuf>,
}

impl GuideFlags {
    /// The guide follows the back end of the first of `engines` that is one of t27c's.
    pub(super) fn open(&self, engines: &[String], out: &Path) -> Result<Option<CoverageGuide>> {
        if !self.guided {
            return Ok(None);
        }
        let back_end = engines.iter().find_map(|name| back_end(name)).unwrap_or(BackEnd::Zig);
        let compiler = build(self.t27c_source.as_deref(), back_end)?;
        let corpus = self.corpus.clone().unwrap_or_else(|| out.join(PACK));
        Ok(Some(CoverageGuide::open(compiler, corpus)?))
    }

    pub(super) fn repeat(&self, words: &mut Words) {
        words.switch("--guided", self.guided);
        words.flag("--corpus", &self.corpus);
        words.flag("--t27c-source", &self.t27c_source);
    }
}

#[derive(Args)]
pub(crate) struct ReachCommand {
    /// How many cases
    #[arg(long, value_name = "N", default_value_t = 1000)]
    cases: u64,
    /// What the cases are drawn from [default: a fresh one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// The engine whose back end is measured
    #[arg(long, value_name = "NAME", default_value = "reference")]
    #[arg(value_parser = ["reference", "gen-c", "gen-rust"])]
    engine: String,
    /// A checkout of t27c [default: the pinned release]
    #[arg(long, value_name = "DIR")]
    t27c_source: Option<PathBuf>,
    /// Write the coverage as an LCOV tracefile
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Write the parts, the unreached functions and the growth as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    profile: ProfileFlags,
}

impl ReachCommand {
    pub(super) fn run(self) -> Result<Exit> {
        let (profile, seed) = (self.profile.load()?, self.seed.map_or_else(Seed::fresh, Seed));
        line(format!("seed {seed}"));
        let back_end = back_end(&self.engine).expect("the flag takes no other name");
        let compiler = build(self.t27c_source.as_deref(), back_end)?;
        let bar = ProgressLine::new("cases compiled");
        let advance = |done| bar.advance(done, self.cases);
        let reached = t27_guided::reach(&compiler, &profile, seed, 0..self.cases, &advance);
        drop(bar);
        let reached = reached?;

        line(inline(format!("{compiler}: {} cases, {} failed", self.cases, reached.failed)));
        parts(&reached.reach);
        let json = serde_json::json!({
            "format": 1, "seed": seed, "cases": self.cases, "failed": reached.failed,
            "reach": reached.reach, "growth": reached.growth,
        });
        for (path, text) in [(&self.lcov, reached.lcov), (&self.json, format!("{json:#}\n"))] {
            if let Some(path) = path {
                std::fs::write(path, text)
                    .map_err(|cause| anyhow!("cannot write `{}`: {cause}", path.display()))?;
            }
        }
        Ok(Exit::Clean)
    }
}

fn back_end(engine: &str) -> Option<BackEnd> {
    match engine {
        "reference" => Some(BackEnd::Zig),
        "gen-c" => Some(BackEnd::C),
        "gen-rust" => Some(BackEnd::Rust),
        _ => None,
    }
}

fn build(source: Option<&Path>, back_end: BackEnd) -> Result<Compiler> {
    cli_output::note("Building t27c with coverage. The first time, that takes some minutes");
    Ok(match source {
        Some(folder) => Compiler::of_checkout(folder, back_end)?,
        None => Compiler::pinned(back_end)?,
    })
}

/// A guided run's part of the summary.
pub(super) fn summary(guidance: &Guidance) {
    let Guidance { compiler, resumed, resumed_points, kept, points, failed, .. } = guidance;
    line("");
    line(inline(format!("guided by {compiler}, which failed on {failed} programs")));
    line(inline(format!(
        "corpus: from {resumed} inputs with {resumed_points} points to {kept} with {points}, in {}",
        guidance.corpus.display()
    )));
    guidance.notes.iter().for_each(|note| line(inline(format!("note: {note}"))));
    guidance.reach.iter().for_each(parts);
}

fn parts(reach: &Reach) {
    line(format!("lines reached: {} of {}", reach.reached, reach.lines));
    for part in reach.parts.iter().take(PARTS) {
        let names: Vec<_> = part.unreached.iter().take(FUNCTIONS).map(|f| &*f.name).collect();
        let unreached = match part.unreached.len() - names.len() {
            _ if names.is_empty() => String::new(),
            0 => format!("; never called: {}", names.join(", ")),
            more => format!("; never called: {} and {more} more", names.join(", ")),
        };
        line(inline(format!("{:>8} of {:<6} {}{unreached}", part.reached, part.lines, part.name)));
    }
}
