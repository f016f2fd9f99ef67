//! What this program has cost so far.

use std::time::Duration;

use crate::{Error, host};

/// The user and system time of this process so far, plus that of all its finished jobs.
pub fn cpu_time() -> Result<Duration, Error> {
    host::cpu_time()
}

/// The CPU time of one of our threads, for another to read.
#[derive(Clone, Copy, Debug)]
pub struct ThreadClock(i32);

impl ThreadClock {
    /// That of the caller.
    pub fn of_this_thread() -> Result<Self, Error> {
        host::thread_id().map(Self)
    }

    /// Its user and system time so far, or nothing if it has ended.
    pub fn read(self) -> Option<Duration> {
        host::thread_cpu_time(self.0)
    }
}

/// A job's peak of memory below this many bytes is seen only if it lasts until a look, 100 ms on.
/// The kernel starts a child's peak at that of its parent, and counts both only roughly.
pub fn least_visible_peak() -> Result<u64, Error> {
    Ok(host::own_peak_memory()? / 2 * 3)
}
