//! The tokens of the Zig that t27c prints.

const PAIRS: &[&str] = &[
    "==", "!=", "<=", ">=", "<<", ">>", "+%", "-%", "*%", "**", "..", "=>", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=",
];

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) offset: usize,
    pub(super) text: &'a str,
}

/// All but white space and comments.
pub(super) fn tokens(zig: &str) -> Vec<Token<'_>> {
    let mut found = Vec::new();
    let mut rest = zig.trim_start();
    while !rest.is_empty() {
        let (text, after) = rest.split_at(length(rest));
        if !text.starts_with("//") {
            found.push(Token { offset: zig.len() - rest.len(), text });
        }
        rest = after.trim_start();
    }
    found
}

/// The length of the token or comment that starts `text`, which is not empty.
fn length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let in_word = |at: usize| bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_';
    let end = |goes_on: &dyn Fn(usize) -> bool| {
        (1..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len())
    };
    match bytes[0] {
        b'/' if text.starts_with("//") => end(&|at| bytes[at] != b'\n'),
        b'"' => {
            let mut escaped = false;
            let close = bytes[1..].iter().position(|&byte| {
                let closes = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                closes
            });
            close.map_or(bytes.len(), |at| at + 2)
        }
        b'\'' if bytes.get(2) == Some(&b'\'') => 3,
        b'0'..=b'9' => end(&|at| match bytes[at] {
            b'.' => bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
            b'-' | b'+' => bytes[at - 1] == b'e',
            _ => in_word(at),
        }),
        first if first == b'@' || in_word(0) => end(&in_word),
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => 2,
        _ => text.chars().next().map_or(1, char::len_utf8),
    }
}
