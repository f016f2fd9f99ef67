//! A solver program, and the processes that run it.
//!
//! Starting z3 costs more than most queries, so a process is lent for one query and then kept for
//! the next. One that fails in any way is dropped, which kills it, since its state is unknown. The
//! pool passes on text and answers; it knows nothing of goals, routes or proofs.

mod deadline;
mod dialect;
mod error;
mod process;

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use supervisor::Job;
use toolbox::{Tool, Toolbox};

pub use dialect::Answer;
pub(crate) use dialect::{Budget, Dialect};
pub use error::SolverError;
pub(crate) use error::quote;
use process::Process;
pub(crate) use process::{CheckOptions, Context};

use crate::smt::{Query, Tactic};

/// What a query is allowed unless told otherwise: enough for a 16-bit division.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Time for a solver to print its version on a busy machine.
pub(crate) const VERSION_DEADLINE: Duration = Duration::from_secs(10);

/// A thousand times what a trial question takes.
const SELF_TEST_BUDGET: Duration = Duration::from_secs(1);

/// Several times what z3 holds after five minutes on a 64-bit division.
pub(crate) const MEMORY_LIMIT: u64 = 4 << 30;

/// After this many failures in a row a solver is not started again: one that hangs would
/// otherwise cost a deadline for every rule.
const MAX_FAILURES_IN_A_ROW: u64 = 3;

/// The body of a query in `QF_BV` for each answer, by which a broken solver is found out.
pub(crate) const TRIALS: [(&str, Answer); 2] = [
    ("(declare-const x (_ BitVec 2))\n(assert (bvult x #b00))\n", Answer::Unsat),
    ("(declare-const x (_ BitVec 2))\n(assert (bvult x #b01))\n", Answer::Sat),
];

#[derive(Debug)]
pub(crate) struct ProcessPool {
    job: Job,
    dialect: Dialect,
    version: String,
    /// What the deadlines of its processes are reckoned from.
    timeout: Duration,
    idle: Mutex<Vec<Process>>,
    passed_self_test: AtomicBool,
    failures_in_a_row: AtomicU64,
}

impl ProcessPool {
    pub(crate) fn of_pinned_z3() -> Result<Self, SolverError> {
        let found = Toolbox::from_env().and_then(|tools| tools.find(Tool::Z3, None));
        let found = found.map_err(|error| SolverError::Missing(error.to_string()))?;
        Ok(Self::new(found.path(), Dialect::Z3, found.version()))
    }

    pub(crate) fn at(program: &Path) -> Result<Self, SolverError> {
        let (dialect, version) = identify(program)?;
        Ok(Self::new(program, dialect, &version))
    }

    fn new(program: &Path, dialect: Dialect, version: &str) -> Self {
        Self {
            job: Job::new(program).args(dialect.arguments()).memory_limit(MEMORY_LIMIT),
            dialect,
            version: version.into(),
            timeout: DEFAULT_TIMEOUT,
            idle: Mutex::default(),
            passed_self_test: AtomicBool::new(false),
            failures_in_a_row: AtomicU64::new(0),
        }
    }

    pub(crate) fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
        // A process keeps the timeout that it was started with.
        self.idle().clear();
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub(crate) fn version(&self) -> &str {
        &self.version
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Runs a caller's script. An error may be the script's, so it is not held against the solver.
    pub(crate) fn run(&self, script: &str) -> Result<Answer, SolverError> {
        self.with_process(|process| process.run(script, Budget(self.timeout)))
    }

    /// Asks one query with a known answer of each kind, so that a solver which is broken, or
    /// which agrees to or gives up on anything, is found out even by a run that would not have
    /// needed it.
    pub(crate) fn self_test(&self) -> Result<(), SolverError> {
        if self.passed_self_test.load(Ordering::Relaxed) {
            return Ok(());
        }
        let budget = Budget(SELF_TEST_BUDGET);
        let options = CheckOptions { context: Context::Shared, tactic: Tactic::Default, budget };
        self.unless_it_keeps_failing(|process| {
            for (body, right) in TRIALS {
                match process.check(&Query::without_values("QF_BV", body.into()), options) {
                    Ok(answer) if answer == right => {}
                    Ok(_) | Err(SolverError::Stopped { .. }) => {
                        return Err(SolverError::Unqualified);
                    }
                    Err(other) => return Err(other),
                }
            }
            self.passed_self_test.store(true, Ordering::Relaxed);
            Ok(())
        })
    }

    /// The answer to `query`; and after a `sat`, the reply to `get-value` of what it wants.
    pub(crate) fn check(
        &self,
        query: &Query,
        options: CheckOptions,
    ) -> Result<(Answer, String), SolverError> {
        let wanted = query.values.terms();
        self.unless_it_keeps_failing(|process| match process.check(query, options)? {
            Answer::Sat if !wanted.is_empty() => {
                Ok((Answer::Sat, process.values(&wanted, options.budget)?))
            }
            answer => Ok((answer, String::new())),
        })
    }

    fn unless_it_keeps_failing<T>(
        &self,
        work: impl FnOnce(&mut Process) -> Result<T, SolverError>,
    ) -> Result<T, SolverError> {
        if self.failures_in_a_row.load(Ordering::Relaxed) >= MAX_FAILURES_IN_A_ROW {
            return Err(SolverError::KeepsFailing);
        }
        let outcome = self.with_process(work);
        match outcome {
            Ok(_) => self.failures_in_a_row.store(0, Ordering::Relaxed),
            Err(_) => drop(self.failures_in_a_row.fetch_add(1, Ordering::Relaxed)),
        }
        outcome
    }

    /// Lends a process. One that fails is dropped, which kills it.
    fn with_process<T>(
        &self,
        work: impl FnOnce(&mut Process) -> Result<T, SolverError>,
    ) -> Result<T, SolverError> {
        let idle = self.idle().pop();
        let mut process =
            idle.map_or_else(|| Process::start(&self.job, self.dialect, self.timeout), Ok)?;
        let value = work(&mut process)?;
        self.idle().push(process);
        Ok(value)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Process>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Which solver `program` is, and its version.
pub(crate) fn identify(program: &Path) -> Result<(Dialect, String), SolverError> {
    let finished = Job::new(program).arg("--version").deadline(VERSION_DEADLINE).run()?;
    let banner = String::from_utf8_lossy(&finished.stdout);
    let banner = banner.lines().next().unwrap_or_default();
    // Newer releases of cvc5 leave out the word "version".
    let version =
        banner.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    match (Dialect::recognise(banner), version) {
        (Some(dialect), Some(version)) if finished.exit.success() => Ok((dialect, version.into())),
        _ => Err(SolverError::Unknown {
            program: program.into(),
            how: finished.exit.to_string(),
            said: quote(banner),
        }),
    }
}
