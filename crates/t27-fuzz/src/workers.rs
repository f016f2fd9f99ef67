//! Threads that share a job, and stop together.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use supervisor::ThreadClock;

use crate::error::{Error, Result};

/// How soon a wait notices Ctrl-C.
const POLL: Duration = Duration::from_millis(50);

/// Tells a worker that another has failed, or that the user has asked to stop.
pub(crate) struct Stop<'a>(supervisor::Worker<'a>);

impl Stop<'_> {
    /// Whether to go on. A worker asks between two steps.
    pub(crate) fn go_on(&self) -> Result<bool> {
        if supervisor::interrupted() {
            return Err(Error::Interrupted);
        }
        Ok(!self.0.should_stop())
    }
}

/// Runs `work` on `count` threads. A panic becomes an error, so that the results so far are kept.
pub(crate) fn run(
    count: usize,
    what: &str,
    work: impl Fn(&Stop) -> Result<()> + Sync,
) -> Result<()> {
    let on_panic = |_| Error::Internal(what.to_owned());
    let results = supervisor::run_workers(count, on_panic, |worker| work(&Stop(worker)));
    results.into_iter().fold(Ok(()), first_error)
}

/// The first error, but that Ctrl-C hides no other.
pub(crate) fn first_error(first: Result<()>, second: Result<()>) -> Result<()> {
    match first {
        Err(Error::Interrupted) => second.and(first),
        _ => first.and(second),
    }
}

/// Runs `work` on a thread of its own. A panic becomes an error. It gives nothing if the work takes
/// more CPU time than `limit`; a thread cannot be stopped, so it is then left to itself.
pub(crate) fn within<T: Send + 'static>(
    limit: Duration,
    what: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<Option<T>> {
    let ((sender, receiver), (tell, told)) = (mpsc::channel(), mpsc::channel());
    // A send fails only after the limit, when nobody waits for it.
    let spawned = std::thread::Builder::new().spawn(move || {
        drop(tell.send(ThreadClock::of_this_thread()));
        drop(sender.send(work()));
    });
    spawned.map_err(|cause| Error::Internal(format!("{what}: no thread: {cause}")))?;
    let clock = told.recv().map_err(|_| Error::Internal(what.to_owned()))?;
    let clock = clock.map_err(|cause| Error::Internal(format!("{what}: no clock: {cause}")))?;
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(done) => return Ok(Some(done)),
            Err(RecvTimeoutError::Disconnected) => return Err(Error::Internal(what.to_owned())),
            Err(_) if supervisor::interrupted() => return Err(Error::Interrupted),
            // A thread without a time has just ended, and the next wait gets its result.
            Err(_) if clock.read().is_some_and(|used| used >= limit) => return Ok(None),
            Err(_) => {}
        }
    }
}

/// What a worker left behind when it panicked is still worth reporting.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A moment after which no new step is begun.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub(crate) fn new(start: Instant, allowed: Option<Duration>) -> Self {
        Self(allowed.and_then(|allowed| start.checked_add(allowed)))
    }

    pub(crate) fn or_sooner(self, other: Self) -> Self {
        Self(self.0.into_iter().chain(other.0).min())
    }

    pub(crate) fn has_passed(self) -> bool {
        self.0.is_some_and(|moment| Instant::now() >= moment)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    #[test]
    fn a_panic_is_an_error_and_stops_the_other_workers() {
        let first = AtomicBool::new(true);
        let result = run(3, "testing", |stop| {
            assert!(!first.swap(false, Ordering::SeqCst), "the first worker fails");
            while stop.go_on()? {
                std::thread::yield_now();
            }
            Ok(())
        });
        assert_eq!(result.unwrap_err().to_string(), "internal error while testing");
    }

    #[test]
    fn work_that_never_ends_is_given_up_and_a_panic_is_an_error() {
        let (_unsent, never) = mpsc::channel::<()>();
        assert_eq!(within(Duration::MAX, "testing", || 7).unwrap(), Some(7));
        let panicked = within(Duration::MAX, "testing", || -> u8 { panic!("it fails") });
        assert_eq!(panicked.unwrap_err().to_string(), "internal error while testing");
        assert_eq!(within(Duration::ZERO, "testing", move || never.recv().is_ok()).unwrap(), None);
        // To wait, as on a loaded machine, takes no CPU time.
        assert!(within(POLL, "testing", || std::thread::sleep(4 * POLL)).unwrap().is_some());
    }

    #[test]
    fn ctrl_c_hides_no_panic() {
        let (stopped, panicked) = (|| Err(Error::Interrupted), || Err(Error::Internal("".into())));
        for both in [first_error(stopped(), panicked()), first_error(panicked(), stopped())] {
            assert!(matches!(both, Err(Error::Internal(_))));
        }
        assert!(matches!(first_error(stopped(), Ok(())), Err(Error::Interrupted)));
    }
}
