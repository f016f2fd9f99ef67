//! The keys and types of a JSON value. The tests of stored formats compare a fresh output's with a
//! released sample's, since keys may only be added. No part of the product depends on this crate.
//!
//! ```
//! use json_shape::Layout;
//!
//! let value = serde_json::json!({ "rows": [{ "n": 1, "by": { "x": 0.5 }, "extra": [null] }] });
//! let lines = Layout { maps: &["by"], opaque: &["extra"] }.shape(&value);
//! assert_eq!(Vec::from_iter(lines), [
//!     ".rows: array",
//!     ".rows[].by.*: fraction",
//!     ".rows[].by: object",
//!     ".rows[].extra: any",
//!     ".rows[].n: integer",
//!     ".rows[]: object",
//!     ": object",
//! ]);
//! ```

use std::collections::BTreeSet;

use serde_json::Value;

/// The keys of a format whose values are not records.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// Objects whose keys are data. Each of those is written `*`.
    pub maps: &'static [&'static str],
    /// Values of which nothing is promised.
    pub opaque: &'static [&'static str],
}

impl Layout {
    /// A line `PATH: TYPE` for `value` and for all that is in it.
    pub fn shape(self, value: &Value) -> BTreeSet<String> {
        let mut lines = BTreeSet::new();
        self.walk("", value, &mut lines);
        lines
    }

    fn walk(self, path: &str, value: &Value, lines: &mut BTreeSet<String>) {
        let is_in = |keys: &[&str]| keys.iter().any(|key| path.ends_with(&format!(".{key}")));
        let kind = match value {
            _ if is_in(self.opaque) => "any",
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "fraction",
            Value::Number(_) => "integer",
            Value::String(_) => "string",
            Value::Array(items) => {
                items.iter().for_each(|item| self.walk(&format!("{path}[]"), item, lines));
                "array"
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    let key = if is_in(self.maps) { "*" } else { key };
                    self.walk(&format!("{path}.{key}"), field, lines);
                }
                "object"
            }
        };
        lines.insert(format!("{path}: {kind}"));
    }
}
