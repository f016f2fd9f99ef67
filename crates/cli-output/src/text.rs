//! Making text fit to print.

use std::fmt::Display;

/// A file's name or a tool's message, kept to the line that it is put on.
pub fn inline(text: impl Display) -> String {
    text.to_string().replace('\n', "\\n")
}

/// `1 rule`, `2 rules`.
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}

/// Whether a terminal would act on it: a control, or a mark that reorders or breaks the line.
pub(crate) fn steers(c: char) -> bool {
    c.is_control() && c != '\t' || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whole lines, with nothing that a terminal or the GitHub Actions runner would act on.
pub(crate) fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len() + 1);
    for line in text.split('\n') {
        // The runner takes `::` at the start of a line, and the older `##[` anywhere in it.
        if line.trim_start().starts_with("::") {
            safe.push('\\');
        }
        for c in line.replace("##[", "##\\[").chars() {
            if steers(c) {
                safe.extend(c.escape_default());
            } else {
                safe.push(c);
            }
        }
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
    fn nothing_commands_the_runner() {
        assert_eq!(harmless("a::b\n ::error::c ##[group]"), "a::b\n\\ ::error::c ##\\[group]\n");
    }
}
