//! The `--report` file: the rules that are not proved, and may stay so.
//!
//! An entry names its rule by its text, so it outlives a change of layout, of line or of file. It
//! excuses only the verdict that it gives, at the instances that it gives.

use std::path::Path;

use anyhow::Result;
use cli_output::{counted, inline, line, note};
use isle_rules::Rule;
use serde::{Deserialize, Serialize};
use storage::Format;

use super::account::Account;
use super::verdict::{Outcome, Verdict};

/// Some 30,000 entries, and so far more than anybody reviews.
const FORMAT: Format = Format::new("rucc-verify isle list", 1, 16 << 20);

#[derive(Serialize, Deserialize)]
pub(super) struct List {
    rules: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// For the reader. It is not compared.
    file: String,
    rule: String,
    verdict: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    term: Option<String>,
    /// The types of the pattern at which it is not proved.
    types: String,
}

impl Entry {
    fn of(rule: &Rule, outcome: &Outcome) -> Option<Entry> {
        let open = outcome.instances.iter().filter(|(_, it)| it.verdict > Verdict::Proved);
        let mut types: Vec<_> = open.filter_map(|(types, _)| types.split(',').next()).collect();
        types.dedup();
        outcome.verdict.may_be_listed().then(|| Entry {
            file: rule.file().into(),
            rule: rule.text().into(),
            verdict: outcome.verdict.name().into(),
            term: outcome.term().map(String::from),
            types: types.join(" "),
        })
    }

    fn excuses(&self, other: &Entry) -> bool {
        let has = |ty| self.types.split_whitespace().any(|own| own == ty);
        (&self.rule, &self.verdict, &self.term) == (&other.rule, &other.verdict, &other.term)
            && other.types.split_whitespace().all(has)
    }
}

pub(super) fn read(path: &Path) -> Result<List> {
    Ok(FORMAT.read(path)?)
}

pub(super) fn write(path: &Path, account: &mut Account) -> Result<()> {
    let rules = account.outcomes().filter_map(|(rule, outcome)| Entry::of(rule, outcome));
    let list = List { rules: rules.collect() };
    FORMAT.write(path, &list)?;
    list.excuse(account);
    line(format!("rucc-verify: wrote {}", inline(path.display())));
    Ok(())
}

impl List {
    pub(super) fn has(&self, rule: &Rule, outcome: &Outcome) -> bool {
        Entry::of(rule, outcome).is_some_and(|entry| self.rules.iter().any(|it| it.excuses(&entry)))
    }

    fn excuse(&self, account: &mut Account) {
        for row in &mut account.rows {
            row.is_listed = row.outcome.as_ref().is_some_and(|it| self.has(&row.rule, it));
        }
    }

    /// A rule that has left the list is only worth a warning.
    pub(super) fn check(&self, path: &Path, account: &mut Account) {
        self.excuse(account);
        let now: Vec<_> = account.outcomes().filter_map(|(rule, it)| Entry::of(rule, it)).collect();
        let stale = self.rules.iter().filter(|old| !now.iter().any(|new| old.excuses(new))).count();
        let (name, joined) = (inline(path.display()), now.len() - account.listed());
        let again = "run again without --check to write it";
        if joined > 0 {
            note(format!("rucc-verify: {} would join `{name}`: {again}", counted(joined, "rule")));
        } else if stale > 0 {
            account
                .warnings
                .push(format!("{} can leave `{name}`: {again}", counted(stale, "rule")));
        }
    }
}
