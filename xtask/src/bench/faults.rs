//! `bench faults`: how many generated cases it takes to catch a t27c with one fault.
//!
//! A run with the real t27c gives the profile and the cases that agree. Those cases then go through
//! `macroonz t27 check` with each faulty t27c, so that no probe or fixture can be what catches it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use supervisor::Scratch;

use super::program::{Macroonz, Run};
use super::{Bound, Options, Target, print};
use crate::fault::{self, Fault, Group};
use crate::say;

/// A default run should let hardly any fault through,
const PERCENT_CAUGHT: Bound = Bound::AtLeast(95.0);
/// and most should show in its first second.
const MEDIAN_CASES: Bound = Bound::AtMost(20.0);

/// Starting a check costs about as much as this many cases. Each later one doubles the cases.
const FIRST_CHUNK: u64 = 20;
/// A case takes microseconds, and some faults hang most cases: the default would take minutes.
const TIMEOUT_MS: &str = "100";

#[derive(clap::Args)]
pub(super) struct FaultOptions {
    /// The cases after which a fault counts as missed
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    within: u64,
    /// Only the faults of this group
    #[arg(long)]
    group: Option<Group>,
    /// Only this fault; repeat it for several
    #[arg(long, value_name = "NAME")]
    fault: Vec<String>,
}

/// The cases, which are written when a fault first needs them.
struct Cases<'a> {
    macroonz: &'a Macroonz,
    clean: Run,
    folder: &'a Path,
    written: Mutex<Vec<PathBuf>>,
}

/// How one fault fared.
#[derive(Default)]
struct Hunt {
    /// The number of cases up to and with the first `REFERENCE_BUG`.
    caught_after: Option<u64>,
    /// The cases until then that zig refused, which is no catch.
    rejected: u64,
    /// Those of any other class but `AGREE`, which is none either.
    undecided: u64,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let FaultOptions { within, group, fault: names } = &options.faults;
    names.iter().try_for_each(|name| fault::named(name).map(drop))?;
    let chosen: Vec<_> = fault::all()
        .filter(|(_, its)| group.is_none_or(|group| group == *its))
        .filter(|(fault, _)| names.is_empty() || names.iter().any(|name| name == fault.name))
        .collect();
    ensure!(!chosen.is_empty(), "none of these faults is in that group");

    let macroonz = Macroonz::prepare(options)?;
    let scratch = Scratch::new()?;
    let (folder, out) = (scratch.path(), scratch.path().join("out"));
    say(&format!("Running {within} cases without a fault"));
    let finished = macroonz.fuzz(None, *within, options.seed, &out).arg("--no-reduce").run()?;
    let clean = Run::read(&finished, *within, &out)?;
    print(&format!("Without a fault: {clean}\n"))?;

    let faults: Vec<_> = chosen.iter().map(|(fault, _)| *fault).collect();
    let cases = Cases { macroonz: &macroonz, clean, folder, written: Mutex::default() };
    let hunts = cases.hunt_all(&faults)?;

    let mut targets = Vec::new();
    for (group, title) in [(Group::Tuning, "Tuning"), (Group::HeldOut, "Held-out")] {
        let rows: Vec<_> =
            chosen.iter().zip(&hunts).filter(|((_, its), _)| *its == group).collect();
        if rows.is_empty() {
            continue;
        }
        print(&format!(
            "{:<32}{:>8}{:>10}{:>11}",
            format!("{title} faults"),
            "cases",
            "rejected",
            "undecided"
        ))?;
        for ((fault, _), hunt) in &rows {
            let Hunt { rejected, undecided, .. } = hunt;
            print(&format!("{:<32}{:>8}{rejected:>10}{undecided:>11}", fault.name, hunt.result()))?;
        }
        let took: Vec<_> = rows.iter().map(|(_, hunt)| hunt.caught_after).collect();
        let caught = took.iter().flatten().count();
        print(&format!("{caught} of {} caught\n", took.len()))?;
        let share = 100.0 * caught as f64 / took.len() as f64;
        targets.extend([
            Target::new(format!("{title}: % caught within {within} cases"), share, PERCENT_CAUGHT),
            Target::new(format!("{title}: median cases"), median(&took), MEDIAN_CASES),
        ]);
    }
    Ok(targets)
}

impl Cases<'_> {
    /// One hunt a fault, in order, on all cores.
    fn hunt_all(&self, faults: &[&Fault]) -> Result<Vec<Hunt>> {
        // A script cannot be started while a child forked by another thread has it open to write.
        let wrap = |fault: &&Fault| fault.wrap(&self.macroonz.t27c, self.folder);
        let wrappers = faults.iter().map(wrap).collect::<Result<Vec<_>>>()?;
        let mut hunts: Vec<Hunt> = faults.iter().map(|_| Hunt::default()).collect();
        let queue = Mutex::new(faults.iter().zip(&wrappers).zip(&mut hunts));
        let next = || queue.lock().expect("no worker panics").next();
        let work = || -> Result<()> {
            while let Some(((fault, wrapper), hunt)) = next() {
                *hunt = self.hunt(wrapper).with_context(|| fault.name).inspect_err(|_| {
                    // The other workers need not go on.
                    while next().is_some() {}
                })?;
                say(&format!("{}: {}", fault.name, hunt.result()));
            }
            Ok(())
        };
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        thread::scope(|scope| {
            let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
        })?;
        Ok(hunts)
    }

    fn hunt(&self, t27c: &Path) -> Result<Hunt> {
        let (mut hunt, mut first) = (Hunt::default(), 0);
        while first < self.clean.cases {
            let end = (2 * first).max(FIRST_CHUNK).min(self.clean.cases);
            let classes = self.check(t27c, &self.files(end)?[first as usize..])?;
            for (case, class) in (first..).zip(classes) {
                match class.as_str() {
                    _ if !self.clean.agrees_on(case) => {}
                    "AGREE" => {}
                    "REFERENCE_BUG" => return Ok(Hunt { caught_after: Some(case + 1), ..hunt }),
                    "REFERENCE_REJECTED" => hunt.rejected += 1,
                    _ => hunt.undecided += 1,
                }
            }
            first = end;
        }
        Ok(hunt)
    }

    /// The files of the first `count` cases.
    fn files(&self, count: u64) -> Result<Vec<PathBuf>> {
        let mut written = self.written.lock().expect("no worker panics");
        for case in written.len() as u64..count {
            written.push(self.macroonz.write_case(&self.clean, case, self.folder)?);
        }
        Ok(written[..count as usize].to_vec())
    }

    /// The class of each file.
    fn check(&self, t27c: &Path, files: &[PathBuf]) -> Result<Vec<String>> {
        let job = self.macroonz.t27(None, "check").args(["--timeout-ms", TIMEOUT_MS, "--t27c"]);
        let checked = job.arg(t27c).args(files).run()?;
        let classes: Vec<_> = String::from_utf8_lossy(&checked.stdout)
            .lines()
            .filter_map(|line| line.split_whitespace().next().map(str::to_owned))
            .collect();
        ensure!(
            classes.len() == files.len(),
            "`t27 check` {} with {} lines for {} files:\n{}",
            checked.exit,
            classes.len(),
            files.len(),
            String::from_utf8_lossy(&checked.stderr),
        );
        Ok(classes)
    }
}

impl Hunt {
    fn result(&self) -> String {
        self.caught_after.map_or("missed".to_owned(), |cases| cases.to_string())
    }
}

/// A missed fault counts as taking for ever.
fn median(took: &[Option<u64>]) -> f64 {
    let mut took: Vec<_> = took.iter().map(|n| n.map_or(f64::INFINITY, |n| n as f64)).collect();
    took.sort_by(f64::total_cmp);
    took[(took.len() - 1) / 2].midpoint(took[took.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::median;

    #[test]
    fn a_missed_fault_counts_against_the_median() {
        assert_eq!(median(&[None, Some(1), Some(9)]), 9.0);
        assert_eq!(median(&[Some(4), None, Some(1), Some(9)]), 6.5);
        assert_eq!(median(&[Some(1), None]), f64::INFINITY);
    }
}
