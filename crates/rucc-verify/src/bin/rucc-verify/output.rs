//! Results to standard output; refusals and progress to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rucc_verify::Span;

/// The first failure to print a result. A run goes on regardless, since it has files to write.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

static IN_GITHUB_ACTIONS: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true"));

const TICK: Duration = Duration::from_millis(200);

/// Prints a result and a line feed.
pub(crate) fn line(text: impl Display) {
    verbatim(&harmless(&text.to_string()));
}

/// Prints text that ends its own lines.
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
    let _ = io::stderr().write_all(harmless(&text.to_string()).as_bytes());
}

/// Under GitHub Actions, prints an annotation of this level: `error`, `warning` or `notice`.
pub(crate) fn annotate(level: &str, at: Option<&Span>, message: &str) {
    if !*IN_GITHUB_ACTIONS {
        return;
    }
    let data = |text: &str| {
        let text = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        text.replace(char::is_control, " ")
    };
    let place = at.map_or_else(String::new, |span| {
        // GitHub knows files by their path in the checkout, which is where a step starts.
        let here = std::env::current_dir().unwrap_or_default();
        let path = [here.as_path(), Path::new(".")]
            .iter()
            .find_map(|prefix| span.path().strip_prefix(prefix).ok());
        let file = data(&path.unwrap_or(span.path()).to_string_lossy());
        let file = file.replace(':', "%3A").replace(',', "%2C");
        let (line, last, column) = (span.line(), span.last_line(), span.column());
        // It takes columns only for an annotation of one line.
        let extent = if last == line { format!("col={column}") } else { format!("endLine={last}") };
        format!(" file={file},line={line},{extent}")
    });
    verbatim(&format!("::{level}{place}::{}\n", data(message)));
}

/// Fails if a result could not be printed.
pub(crate) fn finish() -> Result<()> {
    match LOST_OUTPUT.get() {
        Some(cause) => bail!("cannot write to standard output: {cause}"),
        None => Ok(()),
    }
}

/// A file's name, kept to the line that it is put on.
pub(crate) fn inline(path: &Path) -> String {
    path.display().to_string().replace('\n', "\\n")
}

/// `1 rule`, `2 rules`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whole lines, with nothing that a terminal or the GitHub Actions runner would act on.
fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len() + 1);
    for line in text.split('\n') {
        if line.trim_start().starts_with("::") {
            safe.push('\\');
        }
        for c in line.replace("##[", "##\\[").chars() {
            if c.is_control() && c != '\t' {
                safe.extend(c.escape_default());
            } else {
                safe.push(c);
            }
        }
        safe.push('\n');
    }
    safe
}

/// A bar for the rules of one file. It shows on a terminal only, and goes when it is dropped.
pub(crate) fn progress(file: &Path, rules: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{spinner} {elapsed} [{bar:24}] {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(rules as u64)
        .with_style(style.expect("the template is ours").progress_chars("=> "))
        .with_message(harmless(&inline(file)).trim_end().to_owned())
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(TICK);
    }
    bar
}
