//! Results to standard output, and remarks to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

use crate::progress::eraser;
use crate::text::harmless;

/// The first failure to print a result. A run goes on regardless, since it has files to write.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

/// The message that [`main`](crate::main) will end with, if a result could not be printed.
pub fn lost_output() -> Option<String> {
    LOST_OUTPUT.get().map(|cause| format!("cannot write to standard output: {cause}"))
}

/// Prints a result and a line feed.
pub fn line(text: impl Display) {
    verbatim(&harmless(&text.to_string()));
}

/// Prints the text of a file as it is, for a user to redirect. It ends its own lines.
pub fn verbatim(text: &str) {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader that has seen enough, as `head` has, is no failure.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => drop(LOST_OUTPUT.set(error)),
        _ => {}
    }
}

/// Prints a remark that is no result.
pub fn note(text: impl Display) {
    let text = format!("{}{}", eraser(), harmless(&text.to_string()));
    // There is nowhere left to say that this failed.
    drop(io::stderr().write_all(text.as_bytes()));
}
