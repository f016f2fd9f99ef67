//! A run: each file in turn, then the closing line and the reports.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anyhow::{Result, bail};
use cli_output::{Exit, ProgressLine, counted, inline, line, note};
use rucc_verify::{Solver, verify_with};

use crate::arguments::Arguments;
use crate::json::Record;
use crate::listing::Listing;
use crate::targets::{NO_FILES, Target, targets};
use crate::{cannot, refusal};

pub(crate) fn prove(arguments: &Arguments) -> Result<Exit> {
    let started = Instant::now();
    // Now, and not after the minutes that a run can take.
    if let Some(path) = &arguments.json {
        storage::check_writable(path).map_err(cannot("write", path))?;
    }
    let mut run =
        Run { arguments, record: Record::new(arguments.plain), listing: Listing::default() };
    let exit = run.all().unwrap_or_else(|error| {
        run.fail(error.to_string());
        Exit::Unchecked
    });
    // Also after a failure, lest an earlier run's file be taken for this one's.
    if let Some(path) = &arguments.json {
        run.record.write(path, exit == Exit::Clean, started.elapsed())?;
    }
    Ok(exit)
}

struct Run<'a> {
    arguments: &'a Arguments,
    record: Record,
    listing: Listing,
}

impl Run<'_> {
    fn all(&mut self) -> Result<Exit> {
        let targets = targets(&self.arguments.paths)?;
        if self.arguments.report.is_some() && targets.iter().any(|target| target.line.is_some()) {
            bail!("--report lists whole files, so it does not go with FILE:LINE");
        }
        if targets.is_empty() {
            self.fail(NO_FILES.into());
            return Ok(Exit::Finding);
        }
        if let Some(path) = self.arguments.report.as_ref().filter(|_| !self.arguments.check) {
            storage::check_writable(path).map_err(cannot("write", path))?;
        }
        let solver = self.solver()?;
        let seconds = solver.timeout().as_secs_f64();
        line(format!("rucc-verify: asking {}, {seconds} seconds a rule", solver.name()));

        let exits: Result<Vec<_>> = targets.iter().map(|file| self.file(file, &solver)).collect();
        self.record.used(&solver);
        let exits = exits?;
        for (exit, what) in [(Exit::Finding, "refused"), (Exit::Unchecked, "could not be checked")]
        {
            let count = exits.iter().filter(|&&other| other == exit).count();
            if count > 0 {
                note(format!("rucc-verify: {} {what}", counted(count, "file")));
            }
        }
        if let Some(worst) = exits.into_iter().filter(|&exit| exit != Exit::Clean).max() {
            return Ok(worst);
        }

        let bounded = self.listing.count();
        line(format!("rucc-verify: every rule is proved, {bounded} of them at bounded widths"));
        match &self.arguments.report {
            Some(path) if self.arguments.check => self.listing.check(path),
            Some(path) => self.listing.write(path),
            None => Ok(Exit::Clean),
        }
    }

    fn solver(&self) -> Result<Solver> {
        let arguments = self.arguments;
        let mut solver = arguments.solver.as_ref().map_or_else(Solver::find, Solver::at)?;
        if let Some(timeout) = arguments.timeout {
            solver = solver.with_timeout(timeout);
        }
        if let Some(jobs) = arguments.jobs {
            solver = solver.with_jobs(jobs);
        }
        if let Some(folder) = arguments.cache_folder() {
            solver = solver.with_cache(folder);
        }
        Ok(if arguments.plain { solver.plain() } else { solver })
    }

    fn file(&mut self, target: &Target, solver: &Solver) -> Result<Exit> {
        let started = Instant::now();
        let loaded = match target.load() {
            Ok(loaded) => loaded,
            Err(unread) => {
                self.record.unproved(&target.path, unread.reasons);
                return Ok(unread.exit);
            }
        };
        let rules = loaded.rules();
        let (bar, done) = (ProgressLine::new(target.path.display()), AtomicU64::new(0));
        bar.advance(0, rules.len() as u64);
        let report = verify_with(rules, &loaded.model, solver, |rule, outcome| {
            bar.advance(done.fetch_add(1, Ordering::Relaxed) + 1, rules.len() as u64);
            if refusal::is_remarkable(outcome) {
                bar.suspend(|| refusal::outcome(rule, outcome));
            }
        })?;
        drop(bar);
        self.record.judged(&target.path, &report);
        self.listing.add(&target.path, rules, &report);

        let (file, count) = (inline(target.path.display()), counted(rules.len(), "rule"));
        let seconds = started.elapsed().as_secs_f64();
        if report.refused() == 0 {
            line(format!("{file}: {count}: {report}, in {seconds:.0} seconds"));
            return Ok(Exit::Clean);
        }
        line(format!("{file}: {count} in {seconds:.0} seconds, and not every one is proved"));
        Ok(if report.unchecked() > 0 { Exit::Unchecked } else { Exit::Finding })
    }

    fn fail(&mut self, message: String) {
        cli_output::error(&message);
        self.record.error(message);
    }
}
