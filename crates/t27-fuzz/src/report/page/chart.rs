//! The share of cases that executed each construct, as bars.

use maud::{Markup, html};

use super::inline::number;
use crate::report::Report;

/// The share of cases in which the generator aims to execute each construct.
const AIM_PERCENT: u64 = 5;

pub(super) fn section(report: &Report) -> Option<Markup> {
    let (counts, cases) = (&report.counts, report.counts.cases);
    let mut constructs: Vec<_> = counts.constructs.iter().collect();
    constructs.sort_by_key(|(_, count)| **count);
    let rare = |count: u64| count.saturating_mul(100) < cases.saturating_mul(AIM_PERCENT);
    // Rounded down, so that a bar short of the mark is never labelled as on it.
    let percent = |count: u64| format!("{:.1}%", (count as f64 * 1e3 / cases as f64).floor() / 1e1);
    let reached = constructs.iter().filter(|(_, count)| !rare(**count)).count();
    (cases > 0).then(|| {
        html! {
            p {
                (reached) " of " (constructs.len()) " constructs were executed in at least "
                (AIM_PERCENT) "% of the cases. "
                span .quiet { "The upright line is that mark; a full bar is every case." }
            }
            ul .chart style={ "--mark:" (AIM_PERCENT) "%" } {
                @for (construct, count) in &constructs {
                    li .rare[rare(**count)] title={ (number(**count)) " of " (number(cases)) } {
                        span { (construct) }
                        span .track { span style={ "width:" (percent(**count)) } {} }
                        span .count { (percent(**count)) }
                    }
                }
            }
            h3 { "Cases that the rules end in a trap" }
            p {
                @for (kind, count) in &counts.traps {
                    span .tag.warn[*count == 0] { (kind.name()) " " b { (number(*count)) } } " "
                }
            }
        }
    })
}
