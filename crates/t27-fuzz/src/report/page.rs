//! A report as one HTML page that needs no other file, no network and no script.

mod account;
mod chart;
mod findings;
mod guidance;
mod inline;
mod known;
mod open_ends;

use maud::{Markup, html};

use super::{Conclusion, Report};
use crate::selection::Shard;
use inline::{list, number, text};

const STYLE: &str = include_str!("page/style.css");

pub(super) fn render(report: &Report) -> String {
    let (tone, headline) = match report.conclusion {
        Conclusion::Clean => ("good", "Nothing new is wrong"),
        Conclusion::Findings => ("bad", "Something new is wrong"),
        Conclusion::Unchecked if report.partial => ("warn", "Incomplete: could not check"),
        Conclusion::Unchecked => ("warn", "Could not check"),
    };
    let sections = [
        ("findings", "New findings", findings::section(report)),
        ("account", "What was checked", Some(account::section(&report.account))),
        ("open-ends", "Open ends", open_ends::section(report)),
        ("known", "Known findings", known::section(report)),
        ("constructs", "Constructs executed", chart::section(report)),
        ("coverage", "Coverage of the compiler", guidance::section(report)),
        ("run", "The run", Some(run(report))),
    ];
    let sections: Vec<_> =
        sections.into_iter().filter_map(|(id, name, body)| Some((id, name, body?))).collect();
    let body = html! {
        header class=(tone) {
            p .quiet { "macroonz t27 fuzz · seed " (report.seed) }
            h1 { (headline) }
            @if !report.reasons.is_empty() { p { (text(report.reasons.join("; "))) } }
            @if report.partial { (partial(report)) }
        }
        nav { @for (id, name, _) in &sections { a href={ "#" (id) } { (name) } } }
        main {
            (counts(report))
            @for (id, name, body) in &sections { section id=(id) { h2 { (name) } (body) } }
        }
    };
    html_page::page(format!("{headline} · t27 fuzz, seed {}", report.seed), STYLE, body)
}

fn partial(report: &Report) -> Markup {
    html! {
        p {
            "This page covers " (number(report.counts.cases))
            @if let Some(requested) = report.requested { " of " (number(requested)) }
            " cases."
            @if !report.missing_shards.is_empty() {
                " Missing shards: " (list(&report.missing_shards)) "."
            }
        }
    }
}

fn counts(report: &Report) -> Markup {
    let counts = &report.counts;
    let tiles = [
        ("cases", counts.cases, "plain"),
        ("agree", counts.agree, "good"),
        ("disagree", counts.disagree, "bad"),
        ("rejected", counts.rejected, "bad"),
        ("unjudged", counts.unjudged, "warn"),
        ("new findings", report.findings.len() as u64, "bad"),
    ];
    html! {
        dl .tiles {
            @for (name, count, tone) in tiles {
                div class=(if count == 0 { "plain" } else { tone }) {
                    dt { (name) } dd { (number(count)) }
                }
            }
        }
        table {
            thead { tr { th { "Engine" } th { "Version" } th { "Cases, against the model" } } }
            @for (name, engine) in &report.engines {
                tr {
                    th { (text(name)) }
                    td { (text(&engine.version)) }
                    td {
                        @for (class, count) in counts.verdicts.get(name).into_iter().flatten() {
                            span .tag { (class) " " b { (number(*count)) } } " "
                        }
                    }
                }
            }
        }
    }
}

fn run(report: &Report) -> Markup {
    let builds = [("", &report.tools), ("Baseline ", &report.baseline_tools)];
    html! {
        p { "To repeat it:" }
        pre .command { (text(&report.repeat)) }
        dl .facts {
            dt { "Seed" } dd { (report.seed) }
            dt { "First case" } dd { (report.first) }
            @if report.shards != [Shard::WHOLE] { dt { "Shards" } dd { (list(&report.shards)) } }
            dt { "Time" }
            dd {
                (format!("{:.1} s", report.seconds))
                @if report.shards.len() > 1 { ", in the longest shard" }
            }
            dt { "Profile" } dd { (inline::file(&report.profile.file, &report.profile.id)) }
            dt { "Known triggers" } dd { @if report.avoid { "avoided" } @else { "not avoided" } }
            dt { "macroonz" } dd { (env!("CARGO_PKG_VERSION")) ", generator " (report.generator) }
            @for (role, tools) in builds {
                @for tool in tools {
                    dt { (role) (text(&tool.name)) }
                    dd {
                        (text(&tool.version)) br;
                        code .quiet {
                            (text(tool.path.display())) br; "BLAKE3 " (text(&tool.hash))
                        }
                    }
                }
            }
            @if !report.baseline_tools.is_empty() {
                dt { "As on the baseline" } dd { (number(report.counts.inherited)) " cases" }
            }
        }
        @if !report.saved.is_empty() {
            details {
                summary { "Cases that were saved whole (" (report.saved.len()) ")" }
                p { @for (id, file) in &report.saved { (inline::file(file, id)) " " } }
            }
        }
    }
}
