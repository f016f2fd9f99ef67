//! Source files, and places in them.
//!
//! A [`Source`] has one kind of line end, so that every later stage sees the same text however the
//! file was saved. Syntax trees hold only an [`Extent`]; a [`Span`] adds the source, and finds its
//! line and column when a message needs them.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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
    pub(crate) fn new(path: &Path, text: &str) -> Arc<Self> {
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
