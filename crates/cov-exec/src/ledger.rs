//! The account of attempts and candidate bytes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use cov_preflight::{Budget, CoverageBudgets};

use crate::{Class, Error};

/// What has been spent on a subject, by all the threads that observe it.
#[derive(Debug)]
pub struct Ledger {
    budgets: CoverageBudgets,
    spent: Mutex<Spent>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Spent {
    pub(crate) attempts: u64,
    pub(crate) candidate_bytes: u64,
    pub(crate) observed: std::collections::BTreeMap<Class, u64>,
}

impl Ledger {
    pub(crate) fn new(budgets: CoverageBudgets) -> Ledger {
        Ledger { budgets, spent: Mutex::default() }
    }

    /// The attempts so far.
    pub fn attempts(&self) -> u64 {
        self.spent().attempts
    }

    /// The bytes of those attempts' candidates.
    pub fn candidate_bytes(&self) -> u64 {
        self.spent().candidate_bytes
    }

    /// Spends both amounts, or neither. Each observation does this by itself; call it for
    /// executions that are made in another way, such as a batch inside one process.
    pub fn charge(&self, attempts: u64, candidate_bytes: u64) -> Result<(), Error> {
        let add = |budget, spent: u64, more| {
            let limit = self.budgets.limit(budget);
            let sum = spent.checked_add(more).filter(|&sum| sum <= limit);
            sum.ok_or(Error::Budget { budget, limit })
        };
        let mut spent = self.spent();
        (spent.attempts, spent.candidate_bytes) = (
            add(Budget::Attempts, spent.attempts, attempts)?,
            add(Budget::CandidateBytes, spent.candidate_bytes, candidate_bytes)?,
        );
        Ok(())
    }

    /// Takes back the charge for one candidate that could not be run.
    pub(crate) fn refund(&self, candidate_bytes: u64) {
        let mut spent = self.spent();
        spent.attempts -= 1;
        spent.candidate_bytes -= candidate_bytes;
    }

    pub(crate) fn count(&self, class: Class) {
        *self.spent().observed.entry(class).or_default() += 1;
    }

    pub(crate) fn spent(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
