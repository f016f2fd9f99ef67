//! A target under `macroonz cover run`, and what the benchmark reads of its report.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use super::Subject;
use crate::{Options, process, watch};
use xtask::{child, workspace};

/// The kernel keeps the peak, so only a scout that lives less long than this can go unseen.
const INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Macroonz {
    path: PathBuf,
    builds: PathBuf,
}

#[derive(Clone, Copy)]
pub(super) enum Limit {
    Cpu { seconds: u64, audit: bool },
    FirstFailure { seconds: u64 },
    Wall { seconds: u64, jobs: u32 },
}

/// Its times take in confirmation and reduction, and leave out the build and the audit.
#[derive(Deserialize)]
pub(super) struct Run {
    pub(super) seconds: f64,
    pub(super) cpu_seconds: f64,
    pub(super) executions: u64,
    pub(super) mean_input_length: f64,
    pub(super) unconfirmed_proposals: u64,
    pub(super) findings: Vec<Finding>,
    pub(super) audit: Option<Audit>,
    execution: serde_json::Value,
    #[serde(skip)]
    pub(super) own_mib: f64,
    #[serde(skip)]
    pub(super) scout_mib: f64,
}

#[derive(Deserialize)]
pub(super) struct Finding {
    pub(super) cpu_seconds: f64,
    pub(super) stderr: String,
}

#[derive(Deserialize)]
pub(super) struct Audit {
    pub(super) differences: Vec<String>,
    pub(super) unstable: Vec<String>,
    pub(super) failed: usize,
}

impl Macroonz {
    pub(super) fn prepare(options: &Options, builds: &Path) -> Result<Macroonz> {
        let toolbox = Toolbox::from_env()?;
        toolbox.ensure(Tool::LlvmProfdata)?;
        toolbox.ensure(Tool::LlvmCov)?;
        let path = workspace::macroonz(options.macroonz.as_deref())?;
        Ok(Macroonz { path, builds: builds.into() })
    }

    /// Fuzzes into `folder/corpus`.
    pub(super) fn run(
        &self,
        subject: Subject,
        seed: u32,
        limit: Limit,
        folder: &Path,
    ) -> Result<Run> {
        let flags = match limit {
            Limit::Cpu { seconds, audit: true } => format!("--cpu-seconds={seconds}"),
            Limit::Cpu { seconds, audit: false } => format!("--cpu-seconds={seconds} --no-audit"),
            Limit::FirstFailure { seconds } => {
                format!("--cpu-seconds={seconds} --no-audit --stop-at-first")
            }
            Limit::Wall { seconds, jobs } => {
                format!("--seconds={seconds} --no-audit --jobs={jobs}")
            }
        };
        let job = |launcher: Job| {
            let job = launcher.arg(&self.path).args(["cover", "run", subject.name]);
            let job = ["corpus", "artifacts", "json"]
                .iter()
                .fold(job, |job, name| job.arg(format!("--{name}")).arg(folder.join(name)));
            (job.arg(format!("--seed={seed}")).args(flags.split(' ')))
                .current_dir(subject.folder())
                .env("CARGO_TARGET_DIR", &self.builds)
                .grace(child::GRACE)
        };
        let mut scout_mib: f64 = 0.0;
        let look = || scout_mib = scouts(&self.builds).fold(scout_mib, f64::max);
        let (finished, usage) = process::sample(INTERVAL, look, || watch::run(job, None))?;
        child::ensure_checked(&finished)?;
        let report = fs::read(folder.join("json")).context("the run left no report")?;
        let run: Run = serde_json::from_slice(&report).context("cannot read the run's report")?;
        Ok(Run { own_mib: usage.peak_memory.mib(), scout_mib, ..run })
    }

    /// The instrumented program that `run` has searched, known by its hash.
    pub(super) fn program_of(&self, subject: Subject, run: &Run) -> Result<PathBuf> {
        let facts = &run.execution["target"];
        let triple = facts["triple"].as_str().context("the report names no target triple")?;
        let builds = fs::read_dir(self.builds.join("qualification/build"))?.flatten();
        let mut programs =
            builds.map(|build| build.path().join(triple).join("release").join(subject.name));
        let is_it = |bytes: Vec<u8>| facts["hash"] == blake3::hash(&bytes).to_hex().as_str();
        programs
            .find(|path| fs::read(path).is_ok_and(is_it))
            .context("cannot find the built target")
    }
}

/// The peak memory, in MiB, of each scout that runs from `builds`.
fn scouts(builds: &Path) -> impl Iterator<Item = f64> {
    process::all().filter_map(move |folder| {
        let command = fs::read_to_string(folder.join("cmdline")).ok()?;
        let (program, _) = command.split_once("\0--macroonz-scout\0")?;
        Path::new(program).strip_prefix(builds).ok()?;
        process::status(&folder, ["VmHWM"]).map(|[kib]| kib as f64 / 1024.0)
    })
}
