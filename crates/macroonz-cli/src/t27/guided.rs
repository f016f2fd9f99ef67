//! The compiler's coverage: the flags and the summary of `t27 fuzz --guided`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use cli_output::{counted, inline, line};
use t27_fuzz::{Guidance, Reach};
use t27_guided::{BackEnd, Compiler, CoverageGuide};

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

pub(super) fn back_end(engine: &str) -> Option<BackEnd> {
    match engine {
        "reference" => Some(BackEnd::Zig),
        "gen-c" => Some(BackEnd::C),
        "gen-rust" => Some(BackEnd::Rust),
        _ => None,
    }
}

pub(super) fn build(source: Option<&Path>, back_end: BackEnd) -> Result<Compiler> {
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
    line(inline(format!("guided by {compiler}, which failed on {}", counted(*failed, "program"))));
    line(inline(format!(
        "corpus: from {} with {resumed_points} points to {kept} with {points}, in {}",
        counted(*resumed, "input"),
        guidance.corpus.display()
    )));
    guidance.notes.iter().for_each(|note| line(inline(format!("note: {note}"))));
    guidance.reach.iter().for_each(parts);
}

pub(super) fn parts(reach: &Reach) {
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
