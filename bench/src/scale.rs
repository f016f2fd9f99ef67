//! `bench t27-scale`: whether a run's memory and disk use grow with its length.

use std::fs;

use anyhow::Result;
use clap::value_parser;
use cli_output::{line, note};
use supervisor::Scratch;

use super::program::{Macroonz, Run};
use super::watch::{self, Usage};
use super::{Bound, Options, Target};

/// What a small container can spare beside zig.
const MEMORY_MIB: Bound = Bound::AtMost(512.0);
/// Room for a longer run's chance of a larger batch, and none for growth with each case.
const PERCENT_OF_SHORT: Bound = Bound::AtMost(120.0);

#[derive(clap::Args)]
pub(super) struct ScaleOptions {
    /// The cases of the short run
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = value_parser!(u64).range(1..))]
    short: u64,
    /// The cases of the long run
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = value_parser!(u64).range(1..))]
    long: u64,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let macroonz = Macroonz::prepare(options)?;
    let short = measure(&macroonz, options.scale.short, options.seed)?;
    let long = measure(&macroonz, options.scale.long, options.seed)?;
    let memory = 100.0 * long.peak_memory.mib() / short.peak_memory.mib();
    let disk = 100.0 * long.peak_disk.mib() / short.peak_disk.mib();
    Ok(vec![
        Target::new("Peak memory, MiB", long.peak_memory.max(short.peak_memory).mib(), MEMORY_MIB),
        Target::new("Peak memory of the long run, % of the short", memory, PERCENT_OF_SHORT),
        Target::new("Peak disk use of the long run, % of the short", disk, PERCENT_OF_SHORT),
    ])
}

/// Points all that a run writes into one new folder, zig's cache included.
fn measure(macroonz: &Macroonz, cases: u64, seed: Option<u64>) -> Result<Usage> {
    note(format!("Running {cases} cases"));
    let scratch = Scratch::new()?;
    let [out, temporary, tools, cache] =
        ["out", "tmp", "tools", "cache"].map(|name| scratch.path().join(name));
    fs::create_dir(&temporary)?;
    let job = |launcher| {
        (macroonz.fuzz(Some(launcher), cases, seed, &out))
            .arg("--t27c")
            .arg(&macroonz.t27c)
            .arg("--zig")
            .arg(&macroonz.zig)
            .env("TMPDIR", &temporary)
            .env("MACROONZ_TOOLS", &tools)
            .env("XDG_CACHE_HOME", &cache)
    };
    let (finished, usage) = watch::run(job, Some(scratch.path()))?;
    line(Run::read(&finished, cases, &out)?);
    line(format!(
        "  peak memory {:.1} MiB, peak disk use {:.1} MiB, {:.0} s, {:.0} s of CPU\n",
        usage.peak_memory.mib(),
        usage.peak_disk.mib(),
        finished.wall_time.as_secs_f64(),
        finished.cpu_time.as_secs_f64(),
    ));
    Ok(usage)
}
