//! Turns signals into a flag, and wakes the threads that wait on children.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::{cannot, procfs};
use crate::Error;

/// The handlers write to this socket. Nobody reads it, so one byte wakes every poll, for good.
static ALARM: OnceLock<UnixStream> = OnceLock::new();

/// One request can arrive as two signals, as `timeout` sends them, so a second counts only later.
const REPEAT_COUNTS_AFTER: Duration = Duration::from_secs(2);

pub(crate) fn handle_interrupts(flag: &Arc<AtomicBool>) -> Result<(), Error> {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _installing = INSTALLING.lock().unwrap_or_else(PoisonError::into_inner);
    if ALARM.get().is_none() {
        let alarm = install(flag).map_err(cannot("handle Ctrl-C"))?;
        ALARM.get_or_init(|| alarm);
    }
    Ok(())
}

/// A descriptor that is readable once the program has been interrupted.
pub(super) fn alarm() -> Option<BorrowedFd<'static>> {
    ALARM.get().map(AsFd::as_fd)
}

fn install(flag: &Arc<AtomicBool>) -> io::Result<UnixStream> {
    let (alarm, bell) = UnixStream::pair()?;
    let hangup = (!procfs::ignores(SIGHUP)).then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hangup) {
        // Handlers run in this order, so a thread that is woken finds the flag set.
        signal_hook::flag::register(signal, Arc::clone(flag))?;
        signal_hook::low_level::pipe::register(signal, bell.try_clone()?)?;
    }
    end_on_repeat()?;
    Ok(alarm)
}

/// The flag cannot reach a thread that is blocked on a pipe, so a user must be able to insist.
fn end_on_repeat() -> io::Result<()> {
    let (mut first, bell) = UnixStream::pair()?;
    let overdue = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&overdue))?;
    signal_hook::low_level::pipe::register(SIGINT, bell)?;
    let wait = move || {
        if first.read_exact(&mut [0]).is_ok() {
            thread::sleep(REPEAT_COUNTS_AFTER);
            overdue.store(true, Ordering::SeqCst);
        }
    };
    thread::Builder::new().spawn(wait).map(drop)
}
