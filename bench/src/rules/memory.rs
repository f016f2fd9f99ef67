//! The memory of a verifier together with its solvers.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{iter, process};

use anyhow::{Result, ensure};

use crate::process::{all, sample, status};

/// Shorter than any run, and long enough that watching costs little.
const INTERVAL: Duration = Duration::from_millis(25);

/// Runs `work`, and gives the most that this process's descendants had resident at one time.
pub(crate) fn peak_mib_during<T: Send>(
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<(T, f64)> {
    let mut peak = 0;
    let done = sample(INTERVAL, || peak = peak.max(descendants_kib()), work)?;
    ensure!(peak > 0, "cannot read the program's use of memory from /proc");
    Ok((done, peak as f64 / 1024.0))
}

fn descendants_kib() -> u64 {
    let read = |folder: PathBuf| status(&folder, ["Pid", "PPid", "VmRSS"]);
    let all: HashMap<u64, (u64, u64)> =
        all().filter_map(read).map(|[id, parent, kib]| (id, (parent, kib))).collect();
    let is_ours = |parent: u64| {
        let ancestors = iter::successors(Some(parent), |id| all.get(id).map(|(parent, _)| *parent));
        ancestors.take(all.len()).any(|id| id == u64::from(process::id()))
    };
    all.values().filter(|(parent, _)| is_ours(*parent)).map(|(_, kib)| kib).sum()
}
