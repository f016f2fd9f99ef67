//! What this program has cost so far.

use std::time::Duration;

use crate::{Error, host};

/// The user and system time of this process so far, plus that of all its finished jobs.
pub fn cpu_time() -> Result<Duration, Error> {
    host::cpu_time()
}

/// A job's peak of memory below this many bytes is seen only if it lasts until a look, 100 ms on.
/// The kernel starts a child's peak at that of its parent, and counts both only roughly.
pub fn least_visible_peak() -> Result<u64, Error> {
    Ok(host::own_peak_memory()? / 2 * 3)
}
