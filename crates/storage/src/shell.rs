//! Naming a file in a command that a person is to paste.

use std::ffi::OsStr;

/// `text` as one word of a shell command, on one line, with nothing that a terminal acts on.
///
/// What cannot be shown, such as a line feed or a byte that is not UTF-8, is spelled in `$'…'`.
/// That takes bash, zsh, or another shell of POSIX 2024; all else works in any `sh`.
///
/// ```
/// assert_eq!(storage::shell_word("out/a.t27"), "out/a.t27");
/// assert_eq!(storage::shell_word("my cases"), "'my cases'");
/// assert_eq!(storage::shell_word("a\nb"), r"$'a\012b'");
/// ```
pub fn shell_word(text: impl AsRef<OsStr>) -> String {
    let bytes = text.as_ref().as_encoded_bytes();
    // A first word with `=` would be an assignment.
    let is_bare = |byte: &u8| {
        byte.is_ascii_alphanumeric()
            || b"_-./,+@".contains(byte)
            || *byte == b'=' && bytes[0] == b'-'
    };
    let is_shown = |c: char| c == ' ' || c.is_ascii_graphic() || c.is_alphanumeric();
    match str::from_utf8(bytes) {
        Ok(text) if !text.is_empty() && bytes.iter().all(is_bare) => text.to_owned(),
        // Printing breaks up `##[`, which commands the GitHub Actions runner.
        Ok(text) if text.chars().all(is_shown) && !text.contains("##[") => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        _ => {
            let spell = |byte: &u8| match is_bare(byte) || *byte == b' ' {
                true => char::from(*byte).to_string(),
                false => format!("\\{byte:03o}"),
            };
            format!("$'{}'", bytes.iter().map(spell).collect::<String>())
        }
    }
}
