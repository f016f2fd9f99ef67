//! From text to tokens.

use std::sync::Arc;

use crate::Diagnostic;
use crate::source::{Extent, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    Open,
    Close,
    Integer(i128),
    Name,
    Text,
}

/// The tokens of a source. After an error it goes on with the next token.
pub(crate) struct Lexer<'a> {
    source: &'a Arc<Source>,
    at: usize,
    /// How many parentheses are open.
    depth: usize,
}

fn starts_name(c: char) -> bool {
    c.is_ascii_alphabetic() || "_=<>+-*/%&|^!~".contains(c)
}

fn continues_name(c: char) -> bool {
    starts_name(c) || c.is_ascii_digit() || c == '.'
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

/// Whether some editor or tool ends a line at `c`, though it is no line end here.
fn may_end_a_line(c: char) -> bool {
    matches!(c, '\0' | '\u{b}' | '\u{c}' | '\u{1c}'..='\u{1e}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The first such character in a comment that has what may be code after it, and its offset.
/// Between forms only parentheses can make code; within one, any word can.
fn hidden_line_break(comment: &str, in_a_form: bool) -> Option<(usize, char)> {
    comment.char_indices().filter(|(_, c)| may_end_a_line(*c)).find(|(at, c)| {
        let after = comment[at + c.len_utf8()..].split(|c| c == ';' || may_end_a_line(c));
        after.take(1).any(|text| text.contains(['(', ')']) || in_a_form && !text.trim().is_empty())
    })
}

/// The length of the first character of `text` and of those after it that pass `test`.
fn run(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.char_indices().skip(1).find(|(_, c)| !test(*c)).map_or(text.len(), |(at, _)| at)
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(source: &'a Arc<Source>) -> Self {
        Self { source, at: 0, depth: 0 }
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Extent, Result<Token, Diagnostic>);

    fn next(&mut self) -> Option<Self::Item> {
        let text = self.source.text();
        let mut rest = text[self.at..].trim_start_matches(is_space);
        while rest.starts_with(';') {
            let (comment, after) = rest.split_at(run(rest, |c| c != '\n'));
            if let Some((offset, c)) = hidden_line_break(comment, self.depth > 0) {
                let start = text.len() - rest.len() + offset;
                let extent = Extent { start: start as u32, end: (start + c.len_utf8()) as u32 };
                self.at = text.len() - after.len();
                let message = format!(
                    "U+{:04X} does not end a line, so what follows it is still in the comment; \
                     use a line feed, or remove it",
                    u32::from(c)
                );
                return Some((extent, Err(Diagnostic::new(self.source.span(extent), message))));
            }
            rest = after.trim_start_matches(is_space);
        }
        let is_integer =
            rest.strip_prefix('-').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit());
        let (length, token) = match rest.chars().next()? {
            '(' => (1, Ok(Token::Open)),
            ')' => (1, Ok(Token::Close)),
            '"' => match rest[1..].find('"') {
                Some(inside) => (inside + 2, Ok(Token::Text)),
                None => (rest.len(), Err("this string is never closed".to_owned())),
            },
            _ if is_integer => {
                let length = run(rest, |c| c.is_ascii_alphanumeric() || c == '_');
                (length, integer(&rest[..length]).map(Token::Integer).map_err(str::to_owned))
            }
            c if starts_name(c) => (run(rest, continues_name), Ok(Token::Name)),
            c => (
                run(rest, |c| !is_space(c) && !"();\"".contains(c)),
                Err(format!("{c:?} cannot appear outside a comment or a string")),
            ),
        };
        match token {
            Ok(Token::Open) => self.depth += 1,
            Ok(Token::Close) => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        let start = text.len() - rest.len();
        self.at = start + length;
        let extent = Extent { start: start as u32, end: self.at as u32 };
        Some((extent, token.map_err(|message| Diagnostic::new(self.source.span(extent), message))))
    }
}

fn integer(token: &str) -> Result<i128, &'static str> {
    let unsigned = token.strip_prefix('-');
    let digits = unsigned.unwrap_or(token).replace('_', "");
    let (digits, radix) = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(hex) => (hex, 16),
        None => (digits.as_str(), 10),
    };
    if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
        return Err("this is neither a decimal nor a hexadecimal integer");
    }
    let magnitude = i128::from_str_radix(digits, radix)
        .map_err(|_| "the magnitude of an integer must be below 2^127")?;
    Ok(if unsigned.is_some() { -magnitude } else { magnitude })
}
