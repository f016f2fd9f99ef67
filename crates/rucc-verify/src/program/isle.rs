//! `--isle`: a run over Cranelift's mid-end rules.
//!
//! `isle-rules` makes the obligations, `decide.rs` puts them to the prover and gives each rule its
//! verdict, and `account.rs` draws the exit code from those. `docs/rule-isle.md` describes it all.

mod account;
mod decide;
mod json;
mod list;
mod verdict;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use cli_output::{Level, Place, ProgressLine, annotate, counted, inline, line, note};
use isle_rules::{Release, Rule};
use supervisor::{Worker, run_workers};

use self::account::Account;
use self::decide::Decider;
use self::verdict::{Outcome, Verdict};
use super::arguments::{Arguments, resolved};
use super::{cannot, run};
use crate::{Solver, Standing};

/// A release has thousands of goals, and what takes longer than this seldom ends at all.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);

/// More of a rule's source than this is not shown.
const MAX_SHOWN_LINES: usize = 60;

pub(super) fn prove(arguments: &Arguments, folder: &Path) -> Result<Standing> {
    let started = Instant::now();
    check_outputs(arguments)?;
    let (mut account, mut solver) = (Account::new(folder), None);
    // `cli_output` has a panic on record, and the account gets it from there.
    let work = AssertUnwindSafe(|| check(arguments, folder, &mut account, &mut solver));
    if let Ok(Err(error)) = catch_unwind(work) {
        cli_output::error(inline(&error));
        account.failures.push(error.to_string());
    }
    account.failures.extend(cli_output::internal_error());
    account.warnings.extend(solver.iter().flat_map(Solver::warnings));

    // Also after a failure, lest an earlier run's file be taken for this one's.
    let record = |account: &mut Account| {
        account.failures.extend(cli_output::lost_output());
        let Some(path) = &arguments.json else { return };
        if let Err(error) = json::write(path, account, solver.as_ref(), started.elapsed()) {
            cli_output::error(inline(&error));
            account.failures.push(error.to_string());
        }
    };
    let was_lost = cli_output::lost_output().is_some();
    record(&mut account);
    account.print();
    if !was_lost && cli_output::lost_output().is_some() {
        record(&mut account);
    }
    Ok(account.standing())
}

/// Now, and not after the minutes that a run can take.
fn check_outputs(arguments: &Arguments) -> Result<()> {
    let report = arguments.report.iter().filter(|_| !arguments.check);
    for output in report.chain(&arguments.json) {
        let file = resolved(output);
        let is_input =
            file.extension().is_some_and(|it| it == "isle") || file.ends_with("Cargo.toml");
        ensure!(!is_input, "will not write `{}`: it names a source file", inline(output.display()));
        storage::check_writable(output).map_err(cannot("write", output))?;
    }
    arguments.check_outputs(&crate::Account::of(&arguments.paths))
}

fn check(
    arguments: &Arguments,
    folder: &Path,
    account: &mut Account,
    solver: &mut Option<Solver>,
) -> Result<()> {
    let stored =
        arguments.report.as_deref().filter(|_| arguments.check).map(list::read).transpose()?;
    let release = match Release::read(folder) {
        Ok(release) => release,
        Err(ref error @ isle_rules::Error::Malformed { ref path, line, column, ref message }) => {
            note(inline(error));
            let place = Place::new(path, line as u32..=line as u32, column as u32);
            annotate(Level::Error, Some(place), message);
            account.refusals.push(error.to_string());
            return Ok(());
        }
        Err(other) => bail!(other),
    };
    account.found(&release, arguments.strict);
    if release.rules().is_empty() {
        return Ok(());
    }
    let timeout = arguments.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let solver = solver.insert(run::solver(arguments)?.with_timeout(timeout));
    solver.self_test()?;
    line(format!(
        "rucc-verify: asking {}, {} seconds a goal",
        solver.name(),
        timeout.as_secs_f64()
    ));

    let is_listed =
        |rule: &Rule, outcome: &Outcome| stored.as_ref().is_some_and(|it| it.has(rule, outcome));
    prove_all(&release, solver, account, |rule, outcome| {
        if outcome.verdict != Verdict::Proved && !is_listed(rule, outcome) {
            explain(rule, outcome);
        }
    });
    ensure!(!supervisor::interrupted(), "interrupted");

    if let Some((second, _)) = solver.second() {
        let count = account.outcomes().filter(|(_, it)| it.is_unconfirmed()).count();
        let message = format!("{second} does not confirm all proofs of {}", counted(count, "rule"));
        if count > 0 {
            account.warn(message, arguments.strict);
        }
    }
    let Some(path) = &arguments.report else { return Ok(()) };
    match stored {
        _ if account.standing() == Standing::Unchecked => {
            let action = if arguments.check { "compared" } else { "written" };
            note(format!("rucc-verify: {} is not {action}", inline(path.display())));
        }
        Some(stored) => stored.check(path, account),
        None => list::write(path, account)?,
    }
    Ok(())
}

/// `watch` is told of each verdict as it comes. A panic on a thread goes on in the caller.
fn prove_all(
    release: &Release,
    solver: &Solver,
    account: &mut Account,
    watch: impl Fn(&Rule, &Outcome) + Sync,
) {
    let (rules, decider) = (release.rules(), Decider::new(solver));
    let slots: Vec<_> = rules.iter().map(|rule| (rule, OnceLock::new())).collect();
    let (next, bar) = (AtomicUsize::new(0), ProgressLine::new("proving"));
    let work = |worker: Worker| {
        while let Some((rule, slot)) = slots.get(next.fetch_add(1, Ordering::Relaxed)) {
            let outcome = decider.rule(release, rule);
            // What was cut short is no verdict.
            if supervisor::interrupted() || worker.should_stop() {
                break;
            }
            bar.advance(next.load(Ordering::Relaxed).min(rules.len()) as u64, rules.len() as u64);
            bar.suspend(|| watch(rule, slot.get_or_init(|| outcome)));
        }
        Ok(())
    };
    let results = run_workers(solver.jobs.get().min(rules.len()), |panic| panic, work);
    for (row, (_, slot)) in account.rows.iter_mut().zip(slots) {
        row.outcome = slot.into_inner();
    }
    results.into_iter().for_each(|result| result.unwrap_or_else(|panic| resume_unwind(panic)));
}

/// `FILE:LINE:COLUMN: message`, the rule's source, and the values that show it.
fn explain(rule: &Rule, outcome: &Outcome) {
    let (message, details) = (inline(outcome.message()), outcome.details());
    let last = rule.line() + rule.source().matches('\n').count();
    let mut text =
        format!("{}:{}:{}: {message}", inline(rule.path().display()), rule.line(), rule.column());
    for (number, source) in (rule.line()..).zip(rule.source().lines()).take(MAX_SHOWN_LINES) {
        text += &format!("\n{number:>width$} | {}", inline(source), width = last.to_string().len());
    }
    let details: String = details.iter().map(|line| format!("\n  {}", inline(line))).collect();
    note(text + &details);
    // A file within the size limit has far fewer lines and columns than 32 bits hold.
    let place = Place::new(rule.path(), rule.line() as u32..=last as u32, rule.column() as u32);
    annotate(Level::Error, Some(place), &(message + &details));
}
