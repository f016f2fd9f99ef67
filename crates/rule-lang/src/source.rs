//! Source files, and places in them.

use std::fmt;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::limits::MAX_FILE_BYTES;
use crate::{Diagnostic, Error};

/// Characters are counted ahead for blocks of this many bytes, so that a column is as quickly
/// found in a file of one long line.
const BLOCK_BYTES: usize = 512;

/// The text of one file, without a byte-order mark and with each line ended by one LF.
pub(crate) struct Source {
    path: PathBuf,
    text: String,
    line_starts: Vec<u32>,
    /// How many characters begin before each block.
    block_starts: Vec<u32>,
}

/// A range of bytes in a source that is known from the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Extent {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Extent {
    pub(crate) const START: Self = Self { start: 0, end: 0 };

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Source {
    pub(crate) fn read(path: &Path) -> Result<Arc<Self>, Error> {
        let bytes =
            storage::read(path, MAX_FILE_BYTES as u64).map_err(|cause| match cause.kind() {
                ErrorKind::FileTooLarge => too_large(path),
                _ => Error::Io { path: path.to_owned(), cause },
            })?;
        let valid = match str::from_utf8(&bytes) {
            Ok(text) => return Self::new(path, text),
            Err(error) => String::from_utf8_lossy(&bytes[..error.valid_up_to()]),
        };
        // The text is cut short at the first bad byte, and a stand-in shows where that was.
        let source = Self::normalised(path, &format!("{valid}?"));
        let start = (source.text.len() - "?\n".len()) as u32;
        Err(source.error(Extent { start, end: start + 1 }, "this is not UTF-8").into())
    }

    pub(crate) fn new(path: &Path, text: &str) -> Result<Arc<Self>, Error> {
        if text.len() > MAX_FILE_BYTES {
            return Err(too_large(path));
        }
        Ok(Self::normalised(path, text))
    }

    /// Stands for a file whose text cannot be had.
    pub(crate) fn absent(path: &Path) -> Arc<Self> {
        Self::normalised(path, "")
    }

    fn normalised(path: &Path, text: &str) -> Arc<Self> {
        // A lone CR ends a line as it does in an editor, or a comment would run on past it. Those
        // before an LF are one line end that was converted twice.
        let lines = storage::clean(text);
        let lines = lines.lines().map(|line| line.trim_end_matches('\r').replace('\r', "\n"));
        let text: String = lines.map(|line| line + "\n").collect();
        let later_lines = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(later_lines).collect();
        let later_blocks = text.as_bytes().chunks(BLOCK_BYTES).scan(0, |before, block| {
            *before += characters(block) as u32;
            Some(*before)
        });
        let block_starts = std::iter::once(0).chain(later_blocks).collect();
        Arc::new(Self { path: path.to_owned(), text, line_starts, block_starts })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn slice(&self, extent: Extent) -> &str {
        &self.text[extent.range()]
    }

    pub(crate) fn span(self: &Arc<Self>, extent: Extent) -> Span {
        Span { source: Arc::clone(self), extent }
    }

    pub(crate) fn error(
        self: &Arc<Self>,
        extent: Extent,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(self.span(extent), message)
    }

    fn line_of(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    fn characters_before(&self, offset: u32) -> usize {
        let (offset, block) = (offset as usize, offset as usize / BLOCK_BYTES);
        let rest = &self.text.as_bytes()[block * BLOCK_BYTES..offset];
        self.block_starts[block] as usize + characters(rest)
    }
}

/// How many characters begin in these bytes of UTF-8.
fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

fn too_large(path: &Path) -> Error {
    let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    Source::absent(path).error(Extent::START, message).into()
}

/// A stretch of a rule or model file. It displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug)]
pub struct Span {
    source: Arc<Source>,
    extent: Extent,
}

impl Span {
    /// The file, spelled as it was given.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// The line of the first character, from 1.
    pub fn line(&self) -> usize {
        self.source.line_of(self.extent.start)
    }

    /// The line of the last character.
    pub fn last_line(&self) -> usize {
        self.source.line_of(self.extent.end.saturating_sub(1).max(self.extent.start))
    }

    /// The column of the first character, in characters from 1.
    pub fn column(&self) -> usize {
        let start = self.source.line_starts[self.line() - 1];
        self.source.characters_before(self.extent.start) - self.source.characters_before(start) + 1
    }

    /// The bytes of [`source`](Self::source) that this covers.
    pub fn range(&self) -> Range<usize> {
        self.extent.range()
    }

    pub(crate) fn text(&self) -> &str {
        self.source.slice(self.extent)
    }

    /// The whole file, without a byte-order mark and with each line ended by one LF.
    pub fn source(&self) -> &str {
        &self.source.text
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.extent == other.extent && self.path() == other.path()
    }
}

impl Eq for Span {}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path().display(), self.line(), self.column())
    }
}
