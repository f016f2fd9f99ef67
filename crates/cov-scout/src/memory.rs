//! The memory that this process has used.

use std::fs;

/// The most bytes that there have been at one time.
pub(crate) struct Peaks {
    pub(crate) resident: u64,
    pub(crate) address_space: u64,
}

/// See proc_pid_status(5).
pub(crate) fn peaks() -> Option<Peaks> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let bytes = |key: &str| {
        let kib: u64 = status.split_once(key)?.1.split_whitespace().next()?.parse().ok()?;
        Some(kib << 10)
    };
    Some(Peaks { resident: bytes("VmHWM:")?, address_space: bytes("VmPeak:")? })
}
