//! Reading a file that may be of any size, and text as editors save it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// Reads at most `limit` bytes. A longer file is an error of kind [`ErrorKind::FileTooLarge`].
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || {
        let cause = format!("it is larger than the limit of {limit} bytes");
        io::Error::new(ErrorKind::FileTooLarge, cause)
    };
    let file = File::open(path)?;
    if file.metadata()?.len() > limit {
        return Err(too_large());
    }
    // A pipe has no length to ask for.
    let mut bytes = Vec::new();
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads UTF-8 text of at most `limit` bytes, in its [`clean`] form.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let bytes = read(path, limit)?;
    str::from_utf8(&bytes).map(clean).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
        io::Error::new(ErrorKind::InvalidData, format!("line {line}: it is not UTF-8 text"))
    })
}

/// The text without a byte-order mark, with each line ended by one line feed.
pub fn clean(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    text.lines().flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_exact_and_binds_a_file_without_an_end() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "four").unwrap();
        assert_eq!(read(file.path(), 4).unwrap(), b"four");
        assert_eq!(read(file.path(), 3).unwrap_err().kind(), ErrorKind::FileTooLarge);
        assert_eq!(read(Path::new("/dev/zero"), 3).unwrap_err().kind(), ErrorKind::FileTooLarge);
    }

    #[test]
    fn bytes_that_are_no_text_are_refused_by_their_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, b"one\r\ntw\xff\n").unwrap();
        let error = read_text(file.path(), 100).unwrap_err();
        assert_eq!(error.to_string(), "line 2: it is not UTF-8 text");
    }
}
