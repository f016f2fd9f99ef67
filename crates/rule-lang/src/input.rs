//! From a file or a string to a [`Source`], unless it is too large or is not UTF-8.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use crate::limits::MAX_FILE_BYTES;
use crate::source::{Extent, Source};
use crate::{Diagnostic, Error};

pub(crate) fn read(path: &Path) -> Result<Arc<Source>, Error> {
    let bytes = storage::read(path, MAX_FILE_BYTES as u64).map_err(|cause| match cause.kind() {
        ErrorKind::FileTooLarge => too_large(path),
        _ => Error::Io { path: path.to_owned(), cause },
    })?;
    let valid = match str::from_utf8(&bytes) {
        Ok(text) => return from_text(path, text),
        Err(error) => String::from_utf8_lossy(&bytes[..error.valid_up_to()]),
    };
    // The text is cut short at the first bad byte, and a stand-in shows where that was.
    let source = Source::new(path, &format!("{valid}?"));
    let start = (source.text().len() - "?\n".len()) as u32;
    Err(Diagnostic::new(source.span(Extent { start, end: start + 1 }), "this is not UTF-8").into())
}

pub(crate) fn from_text(path: &Path, text: &str) -> Result<Arc<Source>, Error> {
    if text.len() > MAX_FILE_BYTES {
        return Err(too_large(path));
    }
    Ok(Source::new(path, text))
}

/// An error about a file whose text cannot be had.
pub(crate) fn whole_file_error(path: &Path, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Source::new(path, "").span(Extent::START), message)
}

fn too_large(path: &Path) -> Error {
    let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    whole_file_error(path, message).into()
}
