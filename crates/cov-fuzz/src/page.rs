//! One HTML page that shows what a corpus never reaches. It loads nothing and runs nothing.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use cov_exec::FileCoverage;
use html_page::text;
use maud::{Markup, html};

use crate::report::Sample;

/// Lines shown on either side of one that never ran: enough for the condition that guards it.
const CONTEXT: u32 = 2;

/// A generated source can be one line of megabytes.
const SHOWN_CHARS: usize = 240;

/// A longer source file is generated, and only the numbers of its lines are shown.
const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// Up to this many files, each starts unfolded.
const UNFOLDED_FILES: usize = 8;

/// The lines of a file that ran, and those that have code.
pub(crate) fn tally(file: &FileCoverage) -> (usize, usize) {
    (file.lines.iter().filter(|(_, count)| *count > 0).count(), file.lines.len())
}

pub(crate) fn page(name: &str, inputs: usize, files: &[FileCoverage], growth: &[Sample]) -> String {
    let (reached, all) = files.iter().map(tally).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    let mut files: Vec<_> = files.iter().map(|file| (file, tally(file))).collect();
    files.sort_by_key(|(_, (reached, all))| Reverse(all - reached));
    let body = html! {
        h1 { "Coverage of " code { (text(name)) } }
        p { strong { (reached) " of " (all) " lines" } " (" (percent(reached, all)) ") are "
            "reached by " (inputs) @if inputs == 1 { " input." } @else { " inputs." } }
        h2 { "Growth in the last run" }
        (chart(growth))
        h2 { "Files" }
        table.files {
            tr { th { "File" } th { "Never reached" } th { "Lines" } th { "Reached" } th {} }
            @for (index, (file, (reached, all))) in files.iter().enumerate() {
                tr {
                    td {
                        @if reached < all { a href={ "#file-" (index) } { (text(&file.source)) } }
                        @else { (text(&file.source)) }
                    }
                    td { (all - reached) }
                    td { (all) }
                    td { (percent(*reached, *all)) }
                    td { meter value=(reached) max=(all) {} }
                }
            }
        }
        h2 { "Never reached" }
        @if reached == all { p { "Every line was reached." } }
        @for (index, (file, (reached, all))) in files.iter().enumerate() {
            @if reached < all {
                details open[files.len() <= UNFOLDED_FILES] {
                    summary { (text(&file.source)) " " small { (all - reached) " of " (all) " lines" } }
                    // Inside, since a browser unfolds what a link leads into.
                    div id={ "file-" (index) } { (functions(file)) (source(file)) }
                }
            }
        }
    };
    html_page::page(format!("Coverage of {name}"), include_str!("page.css"), body)
}

fn chart(growth: &[Sample]) -> Markup {
    let Some(last) = growth.last().filter(|last| last.points > 0 && last.seconds > 0.0) else {
        return html! { p { "No run that reached a point is on record here." } };
    };
    let newest = growth.iter().find(|sample| sample.points == last.points).unwrap_or(last);
    let samples: Vec<_> = growth.iter().map(|at| (at.seconds, at.points as u64)).collect();
    html! {
        (html_page::staircase("Points reached, over time", 0, &samples))
        p {
            (format!(
                "The search reached {} points in {} executions. The last new one came after \
                 {:.1} of its {:.1} seconds.",
                last.points, last.executions, newest.seconds, last.seconds
            ))
        }
    }
}

/// Rounded down, so that 100% means all.
fn percent(part: usize, whole: usize) -> String {
    let tenths = (part * 1000).checked_div(whole).unwrap_or(0);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

fn functions(file: &FileCoverage) -> Markup {
    let never: Vec<_> = file.functions.iter().filter(|function| function.count == 0).collect();
    html! {
        @if !never.is_empty() {
            p { "Never called:" }
            ul { @for function in never { li { code { (text(&function.name)) } ", line " (function.line) } } }
        }
    }
}

fn source(file: &FileCoverage) -> Markup {
    let counts: BTreeMap<_, _> = file.lines.iter().copied().collect();
    let missed = counts.iter().filter(|(_, count)| **count == 0).map(|(line, _)| *line);
    let code = match storage::read_text(file.source.location(), MAX_SOURCE_BYTES) {
        Ok(code) => code,
        Err(cause) => {
            let lines: Vec<_> = missed.map(|line| line.to_string()).collect();
            return html! { p { "Cannot read the source: " (cause) ". Lines: " (lines.join(", ")) } };
        }
    };
    let rows = |excerpt: RangeInclusive<u32>, lines: &[&str]| {
        html! {
            @for number in excerpt {
                @if let Some(line) = lines.get(number as usize - 1) {
                    @let count = counts.get(&number);
                    tr.missed[count == Some(&0)] {
                        td { (number) }
                        td { @if let Some(count) = count { (count) "×" } }
                        td { (text(line.chars().take(SHOWN_CHARS).collect::<String>())) }
                    }
                }
            }
        }
    };
    let lines: Vec<_> = code.lines().collect();
    html! { table.source { @for excerpt in excerpts(missed) { tbody { (rows(excerpt, &lines)) } } } }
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

    #[test]
    fn only_all_is_a_hundred_percent() {
        assert_eq!([percent(9_999, 10_000), percent(7, 7)], ["99.9%", "100.0%"]);
    }
}
