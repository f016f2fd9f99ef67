//! Ctrl-C as a flag.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use crate::{Error, host};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes SIGINT, SIGTERM and SIGHUP a request to stop instead of the end of this program.
///
/// Call it at the start of `main`, before any job; a second call does nothing. After one of those
/// signals, every running job is ended and returns [`Error::Interrupted`], and no later job
/// starts. The program then unwinds through its errors, which removes its scratch folders. Work
/// that runs long without starting a job should ask [`interrupted`] now and then.
///
/// A program that does not stop, as when it waits on a pipe, is ended at once by another SIGINT
/// two seconds or more later.
///
/// A program started with SIGHUP ignored, as by `nohup`, goes on ignoring it.
pub fn handle_interrupts() -> Result<(), Error> {
    host::handle_interrupts(&INTERRUPTED)
}

/// Whether this program has been asked to stop. Never true without [`handle_interrupts`].
pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}
