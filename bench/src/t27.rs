//! `bench t27`: the CPU that a case costs in a run, and in one plain `t27c gen` and `zig test`.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::value_parser;
use cli_output::{line, note};
use supervisor::{Job, Scratch};

use super::program::{Macroonz, Run};
use super::{Bound, Options, Target, watch};
use xtask::child::succeed;

/// What batching has to gain to be worth a test runner of our own.
const RATIO: Bound = Bound::AtLeast(100.0);
/// Ten times what zig takes on a case with a cold cache.
const PLAIN_CPU: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub(super) struct CostOptions {
    /// The cases of the run
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = value_parser!(u64).range(1..))]
    cases: u64,
    /// How many of them also go through plain `zig test`
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u64).range(1..))]
    sample: u64,
}

/// One case under plain `t27c gen` and `zig test`.
struct Plain {
    cpu: Duration,
    failed: bool,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let CostOptions { cases, sample } = options.t27;
    ensure!(sample <= cases, "a sample of {sample} is more than the {cases} cases");
    let macroonz = Macroonz::prepare(options)?;
    let scratch = Scratch::new()?;
    let (folder, out) = (scratch.path(), scratch.path().join("out"));

    // The case has a seed of its own, so that no cache holds one that is measured.
    note("Warming zig's caches");
    let warm = Run::read(&macroonz.fuzz(None, 1, None, &out).run()?, 1, &out)?;
    plain(&macroonz, &macroonz.write_case(&warm, 0, folder)?, folder)?;

    note(format!("Running {cases} cases"));
    let job = |launcher| macroonz.fuzz(Some(launcher), cases, options.seed, &out);
    let (finished, usage) = watch::run(job, None)?;
    let run = Run::read(&finished, cases, &out)?;

    note(format!("Running {sample} of them one at a time"));
    let mut peer = Vec::new();
    // A case that zig refuses would cost the peer next to nothing.
    for case in (0..sample).map(|nth| nth * cases / sample).filter(|&case| run.agrees_on(case)) {
        peer.push(plain(&macroonz, &macroonz.write_case(&run, case, folder)?, folder)?);
    }
    let passing: Vec<_> = peer.iter().filter(|plain| !plain.failed).collect();
    ensure!(!passing.is_empty(), "no case of the sample passes: take a larger one");

    let each = |cpu: Duration, cases: u64| cpu.as_secs_f64() * 1000.0 / cases as f64;
    let ours = each(finished.cpu_time, cases);
    let own = each(usage.own_cpu, cases);
    let all = each(peer.iter().map(|plain| plain.cpu).sum(), peer.len() as u64);
    let quiet = each(passing.iter().map(|plain| plain.cpu).sum(), passing.len() as u64);
    line(format!("{run}\n"));
    for (what, ms) in [
        ("macroonz t27 fuzz".to_owned(), ours),
        ("  its own process".to_owned(), own),
        ("  t27c, zig and the tests".to_owned(), ours - own),
        (format!("t27c gen and zig test, {} evenly spaced cases", peer.len()), all),
        (format!("  the {} that pass", passing.len()), quiet),
    ] {
        line(format!("{what:<48}{ms:>8.2} ms of CPU per case"));
    }
    line(format!("\nOur own process takes {:.0}% of the run's CPU.\n", 100.0 * own / ours));
    Ok(vec![
        Target::new("Times less CPU per case", all / ours, RATIO),
        Target::new("The same, against cases that pass", quiet / ours, RATIO),
    ])
}

/// zig keeps both of its caches in `folder`, from one case to the next.
fn plain(macroonz: &Macroonz, case: &Path, folder: &Path) -> Result<Plain> {
    let translated = succeed(&Job::new(&macroonz.t27c).arg("gen").arg(case).cpu_limit(PLAIN_CPU))?;
    let zig = case.with_extension("zig");
    fs::write(&zig, &translated.stdout)?;
    let job = (Job::new(&macroonz.zig).arg("test").arg(&zig))
        .env("ZIG_LOCAL_CACHE_DIR", folder.join("local-cache"))
        .env("ZIG_GLOBAL_CACHE_DIR", folder.join("global-cache"))
        .cpu_limit(PLAIN_CPU);
    let tested = job.run()?;
    let stderr = String::from_utf8_lossy(&tested.stderr);
    // `expectEqual` on a wrong checksum fails without a panic, and prints a trace too.
    let failed = [" panic: ", "\nFAIL (", "...FAIL ("].iter().any(|end| stderr.contains(end));
    ensure!(tested.exit.success() || failed, "`{job}` {}:\n{stderr}", tested.exit);
    Ok(Plain { cpu: translated.cpu_time + tested.cpu_time, failed })
}
