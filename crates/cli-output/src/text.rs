//! Making text fit to print.

use std::fmt::Display;

/// A file's name or a tool's message, kept to the line that it is put on. Line breaks, and all
/// else that a terminal would act on, show as escapes.
pub fn inline(text: impl Display) -> String {
    safe_text::escape(&text.to_string())
}

/// `1 rule`, `2 rules`.
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}

/// Whole lines, with nothing that a terminal or the GitHub Actions runner would act on.
pub(crate) fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len() + 1);
    for line in text.split('\n') {
        // The runner takes `::` at the start of a line, and the older `##[` anywhere in it.
        if line.trim_start().starts_with("::") {
            safe.push('\\');
        }
        safe += &inline(line).replace("##[", "##\\[");
        safe.push('\n');
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_moves_the_cursor_or_reorders_the_line() {
        assert_eq!(harmless("a\u{1b}[2J\u{202e}é\r\tb"), "a\\u{1b}[2J\\u{202e}é\\r\tb\n");
    }

    #[test]
    fn a_name_stays_on_its_line_and_hides_nothing() {
        assert_eq!(inline("a\nb\rc\u{200f}\u{feff}"), "a\\nb\\rc\\u{200f}\\u{feff}");
    }

    #[test]
    fn nothing_commands_the_runner() {
        assert_eq!(harmless("a::b\n ::error::c ##[group]"), "a::b\n\\ ::error::c ##\\[group]\n");
    }
}
