//! A report in a JSON file that other programs may keep keys of their own in.

use std::path::Path;

use serde_json::{Map, Value};

use super::{FORMAT, Report};
use crate::error::{Error, Result};
use crate::files;

const KEY: &str = "fuzz";

impl Report {
    /// Reads the report in a `latest.json`.
    pub fn read(path: &Path) -> Result<Self> {
        let Some(report) = top_level(path)?.remove(KEY) else {
            return Err(Error::content(path, format!("it has no key `{KEY}`")));
        };
        let format = &report["format"];
        if *format != FORMAT {
            let cause = format!("`{KEY}.format` is {format}, and this program reads {FORMAT}");
            return Err(Error::content(path, cause));
        }
        serde_json::from_value(report)
            .map_err(|cause| Error::content(path, format!("`{KEY}`: {cause}")))
    }

    /// Stores the report in one step, and keeps the file's other top-level keys.
    pub fn write(&self, path: &Path) -> Result<()> {
        let mut top = if path.exists() { top_level(path)? } else { Map::new() };
        top.insert(KEY.to_owned(), serde_json::to_value(self).expect("every key is a string"));
        files::write(path, &format!("{:#}\n", Value::Object(top)))
    }
}

/// Finds out before a run, and not after it, that its report has nowhere to go.
pub(crate) fn check_replaceable(path: &Path) -> Result<()> {
    files::check_writable(path)?;
    if path.exists() { top_level(path).map(drop) } else { Ok(()) }
}

fn top_level(path: &Path) -> Result<Map<String, Value>> {
    let text = files::read(path, files::MAX_REPORT_BYTES)?;
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(&text)
        .map_err(|cause| Error::content(path, format!("it is not a JSON object: {cause}")))
}
