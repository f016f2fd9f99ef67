//! Points over time, as a drawing.

use std::fmt::Write;

use maud::{Markup, html};

use crate::report::Sample;

/// The plot, in the drawing's units. The labels stand in the margin around it.
const WIDTH: f64 = 760.0;
const HEIGHT: f64 = 180.0;
const VIEW: &str = "-56 -14 850 224";

pub(super) fn chart(growth: &[Sample]) -> Markup {
    let Some(last) = growth.last().filter(|last| last.points > 0 && last.seconds > 0.0) else {
        return html! { p { "No run that reached a point is on record here." } };
    };
    let newest = growth.iter().find(|sample| sample.points == last.points).unwrap_or(last);
    let mut steps = format!("M0 {HEIGHT}");
    for sample in growth {
        let x = sample.seconds / last.seconds * WIDTH;
        let y = HEIGHT - sample.points as f64 / last.points as f64 * HEIGHT;
        write!(steps, "H{x:.1}V{y:.1}").expect("a string takes any text");
    }
    html! {
        svg viewBox=(VIEW) role="img" aria-label="Points reached, over time" {
            @for points in [0, last.points / 2, last.points] {
                @let y = HEIGHT - points as f64 / last.points as f64 * HEIGHT;
                line x1="0" x2=(WIDTH) y1=(y) y2=(y) {}
                text x="-8" y=(y + 4.0) text-anchor="end" { (points) }
            }
            @for part in [0.0, 0.25, 0.5, 0.75, 1.0] {
                text x=(part * WIDTH) y=(HEIGHT + 20.0) text-anchor="middle" {
                    (format!("{:.1} s", part * last.seconds))
                }
            }
            path d=(steps) {}
        }
        p {
            (format!(
                "The search reached {} points in {} executions. The last new one came after \
                 {:.1} of its {:.1} seconds.",
                last.points, last.executions, newest.seconds, last.seconds
            ))
        }
    }
}
