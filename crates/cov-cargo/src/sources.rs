//! The text of a subject's source, for the scans that give advice.
//!
//! No verdict rests on a scan, so a file that cannot be read is taken for an empty one.

use std::path::Path;
use std::sync::OnceLock;
use std::{panic, thread};

use cov_exec::{SourceFile, Subject};

/// A longer source file is a generated table.
const MAX_FILE_BYTES: u64 = 2 << 20;
/// A scan that enters no deeper groups of tokens stays within its stack.
pub(crate) const MAX_NESTING: usize = 100;

/// By file of the coverage map. One that is under no root is absent.
pub(crate) struct Sources<'a>(Vec<Option<Source<'a>>>);

pub(crate) struct Source<'a> {
    pub(crate) file: &'a SourceFile,
    text: OnceLock<String>,
}

impl<'a> Sources<'a> {
    pub(crate) fn of(subject: &'a Subject) -> Self {
        let source = |index| Some(Source { file: subject.source(index)?, text: OnceLock::new() });
        Sources((0..subject.map().files().len()).map(source).collect())
    }

    pub(crate) fn by_index(&self) -> impl Iterator<Item = Option<&Source<'a>>> {
        self.0.iter().map(Option::as_ref)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Source<'a>> {
        self.0.iter().flatten()
    }
}

impl Source<'_> {
    /// It is read when it is first asked for.
    pub(crate) fn text(&self) -> &str {
        self.text.get_or_init(|| read(self.file.location()))
    }
}

pub(crate) fn read(file: &Path) -> String {
    storage::read_text(file, MAX_FILE_BYTES).unwrap_or_default()
}

/// Runs a scan on a thread of its own, since the lexer keeps all that it has read until its thread
/// ends.
pub(crate) fn with_lexer<T: Send>(scan: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(scan).join()).unwrap_or_else(|it| panic::resume_unwind(it))
}
