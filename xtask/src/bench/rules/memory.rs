//! The memory of a verifier together with its solvers.

use std::collections::HashMap;
use std::time::Duration;
use std::{fs, iter, process, thread};

use anyhow::{Result, ensure};

/// Shorter than any run, and long enough that watching costs little.
const INTERVAL: Duration = Duration::from_millis(25);

/// Runs `work`, and gives the most that this process's descendants had resident at one time.
pub(super) fn peak_mib_during<T: Send>(
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<(T, f64)> {
    let mut peak = 0;
    let done = thread::scope(|scope| {
        let running = scope.spawn(work);
        while !running.is_finished() {
            peak = peak.max(descendants_kib());
            thread::sleep(INTERVAL);
        }
        running.join().expect("running a job does not panic")
    })?;
    ensure!(peak > 0, "cannot read the program's use of memory from /proc");
    Ok((done, peak as f64 / 1024.0))
}

fn descendants_kib() -> u64 {
    let read = |entry: fs::DirEntry| {
        let id: u64 = entry.file_name().to_str()?.parse().ok()?;
        let status = fs::read_to_string(entry.path().join("status")).ok()?;
        let field = |name| -> Option<u64> {
            let value = status.lines().find_map(|line| line.strip_prefix(name))?;
            value.split_whitespace().next()?.parse().ok()
        };
        Some((id, (field("PPid:")?, field("VmRSS:")?)))
    };
    let all: HashMap<u64, (u64, u64)> =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect();
    let is_ours = |parent: u64| {
        let ancestors = iter::successors(Some(parent), |id| all.get(id).map(|(parent, _)| *parent));
        ancestors.take(all.len()).any(|id| id == u64::from(process::id()))
    };
    all.values().filter(|(parent, _)| is_ours(*parent)).map(|(_, kib)| kib).sum()
}
