//! Results to standard output; notes and progress to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The first failure to print a result. A run goes on regardless, since it has files to write.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

const TICK: Duration = Duration::from_millis(200);

/// Prints a result and a line feed.
pub(crate) fn line(text: impl Display) {
    verbatim(&format!("{}\n", harmless(&text.to_string())));
}

/// Prints the text of a file, which ends its own lines.
pub(crate) fn verbatim(text: &str) {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader that has seen enough, as `head` has, is no failure.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => drop(LOST_OUTPUT.set(error)),
        _ => {}
    }
}

/// Prints a remark that is no result.
pub(crate) fn note(text: impl Display) {
    // There is nowhere left to say that this failed.
    let _ = writeln!(io::stderr(), "{}", harmless(&text.to_string()));
}

/// Fails if a result could not be printed.
pub(crate) fn finish() -> Result<()> {
    match LOST_OUTPUT.get() {
        Some(cause) => bail!("cannot write to standard output: {cause}"),
        None => Ok(()),
    }
}

/// A file's name or a tool's message, kept to the line that it is put on.
pub(crate) fn inline(text: impl Display) -> String {
    text.to_string().replace('\n', "\\n")
}

/// With nothing that a terminal would act on.
fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || c.is_control() && !matches!(c, '\n' | '\t') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// A line of progress. It shows on a terminal only, and goes when it is dropped.
pub(crate) fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.set_style(style("{spinner} {elapsed} {wide_msg}"));
    spinner.set_message(message);
    spinner.enable_steady_tick(TICK);
    spinner
}

/// Makes a [`spinner`] a bar.
pub(crate) fn advance(progress: &ProgressBar, done: u64, total: u64) {
    progress.set_style(style("{spinner} {elapsed} [{bar:24}] {pos}/{len} {wide_msg}"));
    progress.set_length(total);
    progress.set_position(done);
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is ours").progress_chars("=> ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_moves_the_cursor_or_reorders_the_line() {
        assert_eq!(super::harmless("a\u{1b}[2J\u{202e}é\n"), "a\\u{1b}[2J\\u{202e}é\n");
    }
}
