//! What a coverage map lists: regions, lines and functions.

use std::fmt;

use crate::Counters;

/// A stretch of source. Lines and columns count from 1, and the last column is just past its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// Its first line.
    pub start_line: u32,
    /// Where it starts on that line.
    pub start_column: u32,
    /// Its last line.
    pub end_line: u32,
    /// Where it ends on that line.
    pub end_column: u32,
}

impl Span {
    pub(crate) fn start(&self) -> (u32, u32) {
        (self.start_line, self.start_column)
    }

    pub(crate) fn end(&self) -> (u32, u32) {
        (self.end_line, self.end_column)
    }
}

/// As in `3:5-4:2`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Span { start_line, start_column, end_line, end_column } = self;
        write!(f, "{start_line}:{start_column}-{end_line}:{end_column}")
    }
}

/// One summand of a count. The sum wraps, as it does in `llvm-cov`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    /// An index into the program's counters.
    pub counter: u32,
    /// What that counter is multiplied by.
    pub factor: i32,
}

/// A stretch of source with one count, summed over all that instantiates it.
#[derive(Clone, Debug)]
pub struct Region {
    pub(crate) file: usize,
    pub(crate) span: Span,
    pub(crate) terms: Vec<Term>,
}

impl Region {
    /// An index into [`CoverageMap::files`](crate::CoverageMap::files).
    pub fn file(&self) -> usize {
        self.file
    }

    /// Where it lies in that file.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Its count, as a sum. There are no terms if it was never compiled to code.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }
}

/// A line for which `llvm-cov` gives a count.
#[derive(Clone, Debug)]
pub struct Line {
    pub(crate) file: usize,
    pub(crate) number: u32,
    pub(crate) regions: Vec<u32>,
}

impl Line {
    /// An index into [`CoverageMap::files`](crate::CoverageMap::files).
    pub fn file(&self) -> usize {
        self.file
    }

    /// Its number, from 1.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// Indices into [`CoverageMap::regions`](crate::CoverageMap::regions). The line's count is the
    /// greatest of theirs.
    pub fn regions(&self) -> &[u32] {
        &self.regions
    }
}

/// One instantiation of a function or a closure.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) name: String,
    /// Its first region, counted for this instantiation alone.
    pub(crate) entry: Region,
    pub(crate) last_line: u32,
}

impl Function {
    /// Its symbol, mangled.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// An index into [`CoverageMap::files`](crate::CoverageMap::files).
    pub fn file(&self) -> usize {
        self.entry.file
    }

    /// The line on which it starts.
    pub fn line(&self) -> u32 {
        self.entry.span.start_line
    }

    /// The line on which its last region ends.
    pub fn last_line(&self) -> u32 {
        self.last_line
    }

    /// The column at which it starts. Instantiations of one function share file, line and column.
    pub fn column(&self) -> u32 {
        self.entry.span.start_column
    }

    /// How often it was entered.
    ///
    /// # Panics
    /// It may, if `counters` were read by another map.
    pub fn count(&self, counters: &Counters) -> u64 {
        let value =
            |term: &Term| counters.0[term.counter as usize].wrapping_mul(term.factor as u64);
        self.entry.terms.iter().map(value).fold(0, u64::wrapping_add)
    }
}
