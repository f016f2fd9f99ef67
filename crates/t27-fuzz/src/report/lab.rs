//! A report as the flat summary that t27's own lab publishes, which counts tests and not cases.

use std::path::Path;

use serde_json::{Value, json};
use t27_oracle::{Class, EngineName, Outcome};

use super::{Conclusion, Finding, Report};
use crate::error::Result;
use crate::files;
use crate::selection::Origin;

/// Raised when a key is removed or changes its meaning.
const FORMAT: u32 = 1;

impl Report {
    /// Writes the summary of a run that ended in an error, so that the last run's does not stand.
    pub fn write_lab_failure(path: &Path, cause: &str) -> Result<()> {
        let summary = json!({
            "format": FORMAT,
            "conclusion": Conclusion::Unchecked,
            "reasons": [cause],
            "seed": null, "first": 0, "cases": 0, "tests": 0, "seconds": 0,
            "agree": 0, "disagree": 0, "rejected": 0, "unjudged": 0,
            "seeds": [], "classes": {}, "findings": [],
        });
        files::write(path, &format!("{summary:#}\n"))
    }

    /// Writes the summary that t27's lab reads: one flat object of JSON.
    pub fn write_lab_summary(&self, path: &Path) -> Result<()> {
        let counts = &self.counts;
        let tests = |wanted: fn(Class) -> bool| {
            let own = counts.test_classes.iter().filter(|(class, _)| wanted(**class));
            own.map(|(_, count)| *count).fold(0, u64::saturating_add)
        };
        let summary = json!({
            "format": FORMAT,
            "conclusion": self.conclusion,
            "reasons": self.reasons,
            "seed": self.seed,
            "first": self.first,
            "cases": counts.cases,
            "tests": counts.tests,
            "agree": tests(|class| class == Class::Agree),
            "disagree": tests(|class| class.is_finding() && !class.is_rejection()),
            "rejected": tests(Class::is_rejection),
            "unjudged": tests(|class| class == Class::Unjudged),
            "seeds": counts.seeds,
            "classes": counts.test_classes,
            "findings": self.findings.iter().map(finding).collect::<Vec<_>>(),
            "seconds": self.seconds,
        });
        files::write(path, &format!("{summary:#}\n"))
    }
}

fn finding(finding: &Finding) -> Value {
    let case = finding.origins.iter().find_map(|origin| match origin {
        Origin::Case(id) => Some(id),
        Origin::Probe(_) => None,
    });
    let outcome = |engine| finding.judgement.opinion(&engine).map(|own| &own.outcome);
    json!({
        "seed": case.map(|id| id.seed),
        "case": case.map(|id| id.case),
        "file": finding.file,
        "class": finding.class,
        "title": finding.title,
        "source": finding.source,
        "t27b_detail": outcome(EngineName::T27B).map(Outcome::to_string),
        "reference_detail": outcome(EngineName::REFERENCE).map(Outcome::to_string),
    })
}
