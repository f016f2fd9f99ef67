//! Our `rucc-verify` and the published one, each with the same z3.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use supervisor::{Job, Scratch};
use toolbox::{Tool, Toolbox};

use super::RuleOptions;
use crate::published;
use xtask::{child, workspace};

/// A thousand refutations are read from the JSON; of the text, the end explains a failure.
const TAIL_BYTES: usize = 4096;

pub(crate) struct Verifiers {
    ours: Job,
    published: PathBuf,
    /// `PATH` with z3's folder first, for the published program has no flag to name a solver.
    search_path: OsString,
}

/// Our program, for a benchmark that needs no other.
pub(crate) fn ours_alone(options: &RuleOptions) -> Result<Job> {
    let z3 = Toolbox::from_env()?.ensure(Tool::Z3)?;
    let program = match &options.rucc_verify {
        Some(path) => path.clone(),
        None => workspace::build("rucc-verify", "rucc-verify")?,
    };
    let job = Job::new(program).arg("--solver").arg(z3.path());
    Ok(job.env_remove("GITHUB_ACTIONS").keep_tail(TAIL_BYTES).grace(child::GRACE))
}

impl Verifiers {
    pub(crate) fn prepare(options: &RuleOptions) -> Result<Self> {
        let toolbox = Toolbox::from_env()?;
        let z3 = toolbox.ensure(Tool::Z3)?.path().to_owned();
        ensure!(z3.ends_with("z3"), "the published program cannot find {}", z3.display());
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders =
            z3.parent().map(PathBuf::from).into_iter().chain(env::split_paths(&inherited));
        let search_path = env::join_paths(folders)?;
        let ours = ours_alone(options)?;
        let published = published::install("rucc-verify", xtask::published::VERSION, &[])?;
        Ok(Self { ours, published, search_path })
    }

    pub(crate) fn ours(&self) -> Job {
        self.ours.clone()
    }

    pub(crate) fn published(&self) -> Job {
        Job::new(&self.published).env("PATH", &self.search_path).keep_tail(TAIL_BYTES)
    }
}

/// What our program reported, and what that cost.
#[derive(Deserialize)]
pub(crate) struct Run {
    pub(crate) proofs_started: u64,
    pub(crate) rules: Vec<Judged>,
    #[serde(skip)]
    pub(crate) cpu_seconds: f64,
    #[serde(skip)]
    pub(crate) wall_seconds: f64,
}

#[derive(Deserialize)]
pub(crate) struct Judged {
    pub(crate) file: PathBuf,
    pub(crate) verdict: String,
}

impl Run {
    /// Runs a job of [`Verifiers::ours`], which may refuse rules but must check them all.
    pub(crate) fn of(job: Job) -> Result<Self> {
        let scratch = Scratch::new()?;
        let report = scratch.path().join("report.json");
        let finished = job.arg("--json").arg(&report).run()?;
        child::ensure_checked(&finished)?;
        let report = fs::read(report).context("the run left no report")?;
        Ok(Self {
            cpu_seconds: finished.cpu_time.as_secs_f64(),
            wall_seconds: finished.wall_time.as_secs_f64(),
            ..serde_json::from_slice(&report).context("cannot read the run's report")?
        })
    }

    pub(crate) fn count(&self, verdict: &str) -> usize {
        self.rules.iter().filter(|rule| rule.verdict == verdict).count()
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        self.rules.iter().for_each(|rule| *counts.entry(&rule.verdict).or_default() += 1);
        counts.iter().try_for_each(|(verdict, count)| write!(f, "{count} {verdict}, "))?;
        let Self { proofs_started, cpu_seconds, wall_seconds, .. } = self;
        write!(f, "{proofs_started} proofs started, {wall_seconds:.1} s, {cpu_seconds:.1} s of CPU")
    }
}
