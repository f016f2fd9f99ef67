//! Wording, and keeping a text that came from a user or a tool from being taken for anything but text.

pub(crate) use safe_text::one_line;

/// `1 case`, `2 cases`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As many as fit in a sentence, and the number of the rest.
pub(crate) fn first_few(items: impl IntoIterator<Item = impl ToString>) -> String {
    const NAMED: usize = 5;
    let mut items = items.into_iter().map(|item| item.to_string());
    let named = items.by_ref().take(NAMED).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// A Markdown code span.
pub(crate) fn code_span(text: &str) -> String {
    let (text, fence) = (one_line(text), fence(text, 1));
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A Markdown code block.
pub(crate) fn code_block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

/// Markdown prose in which only `code spans` keep their meaning.
pub(crate) fn prose(text: &str) -> String {
    let text = one_line(text);
    let parts: Vec<&str> = text.split('`').collect();
    let mut out = String::new();
    for (index, part) in parts.iter().enumerate() {
        let quoted = index % 2 == 1;
        // Backticks side by side would pair up in another way than they were split.
        let apart = index + 2 >= parts.len() || !parts[index + 1].is_empty();
        if quoted && index + 1 < parts.len() && !part.is_empty() && apart {
            out += &format!("`{part}`");
            continue;
        }
        if quoted {
            out += "\\`";
        }
        for c in part.chars() {
            if "\\*_[]<>&#|~!@$".contains(c) {
                out.push('\\');
            }
            out.push(c);
            // A backslash does not keep a forge from reading a mention or a reference.
            if "@#".contains(c) {
                out += "&#8203;";
            }
        }
        if quoted && index + 1 < parts.len() {
            out += "\\`";
        }
    }
    out
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(prose("`a * b` is <b>*x*</b>"), r"`a * b` is \<b\>\*x\*\</b\>");
        assert_eq!(prose("one ` [tick](x)"), r"one \` \[tick\](x)");
        assert_eq!(prose("`a``<i>`"), r"\`a\``<i>`");
        assert_eq!(code_span("a `b`\n\u{1b}\u{202e}c"), "`` a `b` c ``");
        assert_eq!(code_block("", "```\n# x\n"), "````\n```\n# x\n````\n");
    }
}
