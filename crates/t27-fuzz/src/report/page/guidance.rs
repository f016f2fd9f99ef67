//! How far a guided run got into the compiler: lines over time, and what was never reached.

use maud::{Markup, html};

use super::inline::{number, text};
use crate::guide::{Growth, Guidance, Part, Reach};
use crate::report::Report;

pub(super) fn section(report: &Report) -> Option<Markup> {
    let shards = report.guidance.len();
    (shards > 0).then(|| {
        html! {
            @for guidance in &report.guidance {
                @if shards > 1 { h3 { "The shard with " code { (text(guidance.corpus.display())) } } }
                (summary(guidance))
                @if let [first, .., last] = &guidance.growth[..] { (plot(&guidance.growth, first, last)) }
                @if let Some(reach) = &guidance.reach { (parts(reach)) }
            }
        }
    })
}

fn summary(guidance: &Guidance) -> Markup {
    html! {
        p {
            "Guided by " code { (text(&guidance.compiler)) } ". The corpus went from "
            (number(guidance.resumed)) " inputs with " (number(guidance.resumed_points))
            " points to " (number(guidance.kept)) " with " (number(guidance.points)) "."
        }
        @for note in &guidance.notes { p .warn .tag { (text(note)) } }
    }
}

/// A staircase, whose floor is the first sample so that the late steps show.
fn plot(growth: &[Growth], first: &Growth, last: &Growth) -> Markup {
    let samples: Vec<_> = growth.iter().map(|moment| (moment.seconds, moment.lines)).collect();
    html! {
        h3 { "Lines reached over time" }
        (html_page::staircase("Lines reached over time", first.lines, &samples))
        p .quiet { (format!("{:.0} s, ", last.seconds)) (number(last.cases)) " cases" }
    }
}

fn parts(reach: &Reach) -> Markup {
    html! {
        h3 { "Functions that no program reached" }
        p .quiet {
            (number(reach.reached)) " of " (number(reach.lines)) " lines ran. Not shown are "
            (number(reach.parts_not_entered)) " types and modules of which nothing ran."
        }
        table {
            thead { tr { th { "Part" } th .count { "Lines" } th { "Never called" } } }
            @for part in &reach.parts { (row(part)) }
        }
    }
}

fn row(part: &Part) -> Markup {
    html! {
        tr {
            th { code { (text(&part.name)) } }
            td .count { (number(part.reached)) " of " (number(part.lines)) }
            td {
                @if !part.unreached.is_empty() {
                    details {
                        summary { (part.unreached.len()) " of its functions" }
                        @for function in &part.unreached {
                            p {
                                code { (text(&function.name)) } " "
                                span .quiet {
                                    (text(&function.file)) ":" (function.line) ", "
                                    (number(function.lines)) " lines"
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
