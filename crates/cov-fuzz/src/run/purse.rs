//! The budgets of attempts and candidate bytes, shared among workers.
//!
//! The campaign's ledger refuses work before it is done, but what a scout's batch costs is known
//! only afterwards. So its most is set aside here first, where nobody else can spend it.

use cov_preflight::{Budget, CoverageBudgets};

use crate::error::Error;
use crate::source::Allowance;

/// An amount of both budgets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Work {
    pub(super) executions: u64,
    pub(super) bytes: u64,
}

pub(super) struct Purse {
    budgets: CoverageBudgets,
    spent: Work,
    promised: Work,
}

impl Purse {
    pub(super) fn new(budgets: CoverageBudgets) -> Self {
        Self { budgets, spent: Work::default(), promised: Work::default() }
    }

    pub(super) fn spent(&self) -> Work {
        self.spent
    }

    /// Whether a refusal is final, since no batch can give anything back.
    pub(super) fn is_settled(&self) -> bool {
        self.promised == Work::default()
    }

    /// Pays for one fresh process.
    pub(super) fn spend(&mut self, bytes: u64) -> Result<(), Budget> {
        match self.free() {
            Work { executions: 0, .. } => return Err(Budget::Attempts),
            free if free.bytes < bytes => return Err(Budget::CandidateBytes),
            _ => {}
        }
        self.spent.executions += 1;
        self.spent.bytes += bytes;
        Ok(())
    }

    /// Sets aside one of `shares` parts of what is free, for at most `executions`.
    pub(super) fn promise(&mut self, executions: u64, shares: u64) -> Result<Allowance, Budget> {
        let free = self.free();
        if free.executions == 0 {
            return Err(Budget::Attempts);
        }
        if free.bytes == 0 {
            return Err(Budget::CandidateBytes);
        }
        let executions = executions.min(free.executions.div_ceil(shares));
        let bytes = free.bytes.div_ceil(shares);
        self.promised.executions += executions;
        self.promised.bytes += bytes;
        Ok(Allowance { executions, bytes, until: None })
    }

    /// Pays for a batch, and frees the rest of what it was promised.
    pub(super) fn redeem(&mut self, promise: Allowance, used: Work) {
        self.promised.executions -= promise.executions;
        self.promised.bytes -= promise.bytes;
        self.spent.executions += used.executions;
        self.spent.bytes += used.bytes;
    }

    pub(super) fn refusal(&self, budget: Budget) -> Error {
        Error::Budget { budget, limit: self.budgets.limit(budget) }
    }

    fn free(&self) -> Work {
        let Self { budgets, spent, promised } = self;
        Work {
            executions: budgets.attempts().saturating_sub(spent.executions + promised.executions),
            bytes: budgets.candidate_bytes().saturating_sub(spent.bytes + promised.bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_slow_worker_was_promised_cannot_be_spent_by_another() {
        let mut purse = Purse::new(CoverageBudgets::default().with_candidate_bytes(100));
        let slow = purse.promise(u64::MAX, 4).unwrap();
        assert_eq!((slow.bytes, purse.spend(76)), (25, Err(Budget::CandidateBytes)));
        assert_eq!((purse.spend(75), purse.is_settled()), (Ok(()), false));
        purse.redeem(slow, Work { executions: 3, bytes: 20 });
        assert_eq!((purse.spend(5), purse.is_settled()), (Ok(()), true));
        assert_eq!(purse.spent(), Work { executions: 5, bytes: 100 });
    }
}
