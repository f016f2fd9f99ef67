//! The budgets of attempts and candidate bytes, shared among threads.
//!
//! Work is refused before it is done. The cost of one process is known beforehand, and is charged.
//! That of a batch inside a process is not, so the most that it may cost is reserved first, where
//! no other thread can spend it, and what it did cost is committed afterwards.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use cov_preflight::{Budget, CoverageBudgets};

use crate::{Class, Error};

/// What has been spent on a subject, by all the threads that observe it.
#[derive(Debug)]
pub struct Ledger {
    budgets: CoverageBudgets,
    spent: Mutex<Spent>,
    released: Condvar,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Spent {
    pub(crate) attempts: u64,
    pub(crate) candidate_bytes: u64,
    pub(crate) observed: std::collections::BTreeMap<Class, u64>,
    reserved: Amount,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Amount {
    attempts: u64,
    bytes: u64,
}

/// The most that one batch may spend. What is not [committed](Reservation::commit) is free again
/// when this is dropped.
#[derive(Debug)]
#[must_use]
pub struct Reservation<'a> {
    ledger: &'a Ledger,
    amount: Amount,
}

impl Ledger {
    pub(crate) fn new(budgets: CoverageBudgets) -> Ledger {
        Ledger { budgets, spent: Mutex::default(), released: Condvar::new() }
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
        let (mut spent, _) = self.room_for(Amount { attempts, bytes: candidate_bytes })?;
        spent.attempts += attempts;
        spent.candidate_bytes += candidate_bytes;
        Ok(())
    }

    /// Sets aside one of `shares` parts of what is free, for at most `attempts`.
    ///
    /// Whatever finds no room waits for the reservations to end before it is refused. So a thread
    /// must end its own before it asks the ledger for more.
    pub fn reserve(&self, attempts: u64, shares: u64) -> Result<Reservation<'_>, Error> {
        let (mut spent, free) = self.room_for(Amount { attempts: 1, bytes: 1 })?;
        let share = |free: u64| free.div_ceil(shares.max(1));
        let amount =
            Amount { attempts: attempts.min(share(free.attempts)), bytes: share(free.bytes) };
        spent.reserved.attempts += amount.attempts;
        spent.reserved.bytes += amount.bytes;
        Ok(Reservation { ledger: self, amount })
    }

    /// Also gives all that is free.
    fn room_for(&self, needed: Amount) -> Result<(MutexGuard<'_, Spent>, Amount), Error> {
        let mut spent = self.spent();
        loop {
            let Spent { attempts, candidate_bytes, reserved, .. } = *spent;
            let free = Amount {
                attempts: self.budgets.attempts() - attempts - reserved.attempts,
                bytes: self.budgets.candidate_bytes() - candidate_bytes - reserved.bytes,
            };
            let budget = match free {
                _ if free.attempts < needed.attempts => Budget::Attempts,
                _ if free.bytes < needed.bytes => Budget::CandidateBytes,
                _ => return Ok((spent, free)),
            };
            if reserved == Amount::default() {
                return Err(Error::Budget { budget, limit: self.budgets.limit(budget) });
            }
            spent = self.released.wait(spent).unwrap_or_else(PoisonError::into_inner);
        }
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

impl Reservation<'_> {
    /// The attempts that the batch may make.
    pub fn attempts(&self) -> u64 {
        self.amount.attempts
    }

    /// The bytes that their candidates may have, together.
    pub fn candidate_bytes(&self) -> u64 {
        self.amount.bytes
    }

    /// Spends what the batch used, and frees the rest. More than was reserved is charged, and may
    /// be refused.
    pub fn commit(mut self, attempts: u64, candidate_bytes: u64) -> Result<(), Error> {
        let ledger = self.ledger;
        let covered = Amount {
            attempts: attempts.min(self.amount.attempts),
            bytes: candidate_bytes.min(self.amount.bytes),
        };
        self.release(covered);
        ledger.charge(attempts - covered.attempts, candidate_bytes - covered.bytes)
    }

    fn release(&mut self, used: Amount) {
        let (mut spent, amount) = (self.ledger.spent(), std::mem::take(&mut self.amount));
        spent.reserved.attempts -= amount.attempts;
        spent.reserved.bytes -= amount.bytes;
        spent.attempts += used.attempts;
        spent.candidate_bytes += used.bytes;
        self.ledger.released.notify_all();
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.release(Amount::default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_slow_batch_has_reserved_is_spent_by_no_other_until_it_ends() {
        let ledger = Ledger::new(CoverageBudgets::default().with_candidate_bytes(100));
        let slow = ledger.reserve(u64::MAX, 4).unwrap();
        assert_eq!(slow.candidate_bytes(), 25);
        ledger.charge(1, 75).unwrap();
        std::thread::scope(|scope| {
            let waiting = [5, 6].map(|bytes| {
                let ledger = &ledger;
                scope.spawn(move || ledger.charge(1, bytes).is_ok())
            });
            slow.commit(3, 20).unwrap();
            assert_eq!(waiting.map(|thread| thread.join().unwrap()), [true, false]);
        });
        assert_eq!((ledger.attempts(), ledger.candidate_bytes()), (5, 100));
        assert!(matches!(ledger.reserve(1, 1), Err(Error::Budget { limit: 100, .. })));
    }
}
