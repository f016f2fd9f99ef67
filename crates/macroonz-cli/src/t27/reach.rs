//! `t27 reach`: what blind cases reach in the compiler.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;
use cli_output::{Exit, ProgressLine, counted, inline, line};
use t27_fuzz::{Conclusion, Seed};

use super::flags::ProfileFlags;
use super::guided::{back_end, build, parts};
use super::summary;
use crate::words::Words;

/// The version of what `--json` writes.
const FORMAT: u32 = 1;

#[derive(Args)]
pub(crate) struct ReachCommand {
    /// How many cases
    #[arg(long, value_name = "N", default_value_t = 1000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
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
        super::json_file::check_replaceable("--json", &self.json)?;
        if let Some(path) = &self.lcov {
            storage::check_writable(path).map_err(unwritable(path))?;
        }
        line(format!("seed {seed}"));
        let back_end = back_end(&self.engine).expect("the flag takes no other name");
        let compiler = build(self.t27c_source.as_deref(), back_end)?;
        let bar = ProgressLine::new("cases compiled");
        let advance = |done| bar.advance(done, self.cases);
        let reached = t27_guided::reach(&compiler, &profile, seed, 0..self.cases, &advance)?;
        drop(bar);

        let (cases, failed) = (self.cases, reached.failed);
        line(inline(format!("{compiler}: {}, {failed} failed", counted(cases, "case"))));
        parts(&reached.reach);
        let mut json = serde_json::json!({
            "format": FORMAT, "seed": seed, "cases": cases, "failed": failed,
            "reach": reached.reach, "growth": reached.growth,
        });
        if reached.conclusion != Conclusion::Clean {
            json["reasons"] = reached.reasons.clone().into();
        }
        for (path, text) in [(&self.lcov, reached.lcov), (&self.json, format!("{json:#}\n"))] {
            if let Some(path) = path {
                storage::write(path, text).map_err(unwritable(path))?;
            }
        }
        let mut repeat = Words::of(&[]);
        std::env::args_os().skip(1).for_each(|word| repeat.word(word));
        repeat.flag("--seed", self.seed.is_none().then(|| seed.to_string()));
        line(format!("repeat: {repeat}"));
        Ok(match reached.conclusion {
            Conclusion::Clean => Exit::Clean,
            other => summary::verdict(other, &reached.reasons),
        })
    }
}

fn unwritable(path: &Path) -> impl FnOnce(std::io::Error) -> anyhow::Error {
    move |cause| anyhow!("cannot write `{}`: {cause}", path.display())
}
