//! Warnings: what rules may do, and their author may not have meant.

use std::collections::BTreeMap;

use crate::error::quoted;
use crate::{Diagnostic, Model, Rule, Sort};

/// How one rule uses its model, for [`warnings`].
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Each entry and parameter without a sort that the rule itself gives a term, and its sort.
    pub(crate) arguments: Vec<((usize, usize), Sort)>,
    /// Where an operation has too many variables to learn whether they could have other widths.
    pub(crate) unchecked_widths: Option<Diagnostic>,
}

/// The warnings about rules that share `model`, each with its [`usage`](crate::Elaborated::usage).
pub fn warnings<'a>(
    model: &Model,
    rules: impl IntoIterator<Item = (&'a Rule, &'a Usage)>,
) -> Vec<Diagnostic> {
    let (mut found, mut first, mut mixed) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for (rule, usage) in rules {
        if let Some(variable) = rule.variables.iter().find(|variable| variable.is_assumed) {
            let name = quoted(rule.source.slice(variable.name));
            let message = format!("no suffix gives {name} a sort, so it is taken for i64");
            found.push(Diagnostic::new(rule.source.span(variable.name), message));
        }
        found.extend(usage.unchecked_widths.clone());
        for &(parameter, sort) in &usage.arguments {
            let earlier = *first.entry(parameter).or_insert(sort);
            if earlier != sort {
                mixed.entry(parameter.0).or_insert([earlier.min(sort), earlier.max(sort)]);
            }
        }
    }
    let mut entries: Vec<_> = model.entries().filter(|it| mixed.contains_key(&it.id)).collect();
    entries.sort_by_key(|entry| entry.id);
    found.extend(entries.into_iter().map(|entry| {
        let (name, [a, b]) = (quoted(&entry.name), mixed[&entry.id]);
        let message =
            format!("{name} is used at both {a} and {b}: give its parameters a sort, or `any`");
        Diagnostic::new(entry.source.span(entry.head), message)
    }));
    found
}
