//! Excerpts of source, with the count of each line.

use std::io;
use std::ops::RangeInclusive;

use cov_exec::FileCoverage;
use html_page::text;
use maud::{Markup, html};

/// Lines shown on either side of one that never ran: enough for the condition that guards it.
const CONTEXT: u32 = 2;

/// The same for a branch, whose condition is what its reader looks for.
const BRANCH_CONTEXT: u32 = 3;

/// A generated source can be one line of megabytes.
const SHOWN_CHARS: usize = 240;

/// A longer source file is generated, and only the numbers of its lines are shown.
const MAX_SOURCE_BYTES: u64 = 16 << 20;

pub(super) fn read(file: &FileCoverage) -> io::Result<String> {
    storage::read_text(file.source.location(), MAX_SOURCE_BYTES)
}

/// The functions that were never called, and the lines that never ran.
pub(super) fn never_reached(file: &FileCoverage) -> Markup {
    let never: Vec<_> = file.functions.iter().filter(|function| function.count == 0).collect();
    let missed = file.lines.iter().filter(|(_, count)| *count == 0).map(|(line, _)| *line);
    html! {
        @if !never.is_empty() {
            p { "Never called:" }
            ul { @for function in never { li { code { (text(&function.name)) } ", line " (function.line) } } }
        }
        @match read(file) {
            Ok(code) => (table(file, &code, excerpts(missed), None)),
            Err(cause) => p {
                "Cannot read the source: " (cause) ". Lines: "
                (missed.map(|line| line.to_string()).collect::<Vec<_>>().join(", "))
            },
        }
    }
}

/// Source that cannot be read is named with the lines that never ran.
pub(super) fn around_branch(file: &FileCoverage, line: u32) -> Markup {
    let excerpt = line.saturating_sub(BRANCH_CONTEXT).max(1)..=line.saturating_add(BRANCH_CONTEXT);
    table(file, &read(file).unwrap_or_default(), vec![excerpt], Some(line))
}

fn table(
    file: &FileCoverage,
    code: &str,
    excerpts: Vec<RangeInclusive<u32>>,
    marked: Option<u32>,
) -> Markup {
    let lines: Vec<_> = code.lines().collect();
    let count = |number| {
        let at = file.lines.binary_search_by_key(&number, |(line, _)| *line).ok()?;
        Some(file.lines[at].1)
    };
    html! {
        table.source { @for excerpt in excerpts { tbody { @for number in excerpt {
            @if let Some(line) = lines.get(number as usize - 1) {
                tr.missed[count(number) == Some(0)].marked[marked == Some(number)] {
                    td { (number) }
                    td { @if let Some(count) = count(number) { (count) "×" } }
                    td { (text(line.chars().take(SHOWN_CHARS).collect::<String>())) }
                }
            }
        } } } }
    }
}

/// The ranges that hold these ascending lines and their context.
fn excerpts(lines: impl Iterator<Item = u32>) -> Vec<RangeInclusive<u32>> {
    let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
    for line in lines {
        let (start, end) = (line.saturating_sub(CONTEXT).max(1), line.saturating_add(CONTEXT));
        match ranges.last_mut() {
            Some(last) if start - 1 <= *last.end() => *last = *last.start()..=end,
            _ => ranges.push(start..=end),
        }
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn excerpts_that_touch_are_joined() {
        assert_eq!(excerpts([1, 6, 12].into_iter()), [1..=8, 10..=14]);
    }
}
