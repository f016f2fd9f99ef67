//! Families: one row for many forms.
//!
//! A family is a table of columns of one length, which are read side by side. A row takes every
//! choice of one line from each of its families, and writes the values in for `{NAME}`.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::{MAX_FORMS, MAX_TEXT, Source};
use crate::Error;

/// A value may name other columns. This many replacements in one text means that one names itself.
const MAX_REPLACEMENTS: usize = 256;

pub(super) type Columns = BTreeMap<String, Vec<Cell>>;

#[derive(Deserialize)]
#[serde(untagged, expecting = "a column holds strings and integers")]
pub(super) enum Cell {
    Text(String),
    Number(i64),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected the name of a family, or a table of lists of strings and integers"
)]
pub(super) enum Family {
    Named(String),
    Own(Columns),
}

/// One choice of a line from each family of a row.
#[derive(Clone, Default)]
pub(super) struct Instance<'a>(Vec<(&'a str, &'a Cell)>);

/// Each choice, if there are no more than `room`.
pub(super) fn instances<'a>(
    source: &Source,
    families: &'a [Spanned<Family>],
    named: &'a BTreeMap<String, Spanned<Columns>>,
    room: usize,
) -> Result<Vec<Instance<'a>>, Error> {
    /// More than a row can put to use, and few enough to copy for each form.
    const MAX_COLUMNS: usize = 32;
    let mut instances = vec![Instance::default()];
    for family in families {
        let (columns, span) = match family.get_ref() {
            Family::Own(columns) => (columns, family.span()),
            Family::Named(name) => {
                let missing = || source.error(family, format!("`[families]` has no `{name}`"));
                named.get(name).map(|it| (it.get_ref(), it.span())).ok_or_else(missing)?
            }
        };
        let lines = columns.values().next().map_or(0, Vec::len);
        if lines == 0 || columns.values().any(|column| column.len() != lines) {
            return Err(source.place(span).error("a family's columns have one length, above 0"));
        }
        if let Some(name) = columns.keys().find(|name| !is_column(name)) {
            return Err(source.place(span).error(format!("`{name}` is no name in capitals")));
        }
        if let Some((name, _)) = instances[0].0.iter().find(|it| columns.contains_key(it.0)) {
            return Err(source.error(family, format!("the row has the column `{name}` twice")));
        }
        if instances[0].0.len() + columns.len() > MAX_COLUMNS {
            return Err(source.error(family, format!("a row has at most {MAX_COLUMNS} columns")));
        }
        if instances.len() * lines > room {
            return Err(source.error(family, too_many_forms()));
        }
        let with = |earlier: &Instance<'a>, line: usize| {
            let own = columns.iter().map(|(name, cells)| (name.as_str(), &cells[line]));
            Instance(earlier.0.iter().copied().chain(own).collect())
        };
        instances = instances.iter().flat_map(|it| (0..lines).map(|at| with(it, at))).collect();
    }
    Ok(instances)
}

pub(super) fn too_many_forms() -> String {
    format!("this is past the limit of {MAX_FORMS} forms")
}

fn is_column(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'))
}

impl Instance<'_> {
    /// `text` with this choice written in.
    pub(super) fn fill(&self, text: &str) -> Result<String, String> {
        let mut text = text.to_owned();
        for _ in 0..MAX_REPLACEMENTS {
            if text.len() > MAX_TEXT {
                return Err(format!("this is past the limit of {MAX_TEXT} bytes"));
            }
            let mut named = text.match_indices('{').filter_map(|(at, _)| {
                Some((at, text[at + 1..].split_once('}').filter(|it| is_column(it.0))?.0))
            });
            let Some((at, name)) = named.next() else { return Ok(text) };
            let value = match self.0.iter().find(|it| it.0 == name) {
                Some((_, Cell::Text(value))) => value.clone(),
                Some((_, Cell::Number(value))) => value.to_string(),
                None => return Err(format!("the row's `for` has no column `{name}`")),
            };
            text.replace_range(at..at + name.len() + 2, &value);
        }
        Err("a column's value names that column".into())
    }
}
