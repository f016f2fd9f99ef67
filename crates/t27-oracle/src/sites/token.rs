//! Cutting t27, or what t27c prints, into words and single marks.

use t27_lang::Line;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) offset: usize,
    pub(super) line: Line,
}

impl Token<'_> {
    pub(super) fn end(&self) -> usize {
        self.offset + self.text.len()
    }

    pub(super) fn is_word(&self) -> bool {
        self.text.starts_with(is_word)
    }
}

/// The tokens of any text, without its comments. A string is one token.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    cut(text, false)
}

/// The same for t27, in which a `#` starts a comment too.
pub(super) fn t27_tokens(source: &str) -> Vec<Token<'_>> {
    cut(source, true)
}

fn cut(text: &str, is_t27: bool) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let (mut offset, mut line) = (0, 1);
    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        let (length, counts) = match first {
            _ if rest.starts_with("//") => (rest.find('\n'), false),
            '#' if is_t27 => (rest.find('\n'), false),
            _ if rest.starts_with("/*") => (rest.find("*/").map(|end| end + 2), false),
            ';' if rest.starts_with("; ") && (offset == 0 || text[..offset].ends_with('\n')) => {
                (rest.find('\n'), false)
            }
            '\'' if matches!(rest.as_bytes(), [_, b'\\', _, b'\'', ..]) => (Some(4), true),
            '\'' if matches!(rest.as_bytes(), [_, mark, b'\'', ..] if mark.is_ascii_punctuation()) => {
                (Some(3), true)
            }
            '"' => (string_length(rest), true),
            _ if is_word(first) => (rest.find(|c| !is_word(c)), true),
            _ => (Some(first.len_utf8()), !first.is_whitespace()),
        };
        let text = &rest[..length.unwrap_or(rest.len())];
        if counts {
            tokens.push(Token { text, offset, line: Line(line) });
        }
        offset += text.len();
        line += text.matches('\n').count() as u32;
    }
    tokens
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '@'
}

fn string_length(text: &str) -> Option<usize> {
    let mut escaped = true;
    let end = text.find(|c| {
        let closes = c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    });
    end.map(|end| end + 1)
}

/// What a statement keeps through translation: its names, its numbers, and `+ - *`.
pub(super) fn key_tokens<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let is_type = |word: &str| {
        let bits = word.strip_prefix(['u', 'i', 'f']);
        bits.is_some_and(|bits| ["8", "16", "32", "64", "size"].contains(&bits))
    };
    let kept = |word: &&str| match *word {
        // An `assert` is printed as an `if`, and must not read as one.
        "+" | "-" | "*" | "@panic" => true,
        "as" | "const" | "var" | "else" => false,
        _ => word.starts_with(|c| is_word(c) && c != '@') && !is_type(word),
    };
    tokens.iter().map(|token| token.text).filter(kept).collect()
}
