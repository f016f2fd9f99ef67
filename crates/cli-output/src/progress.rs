//! A line that says how far a long command is.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::text::inline;

const TICK: Duration = Duration::from_millis(200);

/// How many lines of progress are on the terminal.
static SHOWN: AtomicUsize = AtomicUsize::new(0);

/// What to print before a remark, so that it replaces any line of progress. The next tick draws
/// that again below.
pub(crate) fn eraser() -> &'static str {
    if SHOWN.load(Ordering::Relaxed) > 0 { "\r\u{1b}[2K" } else { "" }
}

/// A line of progress on standard error. It shows on a terminal only, and goes when it is dropped.
#[derive(Debug)]
pub struct ProgressLine(ProgressBar);

impl ProgressLine {
    /// Starts a spinner.
    pub fn new(message: impl Display) -> Self {
        let line = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        let progress = ProgressLine(line.with_style(style("{spinner} {elapsed} {wide_msg}")));
        progress.say(message);
        if !progress.0.is_hidden() {
            SHOWN.fetch_add(1, Ordering::Relaxed);
            progress.0.enable_steady_tick(TICK);
        }
        progress
    }

    /// Replaces the message.
    pub fn say(&self, message: impl Display) {
        self.0.set_message(inline(message));
    }

    /// Makes the spinner a bar, or moves the bar.
    pub fn advance(&self, done: u64, total: u64) {
        self.0.set_style(style("{spinner} {elapsed} [{bar:24}] {pos}/{len} {wide_msg}"));
        self.0.set_length(total);
        self.0.set_position(done);
    }

    /// The time since it started.
    pub fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }

    /// Takes the line away while `print` prints.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        // A panic must not poison the bar's lock: the next one, in `drop`, would abort.
        let printed = self.0.suspend(|| catch_unwind(AssertUnwindSafe(print)));
        printed.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        SHOWN.fetch_sub(usize::from(!self.0.is_hidden()), Ordering::Relaxed);
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is ours").progress_chars("=> ")
}
