//! Makes a text that came from a user or a tool safe to show.
//!
//! This crate owns the one list of characters that a terminal, a page or a forge would act on or
//! hide. The markup of any of those is its caller's to escape.
//!
//! ```
//! use safe_text::{escape, escape_lines, one_line};
//!
//! assert_eq!(escape("a\u{1b}[2J\u{202e}é\r\n\tb"), "a\\u{1b}[2J\\u{202e}é\\r\\n\tb");
//! assert_eq!(escape_lines("a\u{200f}\nb\u{feff}"), "a\\u{200f}\nb\\u{feff}");
//! assert_eq!(one_line(" a\r\n\tb\u{2066}c\u{200b}"), "a b c");
//! ```

/// Whether it is a control other than the tab, a mark that reorders or breaks the line, or one
/// that hides unseen.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() && c != '\t'
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// On one line, with each unsafe character spelled out as in a Rust string.
pub fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// As [`escape`], but its line feeds stay.
pub fn escape_lines(text: &str) -> String {
    text.split('\n').map(escape).collect::<Vec<_>>().join("\n")
}

/// As prose on one line: each run of unsafe characters and tabs is one space.
pub fn one_line(text: &str) -> String {
    let parts = text.split(|c| is_unsafe(c) || c == '\t').map(str::trim);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}
