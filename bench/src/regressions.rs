//! `bench regressions`: how many generated cases it takes to catch a regression in t27c's source.
//!
//! A run with no regression on gives the profile and the cases. Running the whole pull-request
//! recipe once for each regression would repeat most of that work, since a case whose Zig a
//! regression leaves alone would only agree again. So the cases whose Zig it changes go through
//! `t27 check`, and the recipe runs on the first that disagrees. Only the recipe decides a catch.

mod list;
mod plant;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use cli_output::{line, note};
use supervisor::{Job, Scratch};
use xtask::child::succeed;

use super::program::{Macroonz, Run};
use super::{Bound, Options, Target, average};
use list::{Group, PASSES, Regression};
use plant::Planted;

/// A default run should let hardly any regression through,
const PERCENT_CAUGHT: Bound = Bound::AtLeast(95.0);
/// and should give each pass of the optimiser something to do.
const PERCENT_CHANGED: Bound = Bound::AtLeast(10.0);

/// Most regressions show in the first few cases that they change. Each later check has twice as many.
const FIRST_CHUNK: usize = 2;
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
    /// Only check that each regression shows in its own small module
    #[arg(long)]
    witnesses: bool,
}

/// A case that agrees without a regression.
struct Case {
    number: u64,
    file: PathBuf,
    zig: Vec<u8>,
}

/// How one regression fared.
#[derive(Default)]
struct Hunt {
    /// The number of cases up to and with the catch.
    caught_after: Option<u64>,
    /// Those of them whose Zig it changes.
    changed: u64,
}

struct Lab<'a> {
    macroonz: Macroonz,
    planted: Planted,
    folder: &'a Path,
    options: &'a RegressionOptions,
}

pub(super) fn run(options: &Options) -> Result<Vec<Target>> {
    let RegressionOptions { within, group, regression: names, .. } = &options.regressions;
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
    let planted = Planted::build(&all)?;
    let lab = Lab { macroonz, planted, folder: scratch.path(), options: &options.regressions };
    if lab.options.witnesses {
        return lab.witnesses(&chosen);
    }
    note(format!("Running {within} cases without a regression"));
    let healthy = lab.planted.with("t27c", lab.folder)?;
    let (passes, clean) = lab.recipe(&healthy, options.seed, 0, *within, "clean")?;
    line(format!("Without a regression: {clean}; the run {}\n", if passes { "passes" } else { "FAILS" }));
    let cases = lab.cases(&clean, &healthy)?;
    let mut targets = shares_of_passes(&cases, *within, &healthy)?;

    line(format!("{:<46}{:<16}{:<10}{:>7}{:>9}", "Regression", "part", "group", "cases", "changed"));
    let mut took = Vec::new();
    for Regression { name, part, group, .. } in chosen {
        let Hunt { caught_after, changed } = lab.hunt(name, &clean, &cases).context(name.clone())?;
        let cases = caught_after.map_or("missed".to_owned(), |cases| cases.to_string());
        let title = if *group == Group::HeldOut { "held out" } else { "tuning" };
        line(format!("{name:<46}{part:<16}{title:<10}{cases:>7}{changed:>9}"));
        took.push((*group, caught_after));
    }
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

/// For each pass, the share of all `count` cases whose Zig is another without it.
fn shares_of_passes(cases: &[Case], count: u64, t27c: &Path) -> Result<Vec<Target>> {
    let (names, mut changed) = (PASSES.map(|(name, ..)| name), BTreeMap::new());
    for case in cases {
        let printed = succeed(&Job::new(t27c).arg("passes").arg(&case.file).args(names))?.stdout;
        for name in String::from_utf8(printed)?.lines() {
            *changed.entry(name.to_owned()).or_insert(0.0) += 1.0;
        }
    }
    let target = |name| {
        let share = 100.0 * changed.get(name).unwrap_or(&0.0) / count as f64;
        Target::new(format!("% of cases that the pass `{name}` changes"), share, PERCENT_CHANGED)
    };
    Ok(names.map(target).into())
}

/// What `t27c gen` prints, which is nothing if it refuses the file.
fn zig_of(t27c: &Path, file: &Path) -> Result<Vec<u8>> {
    Ok(Job::new(t27c).arg("gen").arg(file).run()?.stdout)
}

impl Lab<'_> {
    /// Runs the pull-request recipe on `t27c`, with the published one as its baseline, and says
    /// whether that passes.
    fn recipe(
        &self,
        t27c: &Path,
        seed: Option<u64>,
        first: u64,
        cases: u64,
        out: &str,
    ) -> Result<(bool, Run)> {
        let out = self.folder.join(out);
        let job = self.macroonz.fuzz(None, cases, seed, &out).arg(format!("--first={first}"));
        let job = job.arg("--t27c").arg(t27c).arg("--baseline-t27c").arg(&self.macroonz.t27c);
        let finished = job.args(["--no-reduce", "--jobs=1", "--timeout-ms", TIMEOUT_MS]).run()?;
        Ok((finished.exit.success(), Run::read(&finished, cases, &out)?))
    }

    fn cases(&self, clean: &Run, healthy: &Path) -> Result<Vec<Case>> {
        let case = |number| {
            let file = self.macroonz.write_case(clean, number, self.folder)?;
            let zig = zig_of(healthy, &file)?;
            let is_faithful = zig == zig_of(&self.macroonz.t27c, &file)?;
            ensure!(is_faithful, "our build of t27c differs from the published one on case {number}");
            Ok(Case { number, file, zig })
        };
        (0..clean.cases).filter(|number| clean.agrees_on(*number)).map(case).collect()
    }

    fn hunt(&self, name: &str, clean: &Run, cases: &[Case]) -> Result<Hunt> {
        let t27c = self.planted.with(name, self.folder)?;
        let (mut hunt, mut left, mut size) = (Hunt::default(), cases.iter(), FIRST_CHUNK);
        while left.len() > 0 {
            let mut changed = Vec::new();
            while changed.len() < size
                && let Some(case) = left.next()
            {
                changed.extend((zig_of(&t27c, &case.file)? != case.zig).then_some(case));
            }
            size *= 2;
            let files: Vec<_> = changed.iter().map(|case| case.file.as_path()).collect();
            for (case, disagrees) in changed.iter().zip(self.check(&t27c, &files)?) {
                hunt.changed += 1;
                if disagrees && self.fails_the_recipe(&t27c, clean, case)? {
                    return Ok(Hunt { caught_after: Some(case.number + 1), ..hunt });
                }
            }
        }
        Ok(hunt)
    }

    /// Whether the recipe exits 1 with this case among its disagreements. A probe or a fixture that
    /// fails is not enough.
    fn fails_the_recipe(&self, t27c: &Path, clean: &Run, case: &Case) -> Result<bool> {
        if self.options.unconfirmed {
            return Ok(true);
        }
        let (passes, run) = self.recipe(t27c, Some(clean.seed), case.number, 1, "caught")?;
        Ok(!passes && !run.agrees_on(case.number) && run.inherited == 0)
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
        for ((Regression { name, .. }, file), without) in regressions.iter().zip(files).zip(without) {
            let with = self.check(&self.planted.with(name, self.folder)?, &[file])?[0];
            if without || !with {
                line(format!("{name}: its module {}", if without { "fails without it" } else { "passes" }));
                unseen += 1.0;
            }
        }
        Ok(vec![Target::new("Regressions that their module does not show", unseen, Bound::AtMost(0.0))])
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
