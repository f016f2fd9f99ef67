//! A run: each file in turn, then the closing line and the reports.

use std::time::Instant;

use anyhow::{Result, bail};
use rucc_verify::{Error, Solver, query, query_at, verify_with};

use crate::json::Record;
use crate::listing::Listing;
use crate::output::{self, counted, inline, line};
use crate::targets::{Loaded, Target, targets};
use crate::{Arguments, Exit, refusal};

const NO_FILES: &str = "found no rule file, so nothing is proved";

pub(crate) fn prove(arguments: &Arguments) -> Result<Exit> {
    let started = Instant::now();
    let mut run =
        Run { arguments, record: Record::new(arguments.plain), listing: Listing::default() };
    let exit = run.all().unwrap_or_else(|error| {
        run.fail(format!("{error:#}"));
        Exit::Unchecked
    });
    // Also after a failure, lest an earlier run's file be taken for this one's.
    if let Some(path) = &arguments.json {
        run.record.write(path, exit == Exit::Accepted, started.elapsed())?;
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
            return Ok(Exit::Refused);
        }
        let solver = self.solver()?;
        let seconds = solver.timeout().as_secs_f64();
        line(format!("rucc-verify: asking {}, {seconds} seconds a rule", solver.name()));

        let exits: Result<Vec<_>> = targets.iter().map(|file| self.file(file, &solver)).collect();
        self.record.used(&solver);
        let exits = exits?;
        for (exit, what) in [(Exit::Refused, "refused"), (Exit::Unchecked, "could not be checked")]
        {
            let count = exits.iter().filter(|&&other| other == exit).count();
            if count > 0 {
                output::note(format!("rucc-verify: {} {what}", counted(count, "file")));
            }
        }
        if let Some(worst) = exits.into_iter().filter(|&exit| exit != Exit::Accepted).max() {
            return Ok(worst);
        }

        let bounded = self.listing.count();
        line(format!("rucc-verify: every rule is proved, {bounded} of them at bounded widths"));
        match &self.arguments.report {
            Some(path) if self.arguments.check => self.listing.check(path),
            Some(path) => self.listing.write(path),
            None => Ok(Exit::Accepted),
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
        let loaded = match load(target) {
            Ok(loaded) => loaded,
            Err((exit, errors)) => {
                self.record.unproved(&target.path, errors);
                return Ok(exit);
            }
        };
        let rules = loaded.rules();
        let bar = output::progress(&target.path, rules.len());
        let report = verify_with(rules, &loaded.model, solver, |rule, outcome| {
            bar.inc(1);
            if refusal::is_remarkable(outcome) {
                bar.suspend(|| refusal::outcome(rule, outcome));
            }
        })?;
        drop(bar);
        self.record.judged(&target.path, &report);
        self.listing.add(&target.path, rules, &report);

        let (file, count) = (inline(&target.path), counted(rules.len(), "rule"));
        let seconds = started.elapsed().as_secs_f64();
        if report.refused() == 0 {
            line(format!("{file}: {count}: {report}, in {seconds:.0} seconds"));
            return Ok(Exit::Accepted);
        }
        line(format!("{file}: {count} in {seconds:.0} seconds, and not every one is proved"));
        Ok(if report.unchecked() > 0 { Exit::Unchecked } else { Exit::Refused })
    }

    fn fail(&mut self, message: String) {
        refusal::general(&message);
        self.record.error(message);
    }
}

/// Prints the queries as one script, which answers once for each rule.
pub(crate) fn print_queries(arguments: &Arguments) -> Result<Exit> {
    let targets = targets(&arguments.paths)?;
    if targets.is_empty() {
        refusal::general(NO_FILES);
        return Ok(Exit::Refused);
    }
    let mut worst = Exit::Accepted;
    let mut between = "";
    for target in &targets {
        let Ok(loaded) = load(target).map_err(|(exit, _)| worst = worst.max(exit)) else {
            continue;
        };
        for rule in loaded.rules() {
            let script = match arguments.width {
                Some(width) => query_at(rule, &loaded.model, width.get()),
                None => query(rule, &loaded.model),
            };
            match script {
                _ if supervisor::interrupted() => bail!(Error::Interrupted),
                Ok(script) => output::verbatim(&format!("{between}{script}")),
                Err(Error::Language(error)) => {
                    worst = worst.max(explain(&error).0);
                    continue;
                }
                Err(other) => bail!(other),
            }
            between = "(reset)\n";
        }
    }
    Ok(worst)
}

/// One or more rules and their model; or, once they are printed, the reasons why not.
fn load(target: &Target) -> Result<Loaded, (Exit, Vec<String>)> {
    let loaded = target.load().map_err(|error| explain(&error))?;
    if !loaded.rules().is_empty() {
        return Ok(loaded);
    }
    let file = inline(&target.path);
    let (exit, message) = match target.line {
        Some(line) => (Exit::Unchecked, format!("{file}:{line}: there is no rule on this line")),
        None => {
            (Exit::Refused, format!("{file}:1:1: the file holds no rule, so nothing is proved"))
        }
    };
    output::note(&message);
    output::annotate("error", None, &message);
    Err((exit, vec![message]))
}

fn explain(error: &rule_lang::Error) -> (Exit, Vec<String>) {
    if let rule_lang::Error::Refused(reasons) = error {
        reasons.iter().for_each(refusal::diagnostic);
        return (Exit::Refused, reasons.iter().map(ToString::to_string).collect());
    }
    refusal::general(&error.to_string());
    (Exit::Unchecked, vec![error.to_string()])
}
