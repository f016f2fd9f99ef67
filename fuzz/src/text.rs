//! The promise that every reader of text makes.

use std::fmt::{Debug, Display};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Reads `bytes`. If they are a clean text, then the same text with a byte-order mark, with CRLF
/// and without its final newline must give an equal result, or be refused likewise.
pub fn read_every_way<T: Debug + PartialEq, E: Display>(
    bytes: &[u8],
    read: impl Fn(&[u8]) -> Result<T, E>,
) -> Option<T> {
    let read = |bytes: &[u8]| read(bytes).map_err(|error| error.to_string());
    let result = read(bytes);
    let is_clean = |text: &&str| !text.contains('\r') && !text.starts_with(BYTE_ORDER_MARK);
    if let Some(text) = str::from_utf8(bytes).ok().filter(is_clean) {
        let lines = text.strip_suffix('\n').unwrap_or(text).replace('\n', "\r\n");
        let other = read(format!("{BYTE_ORDER_MARK}{lines}").as_bytes());
        assert!(result.as_ref().ok() == other.as_ref().ok(), "{result:?} became {other:?}");
    }
    result.ok()
}
