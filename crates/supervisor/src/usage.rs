//! What this program has cost so far, for benchmarks.

use std::time::Duration;

use crate::{Error, host};

/// The user and system time of this process so far, plus that of all its finished jobs.
pub fn cpu_time() -> Result<Duration, Error> {
    host::cpu_time()
}

/// The largest resident set that this process has had, in bytes. Children do not count.
pub fn peak_rss() -> Result<u64, Error> {
    host::peak_rss()
}
