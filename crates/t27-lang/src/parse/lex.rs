//! Cutting a source into tokens.

use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::position::{Line, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// An identifier or a keyword.
    Word,
    Number,
    /// Text in double quotes, with the quotes.
    Text,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: TokenKind,
    pub(super) text: &'a str,
    pub(super) position: Position,
    /// The kinds of comment between it and the token before.
    pub(super) comments: Constructs,
}

/// Symbols of two characters. They are tried before those of one.
const PAIRS: &[&str] = &[
    "->", "=>", "::", "..", "==", "!=", "<=", ">=", "<<", ">>", "+%", "-%", "*%", "+=", "-=", "*=",
    "/=", "%=", "&=", "|=", "^=", "&&", "||",
];
const SINGLES: &[u8] = b"(){}[];:,.?!~+-*/%&|^<>=@";

const KEYWORDS: &[&str] = &[
    "and",
    "as",
    "assert",
    "assert_eq",
    "break",
    "const",
    "continue",
    "else",
    "enum",
    "false",
    "fn",
    "for",
    "if",
    "in",
    "module",
    "null",
    "or",
    "pub",
    "return",
    "struct",
    "switch",
    "test",
    "true",
    "var",
    "while",
];

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `text` can be declared as a name.
pub(crate) fn is_identifier(text: &str) -> bool {
    text.bytes().all(is_word_byte)
        && text.bytes().next().is_some_and(|first| !first.is_ascii_digit())
        && KEYWORDS.binary_search(&text).is_err()
}

/// The length of the number at the start of `rest`, malformed or not.
fn number_length(rest: &[u8]) -> usize {
    let hexadecimal = rest.starts_with(b"0x");
    let continues = |at: usize| match rest[at] {
        b'.' => rest.get(at + 1).is_some_and(u8::is_ascii_digit),
        b'+' | b'-' => !hexadecimal && matches!(rest[at - 1], b'e' | b'E'),
        byte => is_word_byte(byte),
    };
    (1..rest.len()).find(|at| !continues(*at)).unwrap_or(rest.len())
}

/// The tokens of `source`. The last one is `End`.
pub(super) fn tokens(source: &str) -> Result<Vec<Token<'_>>> {
    let mut found = Vec::with_capacity(source.len() / 3);
    let mut rest = source.strip_prefix('\u{feff}').unwrap_or(source);
    let (mut line, mut comments) = (Line(1), Constructs::default());
    loop {
        let position = Position { line, offset: source.len() - rest.len() };
        let bytes = rest.as_bytes();
        let (kind, length) = match bytes {
            [] => {
                // The end is shown just after the last token, not on a line that does not exist.
                let position = found.last().map_or(position, |last: &Token<'_>| Position {
                    offset: last.position.offset + last.text.len(),
                    ..last.position
                });
                found.push(Token { kind: TokenKind::End, text: "", position, comments });
                return Ok(found);
            }
            [byte, ..] if byte.is_ascii_whitespace() => (None, 1),
            [b'/', b'/', ..] => (None, rest.find('\n').unwrap_or(rest.len())),
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                // t27c nests comments and C does not, so each would end this one elsewhere.
                Some(end) if rest[2..end + 3].contains("/*") => {
                    return Err(Error::syntax(position, "no rule covers `/*` inside a comment"));
                }
                Some(end) => (None, end + 4),
                None => return Err(Error::syntax(position, "this comment is never closed")),
            },
            [b';', b' ' | b'\t', ..] if source[..position.offset].ends_with('\n') => {
                let message = "no rule covers a line that starts with `; `, which t27c skips";
                return Err(Error::syntax(position, message));
            }
            [b'"', ..] => match rest[1..].find(['"', '\n', '\\']) {
                Some(end) if bytes[end + 1] == b'"' => (Some(TokenKind::Text), end + 2),
                _ => return Err(Error::syntax(position, "expected plain text and a closing `\"`")),
            },
            [b'\'', letter, b'\'', ..] if letter.is_ascii_alphanumeric() => {
                (Some(TokenKind::Number), 3)
            }
            [b'0'..=b'9', ..] => (Some(TokenKind::Number), number_length(bytes)),
            [byte, ..] if is_word_byte(*byte) => {
                (Some(TokenKind::Word), bytes.iter().take_while(|b| is_word_byte(**b)).count())
            }
            [a, b, ..] if PAIRS.iter().any(|pair| pair.as_bytes() == [*a, *b]) => {
                (Some(TokenKind::Symbol), 2)
            }
            [byte, ..] if SINGLES.contains(byte) => (Some(TokenKind::Symbol), 1),
            _ => {
                let character = rest.chars().next().unwrap_or_default();
                return Err(Error::syntax(position, format!("unexpected character {character:?}")));
            }
        };
        let (text, after) = rest.split_at(length);
        match kind {
            Some(kind) => {
                found.push(Token { kind, text, position, comments: std::mem::take(&mut comments) })
            }
            None => {
                line.0 += text.bytes().filter(|byte| *byte == b'\n').count() as u32;
                comments = comments
                    .with(Construct::LineComment, text.starts_with("//"))
                    .with(Construct::BlockComment, text.starts_with("/*"));
            }
        }
        rest = after;
    }
}

#[test]
fn keywords_are_sorted_for_the_binary_search() {
    assert!(KEYWORDS.is_sorted());
}
