//! What can go wrong.

use std::path::PathBuf;
use std::{fmt, io};

use crate::Span;
use crate::limits::MAX_DIAGNOSTICS;

/// Why a file was not read, or a rule not elaborated or evaluated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read, so nothing is known about it.
    #[error("cannot read `{}`: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The input is wrong, for each of these reasons. There is at least one.
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Refused(Vec<Diagnostic>),
    /// The values given to the evaluator do not have the number and sorts of the variables.
    #[error("the values do not match the variables")]
    Assignment,
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(vec![diagnostic])
    }
}

/// One thing that is wrong, and where. It displays as `FILE:LINE:COLUMN: message`, with its
/// note on a second line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    span: Span,
    message: String,
    note: Option<(Span, String)>,
}

impl Diagnostic {
    /// `message` about the text at `span`, without a note.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), note: None }
    }

    pub(crate) fn with_note(self, span: Span, note: impl Into<String>) -> Self {
        Self { note: Some((span, note.into())), ..self }
    }

    /// The offending text.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// What is wrong with it.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// A second place that explains the first, such as the rule that expanded a model entry.
    pub fn note(&self) -> Option<&(Span, String)> {
        self.note.as_ref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.span, self.message)?;
        self.note.iter().try_for_each(|(span, note)| write!(f, "\n{span}: note: {note}"))
    }
}

/// A name from the input, in backquotes, and cut short if it would swamp the message.
pub(crate) fn quoted(name: &str) -> String {
    const LONGEST: usize = 80;
    if name.len() > LONGEST { format!("`{name:.LONGEST$}...`") } else { format!("`{name}`") }
}

/// The diagnostics of one stage, up to [`MAX_DIAGNOSTICS`].
#[derive(Debug, Default)]
pub(crate) struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub(crate) fn push(&mut self, diagnostic: Diagnostic) {
        if self.0.len() == MAX_DIAGNOSTICS {
            let message = format!("more than {MAX_DIAGNOSTICS} errors; the rest are not listed");
            self.0.push(Diagnostic::new(diagnostic.span, message));
        } else if !self.is_full() && !self.0.contains(&diagnostic) {
            self.0.push(diagnostic);
        }
    }

    /// The value of `result`, or `None` once its error is recorded.
    pub(crate) fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.push(diagnostic)).ok()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.0.len() > MAX_DIAGNOSTICS
    }

    /// Fails with everything recorded, in the order of files and places, if there is anything.
    pub(crate) fn finish(mut self) -> Result<(), Error> {
        let listed = self.0.len().min(MAX_DIAGNOSTICS);
        self.0[..listed].sort_by_cached_key(|d| (d.span.path().to_owned(), d.span.range().start));
        if self.0.is_empty() { Ok(()) } else { Err(Error::Refused(self.0)) }
    }
}
