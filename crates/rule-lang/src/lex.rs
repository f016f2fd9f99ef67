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

/// The length of the first character of `text` and of those after it that pass `test`.
fn run(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.char_indices().skip(1).find(|(_, c)| !test(*c)).map_or(text.len(), |(at, _)| at)
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(source: &'a Arc<Source>) -> Self {
        Self { source, at: 0 }
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Extent, Result<Token, Diagnostic>);

    fn next(&mut self) -> Option<Self::Item> {
        let text = self.source.text();
        let mut rest = text[self.at..].trim_start_matches(is_space);
        while rest.starts_with(';') {
            rest = rest[run(rest, |c| c != '\n')..].trim_start_matches(is_space);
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
        let start = text.len() - rest.len();
        self.at = start + length;
        let extent = Extent { start: start as u32, end: self.at as u32 };
        Some((extent, token.map_err(|message| self.source.error(extent, message))))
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
