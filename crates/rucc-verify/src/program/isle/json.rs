//! The `--json` file of an `--isle` run. `docs/rule-isle.md` describes it.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value, json};
use storage::Format;

use super::account::{Account, Row};
use super::verdict::{Finding, Verdict};
use crate::{Solver, Standing};

/// Its version rises when a key changes its meaning or goes. A release takes some 4 MB.
const FORMAT: Format = Format::new("rucc-verify isle results", 1, 1 << 30);

#[derive(Serialize)]
struct Record<'a> {
    accepted: bool,
    solver: Option<Value>,
    solver_questions: u64,
    seconds: f64,
    errors: Vec<&'a String>,
    account: Value,
    rules: Vec<Rule<'a>>,
}

#[derive(Serialize)]
struct Rule<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    rule: &'a str,
    verdict: &'static str,
    listed: bool,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    term: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    instances: Vec<Instance<'a>>,
}

#[derive(Serialize)]
struct Instance<'a> {
    types: &'a str,
    verdict: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    route: Option<&'static str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    counterexample: Option<Value>,
}

pub(super) fn write(
    path: &Path,
    account: &Account,
    solver: Option<&Solver>,
    time: Duration,
) -> Result<()> {
    let standing = account.standing();
    let counts = Verdict::ALL.map(|it| (it.name().to_owned(), account.count(it).into()));
    let left_out = account.unread.iter().map(
        |it| json!({ "path": it.path().to_string_lossy(), "may_hold_rules": it.may_hold_rules() }),
    );
    let record = Record {
        accepted: standing.is_accepted(),
        solver: solver.map(|it| json!({ "name": it.name(), "version": it.version() })),
        solver_questions: solver.map_or(0, Solver::questions),
        seconds: time.as_secs_f64(),
        errors: account.refusals.iter().chain(&account.failures).collect(),
        account: json!({
            "standing": if standing == Standing::Bounded { "listed" } else { standing.name() },
            "given": account.given.to_string_lossy(),
            "release": account.version,
            "files": account.files.iter().map(|it| it.to_string_lossy()).collect::<Vec<_>>(),
            "left_out": left_out.collect::<Vec<_>>(),
            "rules": account.rows.len(),
            "verdicts": Map::from_iter(counts),
            "listed": account.listed(),
            "warnings": account.warnings,
        }),
        rules: account.rows.iter().filter_map(rule).collect(),
    };
    Ok(FORMAT.write(path, &record)?)
}

fn rule(Row { rule, outcome, is_listed }: &Row) -> Option<Rule<'_>> {
    let outcome = outcome.as_ref()?;
    Some(Rule {
        file: rule.file(),
        line: rule.line(),
        column: rule.column(),
        rule: rule.text(),
        verdict: outcome.verdict.name(),
        listed: *is_listed,
        seconds: outcome.time.as_secs_f64(),
        term: outcome.term(),
        message: (outcome.verdict != Verdict::Proved).then(|| outcome.message()),
        instances: outcome.instances.iter().map(instance).collect(),
    })
}

fn instance((types, finding): &(String, Finding)) -> Instance<'_> {
    let counterexample = finding.example.as_ref().map(|example| {
        let variables = example.variables.iter().map(|(name, it)| (name.clone(), json!(it)));
        json!({
            "variables": Map::from_iter(variables),
            "pattern": example.results.first(),
            "replacement": example.results.get(1),
            "clif": example.clif,
        })
    });
    let route = finding.route.filter(|_| finding.verdict == Verdict::Proved).map(|it| it.name());
    Instance {
        types,
        verdict: finding.verdict.name(),
        route,
        message: &finding.why,
        counterexample,
    }
}
