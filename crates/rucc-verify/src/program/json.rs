//! The `--json` file. `docs/rules.md` describes it.

use std::path::Path;
use std::time::Duration;

use crate::{Account, Counterexample, FileAccount};
use crate::{Outcome, Solver, Verdict};
use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::machine::MachineRecord;
use super::{cannot, refusal};

/// Raised when a key changes its meaning or goes. Keys may be added.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub(super) struct Record {
    version: u32,
    accepted: bool,
    solver: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    second_solver: Option<Value>,
    plain: bool,
    proofs_started: u64,
    solver_questions: u64,
    seconds: f64,
    errors: Vec<String>,
    account: Value,
    files: Vec<File>,
    rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    machine: Option<Value>,
}

#[derive(Serialize)]
struct File {
    file: String,
    accepted: bool,
    errors: Vec<String>,
    rules: usize,
}

#[derive(Serialize)]
struct Rule {
    file: String,
    line: usize,
    column: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    instance: Option<String>,
    verdict: &'static str,
    route: Option<String>,
    cached: bool,
    seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    widths: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    needless_bound: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counterexample: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confirmed_by: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    needless_tests: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggested_test: Option<String>,
}

impl Record {
    pub(super) fn new(
        account: &Account,
        solver: Option<&Solver>,
        plain: bool,
        time: Duration,
    ) -> Record {
        let rules = account.files().iter().flat_map(|file| {
            let name = file.path().display().to_string();
            file.outcomes().iter().map(move |outcome| rule(&name, outcome))
        });
        Record {
            version: VERSION,
            accepted: account.standing().is_accepted(),
            solver: solver.map(|it| json!({ "name": it.name(), "version": it.version() })),
            second_solver: solver.and_then(Solver::second).map(|(name, version)| {
                json!({ "name": name, "version": version, "confirmed": account.confirmed() })
            }),
            plain,
            proofs_started: solver.map_or(0, Solver::proofs_started),
            solver_questions: solver.map_or(0, Solver::questions),
            seconds: time.as_secs_f64(),
            errors: account.failures().map(Into::into).collect(),
            account: totals(account),
            files: account.files().iter().filter_map(file).collect(),
            rules: rules.collect(),
            machine: None,
        }
    }

    pub(super) fn with_machine(mut self, machine: Option<&MachineRecord>) -> Record {
        for file in &mut self.files {
            file.accepted &= machine.is_none_or(|it| it.accepts(&file.file));
        }
        Record { machine: machine.map(|it| json!(it)), ..self }
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        storage::write(path, text).map_err(cannot("write", path))
    }
}

fn totals(account: &Account) -> Value {
    let left_out = account.left_out().into_iter().map(|item| {
        json!({
            "path": item.path().to_string_lossy(),
            "why": item.why().name(),
            "chosen": item.why().is_chosen(),
            "message": item.message(),
        })
    });
    let lints = account.lints().into_iter().map(ToString::to_string);
    let warnings: Vec<_> = account.warnings().into_iter().map(Into::into).chain(lints).collect();
    json!({
        "standing": account.standing().name(),
        "given": account.given().iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "files": account.files().len(),
        "rules": account.rules(),
        "discharged": account.discharged(),
        "bounded": account.bounded(),
        "left_out": left_out.collect::<Vec<_>>(),
        "warnings": warnings,
    })
}

/// `None` for one that the run did not get to, which the account has as left out.
fn file(file: &FileAccount) -> Option<File> {
    (file.report().is_some() || file.error().is_some()).then(|| File {
        file: file.path().display().to_string(),
        accepted: file.failure().is_none(),
        errors: refusal::reasons(file),
        rules: file.rules().len(),
    })
}

fn rule(file: &str, outcome: &Outcome) -> Rule {
    let verdict = outcome.verdict();
    Rule {
        file: file.into(),
        line: outcome.span().line(),
        column: outcome.span().column(),
        instance: outcome.instance().map(Into::into),
        verdict: verdict.name(),
        route: outcome.route().map(|route| route.to_string()),
        cached: outcome.is_cached(),
        seconds: outcome.time().as_secs_f64(),
        widths: match verdict {
            Verdict::Bounded(widths) => Some(widths.as_slice().into()),
            _ => None,
        },
        confirmed_by: outcome.confirmed_by().map(|route| route.to_string()),
        needless_tests: outcome.needless_tests().into(),
        suggested_test: outcome.suggested_test().map(Into::into),
        needless_bound: outcome.has_needless_bound(),
        message: (!verdict.is_accepted()).then(|| verdict.to_string()),
        counterexample: match verdict {
            Verdict::Refuted(found) => Some(counterexample(found)),
            _ => None,
        },
    }
}

fn counterexample(found: &Counterexample) -> Value {
    let failed = found.failed().iter().map(|obligation| obligation.name());
    let [pattern, replacement] = found.no_values().map(|why| why.map(|why| why.to_string()));
    let variables = found.variables().map(|(name, v)| (name.into(), found.describe(v).into()));
    let memory = found.memory().iter().map(|(at, byte)| (format!("{at:#x}"), json!(byte)));
    json!({
        "failed": failed.collect::<Vec<_>>(),
        "variables": Value::Object(variables.collect()),
        "memory": Value::Object(memory.collect()),
        "pattern": pattern.or(found.pattern().map(|value| found.describe(value))),
        "replacement": replacement.or(found.replacement().map(|value| found.describe(value))),
        "confirmed": found.is_confirmed(),
        "wrapping": found.is_wrapping(),
        "narrow_width": found.narrow_width(),
    })
}
