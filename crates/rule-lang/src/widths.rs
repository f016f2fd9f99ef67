//! `(widths (N 8 16) ... FORM...)`: rules or model entries that are written once for several widths.
//!
//! Each form is copied for each column of numbers before it is read, so no later stage knows of
//! this one, and each copy is checked as if it had been written out.

use std::sync::Arc;

use crate::builtin::Builtin;
use crate::error::Diagnostics;
use crate::form::{Form, FormKind, read_forms};
use crate::limits::MAX_COPIED_FORMS;
use crate::source::Source;
use crate::{Diagnostic, suffix};

const USAGE: &str = "expected `(widths (NAME NUMBER...)... FORM...)`, with each NAME in capitals \
                     and as many numbers for each";

/// A name, and its number in each copy.
type Row<'a> = (&'a str, Vec<i128>);

/// Hands `take` each top-level form, or each copy of it with its numbers, such as `N = 8`.
pub(crate) fn read_instances(
    source: &Arc<Source>,
    errors: &mut Diagnostics,
    mut take: impl FnMut(&Form, Option<String>, &mut Diagnostics),
) {
    let mut copied = 0;
    read_forms(source, errors, |form, errors| {
        let Some(("widths", rest)) = form.split(source) else { return take(form, None, errors) };
        let refusal = |message: &str| Diagnostic::new(source.span(form.extent), message);
        let rows: Vec<_> = rest.iter().map_while(|form| row(form, source)).collect();
        let (forms, copies) = (&rest[rows.len()..], rows.first().map_or(0, |row| row.1.len()));
        let is_repeated = |at: usize| rows[..at].iter().any(|row| row.0 == rows[at].0);
        // Before anything that takes longer than the text is long.
        copied += copies.max(rows.len()) * rows.len() * rest.iter().map(size).sum::<usize>();
        if copied > MAX_COPIED_FORMS {
            let limit = format!("the limit of {MAX_COPIED_FORMS} subterms");
            return errors
                .push(refusal(&format!("the copies that `widths` makes are past {limit}")));
        }
        if copies == 0
            || forms.is_empty()
            || (0..rows.len()).any(|at| rows[at].1.len() != copies || is_repeated(at))
        {
            return errors.push(refusal(USAGE));
        }
        for (form, column) in forms.iter().flat_map(|form| (0..copies).map(move |at| (form, at))) {
            let numbers: Vec<_> = rows.iter().map(|(name, row)| (*name, row[column])).collect();
            let label: Vec<_> = numbers.iter().map(|(name, n)| format!("{name} = {n}")).collect();
            let mut varies = false;
            let copy = copy(form, &numbers, source, &mut varies);
            match column {
                1 if !varies => {
                    let message = "this uses no name of its `widths`, so every copy is the same";
                    errors.push(Diagnostic::new(source.span(form.extent), message));
                }
                2.. if !varies => {}
                _ => take(&copy, Some(label.join(", ")), errors),
            }
        }
    });
}

fn row<'a>(form: &'a Form, source: &'a Source) -> Option<Row<'a>> {
    let (name, numbers) = form.split(source)?;
    let number = |form: &Form| if let FormKind::Integer(n) = form.kind { Some(n) } else { None };
    let numbers = numbers.iter().map(number).collect::<Option<_>>()?;
    name.bytes().all(|byte| byte.is_ascii_uppercase()).then_some((name, numbers))
}

fn size(form: &Form) -> usize {
    match &form.kind {
        FormKind::List(items) => 1 + items.iter().map(size).sum::<usize>(),
        // A long name costs as much as several short ones.
        _ => 1 + form.extent.range().len() / 32,
    }
}

/// Sets `varies` if it replaces a name.
fn copy(form: &Form, numbers: &[(&str, i128)], source: &Source, varies: &mut bool) -> Form {
    let mut number = |word: &str| {
        let row = numbers.iter().find(|(name, _)| *name == word)?;
        *varies = true;
        Some(row.1)
    };
    let kind = match (&form.kind, form.name(source)) {
        (FormKind::List(items), _) => {
            FormKind::List(items.iter().map(|item| copy(item, numbers, source, varies)).collect())
        }
        (_, Some(name)) if let Some(number) = number(name) => FormKind::Integer(number),
        (_, Some(name)) if Builtin::named(name).is_none() && suffix::sort(name).is_none() => {
            let same_case = |a: &u8, b: &u8| a.is_ascii_uppercase() == b.is_ascii_uppercase();
            let runs = name.as_bytes().chunk_by(same_case).map(String::from_utf8_lossy);
            let runs = runs.map(|run| number(&run).map_or(run.into_owned(), |n| n.to_string()));
            FormKind::Name(Some(runs.collect::<String>().into()))
        }
        (other, _) => other.clone(),
    };
    Form { extent: form.extent, kind }
}
