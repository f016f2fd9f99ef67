//! The time and the CPU time of a run. They stand still between its turns.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::settings::Settings;

/// How long one stretch of a search may last.
#[derive(Clone, Copy, Default)]
pub(crate) struct Turn {
    time: Option<Duration>,
    cpu_time: Option<Duration>,
}

/// Seconds, by the clock and of CPU time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    pub(super) seconds: f64,
    cpu_seconds: f64,
}

impl Turn {
    pub(crate) fn whole(settings: &Settings) -> Self {
        Self { time: settings.time, cpu_time: settings.cpu_time }
    }

    pub(crate) fn shortest(self) -> Option<Duration> {
        self.time.into_iter().chain(self.cpu_time).min()
    }

    pub(crate) fn part(self, part: f64) -> Self {
        let of = |it: Duration| Duration::try_from_secs_f64(it.as_secs_f64() * part).unwrap_or(it);
        Self { time: self.time.map(of), cpu_time: self.cpu_time.map(of) }
    }

    /// Of the limit that it comes nearest to.
    pub(crate) fn part_spent(self, spent: Spent) -> f64 {
        let part =
            |limit: Option<Duration>, it: f64| limit.map_or(0.0, |all| it / all.as_secs_f64());
        part(self.time, spent.seconds).max(part(self.cpu_time, spent.cpu_seconds))
    }
}

impl std::ops::Sub for Spent {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        let cpu_seconds = self.cpu_seconds - earlier.cpu_seconds;
        Self { seconds: self.seconds - earlier.seconds, cpu_seconds }
    }
}

pub(super) struct Clock {
    /// What it showed when it was last stopped.
    earlier: Spent,
    start: Instant,
    cpu_at_start: Duration,
    turn: Turn,
    /// When the search of this turn began. The limits count from there, so that a large corpus
    /// cannot use them up.
    search: OnceLock<(Instant, Spent)>,
    /// The microseconds that the search gets back.
    refunded: AtomicU64,
    /// For each worker, the microseconds of its scout, which are not ours until it ends.
    live: Vec<AtomicU64>,
}

impl Clock {
    pub(super) fn start(settings: &Settings) -> Result<Self> {
        Ok(Self {
            earlier: Spent::default(),
            start: Instant::now(),
            cpu_at_start: supervisor::cpu_time()?,
            turn: Turn::default(),
            search: OnceLock::new(),
            refunded: AtomicU64::new(0),
            live: (0..settings.jobs.get()).map(|_| AtomicU64::new(0)).collect(),
        })
    }

    /// Gives what it shows. It must not be read again until it is resumed.
    pub(super) fn stop(&mut self) -> Spent {
        self.earlier = self.spent();
        self.earlier
    }

    /// Gives what it shows.
    pub(super) fn resume(&mut self, turn: Turn) -> Spent {
        (self.start, self.cpu_at_start) = (Instant::now(), process_cpu_time());
        (self.turn, self.search, self.refunded) = (turn, OnceLock::new(), AtomicU64::new(0));
        self.earlier
    }

    /// Workers of different turns, which never run at once, share a place.
    pub(super) fn set_live(&self, worker: usize, cpu: Duration) {
        self.live[worker % self.live.len()].store(cpu.as_micros() as u64, Ordering::Relaxed);
    }

    pub(super) fn seconds(&self) -> f64 {
        self.earlier.seconds + self.start.elapsed().as_secs_f64()
    }

    pub(super) fn cpu_seconds(&self) -> f64 {
        let ended = process_cpu_time().saturating_sub(self.cpu_at_start);
        let live = self.live.iter().map(|micros| micros.load(Ordering::Relaxed)).sum();
        self.earlier.cpu_seconds + (ended + Duration::from_micros(live)).as_secs_f64()
    }

    fn spent(&self) -> Spent {
        Spent { seconds: self.seconds(), cpu_seconds: self.cpu_seconds() }
    }

    /// The first worker to ask has begun the search.
    fn search(&self) -> (Instant, Spent) {
        *self.search.get_or_init(|| (Instant::now(), self.spent()))
    }

    /// What it showed when the search of this turn began, or else now.
    pub(super) fn search_began(&self) -> Spent {
        self.search().1
    }

    /// Gives the search back the time that a stall took, but no more than it has had. Refunds do
    /// not add up, so a turn never grows by more than the largest.
    pub(super) fn refund(&self, time: Duration) {
        let had = self.search.get().map_or(Duration::ZERO, |(began, _)| began.elapsed());
        self.refunded.fetch_max(time.min(had).as_micros() as u64, Ordering::Relaxed);
    }

    fn with_refund(&self, limit: Duration) -> Duration {
        limit.saturating_add(Duration::from_micros(self.refunded.load(Ordering::Relaxed)))
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.search().0.checked_add(self.with_refund(self.turn.time?))
    }

    pub(super) fn is_up(&self) -> bool {
        let cpu_before = self.search_began().cpu_seconds;
        let is_spent =
            |limit| self.cpu_seconds() - cpu_before >= self.with_refund(limit).as_secs_f64();
        self.deadline().is_some_and(|deadline| Instant::now() >= deadline)
            || self.turn.cpu_time.is_some_and(is_spent)
    }
}

/// It has answered once, at the start, and asks nothing that can change.
fn process_cpu_time() -> Duration {
    supervisor::cpu_time().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refunds_neither_add_up_nor_pass_the_time_that_was_spent() {
        let second = Duration::from_secs(1);
        let mut clock = Clock::start(&Settings::default()).unwrap();
        clock.resume(Turn { time: Some(second), cpu_time: None });
        let began = Instant::now() - 5 * second;
        clock.search.get_or_init(|| (began, Spent::default()));
        (0..10).for_each(|_| clock.refund(2 * second));
        assert_eq!(clock.deadline(), Some(began + 3 * second));
        clock.refund(100_000 * second);
        assert!(clock.deadline().unwrap() <= Instant::now() + second);
    }
}
