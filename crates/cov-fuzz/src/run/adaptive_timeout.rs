//! How long a candidate may take once a hang is known.
//!
//! Waiting out the timeout for that hang a second time teaches nothing, and costs as much as
//! hundreds of executions.

use std::time::Duration;

/// Above the cost of starting a process, and several of the kernel's ticks.
const LEAST: Duration = Duration::from_millis(40);

/// How much slower than the slowest recent pass an input may be.
const SLACK: u32 = 4;

/// Each pass shrinks the slowest time by one part in this many, so that a stall is forgotten.
const MEMORY: u32 = 128;

/// The pace of the passing runs.
pub(crate) struct AdaptiveTimeout {
    timeout: Duration,
    slowest: Duration,
    hang_is_known: bool,
}

impl AdaptiveTimeout {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self { timeout, slowest: Duration::ZERO, hang_is_known: false }
    }

    /// By CPU time, which a busy machine does not stretch.
    pub(crate) fn passed(&mut self, time: Duration) {
        self.slowest = time.max(self.slowest - self.slowest / MEMORY);
    }

    /// A confirmed hang outlasted the whole timeout.
    pub(crate) fn hung(&mut self) {
        self.hang_is_known = true;
    }

    /// The time after which an input is probably hanging.
    pub(crate) fn short(&self) -> Duration {
        (self.slowest * SLACK).max(LEAST).min(self.timeout)
    }

    /// The time to give a candidate.
    pub(crate) fn deadline(&self) -> Duration {
        if self.hang_is_known { self.short() } else { self.timeout }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_hang_shortens_the_deadline_and_a_stall_is_forgotten() {
        let ms = Duration::from_millis;
        let mut adaptive_timeout = AdaptiveTimeout::new(ms(1000));
        adaptive_timeout.passed(ms(100));
        assert_eq!(adaptive_timeout.deadline(), ms(1000));
        adaptive_timeout.hung();
        assert_eq!(adaptive_timeout.deadline(), ms(400));
        (0..1000).for_each(|_| adaptive_timeout.passed(ms(2)));
        assert_eq!(adaptive_timeout.deadline(), LEAST);
    }
}
