//! Cutting a source into tokens.

use super::prose::is_check;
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
    /// A character that t27 has no use for.
    Stray,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: TokenKind,
    pub(super) text: &'a str,
    pub(super) position: Position,
    /// Bytes from the start of its line.
    pub(super) column: usize,
    /// Whether no token is before it on its line.
    pub(super) starts_line: bool,
    /// The kinds of comment between it and the token before.
    pub(super) comments: Constructs,
}

/// Symbols of two characters. They are tried before those of one.
const PAIRS: &[&str] = &[
    "->", "=>", "::", "..", "==", "!=", "<=", ">=", "<<", ">>", "+%", "-%", "*%", "+=", "-=", "*=",
    "/=", "%=", "&=", "|=", "^=", "&&", "||", "**", "++",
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

/// The length of the quoted text at the start of `rest`, if it is closed.
fn quoted_length(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\\' => at += 2,
            b'\n' if rest[0] == b'\'' => return None,
            byte if byte == rest[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The tokens of `source`. The last one is `End`.
pub(super) fn tokens(source: &str) -> Result<Vec<Token<'_>>> {
    let mut found = Vec::with_capacity(source.len() / 3);
    let mut rest = source.strip_prefix('\u{feff}').unwrap_or(source);
    let (mut line, mut comments) = (Line(1), Constructs::default());
    let (mut line_start, mut starts_line) = (source.len() - rest.len(), true);
    loop {
        let position = Position { line, offset: source.len() - rest.len() };
        let column = position.offset - line_start;
        let bytes = rest.as_bytes();
        let (kind, length) = match bytes {
            [] => {
                // The end is shown just after the last token, not on a line that does not exist.
                let position = found.last().map_or(position, |last: &Token<'_>| Position {
                    offset: last.position.offset + last.text.len(),
                    ..last.position
                });
                found.push(Token {
                    kind: TokenKind::End,
                    text: "",
                    position,
                    column: 0,
                    starts_line: true,
                    comments,
                });
                return Ok(found);
            }
            [byte, ..] if byte.is_ascii_whitespace() => (None, 1),
            [b'#', b'[', ..]
                if rest
                    .lines()
                    .next()
                    .and_then(|it| it.split_once(']'))
                    .is_some_and(|it| is_check(it.1)) =>
            {
                let message =
                    "t27c skips the rest of a line after `#`; start a new line, or write `//`";
                return Err(Error::hidden(position, message));
            }
            [b'/', b'/', ..] | [b'#', ..] => (None, rest.find('\n').unwrap_or(rest.len())),
            [b';', b' ' | b'\t', ..] if column == 0 => {
                match rest.split('\n').next().unwrap_or(rest) {
                    comment if is_check(comment) => {
                        let message =
                            "t27c skips a line that starts with `; `; write `//` if that is meant";
                        return Err(Error::hidden(position, message));
                    }
                    comment => (None, comment.len()),
                }
            }
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                // t27c nests comments and C does not, so each would end this one elsewhere.
                Some(end) if rest[2..end + 3].contains("/*") => {
                    return Err(Error::unsupported(position, "`/*` inside a comment"));
                }
                Some(end) => (None, end + 4),
                None => return Err(Error::hidden(position, "this comment is never closed")),
            },
            [quote @ (b'"' | b'\''), ..] => match quoted_length(bytes) {
                Some(length) if *quote == b'"' => (Some(TokenKind::Text), length),
                Some(length) => (Some(TokenKind::Number), length),
                None => return Err(Error::syntax(position, "this quote is never closed")),
            },
            [b'0'..=b'9', ..] => (Some(TokenKind::Number), number_length(bytes)),
            [byte, ..] if is_word_byte(*byte) => {
                (Some(TokenKind::Word), bytes.iter().take_while(|b| is_word_byte(**b)).count())
            }
            [a, b, ..] if PAIRS.iter().any(|pair| pair.as_bytes() == [*a, *b]) => {
                (Some(TokenKind::Symbol), 2)
            }
            [byte, ..] if SINGLES.contains(byte) => (Some(TokenKind::Symbol), 1),
            _ => (Some(TokenKind::Stray), rest.ceil_char_boundary(1)),
        };
        let (text, after) = rest.split_at(length);
        if let Some(last) = text.rfind('\n') {
            line.0 += text.bytes().filter(|byte| *byte == b'\n').count() as u32;
            line_start = position.offset + last + 1;
            starts_line |= kind.is_none();
        }
        match kind {
            Some(kind) => {
                let (starts_line, comments) =
                    (std::mem::take(&mut starts_line), std::mem::take(&mut comments));
                found.push(Token { kind, text, position, column, starts_line, comments });
            }
            None => {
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
