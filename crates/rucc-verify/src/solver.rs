//! A solver program, the processes that run it, and the settings of a run.

mod deadline;
mod dialect;
mod process;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use supervisor::Job;
use toolbox::{Tool, Toolbox};

pub(crate) use dialect::{Dialect, Effort, Tactic};
use process::Process;
pub(crate) use process::{Context, Question, quote};

use crate::cache::Cache;
use crate::error::SolverError;
use crate::prove::Seen;

/// What a rule is allowed unless told otherwise: enough for a 16-bit division.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Time for a solver to print its version on a busy machine.
const VERSION_DEADLINE: Duration = Duration::from_secs(10);

/// A thousand times what a trial question takes.
const TRIAL_EFFORT: Duration = Duration::from_secs(1);

/// Several times what z3 holds after five minutes on a 64-bit division.
const MEMORY_LIMIT: u64 = 4 << 30;

/// After this many failures in a row a solver is not started again: one that hangs would
/// otherwise cost a deadline for every rule.
const MAX_FAILURES_IN_A_ROW: u64 = 3;

/// What a solver said to a query. An error is not an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// No counterexample exists.
    Unsat,
    /// A counterexample exists.
    Sat,
    /// The solver gave up.
    Unknown,
}

/// z3 or cvc5, and how rules are put to it.
///
/// Its processes start when they are first needed, serve one call after another, and end when it
/// is dropped. It also remembers what it has proved, so keep one for a whole run.
#[derive(Debug)]
pub struct Solver {
    job: Job,
    version: String,
    pub(crate) dialect: Dialect,
    pub(crate) timeout: Duration,
    pub(crate) jobs: NonZeroUsize,
    pub(crate) plain: bool,
    pub(crate) cache: Cache,
    pub(crate) seen: Seen,
    idle: Mutex<Vec<Process>>,
    qualified: AtomicBool,
    failures_in_a_row: AtomicU64,
    questions: AtomicU64,
    proofs: AtomicU64,
}

impl Solver {
    /// The pinned z3, from the tool folder or from `PATH`.
    pub fn find() -> Result<Solver, SolverError> {
        let found = Toolbox::from_env().and_then(|tools| tools.find(Tool::Z3, None));
        let found = found.map_err(|error| SolverError::Missing(error.to_string()))?;
        Ok(Solver::new(found.path(), Dialect::Z3, found.version()))
    }

    /// This z3 or cvc5, of any version. A name without a slash is looked up in `PATH`.
    pub fn at(program: impl AsRef<Path>) -> Result<Solver, SolverError> {
        let program = program.as_ref();
        let finished = Job::new(program).arg("--version").deadline(VERSION_DEADLINE).run()?;
        let banner = String::from_utf8_lossy(&finished.stdout);
        let banner = banner.lines().next().unwrap_or_default();
        let version = banner.split_whitespace().skip_while(|&word| word != "version").nth(1);
        match (Dialect::recognise(banner), version) {
            (Some(dialect), Some(version)) if finished.exit.success() => {
                Ok(Solver::new(program, dialect, version))
            }
            _ => Err(SolverError::Unknown {
                program: program.into(),
                how: finished.exit.to_string(),
                said: quote(banner),
            }),
        }
    }

    fn new(program: &Path, dialect: Dialect, version: &str) -> Solver {
        Solver {
            job: Job::new(program).args(dialect.arguments()).memory_limit(MEMORY_LIMIT),
            version: version.into(),
            dialect,
            timeout: DEFAULT_TIMEOUT,
            jobs: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            plain: false,
            cache: Cache::new(None),
            seen: Seen::default(),
            idle: Mutex::default(),
            qualified: AtomicBool::new(false),
            failures_in_a_row: AtomicU64::new(0),
            questions: AtomicU64::new(0),
            proofs: AtomicU64::new(0),
        }
    }

    /// Sets how much work a query may take before the solver gives up; 300 seconds by default.
    ///
    /// The solver is given a resource count that stands for this time, so that giving up does
    /// not depend on the machine. A solver that works for several times as long, or is idle
    /// for a little longer, is ended with an error.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Solver {
        // A process keeps the timeout that it was started with.
        Solver { timeout, idle: Mutex::default(), ..self }
    }

    /// Sets how many rules are proved at once, each by a process of its own. By default there is
    /// one for each core.
    #[must_use]
    pub fn with_jobs(self, jobs: NonZeroUsize) -> Solver {
        Solver { jobs, ..self }
    }

    /// Keeps proofs in this folder, and trusts those that are there. By default there is none.
    #[must_use]
    pub fn with_cache(self, folder: impl Into<PathBuf>) -> Solver {
        Solver { cache: Cache::new(Some(folder.into())), ..self }
    }

    /// Turns every route off: each rule's own query goes to the solver as it is.
    #[must_use]
    pub fn plain(self) -> Solver {
        Solver { plain: true, ..self }
    }

    /// `z3` or `cvc5`.
    pub fn name(&self) -> &str {
        self.dialect.name()
    }

    /// The version that the program gave.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The time that a query's resource count stands for.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// How many times the solver has been asked about a rule or its guard.
    pub fn questions(&self) -> u64 {
        self.questions.load(Ordering::Relaxed)
    }

    /// How many proofs have needed the solver. One proof can take several questions.
    pub fn proofs_started(&self) -> u64 {
        self.proofs.load(Ordering::Relaxed)
    }

    /// Runs a script with one `check-sat`, such as [`query`](crate::query) gives.
    ///
    /// An error may be the script's, so it has no bearing on later questions.
    pub fn ask(&self, query: &str) -> Result<Answer, SolverError> {
        self.questions.fetch_add(1, Ordering::Relaxed);
        self.with_process(|process| process.run(query, Effort(self.timeout)))
    }

    /// Asks one question with a known answer of each kind, so that a solver which is broken, or
    /// which agrees to or gives up on anything, is found out even by a run that would not have
    /// needed it.
    pub(crate) fn qualify(&self) -> Result<(), SolverError> {
        if self.qualified.load(Ordering::Relaxed) {
            return Ok(());
        }
        self.unless_it_keeps_failing(|process| {
            for (bound, right) in [("#b00", Answer::Unsat), ("#b01", Answer::Sat)] {
                let body = format!("(declare-const x (_ BitVec 2))\n(assert (bvult x {bound}))\n");
                let question = Question { logic: "QF_BV", body };
                let effort = Effort(TRIAL_EFFORT);
                if process.check(&question, Context::Shared, Tactic::Default, effort)? != right {
                    return Err(SolverError::Unqualified);
                }
            }
            self.qualified.store(true, Ordering::Relaxed);
            Ok(())
        })
    }

    /// Asks a question. After a `sat`, also returns the reply to `get-value` of `wanted`.
    pub(crate) fn check(
        &self,
        question: &Question,
        manner: Manner,
        wanted: &[String],
    ) -> Result<(Answer, String), SolverError> {
        self.questions.fetch_add(1, Ordering::Relaxed);
        self.unless_it_keeps_failing(|process| {
            match process.check(question, manner.context, manner.tactic, manner.effort)? {
                Answer::Sat if !wanted.is_empty() => {
                    Ok((Answer::Sat, process.values(wanted, manner.effort)?))
                }
                answer => Ok((answer, String::new())),
            }
        })
    }

    pub(crate) fn count_proof(&self) {
        self.proofs.fetch_add(1, Ordering::Relaxed);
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

/// How one question is put.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Manner {
    pub(crate) context: Context,
    pub(crate) tactic: Tactic,
    pub(crate) effort: Effort,
}
