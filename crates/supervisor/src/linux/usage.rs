//! This process's own use of CPU time.

use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use super::cannot;
use crate::Error;

pub(crate) fn cpu_time() -> Result<Duration, Error> {
    let of = |who| {
        let usage = getrusage(who).map_err(cannot("measure CPU time"))?;
        let micros = (usage.user_time() + usage.system_time()).num_microseconds();
        Ok(Duration::from_micros(micros.unsigned_abs()))
    };
    Ok(of(UsageWho::RUSAGE_SELF)? + of(UsageWho::RUSAGE_CHILDREN)?)
}
