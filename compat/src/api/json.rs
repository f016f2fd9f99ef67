//! Reading rustdoc's JSON, in which a missing list or text is an empty one.

use anyhow::Result;
use serde_json::Value;

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The name and the content of an enum's variant.
pub(super) fn tagged(value: &Value) -> (&str, &Value) {
    let entry = value.as_object().and_then(|object| object.iter().next());
    entry.map_or((text(value), &Value::Null), |(name, content)| (name, content))
}

/// The items of a crate that have these ids. A private field has none.
pub(super) fn items<'a>(krate: &'a Value, ids: &'a Value) -> impl Iterator<Item = &'a Value> {
    list(ids).iter().filter_map(|id| krate["index"].get(id.to_string()))
}

pub(super) fn join(parts: impl Iterator<Item = Result<String>>, separator: &str) -> Result<String> {
    Ok(parts.collect::<Result<Vec<_>>>()?.join(separator))
}
