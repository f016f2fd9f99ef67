//! The `--json` file. `docs/rules.md` describes it.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use rucc_verify::{Counterexample, Obligation, Outcome, Report, Solver, Verdict};
use serde::Serialize;
use serde_json::{Value, json};

use crate::cannot;

/// Raised when a key changes its meaning or goes. Keys may be added.
const VERSION: u32 = 1;

#[derive(Default, Serialize)]
pub(crate) struct Record {
    version: u32,
    accepted: bool,
    solver: Option<Value>,
    plain: bool,
    proofs_started: u64,
    solver_questions: u64,
    seconds: f64,
    errors: Vec<String>,
    files: Vec<File>,
    rules: Vec<Rule>,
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
}

impl Record {
    pub(crate) fn new(plain: bool) -> Record {
        Record { version: VERSION, plain, ..Record::default() }
    }

    /// A failure that belongs to no file.
    pub(crate) fn error(&mut self, message: String) {
        self.errors.push(message);
    }

    /// A file whose rules were not reached.
    pub(crate) fn unproved(&mut self, path: &Path, errors: Vec<String>) {
        self.files.push(File {
            file: path.display().to_string(),
            accepted: false,
            errors,
            rules: 0,
        });
    }

    pub(crate) fn judged(&mut self, path: &Path, report: &Report) {
        let file = path.display().to_string();
        self.rules.extend(report.outcomes().iter().map(|outcome| rule(&file, outcome)));
        let (accepted, rules) = (report.refused() == 0, report.outcomes().len());
        self.files.push(File { file, accepted, errors: Vec::new(), rules });
    }

    pub(crate) fn used(&mut self, solver: &Solver) {
        self.solver = Some(json!({ "name": solver.name(), "version": solver.version() }));
        (self.proofs_started, self.solver_questions) =
            (solver.proofs_started(), solver.questions());
    }

    pub(crate) fn write(mut self, path: &Path, accepted: bool, time: Duration) -> Result<()> {
        (self.accepted, self.seconds) = (accepted, time.as_secs_f64());
        let text = serde_json::to_string_pretty(&self)? + "\n";
        storage::write(path, text).map_err(cannot("write", path))
    }
}

fn rule(file: &str, outcome: &Outcome) -> Rule {
    let verdict = outcome.verdict();
    Rule {
        file: file.into(),
        line: outcome.span().line(),
        column: outcome.span().column(),
        verdict: verdict.name(),
        route: outcome.route().map(|route| route.to_string()),
        cached: outcome.is_cached(),
        seconds: outcome.time().as_secs_f64(),
        widths: match verdict {
            Verdict::Bounded(widths) => Some(widths.as_slice().into()),
            _ => None,
        },
        needless_bound: outcome.has_needless_bound(),
        message: (!verdict.is_accepted()).then(|| verdict.to_string()),
        counterexample: match verdict {
            Verdict::Refuted(found) => Some(counterexample(found)),
            _ => None,
        },
    }
}

fn counterexample(found: &Counterexample) -> Value {
    let failed = [(Obligation::Agreement, "agreement"), (Obligation::Spec, "spec")];
    let failed = failed.iter().filter(|(which, _)| found.failed().contains(which)).map(|f| f.1);
    let variables = found.variables().map(|(name, v)| (name.into(), found.describe(v).into()));
    let memory = found.memory().iter().map(|(at, byte)| (format!("{at:#x}"), json!(byte)));
    json!({
        "failed": failed.collect::<Vec<_>>(),
        "variables": Value::Object(variables.collect()),
        "memory": Value::Object(memory.collect()),
        "pattern": found.pattern().map(|value| found.describe(value)),
        "replacement": found.replacement().map(|value| found.describe(value)),
        "confirmed": found.is_confirmed(),
        "wrapping": found.is_wrapping(),
        "narrow_width": found.narrow_width(),
    })
}
