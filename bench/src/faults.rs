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
use cli_output::{line, note};
use supervisor::{Job, Scratch};

use super::program::{Macroonz, Run};
use super::{Bound, Options, Target, average};
use crate::fault::{self, Fault, Group};
use xtask::child::succeed;

/// A default run should let hardly any fault through,
const PERCENT_CAUGHT: Bound = Bound::AtLeast(95.0);
/// and most should show in its first second.
const MEDIAN_CASES: Bound = Bound::AtMost(20.0);

/// Starting a check costs about as much as this many cases. Later ones add half of those tried.
const LEAST_CHUNK: usize = 20;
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
    /// How many faults are tried at once [default: one a core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// The cases, which are written when a fault first needs them.
struct Cases<'a> {
    macroonz: &'a Macroonz,
    clean: Run,
    folder: &'a Path,
    /// One for each case, so that no worker waits for a case that it does not need.
    written: Vec<Mutex<Option<Case>>>,
}

/// A case, and what the real t27c makes of it.
#[derive(Clone)]
struct Case {
    file: PathBuf,
    zig: String,
}

/// How one fault fared.
#[derive(Default)]
struct Hunt {
    /// The number of cases up to and with the first `REFERENCE_BUG`.
    caught_after: Option<u64>,
    /// The cases until then that have a site of the fault.
    changed: u64,
    /// Those of them that zig refused, which is no catch.
    rejected: u64,
    /// Those of any other class but `AGREE`, which is none either.
    undecided: u64,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let FaultOptions { within, group, fault: names, jobs } = &options.faults;
    names.iter().try_for_each(|name| fault::named(name).map(drop))?;
    let chosen: Vec<_> = fault::all()
        .filter(|(_, its)| group.is_none_or(|group| group == *its))
        .filter(|(fault, _)| names.is_empty() || names.iter().any(|name| name == fault.name))
        .collect();
    ensure!(!chosen.is_empty(), "none of these faults is in that group");

    let macroonz = Macroonz::prepare(options)?;
    let scratch = Scratch::new()?;
    let (folder, out) = (scratch.path(), scratch.path().join("out"));
    note(format!("Running {within} cases without a fault"));
    let finished = macroonz.fuzz(None, *within, options.seed, &out).arg("--no-reduce").run()?;
    let clean = Run::read(&finished, *within, &out)?;
    line(format!("Without a fault: {clean}\n"));

    let faults: Vec<_> = chosen.iter().map(|(fault, _)| *fault).collect();
    let written = (0..*within).map(|_| Mutex::default()).collect();
    let cases = Cases { macroonz: &macroonz, clean, folder, written };
    let hunts = cases.hunt_all(&faults, jobs.map_or_else(thread::available_parallelism, Ok)?)?;

    let mut targets = Vec::new();
    for (group, title) in [(Group::Tuning, "Tuning"), (Group::HeldOut, "Held-out")] {
        let rows: Vec<_> =
            chosen.iter().zip(&hunts).filter(|((_, its), _)| *its == group).collect();
        if rows.is_empty() {
            continue;
        }
        line(format!("{title:<32}   cases  with a site  rejected  undecided"));
        for ((fault, _), hunt) in &rows {
            let (name, cases, Hunt { changed, rejected, undecided, .. }) =
                (fault.name, hunt.result(), hunt);
            line(format!("{name:<32}{cases:>8}{changed:>13}{rejected:>10}{undecided:>11}"));
        }
        let took: Vec<_> = rows.iter().map(|(_, hunt)| hunt.caught_after).collect();
        let caught = took.iter().flatten().count();
        line(format!("{caught} of {} caught\n", took.len()));
        let share = 100.0 * caught as f64 / took.len() as f64;
        targets.extend([
            Target::new(format!("{title}: % caught within {within} cases"), share, PERCENT_CAUGHT),
            Target::new(format!("{title}: median cases"), median(&took), MEDIAN_CASES),
        ]);
    }
    Ok(targets)
}

impl Cases<'_> {
    /// One hunt a fault, in order.
    fn hunt_all(&self, faults: &[&Fault], jobs: NonZeroUsize) -> Result<Vec<Hunt>> {
        // A script cannot be started while a child forked by another thread has it open to write.
        let wrap = |fault: &&Fault| fault.wrap(&self.macroonz.t27c, self.folder);
        let wrappers = faults.iter().map(wrap).collect::<Result<Vec<_>>>()?;
        let mut hunts: Vec<Hunt> = faults.iter().map(|_| Hunt::default()).collect();
        let queue = Mutex::new(faults.iter().zip(&wrappers).zip(&mut hunts));
        let next = || queue.lock().expect("no worker panics").next();
        let work = || -> Result<()> {
            while let Some(((fault, wrapper), hunt)) = next() {
                *hunt =
                    self.hunt(fault, wrapper).with_context(|| fault.name).inspect_err(|_| {
                        // The other workers need not go on.
                        while next().is_some() {}
                    })?;
                note(format!("{}: {} ({} rejected)", fault.name, hunt.result(), hunt.rejected));
            }
            Ok(())
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
        })?;
        Ok(hunts)
    }

    fn hunt(&self, fault: &Fault, t27c: &Path) -> Result<Hunt> {
        let (mut hunt, mut tried) = (Hunt::default(), 0);
        let mut left = (0..self.clean.cases).filter(|&number| self.clean.agrees_on(number));
        loop {
            let (mut numbers, mut files) = (Vec::new(), Vec::new());
            while files.len() < (tried / 2).max(LEAST_CHUNK)
                && let Some(number) = left.next()
            {
                let case = self.case(number)?;
                // The same Zig would agree again, so such a case is counted but not run.
                if fault.applies_to(&case.zig).with_context(|| format!("case {number}"))? {
                    numbers.push(number);
                    files.push(case.file);
                }
            }
            if files.is_empty() {
                return Ok(hunt);
            }
            tried += files.len();
            for (number, class) in numbers.into_iter().zip(self.check(t27c, &files)?) {
                hunt.changed += 1;
                match class.as_str() {
                    "AGREE" => {}
                    "REFERENCE_BUG" => return Ok(Hunt { caught_after: Some(number + 1), ..hunt }),
                    "REFERENCE_REJECTED" => hunt.rejected += 1,
                    _ => hunt.undecided += 1,
                }
            }
        }
    }

    fn case(&self, number: u64) -> Result<Case> {
        let mut slot = self.written[number as usize].lock().expect("no worker panics");
        if let Some(case) = &*slot {
            return Ok(case.clone());
        }
        let file = self.macroonz.write_case(&self.clean, number, self.folder)?;
        let zig = succeed(&Job::new(&self.macroonz.t27c).arg("gen").arg(&file))?.stdout;
        Ok(slot.insert(Case { file, zig: String::from_utf8(zig)? }).clone())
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
    average::median(took.iter().map(|n| n.map_or(f64::INFINITY, |n| n as f64)).collect())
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
