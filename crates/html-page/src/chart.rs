//! A count that grows over time, as a drawing.

use maud::{Markup, html};

use crate::number;

/// The plot, in the drawing's units. The labels stand in the margin around it.
const WIDTH: f64 = 760.0;
const HEIGHT: f64 = 180.0;
const VIEW: &str = "-60 -14 854 224";

/// A step for each sample of seconds and a count. The vertical axis starts at `floor`, which can
/// be raised so that late steps show.
pub fn staircase(label: &str, floor: u64, samples: &[(f64, u64)]) -> Markup {
    let (seconds, top) = samples.last().copied().unwrap_or_default();
    let rise = top.saturating_sub(floor).max(1);
    let y = |count: u64| HEIGHT * (1.0 - count.saturating_sub(floor) as f64 / rise as f64);
    let step = |&(time, count): &(f64, u64)| {
        format!("H{:.1}V{:.1}", WIDTH * time / seconds.max(f64::MIN_POSITIVE), y(count))
    };
    html! {
        svg .plot viewBox=(VIEW) role="img" aria-label=(label) {
            @for count in [0, rise / 2, rise].map(|above| floor.saturating_add(above)) {
                line x1="0" x2=(WIDTH) y1=(y(count)) y2=(y(count)) {}
                text x="-8" y=(y(count) + 4.0) text-anchor="end" { (number(count)) }
            }
            @for part in [0.0, 0.25, 0.5, 0.75, 1.0] {
                text x=(part * WIDTH) y=(HEIGHT + 20.0) text-anchor="middle" {
                    (format!("{:.1} s", part * seconds))
                }
            }
            path d={ "M0 " (HEIGHT) (samples.iter().map(step).collect::<String>()) } {}
        }
    }
}
