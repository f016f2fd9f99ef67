//! A second solver, which is asked to prove what the first one did.
//!
//! Each query gets a process of its own, a script in standard SMT-LIB and a limit on CPU time. That
//! asks nothing of a solver but `check-sat`, and a solver that runs out of time only fails to
//! confirm: no rule is accepted on its word.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;
use supervisor::{Exit, Job};
use toolbox::{Tool, Toolbox};

use crate::cache::Key;
use crate::pool::{Answer, MEMORY_LIMIT, SolverError, TRIALS, VERSION_DEADLINE, identify, quote};
use crate::smt::Query;

/// What a solver needs to start, and to answer an easy query.
pub(crate) const QUICK: Duration = Duration::from_secs(2);

/// By the clock, a solver gets this many times its CPU time, for a busy machine.
const CLOCK_FACTOR: u32 = 100;

/// How Bitwuzla and cvc5 refuse a theory or a format of floats that their build lacks.
const LACKS: [&str; 3] = ["unsupported", "not supported", "experimental"];

#[derive(Debug)]
pub(crate) struct SecondSolver {
    job: Job,
    pub(crate) name: &'static str,
    pub(crate) version: String,
    /// `None` for a query that it did not answer in that time.
    answers: Mutex<FxHashMap<(Key, Duration), Option<Answer>>>,
}

impl SecondSolver {
    /// `cvc5` and `bitwuzla` are looked for in the tool folder, and then, like any other name,
    /// in `PATH`. It must answer two trial questions.
    pub(crate) fn at(program: &Path) -> Result<SecondSolver, SolverError> {
        let tool = Tool::SECOND_SOLVERS.iter().find(|tool| program == Path::new(tool.name()));
        let found = tool.map(|&tool| Toolbox::from_env().and_then(|tools| tools.find(tool, None)));
        let solver = match found {
            Some(Ok(found)) => Self::identified(found.path())?,
            Some(Err(missing)) => {
                Self::identified(program).map_err(|_| SolverError::Missing(missing.to_string()))?
            }
            None => Self::identified(program)?,
        };
        for (body, right) in TRIALS {
            let query = Query::without_values("QF_BV", body.into());
            if solver.ask(&query, VERSION_DEADLINE)? != Some(right) {
                return Err(SolverError::Unqualified);
            }
        }
        Ok(solver)
    }

    fn identified(program: &Path) -> Result<SecondSolver, SolverError> {
        let job = Job::new(program);
        let (name, version, arguments): (_, _, &[&str]) = match identify(program) {
            Ok((dialect, version)) => (dialect.name(), version, dialect.arguments_for_a_script()),
            // Its `--version` is only a number.
            Err(SolverError::Unknown { said, .. }) if is_bitwuzla(&job)? => {
                ("bitwuzla", said.rsplit(' ').next().unwrap_or_default().into(), &[])
            }
            Err(other) => return Err(other),
        };
        let job = job.args(arguments).memory_limit(MEMORY_LIMIT);
        Ok(SecondSolver { job, name, version, answers: Mutex::default() })
    }

    /// `None` if it ran out of time or memory, gave up, or lacks what the query needs.
    pub(crate) fn ask(&self, query: &Query, time: Duration) -> Result<Option<Answer>, SolverError> {
        let key = (Key::of([query.logic, &query.body]), time);
        if let Some(known) = self.answers().get(&key) {
            return Ok(*known);
        }
        let job = self.job.clone().stdin(query.script()).cpu_limit(time);
        let finished = job.deadline(time.saturating_mul(CLOCK_FACTOR)).run()?;
        let [said, aside] =
            [&finished.stdout, &finished.stderr].map(|it| String::from_utf8_lossy(it));
        let all = format!("{said} {aside}");
        let has = |word: &&str| all.to_ascii_lowercase().contains(word);
        let answer = match (finished.exit, said.trim()) {
            (Exit::CpuLimit | Exit::MemoryLimit, "") | (Exit::Code(0), "unknown") => None,
            // It may be ended while it tidies up.
            (_, "sat") if !has(&"error") => Some(Answer::Sat),
            (Exit::Code(0) | Exit::CpuLimit, "unsat") if !has(&"error") => Some(Answer::Unsat),
            (Exit::Code(_), _) if LACKS.iter().any(has) => None,
            (Exit::Code(0), _) => return Err(SolverError::Unexpected { said: quote(&all) }),
            (exit, _) => {
                return Err(SolverError::Died { how: exit.to_string(), said: quote(&all) });
            }
        };
        self.answers().insert(key, answer);
        Ok(answer)
    }

    fn answers(&self) -> MutexGuard<'_, FxHashMap<(Key, Duration), Option<Answer>>> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_bitwuzla(job: &Job) -> Result<bool, SolverError> {
    let finished = job.clone().arg("--copyright").deadline(VERSION_DEADLINE).run()?;
    Ok(finished.exit.success() && String::from_utf8_lossy(&finished.stdout).contains("Bitwuzla"))
}
