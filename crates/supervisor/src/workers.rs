//! Threads that share a task, and stop together.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

/// What one of the threads of [`run_workers`] knows.
#[derive(Clone, Copy, Debug)]
pub struct Worker<'a> {
    index: usize,
    failed: &'a AtomicBool,
}

impl Worker<'_> {
    /// Its number, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Whether another has failed. A worker asks between two steps.
    pub fn should_stop(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }
}

/// Runs `work` on `count` threads, of which the caller's is the first, and gives their results in
/// order. A panic becomes the error that `on_panic` makes of it, on that thread, so that it neither
/// passes unseen nor costs the others their results.
///
/// Where the system has no more threads to give there are fewer workers, but at least one. So
/// they should take their steps from a common queue.
///
/// ```
/// let results = supervisor::run_workers(3, |_| "it panicked", |worker| {
///     assert!(worker.index() != 1, "a bug");
///     while !worker.should_stop() {
///         std::thread::yield_now();
///     }
///     Ok(worker.index())
/// });
/// assert_eq!(results, [Ok(0), Err("it panicked"), Ok(2)]);
/// ```
pub fn run_workers<T: Send, E: Send>(
    count: usize,
    on_panic: impl Fn(Box<dyn Any + Send>) -> E + Sync,
    work: impl Fn(Worker<'_>) -> Result<T, E> + Sync,
) -> Vec<Result<T, E>> {
    let failed = &AtomicBool::new(false);
    let guarded = &|index| {
        let result = catch_unwind(AssertUnwindSafe(|| work(Worker { index, failed })));
        if !matches!(result, Ok(Ok(_))) {
            failed.store(true, Ordering::Relaxed);
        }
        result.unwrap_or_else(|panic| Err(on_panic(panic)))
    };
    thread::scope(|scope| {
        let spawn = |index| thread::Builder::new().spawn_scoped(scope, move || guarded(index)).ok();
        let others: Vec<_> = (1..count).map_while(spawn).collect();
        let own = guarded(0);
        let others = others.into_iter().map(|thread| thread.join());
        let others = others.map(|joined| joined.unwrap_or_else(|panic| Err(on_panic(panic))));
        [own].into_iter().chain(others).collect()
    })
}
