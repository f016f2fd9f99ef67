//! The time that a process has had to itself, whatever else the machine is doing.

use std::time::{Duration, Instant};

use crate::live;

/// If two looks lie further apart, the whole machine stood still, and the process is not to blame.
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// A process that the kernel holds up for ever, as on a dead mount, never has time of its own. So
/// the clock ends it all the same, after this many times its limit and a minute more.
const BACKSTOP_FACTOR: u32 = 100;
const BACKSTOP_MARGIN: Duration = Duration::from_secs(60);

/// Measures the *own time* of a process group: its CPU time, and the time for which all of it was
/// asleep. Waiting for a core or for the disk does not count, so a busy machine adds nothing.
///
/// Sleep is seen only by looking, so ask it several times a second.
#[derive(Debug)]
pub struct Stopwatch {
    group: i32,
    started: Instant,
    cpu_at_start: Duration,
    looked: Instant,
    asleep: Duration,
}

impl Stopwatch {
    /// Starts now, for the group that this process leads.
    pub fn start(leader: i32) -> Stopwatch {
        let cpu_at_start = live::activity(leader).cpu_time;
        Stopwatch { cpu_at_start, ..Stopwatch::since(leader, Instant::now()) }
    }

    /// For a process that did not exist before `started`.
    pub(crate) fn since(group: i32, started: Instant) -> Stopwatch {
        let (cpu_at_start, asleep) = (Duration::ZERO, Duration::ZERO);
        Stopwatch { group, started, cpu_at_start, looked: started, asleep }
    }

    /// Whether the group's own time has reached `limit`. Several busy threads get no less time on
    /// the clock than one.
    pub fn has_passed(&mut self, limit: Duration) -> bool {
        let (activity, now) = (live::activity(self.group), Instant::now());
        if !activity.is_awake {
            self.asleep += (now - self.looked).min(LONGEST_PAUSE);
        }
        self.looked = now;
        let own = activity.cpu_time.saturating_sub(self.cpu_at_start) + self.asleep;
        let on_the_clock = now - self.started;
        own.min(on_the_clock) >= limit || on_the_clock >= backstop(limit)
    }
}

pub(crate) fn backstop(limit: Duration) -> Duration {
    limit.saturating_mul(BACKSTOP_FACTOR).saturating_add(BACKSTOP_MARGIN)
}
