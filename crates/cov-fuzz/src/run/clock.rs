//! The time and the CPU time of a run.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::settings::Settings;

pub(super) struct Clock {
    start: Instant,
    cpu_at_start: Duration,
    deadline: Option<Instant>,
    cpu_limit: Option<Duration>,
    /// For each worker, the microseconds of its scout, which are not ours until it ends.
    live: Vec<AtomicU64>,
}

impl Clock {
    pub(super) fn start(settings: &Settings) -> Result<Self> {
        let start = Instant::now();
        Ok(Self {
            start,
            cpu_at_start: supervisor::cpu_time()?,
            deadline: settings.time.and_then(|time| start.checked_add(time)),
            cpu_limit: settings.cpu_time,
            live: (0..settings.jobs.get()).map(|_| AtomicU64::new(0)).collect(),
        })
    }

    pub(super) fn set_live(&self, worker: usize, cpu: Duration) {
        self.live[worker].store(cpu.as_micros() as u64, Ordering::Relaxed);
    }

    pub(super) fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    pub(super) fn cpu_seconds(&self) -> f64 {
        // It has answered once, and asks nothing that can change.
        let ended = supervisor::cpu_time().unwrap_or_default().saturating_sub(self.cpu_at_start);
        let live = self.live.iter().map(|micros| micros.load(Ordering::Relaxed)).sum();
        (ended + Duration::from_micros(live)).as_secs_f64()
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub(super) fn is_up(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.cpu_limit.is_some_and(|limit| self.cpu_seconds() >= limit.as_secs_f64())
    }
}
