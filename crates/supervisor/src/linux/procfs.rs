//! The few facts that only `/proc` knows. See proc(5) for the formats.

use std::fs;
use std::io::{self, ErrorKind};
use std::time::Duration;

use nix::unistd::{Pid, getpgid};

// The numbers of the fields of a `stat` file.
const UTIME: usize = 14;
const STIME: usize = 15;
const CUTIME: usize = 16;
const CSTIME: usize = 17;
const RSS: usize = 24;

/// Some fields of a `stat` file, or `None` if its process or thread has gone.
fn stat<const N: usize>(path: &str, numbers: [usize; N]) -> Option<[u64; N]> {
    let stat = fs::read(path).ok()?;
    // The second field is the program's name in parentheses, and may hold any byte.
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    let fields: Vec<&str> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
    let values = numbers.iter().map(|number| fields.get(number - 3)?.parse().ok());
    values.collect::<Option<Vec<u64>>>()?.try_into().ok()
}

fn of_ticks<const N: usize>(ticks: [u64; N]) -> Duration {
    let ticks: u64 = ticks.iter().sum();
    Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
}

/// `None` if that thread of ours has ended.
pub(crate) fn thread_cpu_time(thread: i32) -> Option<Duration> {
    stat(&format!("/proc/self/task/{thread}/stat"), [UTIME, STIME]).map(of_ticks)
}

/// A process, as measured a moment ago.
pub(super) struct Process {
    pid: i32,
    /// Includes the children that it has waited for.
    pub(super) cpu_time: Duration,
    /// In bytes. A page that several processes share counts in full for each.
    pub(super) rss: u64,
}

impl Process {
    /// `None` if the process has gone.
    fn read(pid: i32) -> Option<Process> {
        let numbers = [UTIME, STIME, CUTIME, CSTIME, RSS];
        let [ticks @ .., pages] = stat(&format!("/proc/{pid}/stat"), numbers)?;
        let rss = pages * rustix::param::page_size() as u64;
        Some(Process { pid, cpu_time: of_ticks(ticks), rss })
    }

    /// The most that `rss` has been since the program started; nothing if it has ended.
    pub(super) fn peak_rss(&self) -> u64 {
        bytes(&format!("/proc/{}/status", self.pid), "VmHWM:").unwrap_or(0)
    }

    /// Like `rss`, but with each shared page divided among its users. Slow to read.
    pub(super) fn proportional_rss(&self) -> u64 {
        match bytes(&format!("/proc/{}/smaps_rollup", self.pid), "Pss:") {
            Ok(bytes) => bytes,
            // The kernel hides the file when a process is not dumpable.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => self.rss,
            // It has gone, and holds nothing.
            Err(_) => 0,
        }
    }
}

/// The members of a process group. Each stranger costs one cheap system call.
pub(super) fn members(group: i32) -> io::Result<Vec<Process>> {
    Ok(fs::read_dir("/proc")?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(|&pid| getpgid(Some(Pid::from_raw(pid))) == Ok(Pid::from_raw(group)))
        .filter_map(Process::read)
        .collect())
}

/// Not from `getrusage`, whose peak includes that of the program which started this one.
pub(super) fn own_peak_rss() -> io::Result<u64> {
    bytes("/proc/self/status", "VmHWM:")
}

/// Whether this process ignores `signal`.
pub(super) fn ignores(signal: i32) -> bool {
    let mask = value("/proc/self/status", "SigIgn:").ok();
    let mask = mask.and_then(|mask| u128::from_str_radix(&mask, 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

/// The size in a line such as `Pss:  12 kB`.
fn bytes(file: &str, key: &str) -> io::Result<u64> {
    Ok(value(file, key)?.parse::<u64>().map_err(io::Error::other)? * 1024)
}

/// The first word after `key`.
fn value(file: &str, key: &str) -> io::Result<String> {
    String::from_utf8_lossy(&fs::read(file)?)
        .lines()
        .find_map(|line| line.strip_prefix(key)?.split_whitespace().next())
        .map(str::to_owned)
        .ok_or_else(|| io::Error::other(format!("{file} has no `{key}` line")))
}
