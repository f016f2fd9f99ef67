//! How far a guided run got into the compiler: lines over time, and what was never reached.

use maud::{Markup, html};

use super::inline::{number, text};
use crate::guide::{Growth, Guidance, Part, Reach};
use crate::report::Report;

/// The size of the plot, and the room beside and below it for the labels.
const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 180.0;
const VIEW: &str = "-60 -12 720 220";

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
    let rise = last.lines.saturating_sub(first.lines).max(1) as f64;
    let step = |moment: &Growth| {
        let x = WIDTH * moment.seconds / last.seconds.max(f64::MIN_POSITIVE);
        let y = HEIGHT * (1.0 - moment.lines.saturating_sub(first.lines) as f64 / rise);
        format!("H{x:.1}V{y:.1}")
    };
    let steps: String = growth.iter().map(step).collect();
    html! {
        h3 { "Lines reached over time" }
        svg .plot viewBox=(VIEW) role="img" aria-label="Lines reached over time" {
            path .axes d={ "M0 0V" (HEIGHT) "H" (WIDTH) } {}
            path d={ "M0 " (HEIGHT) (steps) } {}
            text x="-6" y="4" text-anchor="end" { (number(last.lines)) }
            text x="-6" y=(HEIGHT) text-anchor="end" { (number(first.lines)) }
            text x="0" y=(HEIGHT + 18.0) { "0 s" }
            text x=(WIDTH) y=(HEIGHT + 18.0) text-anchor="end" {
                (format!("{:.0} s, ", last.seconds)) (number(last.cases)) " cases"
            }
        }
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
