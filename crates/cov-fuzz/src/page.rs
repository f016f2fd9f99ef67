//! One HTML page of what a search found, and of what its corpus never reaches. It loads nothing and
//! runs nothing.

mod findings;
mod outline;
mod source;
mod untaken;

use std::cmp::Reverse;
use std::path::Path;

use html_page::{number, text};
use maud::{Markup, html};

use crate::account::Conclusion;
use crate::error::{Error, Result};
use crate::folder;
use crate::reach::{Reach, ReachedFile, tally};
use crate::report::Sample;
use crate::suite::SuiteReport;
pub(crate) use findings::RecordedRun;
use untaken::Branch;

/// The page of a whole compiler has some tens of megabytes.
const MAX_PAGE_BYTES: u64 = 1 << 30;

/// Up to this many files, each starts unfolded.
const UNFOLDED_FILES: usize = 8;

/// The functions that are named behind one branch.
const NAMED_CALLEES: usize = 4;

pub(crate) struct Page<'a> {
    pub(crate) name: &'a str,
    pub(crate) inputs: usize,
    pub(crate) reach: &'a Reach,
    pub(crate) runs: &'a [RecordedRun],
    pub(crate) suite: Option<&'a SuiteReport>,
}

/// Refuses a file that cannot be written, and a page that something else wrote.
pub(crate) fn check_replaceable(path: &Path) -> Result<()> {
    let is_ours = |page: Vec<u8>| String::from_utf8_lossy(&page).contains(html_page::MARK);
    if path.is_file() && !storage::read(path, MAX_PAGE_BYTES).is_ok_and(is_ours) {
        return Err(Error::content(path, "this is no report of coverage; name another folder"));
    }
    folder::check_file_writable(path)
}

impl Page<'_> {
    pub(crate) fn html(&self) -> String {
        let (reached, all) = self.reach.lines();
        let mut files: Vec<_> = self.reach.files().collect();
        files.sort_by_key(|file| Reverse(missed(file)));
        let body = html! {
            h1 { "Coverage of " @if self.suite.is_some() { (text(self.name)) } @else { code { (text(self.name)) } } }
            p { strong { (reached) " of " (all) " lines" } " (" (percent(reached, all)) ") are "
                "reached by " (self.inputs) @if self.inputs == 1 { " input." } @else { " inputs." } }
            nav.quiet {
                a href="#findings" { "Findings" } a href="#branches" { "Branches never taken" }
                a href="#growth" { "Growth" } a href="#files" { "Files" }
            }
            @if let Some(suite) = self.suite { (targets(suite)) }
            (findings::section(self.runs, self.suite))
            (branches(&untaken::ranked(&files), self.runs))
            h2 #growth { "Growth in the last run" }
            @if self.runs.is_empty() { (chart(&[])) }
            @for run in self.runs {
                @if self.suite.is_some() {
                    details { summary { (text(&run.target)) } (chart(&run.growth)) }
                } @else { (chart(&run.growth)) }
            }
            (file_table(&files))
            h2 { "Never reached" }
            @if all == 0 { p { "No coverage was read." } }
            @else if reached == all { p { "Every line was reached." } }
            @for (index, file) in files.iter().enumerate().filter(|(_, file)| missed(file) > 0) {
                @let file = &file.coverage;
                @let (reached, all) = tally(file);
                details open[files.len() <= UNFOLDED_FILES] {
                    summary { (text(&file.source)) " " small { (all - reached) " of " (all) " lines" } }
                    // Inside, since a browser unfolds what a link leads into.
                    div id={ "file-" (index) } { (source::never_reached(file)) }
                }
            }
        };
        html_page::page(format!("Coverage of {}", self.name), include_str!("page.css"), body)
    }
}

fn missed(file: &ReachedFile) -> usize {
    let (reached, all) = tally(&file.coverage);
    all - reached
}

fn verdict(conclusion: Conclusion) -> Markup {
    match conclusion {
        Conclusion::Clean => html! { span.tag.good { "ok" } },
        Conclusion::Findings => html! { span.tag.bad { "failed" } },
        Conclusion::Unchecked => html! { span.tag.warn { "could not check" } },
    }
}

fn targets(suite: &SuiteReport) -> Markup {
    html! {
        h2 { "Targets" }
        p {
            (verdict(suite.conclusion)) " " (text(suite.reasons.join("; ")))
            @if suite.conclusion == Conclusion::Clean { "No input failed." }
        }
        table {
            thead { tr {
                th { "Target" } th { "Verdict" }
                @for name in ["Seconds", "Executions", "Points", "New inputs", "Failures"] { th.count { (name) } }
            } }
            @for target in &suite.targets {
                tr {
                    td { code { (text(&target.name)) } }
                    td { (verdict(target.conclusion)) }
                    @if let Some(report) = &target.report {
                        td.count { (format!("{:.1}", report.seconds)) }
                        td.count { (number(report.counts.executions)) }
                        td.count { (number(report.counts.points as u64)) " of " (number(report.all_points as u64)) }
                        td.count { (number(report.counts.added)) }
                        td.count { (report.findings.len()) }
                    } @else { td.quiet colspan="5" { "It did not run." } }
                }
            }
        }
        @for target in &suite.targets {
            @if let Some(error) = &target.error {
                details { summary { "Why " (text(&target.name)) " did not run" } pre { (text(error)) } }
            }
        }
        @for omission in suite.account.omissions.iter().filter(|omission| omission.chosen) {
            p.quiet { "Not checked: " (text(omission)) }
        }
    }
}

fn branches(branches: &[Branch<'_>], runs: &[RecordedRun]) -> Markup {
    html! {
        h2 #branches { "Branches never taken" }
        @if branches.is_empty() { p { "No unreached line lies behind a branch that was reached." } }
        @else {
            p.quiet {
                "Some input came as far as each of these, and none that passes went in. The first has \
                 the most unreached lines behind it: its own, and those of the functions that it calls and \
                 nothing has called. A line counts once, for the highest branch. Calls are matched \
                 by name, so the numbers are estimates."
            }
        }
        @for branch in branches {
            @let file = &branch.file.coverage;
            section.card {
                h3 {
                    span.tag.model { (number(branch.lines as u64)) @if branch.lines == 1 { " line" } @else { " lines" } }
                    " " code { (text(&file.source)) ":" (branch.line) }
                    " " small { "in " (text(branch.function)) }
                    @let place = format!("{}:{}", file.source, branch.line);
                    @if runs.iter().any(|run| run.fails_at(&place)) { " " span.tag.bad { "a failing input goes in" } }
                }
                (source::around_branch(file, branch.line))
                @if !branch.callees.is_empty() {
                    p.quiet {
                        "Leads to "
                        @for (index, callee) in branch.callees.iter().take(NAMED_CALLEES).enumerate() {
                            @if index > 0 { ", " } code { (text(callee)) }
                        }
                        @if branch.callees.len() > NAMED_CALLEES { " and " (branch.callees.len() - NAMED_CALLEES) " more" }
                        "."
                    }
                }
            }
        }
    }
}

fn file_table(files: &[&ReachedFile]) -> Markup {
    html! {
        h2 #files { "Files" }
        table.files {
            thead { tr { th { "File" } th { "Never reached" } th { "Lines" } th { "Reached" } th {} } }
            @for (index, ReachedFile { coverage: file, .. }) in files.iter().enumerate() {
                @let (reached, all) = tally(file);
                tr {
                    td {
                        @if reached < all { a href={ "#file-" (index) } { (text(&file.source)) } }
                        @else { (text(&file.source)) }
                    }
                    td { (all - reached) }
                    td { (all) }
                    td { (percent(reached, all)) }
                    td { meter value=(reached) max=(all) {} }
                }
            }
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_all_is_a_hundred_percent() {
        assert_eq!([percent(9_999, 10_000), percent(7, 7)], ["99.9%", "100.0%"]);
    }
}
