//! A report in a JSON file that other programs may keep keys of their own in.

use std::fmt;
use std::path::Path;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{FORMAT, Report};
use crate::error::{Error, Result};
use crate::files;

const KEY: &str = "fuzz";

/// The top-level keys in their order, each with the text of its value. Parsing a value that is not
/// ours would round its numbers.
type Entries = Vec<(String, String)>;

#[derive(Deserialize)]
struct Stored<T> {
    fuzz: T,
}

/// Read first, so that a report of a later format is called that, and nothing else.
#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

impl Report {
    /// Reads the report in a `latest.json`.
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read(path, files::MAX_REPORT_BYTES)?;
        let wrong = |cause| Error::content(path, format!("not a report: {cause}"));
        let Stored { fuzz: Versioned { format } } = serde_json::from_str(&text).map_err(wrong)?;
        storage::check_version(format, FORMAT).map_err(|other| Error::content(path, other))?;
        Ok(serde_json::from_str::<Stored<Self>>(&text).map_err(wrong)?.fuzz)
    }

    /// Stores the report in one step, and keeps the file's other top-level keys.
    pub fn write(&self, path: &Path) -> Result<()> {
        let mut top = top_level(path)?;
        let own = serde_json::to_string_pretty(self)
            .map_err(|cause| Error::io("write", path)(cause.into()))?;
        let place = top.iter().position(|(key, _)| key == KEY).unwrap_or(top.len());
        top.retain(|(key, _)| key != KEY);
        top.insert(place, (KEY.to_owned(), own.replace('\n', "\n  ")));
        let entry = |(key, text): (String, String)| format!("  {}: {text}", Value::String(key));
        let entries: Vec<_> = top.into_iter().map(entry).collect();
        files::write(path, &format!("{{\n{}\n}}\n", entries.join(",\n")))
    }
}

/// Finds out before a run, and not after it, that its report has nowhere to go.
pub(crate) fn check_replaceable(path: &Path) -> Result<()> {
    storage::check_writable(path).map_err(Error::io("write", path))?;
    top_level(path).map(drop)
}

fn top_level(path: &Path) -> Result<Entries> {
    // A pipe has no keys to keep, and to read it would be to wait for ourselves.
    if !path.is_file() {
        return Ok(Entries::new());
    }
    let text = files::read(path, files::MAX_REPORT_BYTES)?;
    if text.trim().is_empty() {
        return Ok(Entries::new());
    }
    let mut json = serde_json::Deserializer::from_str(&text);
    json.deserialize_map(RawEntries)
        .and_then(|entries| json.end().map(|()| entries))
        .map_err(|cause| Error::content(path, format!("it is not a JSON object: {cause}")))
}

struct RawEntries;

impl<'de> Visitor<'de> for RawEntries {
    type Value = Entries;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Entries, A::Error> {
        let mut entries = Entries::new();
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            entries.push((key, value.get().to_owned()));
        }
        Ok(entries)
    }
}
