//! `bench regressions`: how many generated cases it takes to catch a regression in t27c's source.
//!
//! A run with no regression on gives the profile and the cases. Running the whole pull-request
//! recipe once for each regression would repeat most of that work, since a case whose Zig a
//! regression leaves alone would only agree again. So the cases whose Zig it changes go through
//! `t27 check`, and the recipe runs on the first that disagrees. Only the recipe decides a catch.

mod cases;
mod list;
mod plant;

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::available_parallelism;

use anyhow::{Context, Result, anyhow, ensure};
use clap::value_parser;
use cli_output::{line, note};
use supervisor::{Exit, Job, Scratch};

use super::program::{Macroonz, Run};
use super::{Bound, Options, Target, average};
use cases::{Case, zig_of};
use list::{Group, PASSES, Regression};
use plant::Planted;

/// A default run should let hardly any regression through,
const PERCENT_CAUGHT: Bound = Bound::AtLeast(95.0);
/// and should give each pass of the optimiser something to do.
const PERCENT_CHANGED: Bound = Bound::AtLeast(10.0);

/// Most regressions show in the first few cases that they change. Each later check has thrice as many.
const FIRST_CHUNK: usize = 1;
/// The cases of one run of the recipe, where screening does not help.
const STRETCH: u64 = 100;
/// A case takes microseconds, and some regressions hang most cases.
const TIMEOUT_MS: &str = "100";

#[derive(clap::Args)]
pub(super) struct RegressionOptions {
    /// The cases after which a regression counts as missed
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    within: u64,
    /// Only the regressions of this group
    #[arg(long)]
    group: Option<Group>,
    /// Only this regression; repeat it for several
    #[arg(long, value_name = "NAME")]
    regression: Vec<String>,
    /// Leave out the recipe's own run on each catch. This is quicker, and gives no figure
    #[arg(long)]
    unconfirmed: bool,
    /// How many regressions are tried at once [default: one a core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Only check that each regression shows in its own small module
    #[arg(long)]
    witnesses: bool,
}

/// How one regression fared.
#[derive(Default)]
struct Hunt {
    /// The number of cases up to and with the catch.
    caught_after: Option<u64>,
    /// Those of them whose Zig it changes, as far as they were screened.
    changed: u64,
}

struct Lab<'a> {
    macroonz: Macroonz,
    /// Our build of t27c, with no regression on.
    healthy: PathBuf,
    /// It has a t27c under the name of each regression.
    folder: &'a Path,
    jobs: usize,
    options: &'a RegressionOptions,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let RegressionOptions { within, group, regression: names, jobs, .. } = &options.regressions;
    let all = list::all();
    for name in names {
        ensure!(all.iter().any(|it| it.name == *name), "there is no regression `{name}`");
    }
    let chosen: Vec<_> = (all.iter())
        .filter(|it| group.is_none_or(|group| group == it.group))
        .filter(|it| names.is_empty() || names.contains(&it.name))
        .collect();
    ensure!(!chosen.is_empty(), "none of these regressions is in that group");

    let (macroonz, scratch) = (Macroonz::prepare(options)?, Scratch::new()?);
    let (planted, folder) = (Planted::build(&all)?, scratch.path());
    let (healthy, jobs) =
        (planted.with("t27c", folder)?, jobs.map_or_else(available_parallelism, Ok)?.get());
    // A program cannot be started while a child forked by another thread has it open to write.
    chosen.iter().try_for_each(|it| planted.with(&it.name, folder).map(drop))?;
    let lab = Lab { macroonz, healthy, folder, jobs, options: &options.regressions };
    if lab.options.witnesses {
        return lab.witnesses(&chosen);
    }
    note(format!("Running {within} cases without a regression"));
    let out = folder.join("clean");
    let job = lab.recipe(&lab.healthy, options.seed, 0..*within, &out);
    let finished = job.arg(format!("--jobs={jobs}")).run()?;
    let clean = Run::read(&finished, *within, &out)?;
    line(format!("Without a regression: {clean}\nThat run {}.\n", finished.exit));
    let (cases, shares) = lab.cases(&clean)?;
    let share = |(name, share): (&str, f64)| {
        Target::new(
            format!("% of default cases that the pass `{name}` changes"),
            share,
            PERCENT_CHANGED,
        )
    };
    let mut targets: Vec<_> = PASSES.map(|it| it.0).into_iter().zip(shares).map(share).collect();

    line(format!(
        "{:<46}{:<16}{:<10}{:>7}{:>9}",
        "Regression", "part", "group", "cases", "changed"
    ));
    let took = in_parallel(jobs, &chosen, |Regression { name, part, group, .. }| {
        let Hunt { caught_after, changed } =
            lab.hunt(name, &clean, &cases).context(name.clone())?;
        let cases = caught_after.map_or("missed".to_owned(), |cases| cases.to_string());
        let title = if *group == Group::HeldOut { "held out" } else { "tuning" };
        line(format!("{name:<46}{part:<16}{title:<10}{cases:>7}{changed:>9}"));
        Ok((*group, caught_after))
    })?;
    line("");
    for (only, title) in [(None, "All"), (Some(Group::HeldOut), "Held out")] {
        let own = took.iter().filter(|(group, _)| only.is_none_or(|only| only == *group));
        let own: Vec<_> = own.map(|(_, cases)| *cases).collect();
        if own.is_empty() {
            continue;
        }
        let (caught, of) = (own.iter().flatten().count(), own.len());
        line(format!("{title}: {caught} of {of} caught; the median takes {} cases", median(&own)));
        let what = format!("{title}: % caught within {within} cases");
        let target = Target::new(what, 100.0 * caught as f64 / of as f64, PERCENT_CAUGHT);
        targets.extend((!lab.options.unconfirmed).then_some(target));
    }
    Ok(targets)
}

/// `work` on each of `items`, in their order.
fn in_parallel<I: Sync, T: Send>(
    jobs: usize,
    items: &[I],
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let workers = supervisor::run_workers(
        jobs,
        |_| anyhow!("a worker panicked"),
        |worker| {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let own = indices.take_while(|index| *index < items.len() && !worker.should_stop());
            own.map(|index| Ok((index, work(&items[index])?))).collect::<Result<Vec<_>>>()
        },
    );
    let done: BTreeMap<_, _> =
        workers.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    Ok(done.into_values().collect())
}

impl Lab<'_> {
    /// The pull-request recipe on `t27c`, with the published one as its baseline.
    fn recipe(&self, t27c: &Path, seed: Option<u64>, cases: Range<u64>, out: &Path) -> Job {
        let job = self.macroonz.fuzz(None, cases.end - cases.start, seed, out);
        let job = job.arg(format!("--first={}", cases.start)).arg("--t27c").arg(t27c);
        job.arg("--baseline-t27c").arg(&self.macroonz.t27c).args([
            "--no-reduce",
            "--timeout-ms",
            TIMEOUT_MS,
        ])
    }

    /// The first of these cases by which the recipe exits 1 on `t27c`. A probe or a fixture is not
    /// enough, and nor is a case whose Zig is the same without the regression.
    fn first_catch(&self, t27c: &Path, seed: u64, cases: Range<u64>) -> Result<Option<u64>> {
        let out = t27c.with_extension("out");
        let finished = self.recipe(t27c, Some(seed), cases, &out).arg("--jobs=1").run()?;
        if finished.exit != Exit::Code(1) {
            return Ok(None);
        }
        for (number, file) in Run::load(&out)?.new_disagreements() {
            let file = out.join(file);
            if zig_of(t27c, &file)? != zig_of(&self.healthy, &file)? {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    fn hunt(&self, name: &str, clean: &Run, cases: &[Case]) -> Result<Hunt> {
        let t27c = self.folder.join(name);
        let mut changed = 0;
        let Some(number) = self.screen(&t27c, cases, &mut changed)? else {
            return Ok(Hunt { caught_after: None, changed });
        };
        if self.options.unconfirmed {
            return Ok(Hunt { caught_after: Some(number + 1), changed });
        }
        // A regression that changes how a fixture fails changes the profile, and so the cases.
        // Then only the recipe knows which they are.
        let stretches = (0..clean.cases)
            .step_by(STRETCH as usize)
            .map(|first| first..clean.cases.min(first + STRETCH));
        let mut catches = std::iter::once(number..number + 1)
            .chain(stretches)
            .map(|cases| self.first_catch(&t27c, clean.seed, cases));
        let caught = catches.find_map(Result::transpose).transpose()?;
        Ok(Hunt { caught_after: caught.map(|number| number + 1), changed })
    }

    /// The first of `cases` that disagrees on `t27c`. It counts those whose Zig is `changed`.
    fn screen(&self, t27c: &Path, cases: &[Case], changed: &mut u64) -> Result<Option<u64>> {
        let (mut left, mut size) = (cases.iter(), FIRST_CHUNK);
        while left.len() > 0 {
            let mut chunk = Vec::new();
            while chunk.len() < size
                && let Some(case) = left.next()
            {
                chunk.extend(case.is_changed_by(t27c)?.then_some(case));
            }
            size *= 3;
            let files: Vec<_> = chunk.iter().map(|case| case.file.as_path()).collect();
            for (case, disagrees) in chunk.iter().zip(self.check(t27c, &files)?) {
                *changed += 1;
                if disagrees {
                    return Ok(Some(case.number));
                }
            }
        }
        Ok(None)
    }

    /// For each file, whether `t27c` is wrong on it or refuses it.
    fn check(&self, t27c: &Path, files: &[&Path]) -> Result<Vec<bool>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let job = self.macroonz.t27(None, "check").args(["--jobs=1", "--timeout-ms", TIMEOUT_MS]);
        let checked = job.arg("--t27c").arg(t27c).args(files).run()?;
        let printed = String::from_utf8_lossy(&checked.stdout);
        let verdicts: Vec<_> = printed.lines().map(|line| line.starts_with("REFERENCE_")).collect();
        ensure!(
            verdicts.len() == files.len(),
            "`t27 check` {} with {} lines for {} files:\n{}",
            checked.exit,
            verdicts.len(),
            files.len(),
            String::from_utf8_lossy(&checked.stderr),
        );
        Ok(verdicts)
    }

    /// Counts the regressions whose module fails without them, or does not fail with them.
    fn witnesses(&self, regressions: &[&Regression]) -> Result<Vec<Target>> {
        let file = |it: &&Regression| self.folder.join(&it.name).with_extension("t27");
        let files: Vec<_> = regressions.iter().map(file).collect();
        regressions.iter().zip(&files).try_for_each(|(it, file)| fs::write(file, it.witness()))?;
        let files: Vec<_> = files.iter().map(PathBuf::as_path).collect();
        let mut unseen = 0.0;
        let without = self.check(&self.macroonz.t27c, &files)?;
        for ((Regression { name, .. }, file), without) in regressions.iter().zip(files).zip(without)
        {
            let with = self.check(&self.folder.join(name), &[file])?[0];
            if without || !with {
                line(format!(
                    "{name}: its module {}",
                    if without { "fails without it" } else { "passes" }
                ));
                unseen += 1.0;
            }
        }
        Ok(vec![Target::new(
            "Regressions that their module does not show",
            unseen,
            Bound::AtMost(0.0),
        )])
    }
}

/// A missed regression counts as taking for ever.
fn median(took: &[Option<u64>]) -> f64 {
    average::median(took.iter().map(|n| n.map_or(f64::INFINITY, |n| n as f64)).collect())
}

#[test]
fn a_missed_regression_counts_against_the_median() {
    assert_eq!(median(&[None, Some(1), Some(9)]), 9.0);
    assert_eq!(median(&[Some(4), None, Some(1), Some(9)]), 6.5);
    assert_eq!(median(&[Some(1), None]), f64::INFINITY);
}
