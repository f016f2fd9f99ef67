//! The few facts that only `/proc` knows. See proc(5) for the formats.

use std::fs;
use std::io::{self, ErrorKind};
use std::time::Duration;

use nix::unistd::{Pid, getpgid};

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
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The second field is the program's name in parentheses, and may hold any byte.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let fields: Vec<&str> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();

        let (utime, stime, cutime, cstime) = (field(14)?, field(15)?, field(16)?, field(17)?);
        let ticks = utime + stime + cutime + cstime;
        Some(Process {
            pid,
            cpu_time: Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()),
            rss: field(24)? * rustix::param::page_size() as u64,
        })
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
