//! The public face of the prover and its pool of processes.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::cache::Cache;
use crate::decision::Decision;
use crate::goal::Goal;
use crate::pool::{Answer, ProcessPool, SolverError};
use crate::prover::Prover;
use crate::second::SecondSolver;

/// z3 or cvc5, and how rules and goals are put to it.
///
/// Its processes start when they are first needed, serve one call after another, and end when it
/// is dropped. It also remembers what it has proved, so keep one for a whole run.
#[derive(Debug)]
pub struct Solver {
    pub(crate) prover: Prover,
    pub(crate) jobs: NonZeroUsize,
}

impl Solver {
    /// The pinned z3, from the tool folder or from `PATH`.
    pub fn find() -> Result<Solver, SolverError> {
        ProcessPool::of_pinned_z3().map(Solver::new)
    }

    /// This z3 or cvc5. Its version is not checked, and only the pinned ones are tested. A name
    /// without a slash is looked up in `PATH`.
    pub fn at(program: impl AsRef<Path>) -> Result<Solver, SolverError> {
        ProcessPool::at(program.as_ref()).map(Solver::new)
    }

    fn new(pool: ProcessPool) -> Solver {
        let jobs = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Solver { prover: Prover::new(pool), jobs }
    }

    /// Sets how much work a query may take before the solver gives up; 300 seconds by default.
    ///
    /// The solver is given a resource count that stands for this time, so that giving up does
    /// not depend on the machine. A solver that works for several times as long, or is idle
    /// for a little longer, is ended with an error.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Solver {
        self.prover.pool.set_timeout(timeout);
        self
    }

    /// Sets how many rules are proved at once, each by a process of its own. By default there is
    /// one for each core.
    #[must_use]
    pub fn with_jobs(self, jobs: NonZeroUsize) -> Solver {
        Solver { jobs, ..self }
    }

    /// Keeps proofs in this folder, and trusts those that are there. By default there is none.
    #[must_use]
    pub fn with_cache(mut self, folder: impl Into<PathBuf>) -> Solver {
        self.prover.cache = Cache::new(Some(folder.into()));
        self
    }

    /// Turns every route off: each rule's own query goes to the solver as it is.
    #[must_use]
    pub fn plain(mut self) -> Solver {
        self.prover.plain = true;
        self
    }

    /// Has a second solver prove each goal again: `bitwuzla` or `cvc5`, from the tool folder or
    /// `PATH`, or the path of one of them or of a z3. A contradiction is an error.
    pub fn confirmed_by(mut self, program: impl AsRef<Path>) -> Result<Solver, SolverError> {
        let second = SecondSolver::at(program.as_ref());
        let second = second.map_err(|error| SolverError::Second(error.into()))?;
        if (second.name, &*second.version) == (self.name(), self.version()) {
            return Err(SolverError::NotSecond);
        }
        self.prover.second = Some(second);
        Ok(self)
    }

    /// The name and the version of the second solver, if there is one.
    pub fn second(&self) -> Option<(&str, &str)> {
        self.prover.second.as_ref().map(|second| (second.name, &*second.version))
    }

    /// Has each outcome list the [tests](crate::Outcome::needless_tests) that its proof does not
    /// need. That takes a proof for each test.
    #[must_use]
    pub fn finding_needless_tests(mut self) -> Solver {
        self.prover.finds_needless_tests = true;
        self
    }

    /// `z3` or `cvc5`.
    pub fn name(&self) -> &str {
        self.prover.pool.dialect().name()
    }

    /// The version that the program gave.
    pub fn version(&self) -> &str {
        self.prover.pool.version()
    }

    /// The time that a query's resource count stands for.
    pub fn timeout(&self) -> Duration {
        self.prover.pool.timeout()
    }

    /// How many times the solver has been asked about a rule or its guard.
    pub fn questions(&self) -> u64 {
        self.prover.queries_sent()
    }

    /// How many proofs have needed the solver. One proof can take several questions.
    pub fn proofs_started(&self) -> u64 {
        self.prover.proofs_started()
    }

    /// Runs a script with one `check-sat`, such as [`query`](crate::query) gives.
    ///
    /// An error may be the script's, so it has no bearing on later questions.
    pub fn ask(&self, query: &str) -> Result<Answer, SolverError> {
        self.prover.run_script(query)
    }

    /// Proves or refutes `goal` as it would a rule: by the evaluator, the cache, the routes and
    /// the plain query. Calls from several threads run at once, each with a process of its own.
    pub fn prove(&self, goal: &Goal) -> Result<Decision, SolverError> {
        self.self_test()?;
        self.prover.prove(goal, self.prover.full_budget())
    }

    /// What has gone wrong so far with the cache, or in the search for a guard to suggest.
    /// It changes no verdict.
    pub fn warnings(&self) -> Vec<String> {
        let lost_advice = self.prover.lost_advice.get().cloned();
        self.prover.cache.warnings().into_iter().chain(lost_advice).collect()
    }

    pub(crate) fn self_test(&self) -> Result<(), SolverError> {
        self.prover.pool.self_test()
    }
}
