//! What this program has cost so far.

use std::time::Duration;

use crate::{Error, host};

/// The user and system time of this process so far, plus that of all its finished jobs.
pub fn cpu_time() -> Result<Duration, Error> {
    host::cpu_time()
}
