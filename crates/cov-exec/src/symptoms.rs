//! Reports of panics and of sanitizers, in what a subject wrote.

mod excerpts;
mod panic;
mod sanitizer;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;

pub(crate) use excerpts::Excerpts;
pub(crate) use panic::ABORTING;
pub use panic::Panic;
pub(crate) use sanitizer::REFUSAL;
pub use sanitizer::SanitizerReport;

/// The faults that a run showed, whatever its exit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symptoms {
    /// The panic to blame.
    pub panic: Option<Panic>,
    /// Every panic that was reported, caught or not.
    pub panics: Vec<Panic>,
    /// The first report of a sanitizer.
    pub sanitizer: Option<SanitizerReport>,
    /// Whether some panics may be missing, as when there were too many reports to keep.
    pub has_gap: bool,
    /// Whether a panic is known to have unwound out of `main`. It is asked only of a binary,
    /// and only for a supervisor that [may excuse](crate::Supervisor::may_excuse) it.
    pub left_main: bool,
}

impl Symptoms {
    /// What this text alone shows. An [`Execution`](crate::Execution) knows better: it has seen all
    /// of the output, and panics that print nothing.
    pub fn in_text(stderr: &[u8]) -> Symptoms {
        let (reader, text) = (Reader::new(b"", false), String::from_utf8_lossy(stderr));
        let panics = reader.panics(&text);
        let (panic, sanitizer) = (reader.panic(&text), reader.sanitizer(&text));
        Symptoms { panic, panics, sanitizer, ..Symptoms::default() }
    }
}

/// A place in the source, as a report names it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
}

impl Location {
    fn parse(text: &str) -> Option<Location> {
        let (rest, column) = text.rsplit_once(':')?;
        let (file, line) = rest.rsplit_once(':')?;
        Some(Location { file: file.into(), line: line.parse().ok()?, column: column.parse().ok()? })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Reads reports, and passes over those that a program only copied from its input.
pub(crate) struct Reader<'a> {
    input: &'a [u8],
    input_text: OnceCell<Cow<'a, str>>,
    links_ubsan: bool,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(input: &'a [u8], links_ubsan: bool) -> Reader<'a> {
        Reader { input, input_text: OnceCell::new(), links_ubsan }
    }

    /// Whether the input holds this text.
    pub(crate) fn holds(&self, text: &str) -> bool {
        self.input_text.get_or_init(|| String::from_utf8_lossy(self.input)).contains(text)
    }
}
