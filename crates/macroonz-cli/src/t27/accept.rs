//! `macroonz t27 accept`, and the same at the end of a run.
//!
//! It gives no verdict on the run. Whatever it does not make a fixture of still fails the next one.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use cli_output::{Exit, counted, inline, line, note};
use t27_fuzz::{Accepted, Conclusion, Finding, Report};

use super::summary;

#[derive(Args)]
pub(crate) struct Accept {
    /// The folder of a finished run
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// A finding, by its name, its file or the start of its id [default: only list them]
    #[arg(value_name = "FINDING", requires = "fixtures")]
    findings: Vec<String>,
    /// Take every finding that is fully reduced or has a trigger
    #[arg(long, requires = "fixtures", conflicts_with = "findings")]
    all: bool,
    /// The folder of fixtures to add them to
    #[arg(long, value_name = "DIR")]
    fixtures: Option<PathBuf>,
}

impl Accept {
    pub(super) fn run(self) -> Result<Exit> {
        let report = Report::of_folder(&self.run)?;
        if report.findings.is_empty() && report.conclusion != Conclusion::Clean {
            note("note: the run did not pass, but it has no finding that could become a fixture");
        }
        let Some(folder) = self.fixtures.filter(|_| self.all || !self.findings.is_empty()) else {
            for finding in &report.findings {
                line(inline(&finding.name));
                summary::paragraph("  ", &finding.title);
                trigger(finding);
            }
            let count = counted(report.findings.len(), "finding");
            note(match report.findings.is_empty() {
                true => count,
                false => {
                    format!("{count}, none accepted: name some or give --all, with --fixtures DIR")
                }
            });
            return Ok(Exit::Clean);
        };
        // A mistyped name must not leave half of the others accepted.
        let chosen: Vec<_> = match self.all {
            true => report.findings.iter().collect(),
            false => self.findings.iter().map(|it| report.finding(it)).collect::<Result<_, _>>()?,
        };
        let is_whole = accept(&chosen, &folder)?;
        Ok(if is_whole || self.all { Exit::Clean } else { Exit::Unchecked })
    }
}

/// Says what became of each finding. Gives whether all are fixtures now.
pub(super) fn accept(findings: &[&Finding], folder: &Path) -> Result<bool> {
    let mut is_whole = true;
    for finding in findings {
        match finding.accept(folder)? {
            Accepted::Written(path) => {
                line(format!("accepted: {}", inline(path.display())));
                trigger(finding);
            }
            Accepted::Exists(path) => line(format!("there already: {}", inline(path.display()))),
            _ => {
                line(format!(
                    "not accepted, as it is not fully reduced: {}",
                    inline(&finding.name)
                ));
                is_whole = false;
            }
        }
    }
    Ok(is_whole)
}

fn trigger(finding: &Finding) {
    finding.trigger_test.iter().for_each(|test| summary::paragraph("  ", test));
}
