//! Everything that depends on Linux. `unsupported.rs` has the same functions for other hosts.

mod files;
mod group;
mod opens;
mod pipes;
mod procfs;
mod run;
mod signals;
mod usage;
mod watchdog;

pub(crate) use files::{is_full, is_ours, make_private};
pub(crate) use opens::Opens;
pub(crate) use procfs::thread_cpu_time;
pub(crate) use run::{Watch, run};
pub(crate) use signals::handle_interrupts;
pub(crate) use usage::cpu_time;

pub(crate) fn thread_id() -> Result<i32, crate::Error> {
    Ok(nix::unistd::gettid().as_raw())
}

pub(crate) fn own_peak_memory() -> Result<u64, crate::Error> {
    procfs::own_peak_rss().map_err(cannot("read our peak of memory"))
}

/// For `map_err`: names what a failed system call was for.
fn cannot<E: Into<std::io::Error>>(action: &'static str) -> impl FnOnce(E) -> crate::Error {
    move |cause| crate::Error::System { action, cause: cause.into() }
}
