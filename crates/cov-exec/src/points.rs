//! Points, and sets of them.

use std::fmt;
use std::sync::Arc;

use cov_map::Span;

use crate::{Error, SourceFile};

/// Where in its file a point lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Place {
    /// A line, from 1.
    Line(u32),
    /// A region.
    Region(Span),
}

/// A piece of source that a run can reach. It holds no absolute path, and displays as
/// `root/src/lib.rs:12` or `root/src/lib.rs:12:5-14:2`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    root: Arc<str>,
    path: Arc<str>,
    place: Place,
}

impl Point {
    pub(crate) fn new(source: &SourceFile, place: Place) -> Point {
        Point { root: source.root.clone(), path: source.path.clone(), place }
    }

    /// The name of its root.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// Its file's path from that root.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Where it lies in that file.
    pub fn place(&self) -> Place {
        self.place
    }

    /// The line on which it starts.
    pub fn line(&self) -> u32 {
        match self.place {
            Place::Line(line) => line,
            Place::Region(span) => span.start_line,
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}:", self.root, self.path)?;
        match self.place {
            Place::Line(line) => write!(f, "{line}"),
            Place::Region(span) => write!(f, "{span}"),
        }
    }
}

/// Some of one subject's points, as one bit each.
///
/// Sets of different subjects compare by their points, more slowly, and cannot be merged.
#[derive(Clone)]
pub struct PointSet {
    /// All the subject's points, sorted.
    table: Arc<[Point]>,
    words: Vec<u64>,
}

impl PointSet {
    pub(crate) fn empty(table: Arc<[Point]>) -> PointSet {
        PointSet { words: vec![0; table.len().div_ceil(64)], table }
    }

    pub(crate) fn full(&self) -> PointSet {
        let mut full = self.clone();
        (0..self.table.len() as u32).for_each(|index| full.insert(index));
        full
    }

    pub(crate) fn insert(&mut self, index: u32) {
        self.words[index as usize / 64] |= 1 << (index % 64);
    }

    pub(crate) fn index_of(&self, point: &Point) -> Option<u32> {
        self.table.binary_search(point).ok().map(|index| index as u32)
    }

    /// How many points it has.
    pub fn len(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    /// Its points, in order.
    pub fn iter(&self) -> impl Iterator<Item = Point> + '_ {
        self.indices().map(|index| self.table[index as usize].clone())
    }

    /// Each point's position in [`Subject::all_points`](crate::Subject::all_points), in order.
    /// These mean nothing to another subject, so never store them.
    pub fn indices(&self) -> impl Iterator<Item = u32> + '_ {
        self.words.iter().zip((0..).step_by(64)).flat_map(|(&word, first)| {
            let without_lowest = |rest: &u64| Some(rest & rest.wrapping_sub(1));
            let rests = std::iter::successors(Some(word), without_lowest);
            rests.take_while(|&rest| rest != 0).map(move |rest| first + rest.trailing_zeros())
        })
    }

    /// Whether it has `point`.
    pub fn contains(&self, point: &Point) -> bool {
        self.index_of(point).is_some_and(|index| self.contains_index(index))
    }

    /// Whether `index` is among its [`indices`](Self::indices).
    pub fn contains_index(&self, index: u32) -> bool {
        self.words.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// Its points that `other` lacks.
    #[must_use]
    pub fn difference(&self, other: &PointSet) -> PointSet {
        let mut rest = PointSet::empty(self.table.clone());
        if Arc::ptr_eq(&self.table, &other.table) {
            rest.words = self.words.iter().zip(&other.words).map(|(a, b)| a & !b).collect();
        } else {
            let lacking = |index: &u32| !other.contains(&self.table[*index as usize]);
            self.indices().filter(lacking).for_each(|index| rest.insert(index));
        }
        rest
    }

    /// How many of its points `other` lacks.
    pub fn count_not_in(&self, other: &PointSet) -> usize {
        self.difference(other).len()
    }

    /// Whether `other` has all its points.
    pub fn is_subset(&self, other: &PointSet) -> bool {
        self.difference(other).is_empty()
    }

    /// Adds the points of `other`, and says how many were new.
    pub fn merge(&mut self, other: &PointSet) -> Result<usize, Error> {
        if !Arc::ptr_eq(&self.table, &other.table) && self.table != other.table {
            return Err(Error::ForeignPoints);
        }
        let before = self.len();
        self.words.iter_mut().zip(&other.words).for_each(|(word, more)| *word |= more);
        Ok(self.len() - before)
    }
}

impl PartialEq for PointSet {
    fn eq(&self, other: &PointSet) -> bool {
        self.len() == other.len() && self.is_subset(other)
    }
}

impl Eq for PointSet {}

impl fmt::Debug for PointSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(|point| point.to_string())).finish()
    }
}
