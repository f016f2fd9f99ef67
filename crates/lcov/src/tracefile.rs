//! What a tracefile says, with the sections of each source file joined.

use std::collections::{BTreeMap, BTreeSet};

/// The coverage that a tracefile records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tracefile {
    pub(crate) files: BTreeMap<String, SourceFile>,
    pub(crate) cut_short: bool,
}

impl Tracefile {
    /// Each source file once, under its path as written, in the order of the paths.
    pub fn files(&self) -> impl Iterator<Item = (&str, &SourceFile)> {
        self.files.iter().map(|(path, file)| (path.as_str(), file))
    }

    /// Whether the last section lacks its `end_of_record`, so that rows may be missing.
    pub fn is_cut_short(&self) -> bool {
        self.cut_short
    }
}

/// The coverage of one source file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFile {
    pub(crate) lines: BTreeMap<u32, u64>,
    pub(crate) branches: BTreeSet<Branch>,
}

impl SourceFile {
    /// The lines that ran, ascending.
    pub fn executed_lines(&self) -> impl Iterator<Item = u32> {
        self.line_counts().filter(|&(_, count)| count > 0).map(|(line, _)| line)
    }

    /// The branches that were taken, ascending.
    pub fn executed_branches(&self) -> impl Iterator<Item = &Branch> {
        self.branches.iter()
    }

    /// Each line that has code, ascending, and how often it ran. Sums stop at 2^64-1.
    pub fn line_counts(&self) -> impl Iterator<Item = (u32, u64)> {
        self.lines.iter().map(|(&line, &count)| (line, count))
    }
}

/// One way out of a decision.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Branch {
    line: u32,
    block: String,
    name: String,
}

impl Branch {
    pub(crate) fn new(line: u32, block: &str, name: &str) -> Self {
        Self { line, block: block.into(), name: name.into() }
    }

    /// The line of the decision.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The block's number, with the `e`, `f` or `U` that marks its kind.
    pub fn block(&self) -> &str {
        &self.block
    }

    /// The branch's number in its block, or the text of its condition.
    pub fn name(&self) -> &str {
        &self.name
    }
}
