//! When a solver that neither answers nor gives up is ended.
//!
//! The clock would end a sound solver on a busy machine. So a solver is charged for the CPU time
//! that it uses, and by the clock only while it uses none.

use std::time::Duration;

use super::dialect::Budget;
use super::error::SolverError;

/// How often a solver that has not answered is measured. Even on a very busy machine, one that
/// works gets a tick of CPU time in this long.
pub(super) const INTERVAL: Duration = Duration::from_secs(1);

/// A solver may work for this many timeouts. z3 counts its steps at less than a third of its
/// usual pace when it divides floats, and the count must still run out first.
const WORK_FACTOR: u32 = 4;

/// A query with a small share of the timeout counts as having this many times that share. So a
/// solver that spins is found out at a rule's first, quick query, and a slow one is not.
const SHARE_FACTOR: u32 = 15;

/// CPU time to read a large query, which is not counted in steps.
const WORK_SLACK: Duration = Duration::from_secs(10);

/// Time for a solver to be read from disk, however short the timeout.
const IDLE_SLACK: Duration = Duration::from_secs(5);

/// What a solver has spent on one request.
#[derive(Debug)]
pub(super) struct Deadline {
    timeout: Duration,
    cpu_time: Option<Duration>,
    worked: Duration,
    idled: Duration,
}

impl Deadline {
    pub(super) fn new(timeout: Duration, budget: Budget) -> Deadline {
        let timeout = timeout.min(budget.0.saturating_mul(SHARE_FACTOR));
        Deadline { timeout, cpu_time: None, worked: Duration::ZERO, idled: Duration::ZERO }
    }

    /// Charges one [`INTERVAL`], at whose end the solver had used `cpu_time` since its start.
    /// The first is free, so that a quick reply needs no measuring.
    pub(super) fn charge(&mut self, cpu_time: Duration) -> Result<(), SolverError> {
        match self.cpu_time.replace(cpu_time).map(|before| cpu_time.saturating_sub(before)) {
            None => {}
            Some(Duration::ZERO) => self.idled += INTERVAL,
            Some(used) => self.worked += used,
        }
        if self.idled >= self.timeout.saturating_add(IDLE_SLACK) {
            return Err(SolverError::Stalled { after: self.idled });
        }
        if self.worked >= self.timeout.saturating_mul(WORK_FACTOR).saturating_add(WORK_SLACK) {
            return Err(SolverError::Deadline { after: self.worked });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After how many intervals a solver is ended that uses these milliseconds in each, and why.
    fn end(timeout: u64, budget: u64, used: &[u64]) -> (usize, SolverError) {
        let budget = Budget(Duration::from_secs(budget));
        let mut deadline = Deadline::new(Duration::from_secs(timeout), budget);
        let mut total = Duration::ZERO;
        let mut intervals = used.iter().cycle().enumerate();
        let ended = intervals.find_map(|(interval, &millis)| {
            total += Duration::from_millis(millis);
            Some((interval, deadline.charge(total).err()?))
        });
        ended.unwrap()
    }

    #[test]
    fn a_solver_gets_the_same_work_under_any_load() {
        assert!(matches!(end(10, 10, &[1000]), (50, SolverError::Deadline { .. })));
        assert!(matches!(end(10, 10, &[20]), (2500, SolverError::Deadline { .. })));
    }

    #[test]
    fn a_quick_question_has_a_shorter_deadline_than_the_whole_timeout() {
        assert!(matches!(end(300, 2, &[1000]), (130, SolverError::Deadline { .. })));
        assert!(matches!(end(300, 300, &[1000]), (1210, SolverError::Deadline { .. })));
    }

    #[test]
    fn one_that_sleeps_is_ended_soon_after_the_timeout_even_if_it_stirs() {
        assert!(matches!(end(10, 10, &[0]), (15, SolverError::Stalled { .. })));
        assert!(matches!(end(10, 10, &[10, 0, 0, 0]), (19, SolverError::Stalled { .. })));
    }
}
