//! A panic of the program's own. Whatever thread it is on, and whoever catches it, some work was
//! not done, so the run has no verdict.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::sync::OnceLock;
use std::{panic, thread};

use crate::{inline, note};

static FIRST: OnceLock<String> = OnceLock::new();

/// Shows each panic as it happens, and remembers the first.
pub(crate) fn watch() {
    panic::set_hook(Box::new(|info| {
        let thread = thread::current();
        let name = thread.name().map_or("a thread".into(), |name| format!("thread `{name}`"));
        let place = info.location().map_or_else(String::new, |place| format!(" at {place}"));
        let message = inline(info.payload_as_str().unwrap_or("no message"));
        let panic = format!("{name} panicked{place}: {message}");
        FIRST.get_or_init(|| panic.clone());
        let trace = Backtrace::capture();
        match trace.status() {
            BacktraceStatus::Captured => note(format_args!("{panic}\n{trace}")),
            _ => note(panic),
        }
    }));
}

/// The message that [`main`](crate::main) will end with, if any thread has panicked so far. A
/// program that writes its verdict to a file asks first.
pub fn internal_error() -> Option<String> {
    FIRST.get().map(|panic| format!("{NO_VERDICT}: {panic}"))
}

pub(crate) const NO_VERDICT: &str =
    "internal error (a bug in this program), so the run has no verdict";
