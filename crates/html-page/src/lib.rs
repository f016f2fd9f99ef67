//! What the HTML reports share: a page that needs no other file, no network and no script; its
//! colours and type; and a chart of growth over time.
//!
//! It knows nothing of what a report says.
//!
//! ```
//! use html_page::{number, page, staircase, text};
//! use maud::html;
//!
//! let chart = staircase("Lines over time", 0, &[(0.5, 10), (2.0, 12_345)]);
//! let body = html! { p { (text("<b>\u{202e}")) " " (number(12_345)) } (chart) };
//! let page = page("A report", "p { color: var(--good); }", body);
//! assert!(page.contains("<p>&lt;b&gt;\\u{202e} 12,345</p>") && page.contains(html_page::MARK));
//! assert!(page.contains("H760.0V0.0") && page.contains(">2.0 s<"));
//! ```

mod chart;

use std::fmt::Display;

pub use chart::staircase;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Tells a page of ours, which may be replaced, from a user's.
pub const MARK: &str = r#"<meta name="generator" content="macroonz">"#;

/// All text is escaped. Should that ever fail, the page still runs and fetches nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'";

/// A whole page. `style` adds to the common rules.
pub fn page(title: impl Display, style: &'static str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (PreEscaped(MARK))
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (text(title)) }
                style { (PreEscaped(include_str!("style.css"))) (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    page.into_string() + "\n"
}

/// A text from a user or a tool. What would hide or reorder the text around it is spelled out.
pub fn text(text: impl Display) -> Markup {
    html! { (safe_text::escape_lines(&text.to_string())) }
}

/// `12,345`.
pub fn number(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}
