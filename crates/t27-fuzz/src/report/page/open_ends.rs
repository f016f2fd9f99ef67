//! What a run did not settle: the unreduced, the unjudged, failed probes and unsupported constructs.

use maud::{Markup, html};

use super::inline::{list, number, text};
use crate::report::Report;

pub(super) fn section(report: &Report) -> Option<Markup> {
    let body = html! { (unreduced(report)) (unjudged(report)) (not_replayed(report)) (probes(report)) (lacks(report)) (refusals(report)) };
    (!body.0.is_empty()).then_some(body)
}

fn unreduced(report: &Report) -> Markup {
    html! {
        @if !report.unreduced.is_empty() {
            h3 { "Left unreduced" }
            p .quiet { "These disagreements were traced to no finding, and fail the run." }
            table {
                thead {
                    tr { th .count { "Cases" } th { "Engine" } th { "Expected → observed" } }
                }
                @for group in &report.unreduced {
                    @let signature = &group.signature;
                    tr {
                        td .count data-unit="×" { (number(group.count)) }
                        td { (text(&signature.engine)) " " span .tag { (signature.class) } }
                        td {
                            code { (text(&signature.expected)) " → " (text(&signature.observed)) }
                            @if !group.unconfirmed.is_empty() {
                                p .quiet { "Did not happen again: " (list(&group.unconfirmed)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn unjudged(report: &Report) -> Markup {
    let (count, causes) = (report.counts.unjudged, &report.counts.unjudged_causes);
    html! {
        @if count > 0 || !causes.is_empty() {
            h3 { "Unjudged" }
            p .quiet {
                "A tool failed on these cases. That is never agreement."
                @if count > causes.len() as u64 {
                    " These are the first " (causes.len()) " of " (number(count)) "."
                }
            }
            table {
                thead { tr { th { "Case" } th { "Cause" } } }
                @for (id, cause) in causes { tr { th { (id) } td { code { (text(cause)) } } } }
            }
        }
    }
}

fn not_replayed(report: &Report) -> Markup {
    html! {
        @if !report.not_replayed.is_empty() {
            h3 { "Fixtures that were not replayed" }
            p .quiet { "Their engine is neither built in nor one of this run's." }
            table {
                thead { tr { th .count { "Fixtures" } th { "Engine" } } }
                @for (engine, count) in &report.not_replayed {
                    tr { td .count data-unit="×" { (number(*count)) } td { (text(engine)) } }
                }
            }
        }
    }
}

fn probes(report: &Report) -> Markup {
    html! {
        @if !report.failed_probes.is_empty() {
            h3 { "Failed probes" }
            table {
                thead { tr { th { "Construct" } th { "Engine" } th { "Observed" } } }
                @for probe in &report.failed_probes {
                    tr {
                        th { (probe.construct) }
                        td { (text(&probe.engine)) }
                        td {
                            code { (text(&probe.observed)) }
                            @if let Some(name) = &probe.known {
                                p .quiet {
                                    "Known: " a href={ "#fixture-" (name) } { (text(name)) }
                                }
                            }
                            @if probe.inherited { p .quiet { "As on the baseline." } }
                        }
                    }
                }
            }
        }
    }
}

fn lacks(report: &Report) -> Markup {
    html! {
        @for (name, engine) in &report.engines {
            @if !engine.unsupported.is_empty() {
                h3 { "Left out, as " (text(name)) " calls them unsupported" }
                table {
                    thead { tr { th { "Construct" } th { "In its words" } } }
                    @for (construct, words) in &engine.unsupported {
                        tr {
                            th { (construct) }
                            td {
                                code { (text(words)) }
                                @if engine.lost.contains(construct) {
                                    " " span .tag.bad { "the baseline supports it" }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn refusals(report: &Report) -> Markup {
    html! {
        @for name in report.counts.refusals.keys() {
            h3 { "Constructs for which " (text(name)) " refused a case" }
            table {
                thead { tr { th .count { "Cases" } th { "In its words" } th { "First case" } } }
                @for (construct, own) in report.counts.ranked_refusals(name) {
                    tr {
                        td .count data-unit="×" { (number(own.cases)) }
                        td { code { (text(construct)) } }
                        td { (own.first) }
                    }
                }
            }
        }
    }
}
