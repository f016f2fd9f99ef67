//! Why a text is not a valid t27 module.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::position::{Line, Position};

/// A fault in a module, with its place.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("line {}: {message}", position.line)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    position: Position,
}

/// The stage that refused a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not in the grammar that the model reads.
    Syntax,
    /// The module breaks a written rule on types or validity.
    Invalid,
    /// The module is beyond one of the [`limits`](crate::limits).
    Limit,
    /// A comment hides what looks like code: it is never closed, is an assertion after `; `, or goes
    /// on past a character that an editor may show as the end of its line. Or a test shares its line
    /// with an item that is skipped.
    LineEnd,
    /// The module has a construct that t27 may well have, and the model has not.
    /// [`Error::construct`] names it.
    Unsupported,
}

const UNSUPPORTED: &str = "not supported yet: ";

impl Error {
    pub(crate) fn syntax(position: Position, message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Syntax, message: message.into(), position }
    }

    pub(crate) fn invalid(position: Position, message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, message: message.into(), position }
    }

    /// `construct` is the same for every use of it, so that uses can be counted.
    pub(crate) fn unsupported(position: Position, construct: &str) -> Self {
        Self {
            kind: ErrorKind::Unsupported,
            message: format!("{UNSUPPORTED}{construct}"),
            position,
        }
    }

    pub(crate) fn hidden(position: Position, message: &str) -> Self {
        Self { kind: ErrorKind::LineEnd, message: message.to_owned(), position }
    }

    pub(crate) fn offset(&self) -> usize {
        self.position.offset
    }

    /// The construct that is not supported yet, in the same words wherever it is used.
    pub fn construct(&self) -> Option<&str> {
        self.message.strip_prefix(UNSUPPORTED).filter(|_| self.kind == ErrorKind::Unsupported)
    }

    pub(crate) fn line_end(position: Position, end: char) -> Self {
        let message = format!(
            "a stray line end ({end:?}) leaves the text after it in the comment; \
             end lines with LF or CRLF"
        );
        Self { kind: ErrorKind::LineEnd, message, position }
    }

    pub(crate) fn limit(position: Position, limit: usize, what: &str) -> Self {
        let message = format!("more than {limit} {what}, which is the limit");
        Self { kind: ErrorKind::Limit, message, position }
    }

    /// The stage that refused the module.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line of the fault.
    pub fn line(&self) -> Line {
        self.position.line
    }

    /// The cause, then the path, line and column, then the line of `source` with a caret.
    pub fn render(&self, path: &str, source: &str) -> String {
        let start = source.floor_char_boundary(self.position.offset);
        let end = source.ceil_char_boundary(start + 1);
        let snippet =
            Snippet::source(source).path(path).annotation(AnnotationKind::Primary.span(start..end));
        Renderer::plain().render(&[Level::ERROR.primary_title(&self.message).element(snippet)])
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
