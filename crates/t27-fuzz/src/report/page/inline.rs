//! The small pieces of the page: texts, numbers, lists and links.

use std::fmt::Display;

pub(super) use html_page::{number, text};
use maud::{Markup, html};

/// Items of a list that can be of any length. `latest.json` has the rest.
const LISTED: usize = 8;

/// A title, in which backticks enclose code.
pub(super) fn title(title: &str) -> Markup {
    if title.matches('`').count() % 2 == 1 {
        return text(title);
    }
    html! {
        @for (index, part) in title.split('`').enumerate() {
            @if index % 2 == 1 { code { (text(part)) } } @else { (text(part)) }
        }
    }
}

/// The first few, and how many more there are.
pub(super) fn list(items: &[impl Display]) -> Markup {
    html! {
        @for (index, item) in items.iter().take(LISTED).enumerate() {
            @if index > 0 { ", " }
            (text(item))
        }
        @if items.len() > LISTED { " and " (items.len() - LISTED) " more" }
    }
}

/// A link to a file in the run's folder. No name can make it lead to another site or scheme.
pub(super) fn file(path: &str, label: impl Display) -> Markup {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/.-_".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    html! { a href={ "./" (path.bytes().map(encode).collect::<String>()) } { (text(label)) } }
}
