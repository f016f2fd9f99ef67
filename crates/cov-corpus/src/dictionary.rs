//! The dictionaries of libFuzzer and AFL++.

use std::collections::HashSet;
use std::path::Path;

use storage::{FileError, check_size, malformed, unread};

/// Byte strings that mean something to a subject: its keywords and magic numbers.
///
/// A file has one token a line: `"value"`, `name="value"` or `name@level="value"`, with the
/// escapes `\\`, `\"` and `\xNN`. A line that starts with `#` is a comment. As in libFuzzer, names
/// and levels are ignored, and a token runs from a line's first quote to its last.
///
/// ```
/// let text = "# Images\nmagic=\"\\x89PNG\"\n\"IEND\"\n";
/// let dictionary = cov_corpus::Dictionary::parse("png.dict", text.as_bytes())?;
/// assert_eq!(dictionary.tokens(), [b"\x89PNG", b"IEND"]);
/// # Ok::<(), cov_corpus::FileError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dictionary {
    tokens: Vec<Vec<u8>>,
}

impl Dictionary {
    /// Dictionaries in use have some kilobytes; a file past this is some other file.
    pub const MAX_FILE_BYTES: u64 = 16 << 20;

    /// Reads a dictionary file.
    pub fn read(path: impl AsRef<Path>) -> Result<Dictionary, FileError> {
        let (path, limit) = (path.as_ref(), Dictionary::MAX_FILE_BYTES);
        Dictionary::parse(path, &storage::read(path, limit).map_err(unread(path, limit))?)
    }

    /// Reads the contents of a dictionary file. Errors call it `name`.
    pub fn parse(name: impl AsRef<Path>, text: &[u8]) -> Result<Dictionary, FileError> {
        let name = name.as_ref();
        check_size(name, text.len(), Dictionary::MAX_FILE_BYTES, "bytes")?;
        // A token or a comment need not be UTF-8.
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let lines = text
            .split(|&byte| byte == b'\n')
            .flat_map(|line| line.trim_ascii_end().split(|&byte| byte == b'\r'));
        (1..)
            .zip(lines.map(<[u8]>::trim_ascii))
            .filter(|(_, entry)| !entry.is_empty() && !entry.starts_with(b"#"))
            .map(|(line, entry)| token(entry).map_err(|cause| malformed(name, line, cause)))
            .collect()
    }

    /// The tokens in the order given, each once, and none empty.
    pub fn tokens(&self) -> &[Vec<u8>] {
        &self.tokens
    }
}

impl<T: Into<Vec<u8>>> FromIterator<T> for Dictionary {
    fn from_iter<I: IntoIterator<Item = T>>(tokens: I) -> Dictionary {
        let mut seen = HashSet::new();
        let is_new = |token: &Vec<u8>| !token.is_empty() && seen.insert(token.clone());
        Dictionary { tokens: tokens.into_iter().map(Into::into).filter(is_new).collect() }
    }
}

fn token(entry: &[u8]) -> Result<Vec<u8>, String> {
    let Some(opening) = entry.iter().position(|&byte| byte == b'"') else {
        return Err("expected a token in double quotes, as in name=\"value\"".into());
    };
    let Some(mut rest) = entry[opening + 1..].strip_suffix(b"\"") else {
        return Err("the line must end with the token's closing quote".into());
    };
    let mut token = Vec::new();
    loop {
        let byte;
        (byte, rest) = match rest {
            [] => return Ok(token),
            [b'\\', escaped @ (b'\\' | b'"'), rest @ ..] => (*escaped, rest),
            [b'\\', b'x', rest @ ..] => {
                let value = rest.get(..2).and_then(|digits| hex::decode(digits).ok());
                (value.ok_or("`\\x` needs two hexadecimal digits")?[0], &rest[2..])
            }
            [b'\\'] => return Err("the closing quote is escaped; a backslash is `\\\\`".into()),
            [b'\\', other, ..] => {
                let other = other.escape_ascii();
                return Err(format!("`\\{other}` is no escape: use `\\\\`, `\\\"` or `\\xNN`"));
            }
            [plain, rest @ ..] => (*plain, rest),
        };
        token.push(byte);
    }
}
