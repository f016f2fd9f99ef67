//! The fixtures: how each replayed, and how much its triggers removed.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::inline::{list, number, text, title};
use crate::report::{Counts, Replay, ReplayState, Report};

pub(super) fn section(report: &Report) -> Option<Markup> {
    let most = report.fixtures.iter().map(|replay| replay.removed).max()?;
    let mut replays: Vec<_> = report.fixtures.iter().collect();
    // The states are ordered by how much they need a reader.
    replays.sort_by_key(|replay| Reverse((replay.state, replay.removed)));
    Some(html! {
        p .quiet {
            "Each fixture was replayed first. "
            @if report.avoid {
                "While one fails, the generator throws away each candidate that has its trigger. "
                "One case can take many candidates."
            } @else {
                "This run avoided no trigger."
            }
        }
        table {
            thead { tr { th { "Fixture" } th { "Replay" } th .count { "Candidates removed" } } }
            @for replay in replays { (row(replay, most, &report.counts)) }
        }
    })
}

fn row(replay: &Replay, most: u64, counts: &Counts) -> Markup {
    let (tone, state) = match replay.state {
        ReplayState::StaysFixed => ("good", "stays fixed"),
        ReplayState::StillFails => ("plain", "still fails"),
        ReplayState::NowPasses => ("good", "now passes"),
        ReplayState::Unsupported => ("warn", "unsupported"),
        ReplayState::Inherited => ("warn", "as on the baseline"),
        ReplayState::Changed => ("bad", "fails in a new way"),
        ReplayState::Regressed => ("bad", "fails again"),
        ReplayState::Unjudged => ("warn", "unjudged"),
    };
    let percent = 100.0 * replay.removed as f64 / most.max(1) as f64;
    html! {
        tr id={ "fixture-" (replay.name) } {
            td {
                (title(&replay.title))
                p .quiet {
                    (text(&replay.name)) " · " (text(&replay.engine)) " · " (replay.class)
                    @if !replay.matched.is_empty() { " · met in " (list(&replay.matched)) }
                    @if let Some(count) = counts.known.get(&replay.name) {
                        " · cases that met it: " (number(*count))
                    }
                    @if let Some(ignored) = counts.ignored.get(&replay.name) {
                        " · cases that ignored its trigger: " (number(ignored.cases))
                        ", of which " (number(ignored.known)) " failed as before"
                    }
                }
                @if replay.state > ReplayState::NowPasses {
                    p { "Observed: " code { (text(&replay.observed)) } }
                }
            }
            td .state { span class={ "tag " (tone) } { (state) } }
            td .count data-unit="removed" {
                span .track { span style=(format!("width:{percent:.1}%")) {} }
                (number(replay.removed))
            }
        }
    }
}
