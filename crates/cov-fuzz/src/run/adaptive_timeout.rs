//! How long a candidate may take once a hang is known.
//!
//! Every hang has the same fingerprint, so waiting out the timeout for a second one teaches
//! nothing, and costs as much as hundreds of executions.

use std::time::Duration;

/// Above the jitter of starting a process on an idle machine.
const LEAST: Duration = Duration::from_millis(40);

/// How much slower than the slowest recent pass an input may be.
const SLACK: u32 = 4;

/// Each pass shrinks the slowest times by one part in this many, so that a stall is forgotten.
const MEMORY: u32 = 128;

/// A process that has had less CPU time than this has hardly begun.
const HARDLY_BEGUN: Duration = Duration::from_millis(10);

/// The pace of the passing runs, and the nature of the hangs.
pub(crate) struct AdaptiveTimeout {
    timeout: Duration,
    slowest_wall: Duration,
    slowest_cpu: Duration,
    hang_is_known: bool,
    /// Some hang sleeps, so that a process without CPU time need not be a starved one.
    hangs_sleep: bool,
}

impl AdaptiveTimeout {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            slowest_wall: Duration::ZERO,
            slowest_cpu: Duration::ZERO,
            hang_is_known: false,
            hangs_sleep: false,
        }
    }

    pub(crate) fn passed(&mut self, wall: Duration, cpu: Duration) {
        self.slowest_wall = wall.max(self.slowest_wall - self.slowest_wall / MEMORY);
        self.slowest_cpu = cpu.max(self.slowest_cpu - self.slowest_cpu / MEMORY);
    }

    /// A confirmed hang outlasted the whole timeout, with this much CPU time.
    pub(crate) fn hung(&mut self, cpu: Duration) {
        self.hang_is_known = true;
        self.hangs_sleep |= self.was_starved(cpu);
    }

    /// The time after which an input is probably hanging.
    pub(crate) fn short(&self) -> Duration {
        (self.slowest_wall.max(self.slowest_cpu) * SLACK).max(LEAST).min(self.timeout)
    }

    /// The time to give a candidate.
    pub(crate) fn deadline(&self) -> Duration {
        if self.hang_is_known { self.short() } else { self.timeout }
    }

    /// Whether a run that was cut off with this much CPU time may only have lacked a core.
    pub(crate) fn was_starved(&self, cpu: Duration) -> bool {
        !self.hangs_sleep && cpu < (self.slowest_cpu * 2).max(HARDLY_BEGUN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_hang_shortens_the_deadline_and_a_stall_is_forgotten() {
        let ms = Duration::from_millis;
        let mut adaptive_timeout = AdaptiveTimeout::new(ms(1000));
        adaptive_timeout.passed(ms(100), ms(1));
        assert_eq!(adaptive_timeout.deadline(), ms(1000));
        adaptive_timeout.hung(ms(900));
        assert_eq!(adaptive_timeout.deadline(), ms(400));
        (0..1000).for_each(|_| adaptive_timeout.passed(ms(2), ms(1)));
        assert_eq!(adaptive_timeout.deadline(), LEAST);

        assert!(adaptive_timeout.was_starved(ms(1)) && !adaptive_timeout.was_starved(ms(30)));
        adaptive_timeout.hung(ms(1));
        assert!(!adaptive_timeout.was_starved(ms(1)));
    }
}
