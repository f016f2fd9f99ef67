//! `bench t27b`: a run against the stand-in for t27b passes, and fails with each fault planted.

use anyhow::Result;
use cli_output::{line, note};
use supervisor::{Exit, Job, Scratch};

use super::program::Macroonz;
use super::{Bound, Options, Target};
use xtask::child::succeed;
use xtask::workspace;

#[derive(clap::Args)]
pub(super) struct StandInOptions {
    /// The cases of each run
    #[arg(long, value_name = "N", default_value_t = 1000)]
    t27b_cases: u64,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let (macroonz, scratch) = (Macroonz::prepare(options)?, Scratch::new()?);
    let stand_in = workspace::build("bench", "t27b-stand-in")?;
    let listed = String::from_utf8(succeed(&Job::new(&stand_in).arg("faults"))?.stdout)?;
    let fuzz = |cases| {
        let job = macroonz.fuzz(None, cases, options.seed, &scratch.path().join("out"));
        job.arg("--t27b").arg(&stand_in)
    };
    let mut false_alarms = 0;
    for flags in [&[][..], &["--overflow", "wrap"]] {
        note("Running without a fault");
        let exit = fuzz(options.t27b.t27b_cases).args(flags).run()?.exit;
        line(format!("{:<24}{exit}", format!("no fault {}", flags.join(" "))));
        false_alarms += u32::from(!exit.success());
    }
    let mut missed = 0;
    for (name, what) in listed.lines().filter_map(|row| row.split_once(' ')) {
        let job = fuzz(options.t27b.t27b_cases).args(["--engine", "t27b", "--no-reduce"]);
        let exit = job.env("T27B_FAULT", name).run()?.exit;
        line(format!("{name:<24}{exit}: {what}"));
        missed += u32::from(exit != Exit::Code(1));
    }
    Ok(vec![
        Target::new("Runs without a fault that fail", false_alarms.into(), Bound::AtMost(0.0)),
        Target::new("Faults that do not exit 1", missed.into(), Bound::AtMost(0.0)),
    ])
}
