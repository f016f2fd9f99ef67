//! The failures of the last run, as the page shows them.

use std::path::Path;

use html_page::{number, text};
use maud::{Markup, html};
use serde::Deserialize;

use crate::error::Result;
use crate::expected::ExpectedPanic;
use crate::report::{self, Finding, Report, Sample};
use crate::suite::SuiteReport;

/// What the page needs of a run's report. One of an earlier release lacks some of the keys.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct RecordedRun {
    pub(super) target: String,
    pub(super) growth: Vec<Sample>,
    findings: Vec<RecordedFinding>,
    expected_panics: Vec<ExpectedPanic>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RecordedFinding {
    title: String,
    input: String,
    len: u64,
    debug: Option<String>,
    stderr: String,
    backtrace: Vec<String>,
    replay: String,
    hits: u64,
}

impl RecordedRun {
    /// Nothing if there is no such file.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>> {
        Ok(path.exists().then(|| report::FORMAT.read(path)).transpose()?)
    }

    /// Whether a finding's backtrace passes through this `FILE:LINE`.
    pub(super) fn fails_at(&self, place: &str) -> bool {
        let (mut frames, place) =
            (self.findings.iter().flat_map(|it| &it.backtrace), format!(" at {place}:"));
        frames.any(|frame| frame.contains(&place))
    }

    pub(crate) fn of(report: &Report) -> Self {
        let recorded = |Finding { title, failure, replay, hits, .. }| RecordedFinding {
            title,
            input: failure.input,
            len: failure.len as u64,
            debug: failure.debug,
            stderr: failure.stderr,
            backtrace: failure.backtrace,
            replay,
            hits,
        };
        Self {
            target: report.target.clone(),
            growth: report.growth.clone(),
            findings: report.findings.iter().cloned().map(recorded).collect(),
            expected_panics: report.expected_panics.clone(),
        }
    }
}

pub(super) fn section(runs: &[RecordedRun], suite: Option<&SuiteReport>) -> Markup {
    let own = runs.first().map_or(&[][..], |run| &run.expected_panics);
    let expected = suite.map_or(own, |suite| &suite.expected_panics);
    html! {
        h2 #findings { "Findings of the last run" }
        @if runs.is_empty() { p { "No run is on record here." } }
        @else if runs.iter().all(|run| run.findings.is_empty()) { p { "It reported none." } }
        @for run in runs {
            @for it in &run.findings { (finding(it, suite.map(|_| &*run.target))) }
        }
        @if !expected.is_empty() {
            h3 { "Expected panics" }
            table {
                thead { tr { th { "Entry" } th { "Matched at" } th { "Reason" } th.count { "Inputs seen" } } }
                @for row in expected { (expected_panic(row)) }
            }
        }
    }
}

fn finding(finding: &RecordedFinding, target: Option<&str>) -> Markup {
    // The standard library's advice is for someone who runs the binary by hand.
    let said: Vec<_> = finding
        .stderr
        .lines()
        .filter(|it| !it.starts_with("note: run with `RUST_BACKTRACE"))
        .collect();
    html! {
        section.card.bad {
            h3 { @if let Some(target) = target { span.tag { (text(target)) } " " } (text(&finding.title)) }
            dl {
                dt { "Input" }
                dd {
                    code { "\"" (text(&finding.input)) "\"" } " "
                    small {
                        (number(finding.len)) @if finding.len == 1 { " byte" } @else { " bytes" }
                        @if finding.hits > 1 { "; " (number(finding.hits)) " inputs were seen to fail this way" }
                    }
                }
                @if let Some(value) = &finding.debug { dt { "Value" } dd { pre { (text(value)) } } }
                @if !said.is_empty() { dt { "Output" } dd { pre { (text(said.join("\n"))) } } }
                dt { "Backtrace" }
                dd {
                    @if finding.backtrace.is_empty() { small { "None could be read." } }
                    ol start="0" { @for frame in &finding.backtrace {
                        @let (function, place) = frame.rsplit_once(" at ").unwrap_or((frame, ""));
                        li { code { (text(function)) } " " small { (text(place)) } }
                    } }
                }
                dt { "Replay" } dd { code { (text(&finding.replay)) } }
            }
        }
    }
}

fn expected_panic(row: &ExpectedPanic) -> Markup {
    html! {
        tr {
            td {
                @if let Some(at) = &row.at { code { (text(at)) } " " }
                @if let Some(message) = &row.message { code { "\"" (text(message)) "\"" } " " }
                small { (text(&row.entry)) }
            }
            td {
                @if row.hits == 0 { span.tag.warn { "never matched" } }
                code { (text(row.places.join("\n"))) }
            }
            td { (text(row.reason.as_deref().unwrap_or_default())) }
            td.count { (number(row.hits)) }
        }
    }
}
