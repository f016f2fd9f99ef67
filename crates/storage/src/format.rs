//! JSON that says what it is.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{FileError, FileFlaw, OtherVersion, check_size, check_version, unread};

/// A versioned JSON format. Its files start with the keys `format` and `version`, and nest at most
/// 128 deep.
///
/// ```
/// use std::collections::BTreeMap;
///
/// use storage::Format;
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("scores.json");
/// Format::new("scores", 2, 1024).write(&path, &BTreeMap::from([("best", 7)]))?;
/// let refusal = Format::new("scores", 1, 1024).read::<()>(&path).unwrap_err();
/// assert!(refusal.to_string().ends_with("of version 2, and this release reads version 1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Format {
    name: &'static str,
    version: u32,
    max_bytes: u64,
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Heading {
    format: Option<serde_json::Value>,
    version: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct Headed<'a, T> {
    format: &'static str,
    version: u32,
    #[serde(flatten)]
    body: &'a T,
}

impl Format {
    /// No file larger than `max_bytes` is read, and so none is written.
    pub const fn new(name: &'static str, version: u32, max_bytes: u64) -> Format {
        Format { name, version, max_bytes }
    }

    /// Reads a file. The heading is judged first, since another version may have any shape.
    pub fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<T, FileError> {
        let text = crate::read_text(path, self.max_bytes).map_err(unread(path, self.max_bytes))?;
        self.parse(&text).map_err(|flaw| flaw.at(path))
    }

    fn parse<T: DeserializeOwned>(&self, json: &str) -> Result<T, FileFlaw> {
        let Heading { format, version } = serde_json::from_str(json).map_err(malformed)?;
        let show = |value: Option<serde_json::Value>| {
            value.map_or_else(|| "missing".into(), |value| value.to_string())
        };
        if format != Some(self.name.into()) {
            return Err(FileFlaw::OtherFormat { expected: self.name, found: show(format) });
        }
        check_version(show(version), self.version).map_err(|OtherVersion { found, known }| {
            FileFlaw::UnknownVersion { format: self.name, found, known }
        })?;
        serde_json::from_str(json).map_err(malformed)
    }

    /// Writes a file whole or not at all, making its folder if need be.
    pub fn write<T: Serialize>(&self, path: &Path, body: &T) -> Result<(), FileError> {
        let unwritable = |cause| FileFlaw::Unwritable(cause).at(path);
        let headed = Headed { format: self.name, version: self.version, body };
        let mut json = serde_json::to_vec_pretty(&headed).map_err(|e| unwritable(e.into()))?;
        json.push(b'\n');
        check_size(path, json.len(), self.max_bytes, "bytes")?;
        crate::write(path, json).map_err(unwritable)
    }
}

fn malformed(error: serde_json::Error) -> FileFlaw {
    let (line, column) = (error.line(), error.column());
    let text = error.to_string();
    let cause = text.trim_end_matches(&format!(" at line {line} column {column}"));
    let cause = if error.is_eof() { "the file ends too soon" } else { cause };
    FileFlaw::Malformed { line, cause: cause.into() }
}
