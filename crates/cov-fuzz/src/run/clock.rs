//! The time and the CPU time of a run.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::settings::Settings;

pub(super) struct Clock {
    start: Instant,
    cpu_at_start: Duration,
    time_limit: Option<Duration>,
    cpu_limit: Option<Duration>,
    /// When the search began, and the CPU seconds by then. The limits count from there, so that a
    /// large corpus cannot use them up.
    search: OnceLock<(Instant, f64)>,
    /// The microseconds that the search gets back.
    refunded: AtomicU64,
    /// For each worker, the microseconds of its scout, which are not ours until it ends.
    live: Vec<AtomicU64>,
}

impl Clock {
    pub(super) fn start(settings: &Settings) -> Result<Self> {
        Ok(Self {
            start: Instant::now(),
            cpu_at_start: supervisor::cpu_time()?,
            time_limit: settings.time,
            cpu_limit: settings.cpu_time,
            search: OnceLock::new(),
            refunded: AtomicU64::new(0),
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

    /// The first worker to ask has begun the search.
    fn search(&self) -> (Instant, f64) {
        *self.search.get_or_init(|| (Instant::now(), self.cpu_seconds()))
    }

    /// Gives the search back the time that a stall took.
    pub(super) fn refund(&self, time: Duration) {
        self.refunded.fetch_add(time.as_micros() as u64, Ordering::Relaxed);
    }

    fn with_refund(&self, limit: Duration) -> Duration {
        limit.saturating_add(Duration::from_micros(self.refunded.load(Ordering::Relaxed)))
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.search().0.checked_add(self.with_refund(self.time_limit?))
    }

    pub(super) fn is_up(&self) -> bool {
        let (_, cpu_before) = self.search();
        let is_spent =
            |limit| self.cpu_seconds() - cpu_before >= self.with_refund(limit).as_secs_f64();
        self.deadline().is_some_and(|deadline| Instant::now() >= deadline)
            || self.cpu_limit.is_some_and(is_spent)
    }
}
