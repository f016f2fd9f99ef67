//! A run: each file in turn, then the reports and the closing lines.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use crate::{Account, FileAccount, Solver};
use anyhow::{Result, bail};
use cli_output::{ProgressLine, counted, inline, line, note};

use super::arguments::Arguments;
use super::json::Record;
use super::listing::Listing;
use super::machine::{MachineCheck, MachineRecord};
use super::{cannot, refusal, summary};

pub(super) fn prove(arguments: &Arguments) -> Result<Account> {
    let started = Instant::now();
    let account = Account::of(&arguments.paths);
    arguments.check_outputs(&account)?;
    // Now, and not after the minutes that a run can take.
    if let Some(path) = &arguments.json {
        storage::check_writable(path).map_err(cannot("write", path))?;
    }
    let mut run = Run { arguments, account, solver: None, machine: arguments.machine.record() };
    // `cli_output` has a panic on record, and the account gets it from there.
    if let Ok(Err(error)) = catch_unwind(AssertUnwindSafe(|| run.all())) {
        run.account.fail(error.to_string());
    }
    let Run { mut account, solver, machine, .. } = run;
    account.failures().for_each(cli_output::error);
    if let Some(panic) = cli_output::internal_error() {
        account.fail(panic);
    }
    // Also after a failure, lest an earlier run's file be taken for this one's.
    let record = |account: &mut Account| {
        if let Some(lost) = cli_output::lost_output() {
            account.fail(lost);
        }
        let Some(path) = &arguments.json else { return };
        let record = Record::new(account, solver.as_ref(), arguments.plain, started.elapsed());
        if let Err(error) = record.with_machine(machine.as_ref()).write(path) {
            cli_output::error(&error);
            account.fail(error.to_string());
        }
    };
    // Before the summary, which must know if it fails.
    let was_lost = cli_output::lost_output().is_some();
    record(&mut account);
    // Without a solver nothing was begun, and the error has said why.
    if solver.is_some() || account.files().is_empty() {
        summary::print(&account, line);
    }
    // And the file must know if the summary was lost.
    if !was_lost && cli_output::lost_output().is_some() {
        record(&mut account);
    }
    Ok(account)
}

struct Run<'a> {
    arguments: &'a Arguments,
    account: Account,
    solver: Option<Solver>,
    machine: Option<MachineRecord>,
}

impl Run<'_> {
    fn all(&mut self) -> Result<()> {
        let (arguments, files) = (self.arguments, self.account.files());
        if arguments.report.is_some() && files.iter().any(|file| file.line().is_some()) {
            bail!("--report lists whole files, so it does not go with FILE:LINE");
        }
        // The account has refused that already.
        if files.is_empty() {
            return Ok(());
        }
        if let Some(path) = arguments.report.as_ref().filter(|_| !arguments.check) {
            storage::check_writable(path).map_err(cannot("write", path))?;
        }
        let description = arguments.machine.description()?;
        let machine =
            description.as_ref().map(|it| MachineCheck::new(it, &arguments.machine, &self.account));
        let machine = machine.transpose()?;
        let solver = self.solver.insert(solver(arguments)?);
        let seconds = solver.timeout().as_secs_f64();
        line(format!("rucc-verify: asking {}, {seconds} seconds a rule", solver.name()));
        self.account.files_mut().try_for_each(|file| prove_file(file, solver))?;
        if let Some((machine, record)) = machine.zip(self.machine.as_mut()) {
            machine.run(arguments, solver, &mut self.account, record)?;
        }
        summary::lints(&self.account, arguments.strict);
        let lints = self.account.lints().len();
        if arguments.strict && lints > 0 {
            self.account.refuse(format!("--strict refuses {}", counted(lints, "warning")));
        }
        if let Some((second, _)) = solver.second() {
            let unconfirmed = summary::confirmations(&self.account, second);
            if arguments.strict && unconfirmed > 0 {
                let proofs = counted(unconfirmed, "proof");
                self.account
                    .fail(format!("--strict refuses {proofs} that {second} did not confirm"));
            }
        }

        let Some(path) = &arguments.report else { return Ok(()) };
        let listing = Listing::of(&self.account);
        if !self.account.standing().is_accepted() || cli_output::internal_error().is_some() {
            let action = if arguments.check { "compared" } else { "written" };
            note(format!("rucc-verify: {} is not {action}", inline(path.display())));
        } else if !arguments.check {
            listing.write(path)?;
        } else if let Some(difference) = listing.difference(path)? {
            self.account.refuse(difference);
        }
        Ok(())
    }
}

pub(super) fn solver(arguments: &Arguments) -> Result<Solver> {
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
    if let Some(program) = &arguments.confirm {
        solver = solver.confirmed_by(program)?;
    }
    if arguments.needless_guards {
        solver = solver.finding_needless_tests();
    }
    Ok(if arguments.plain { solver.plain() } else { solver })
}

fn prove_file(file: &mut FileAccount, solver: &Solver) -> Result<()> {
    let started = Instant::now();
    refusal::unread(file);
    let rules = file.rules().len() as u64;
    let (bar, done) = (ProgressLine::new(file.path().display()), AtomicU64::new(0));
    bar.advance(0, rules);
    file.prove_with(solver, |rule, outcome| {
        bar.advance(done.fetch_add(1, Ordering::Relaxed) + 1, rules);
        if refusal::is_remarkable(outcome) {
            bar.suspend(|| refusal::outcome(rule, outcome));
        }
    })?;
    drop(bar);

    let (name, count) = (inline(file.path().display()), counted(rules, "rule"));
    let seconds = started.elapsed().as_secs_f64();
    match file.report() {
        Some(report) if report.refused() == 0 => {
            line(format!("{name}: {count}: {report}, in {seconds:.0} seconds"));
        }
        Some(_) => {
            line(format!("{name}: {count} in {seconds:.0} seconds, and not every one is proved"));
        }
        None => {}
    }
    Ok(())
}
