//! Looking at processes through `/proc` while a job runs.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

/// Runs `work`, and calls `look` at each `interval` until that is done.
pub(super) fn sample<T: Send>(
    interval: Duration,
    mut look: impl FnMut(),
    work: impl FnOnce() -> T + Send,
) -> T {
    thread::scope(|scope| {
        let running = scope.spawn(work);
        while !running.is_finished() {
            look();
            thread::sleep(interval);
        }
        running.join().expect("running a job does not panic")
    })
}

/// The folder of each process, among some of other kinds that have no `status`.
pub(super) fn all() -> impl Iterator<Item = PathBuf> {
    fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The numbers on these lines of a live process's `status`. Sizes are in KiB.
pub(super) fn status<const N: usize>(process: &Path, keys: [&str; N]) -> Option<[u64; N]> {
    let status = fs::read_to_string(process.join("status")).ok()?;
    let number = |key: &&str| {
        let value = status.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
        value.split_whitespace().next()?.parse().ok()
    };
    keys.iter().map(number).collect::<Option<Vec<u64>>>()?.try_into().ok()
}
