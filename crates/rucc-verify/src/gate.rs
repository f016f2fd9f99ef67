//! Verifying many rules at once, and admitting a file.

use std::panic::resume_unwind;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rule_lang::{Model, Rule, RuleFile};
use supervisor::{Worker, run_workers};

use crate::front_end::check_rule;
use crate::{Error, Outcome, Report, Solver};

/// Gives each rule its verdict. A rule that is refused is in the report, and is no error.
pub fn verify(rules: &[Rule], model: &Model, solver: &Solver) -> Result<Report, Error> {
    verify_with(rules, model, solver, |_, _| {})
}

/// Like [`verify`], and shows `watch` each outcome as soon as it is known, from any thread.
///
/// A panic on one of those threads stops the others after their rules, and goes on in the caller.
pub fn verify_with(
    rules: &[Rule],
    model: &Model,
    solver: &Solver,
    watch: impl Fn(&Rule, &Outcome) + Sync,
) -> Result<Report, Error> {
    let report = verify_until_interrupted(rules, model, solver, watch)?;
    if report.outcomes.len() < rules.len() { Err(Error::Interrupted) } else { Ok(report) }
}

/// The same, but after Ctrl-C the report has the outcomes so far, and so fewer than the rules.
pub(crate) fn verify_until_interrupted(
    rules: &[Rule],
    model: &Model,
    solver: &Solver,
    watch: impl Fn(&Rule, &Outcome) + Sync,
) -> Result<Report, Error> {
    if rules.is_empty() {
        return Err(Error::NoRules);
    }
    let interrupted_or = |error| if supervisor::interrupted() { Error::Interrupted } else { error };
    solver.self_test().map_err(|error| interrupted_or(error.into()))?;

    let slots: Vec<_> = rules.iter().map(|rule| (rule, OnceLock::new())).collect();
    let next = AtomicUsize::new(0);
    let work = |worker: Worker| {
        while let Some((rule, slot)) = slots.get(next.fetch_add(1, Ordering::Relaxed)) {
            let outcome = check_rule(rule, model, &solver.prover);
            // What was cut short is no verdict.
            if supervisor::interrupted() || worker.should_stop() {
                break;
            }
            watch(rule, &slot.get_or_init(|| outcome).0);
        }
        Ok(())
    };
    let results = run_workers(solver.jobs.get().min(rules.len()), |panic| panic, work);
    results.into_iter().for_each(|result| result.unwrap_or_else(|panic| resume_unwind(panic)));
    let usages = slots.iter().filter_map(|(rule, slot)| Some((*rule, &slot.get()?.1)));
    let lints = rule_lang::warnings(model, usages);
    let outcomes = slots.into_iter().filter_map(|(_, slot)| Some(slot.into_inner()?.0)).collect();
    Ok(Report { outcomes, warnings: solver.warnings(), lints })
}

/// Admits a file if every rule in it is discharged or has a bounded proof. Otherwise the error
/// holds every reason.
pub fn admit<'a>(
    file: &'a RuleFile,
    model: &Model,
    solver: &Solver,
) -> Result<Admitted<'a>, Error> {
    match verify(file.rules(), model, solver)? {
        report if report.unchecked() > 0 => Err(Error::Unchecked(report)),
        report if report.refused() > 0 => Err(Error::Refused(report)),
        report => Ok(Admitted { file, report }),
    }
}

/// A rule file that may enter a compiler. Only [`admit`] can make one:
///
/// ```compile_fail,E0451
/// use rucc_verify::{Admitted, Report, RuleFile};
///
/// fn forge(file: &RuleFile, report: Report) -> Admitted<'_> {
///     Admitted { file, report }
/// }
/// ```
///
/// The same names compile in a function that takes one apart by its methods:
///
/// ```
/// use rucc_verify::{Admitted, Report, RuleFile};
///
/// fn parts<'a>(admitted: &Admitted<'a>) -> (&'a RuleFile, Report) {
///     (admitted.file(), admitted.report().clone())
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Admitted<'a> {
    file: &'a RuleFile,
    report: Report,
}

impl<'a> Admitted<'a> {
    /// The rules, each with a full or a bounded proof.
    pub fn file(&self) -> &'a RuleFile {
        self.file
    }

    /// Which proof each has.
    pub fn report(&self) -> &Report {
        &self.report
    }
}
