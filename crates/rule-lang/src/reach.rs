//! Rules that can never be tried.

use rustc_hash::FxHashMap;

use crate::error::Diagnostics;
use crate::{Diagnostic, Rule};

/// Refuses each rule whose pattern, up to the names of its variables, is that of an earlier
/// rule without a guard.
pub(crate) fn check(rules: &[Rule], errors: &mut Diagnostics) {
    let mut unguarded: FxHashMap<String, &Rule> = FxHashMap::default();
    for rule in rules {
        let mut renamed = String::new();
        rule.pattern.print(&rule.source, &|index, _| format!("${index}"), &mut renamed);
        if let Some(earlier) = unguarded.get(&renamed) {
            let message = "this rule is unreachable: an earlier one has its pattern and no guard";
            errors.push(
                Diagnostic::new(rule.span(), message).with_note(earlier.span(), "the earlier rule"),
            );
        } else if rule.guard.is_none() {
            unguarded.insert(renamed, rule);
        }
    }
}
