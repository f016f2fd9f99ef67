//! Which regions decide each line's count, by the rule of `llvm-cov`.
//!
//! A file is cut into segments at every place where the innermost region changes. A line's count
//! is the greatest among the segment that runs into it from an earlier line, and the regions that
//! start on it. A region that only resumes on the line, after an inner one, does not count. None
//! of this depends on the counts, so it is worked out once for a binary.

use crate::Span;

type Position = (u32, u32);

struct Segment {
    line: u32,
    /// The region whose count holds from here on. Between functions there is none.
    region: Option<u32>,
    /// Whether a region starts here.
    is_entry: bool,
}

/// The instrumented lines of one file, each with its regions as indices into `spans`, which are
/// distinct and sorted by start, the outer one first.
pub(crate) fn of(spans: &[Span]) -> Vec<(u32, Vec<u32>)> {
    let mut lines = Vec::new();
    let (mut carried, mut next_line) = (None, 0);
    for on_line in segments(spans).chunk_by(|a, b| a.line == b.line) {
        let first = &on_line[0];
        if let Some(region) = carried {
            lines.extend((next_line..first.line).map(|line| (line, vec![region])));
        }
        let entries = on_line.iter().filter(|segment| segment.is_entry);
        let mut regions: Vec<u32> = entries.filter_map(|segment| segment.region).collect();
        let opens_without_count = first.is_entry && first.region.is_none();
        if !regions.is_empty() || !opens_without_count {
            regions.extend(carried);
        }
        if !regions.is_empty() {
            lines.push((first.line, regions));
        }
        carried = on_line[on_line.len() - 1].region;
        next_line = first.line + 1;
    }
    lines
}

fn segments(spans: &[Span]) -> Vec<Segment> {
    let mut sweep = Sweep { spans, open: Vec::new(), segments: Vec::new() };
    for (index, span) in spans.iter().enumerate() {
        let (region, next) = (index as u32, spans.get(index + 1));
        sweep.close_until(Some(span.start()));
        if span.start() == span.end() {
            // An empty region takes the count around it, and has none if it is the file's last.
            let around = sweep.open.last().copied();
            sweep.cut(span.start(), next.and(around.or(Some(region))), true);
            if next.is_none() && around.is_some() {
                sweep.cut(span.start(), around, false);
            }
            continue;
        }
        if next.is_none_or(|next| next.start() != span.start()) {
            sweep.cut(span.start(), Some(region), true);
        }
        sweep.open.push(region);
    }
    sweep.close_until(None);
    sweep.segments
}

struct Sweep<'a> {
    spans: &'a [Span],
    /// The regions that have started and not ended, in the order of their starts.
    open: Vec<u32>,
    segments: Vec<Segment>,
}

impl Sweep<'_> {
    fn cut(&mut self, (line, _): Position, region: Option<u32>, is_entry: bool) {
        self.segments.push(Segment { line, region, is_entry });
    }

    /// Ends the regions that do not reach past `next_start`, or all of them.
    fn close_until(&mut self, next_start: Option<Position>) {
        let spans = self.spans;
        let end = |region: &u32| spans[*region as usize].end();
        let has_ended = |region: &mut u32| next_start.is_none_or(|start| end(region) <= start);
        let mut ended: Vec<u32> = self.open.extract_if(.., has_ended).collect();
        ended.sort_by_key(end);

        // After each end, the count is that of the next to end: of several, the last to start.
        let mut groups = ended.chunk_by(|a, b| end(a) == end(b)).peekable();
        while let Some(group) = groups.next() {
            let position = end(&group[0]);
            if Some(position) != next_start {
                let resumed = groups.peek().map_or(self.open.last(), |next| next.last());
                self.cut(position, resumed.copied(), false);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(start: Position, end: Position) -> Span {
        Span { start_line: start.0, start_column: start.1, end_line: end.0, end_column: end.1 }
    }

    #[test]
    fn a_region_that_only_resumes_on_a_line_does_not_count_there() {
        let spans = [span((1, 1), (5, 2)), span((2, 9), (4, 6)), span((7, 1), (7, 9))];
        let expected =
            [(1, vec![0]), (2, vec![1, 0]), (3, vec![1]), (4, vec![1]), (5, vec![0]), (7, vec![2])];
        assert_eq!(of(&spans), expected);
    }
}
