//! A target under `macroonz cover run`, until its bugs are found or its time is up.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use supervisor::{Heard, Job};

use super::{Found, Trial, judge};
use xtask::child;

/// How often the run's messages are looked at for a new finding.
const POLL: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
struct Report {
    findings: Vec<Finding>,
}

/// Its time takes in the confirming of earlier findings, and leaves out the build.
#[derive(Deserialize)]
struct Finding {
    artifact: PathBuf,
    cpu_seconds: f64,
}

pub(super) fn run(trial: &Trial, macroonz: &Path) -> Result<Found> {
    let Trial { subject, judge, folder, seed, cpu, is_sanitized } = trial;
    let mut job = Job::new(macroonz).args(["cover", "run", &subject.name, "--no-audit"]);
    for name in ["corpus", "artifacts", "json"] {
        job = job.arg(format!("--{name}")).arg(folder.join(name));
    }
    let mut running = job
        .args([format!("--seed={seed}"), format!("--cpu-seconds={}", cpu.as_secs())])
        .arg(format!("--max-len={}", subject.max_len()))
        .arg(format!("--timeout-ms={}", judge::TIMEOUT.as_millis()))
        .args(is_sanitized.then_some("--sanitizer=address"))
        .current_dir(super::project())
        .grace(child::GRACE)
        .start()?;

    let (mut judged, mut bugs) = (0, BTreeSet::new());
    while bugs.len() < subject.bugs.len() {
        if let Heard::Ended(finished) = running.next_line(POLL)? {
            // A run in which nothing got past a first check has found nothing, and says so with 2.
            let said = child::printed(&finished);
            ensure!(folder.join("json").exists(), "the run {}:\n{said}", finished.exit);
            break;
        }
        let said = String::from_utf8_lossy(running.stderr()).into_owned();
        let files = said.split_inclusive('\n').filter_map(|line| {
            Some(line.strip_prefix("found: ")?.strip_suffix(")\n")?.rsplit_once(" (")?.1)
        });
        for file in files.skip(judged) {
            // A file that is gone has been reduced, and the report names the one in its place.
            if let Ok(input) = fs::read(file) {
                bugs.extend(judge.bug_of(&input)?);
            }
            judged += 1;
        }
    }
    // It writes its report when it is asked to stop.
    running.stop()?;

    let report = fs::read(folder.join("json")).context("the run left no report")?;
    let report: Report = serde_json::from_slice(&report).context("cannot read the run's report")?;
    let mut found = Found::new();
    for Finding { artifact, cpu_seconds } in report.findings {
        if let Some(bug) = judge.bug_of(&fs::read(artifact)?)? {
            found.entry(bug).or_insert(cpu_seconds);
        }
    }
    Ok(found)
}
