//! What the corpora of one or more targets reach, by source file.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use cov_exec::{CorpusProfile, FileCoverage, Span, Subject};

/// Counts that add up over targets, since they are tied to the source and not to a binary.
#[derive(Default)]
pub(crate) struct Reach(BTreeMap<PathBuf, ReachedFile>);

pub(crate) struct ReachedFile {
    pub(crate) coverage: FileCoverage,
    pub(crate) regions: BTreeMap<Span, u64>,
}

/// The lines of a file that ran, and those that have code.
pub(crate) fn tally(file: &FileCoverage) -> (usize, usize) {
    (file.lines.iter().filter(|(_, count)| *count > 0).count(), file.lines.len())
}

impl Reach {
    pub(crate) fn of(subject: &Subject, profile: &CorpusProfile) -> Self {
        let files = profile.files().into_iter().map(|coverage| {
            (coverage.source.location().into(), ReachedFile { coverage, regions: BTreeMap::new() })
        });
        let mut reach = Self(files.collect());
        let mut counts = profile.region_counts().into_iter();
        for in_file in subject.map().regions().chunk_by(|a, b| a.file() == b.file()) {
            let source = subject.source(in_file[0].file());
            let counted: Vec<_> = in_file.iter().map(|it| it.span()).zip(&mut counts).collect();
            if let Some(file) = source.and_then(|source| reach.0.get_mut(source.location())) {
                add(&mut file.regions, counted);
            }
        }
        reach
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (path, file) in other.0 {
            match self.0.entry(path) {
                Entry::Vacant(vacant) => drop(vacant.insert(file)),
                Entry::Occupied(known) => known.into_mut().merge(file),
            }
        }
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &ReachedFile> {
        self.0.values()
    }

    /// The lines that ran, and those that have code.
    pub(crate) fn lines(&self) -> (usize, usize) {
        self.files().map(|file| tally(&file.coverage)).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1))
    }
}

impl ReachedFile {
    fn merge(&mut self, other: Self) {
        add(&mut self.regions, other.regions);
        let mut lines = self.coverage.lines.iter().copied().collect();
        add(&mut lines, other.coverage.lines);
        self.coverage.lines = lines.into_iter().collect();

        let functions = &mut self.coverage.functions;
        functions.extend(other.coverage.functions);
        functions.sort_by_key(|it| (it.line, it.name.contains("{closure"), it.last_line));
        functions.dedup_by(|next, kept| {
            let [a, b] =
                [&next, &kept].map(|it| (it.line, it.name.contains("{closure"), it.last_line));
            kept.count = kept.count.saturating_add(if a == b { next.count } else { 0 });
            a == b
        });
    }
}

fn add<K: Ord>(sums: &mut BTreeMap<K, u64>, counts: impl IntoIterator<Item = (K, u64)>) {
    for (key, count) in counts {
        let sum = sums.entry(key).or_default();
        *sum = sum.saturating_add(count);
    }
}
