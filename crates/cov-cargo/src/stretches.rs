//! Stretches of a source file that a scan has found, and the points that lie in them.

use std::ops::Range;

use cov_exec::{Place, Point, PointSet};
use proc_macro2::{LineColumn, Span, TokenStream};

use crate::sources::Source;

/// From one line and column to another, both counted from 1.
pub(crate) type Stretch = Range<(u32, u32)>;

/// Adds what it looks for in some tokens, which are so deep in their file.
pub(crate) type Find = fn(TokenStream, usize, &mut Vec<Stretch>);

pub(crate) fn stretch(span: Span) -> Stretch {
    let place = |at: LineColumn| (at.line as u32, at.column as u32 + 1);
    place(span.start())..place(span.end())
}

pub(crate) fn points_in(source: &Source<'_>, points: &PointSet) -> impl Iterator<Item = Point> {
    points.iter().filter(|it| (it.root(), it.path()) == (source.file.root(), source.file.path()))
}

pub(crate) fn overlaps(point: &Point, stretch: &Stretch) -> bool {
    let (start, end) = match point.place() {
        Place::Region(at) => ((at.start_line, at.start_column), (at.end_line, at.end_column)),
        _ => ((point.line(), 0), (point.line(), u32::MAX)),
    };
    stretch.start < end && start < stretch.end
}
