//! The `macroonz t27` commands that the benchmarks use, and what they read of a run's report.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use supervisor::{Finished, Job};
use toolbox::{Tool, Toolbox};

use super::Options;
use xtask::child::{self, succeed};
use xtask::workspace;

/// The program under measurement, and its tools.
pub(super) struct Macroonz {
    path: PathBuf,
    pub(super) t27c: PathBuf,
    pub(super) zig: PathBuf,
}

/// A run that judged all its cases.
#[derive(Deserialize)]
pub(super) struct Run {
    pub(super) seed: u64,
    pub(super) cases: u64,
    agree: u64,
    disagree: u64,
    rejected: u64,
    unjudged: u64,
    /// The file of each case that is unjudged or fails in a new way.
    #[serde(default)]
    saved: BTreeMap<String, PathBuf>,
    unjudged_causes: serde_json::Value,
    /// Each case that does not agree, as `SEED:CASE`.
    seeds: Vec<String>,
    profile: Profile,
}

#[derive(Deserialize)]
struct Profile {
    file: PathBuf,
}

impl Macroonz {
    pub(super) fn prepare(options: &Options) -> Result<Self> {
        let toolbox = Toolbox::from_env()?;
        let tool = |tool| toolbox.ensure(tool).map(|found| found.path().to_owned());
        let (zig, t27c) = (tool(Tool::Zig)?, tool(Tool::T27c)?);
        let path = workspace::macroonz(options.macroonz.as_deref())?;
        Ok(Self { path, t27c, zig })
    }

    /// `macroonz t27 SUBCOMMAND`, as an argument of `launcher` if there is one.
    pub(super) fn t27(&self, launcher: Option<Job>, subcommand: &str) -> Job {
        let job = launcher.map_or_else(|| Job::new(&self.path), |job| job.arg(&self.path));
        job.args(["t27", subcommand]).grace(child::GRACE)
    }

    /// A run with default settings.
    pub(super) fn fuzz(
        &self,
        launcher: Option<Job>,
        cases: u64,
        seed: Option<u64>,
        out: &Path,
    ) -> Job {
        let job = self.t27(launcher, "fuzz").args(["--cases", &cases.to_string()]);
        job.args(seed.map(|seed| format!("--seed={seed}"))).arg("--out").arg(out)
    }

    /// Writes a case of `run` into `folder`.
    pub(super) fn write_case(&self, run: &Run, case: u64, folder: &Path) -> Result<PathBuf> {
        let job =
            self.t27(None, "gen").args([format!("--seed={}", run.seed), format!("--case={case}")]);
        let file = folder.join(format!("case{case}.t27"));
        fs::write(&file, succeed(&job.arg("--profile").arg(&run.profile.file))?.stdout)?;
        Ok(file)
    }
}

impl Run {
    /// The report in `out`. A run that judged fewer than `cases` did less work than is claimed.
    pub(super) fn read(finished: &Finished, cases: u64, out: &Path) -> Result<Self> {
        child::ensure_checked(finished)?;
        let run = Self::load(out)?;
        ensure!(
            run.unjudged == 0 && run.cases == cases,
            "the run did not judge all of its {cases} cases ({run}): {}",
            run.unjudged_causes,
        );
        Ok(run)
    }

    /// The report in `out`, whatever it says.
    pub(super) fn load(out: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Latest {
            fuzz: Run,
        }
        let report = fs::read(out.join("latest.json")).context("the run left no report")?;
        let Latest { fuzz: mut run } =
            serde_json::from_slice(&report).context("cannot read the run's report")?;
        run.profile.file = out.join(&run.profile.file);
        Ok(run)
    }

    pub(super) fn profile_file(&self) -> &Path {
        &self.profile.file
    }

    /// The number and the file of each case that disagrees, and is not known to.
    pub(super) fn new_disagreements(&self) -> BTreeMap<u64, PathBuf> {
        let disagreeing = self.saved.iter().filter(|(id, _)| self.seeds.contains(id));
        let numbered = |(id, file): (&String, &PathBuf)| {
            Some((id.split_once(':')?.1.parse().ok()?, file.clone()))
        };
        disagreeing.filter_map(numbered).collect()
    }

    pub(super) fn agrees_on(&self, case: u64) -> bool {
        !self.seeds.contains(&format!("{}:{case}", self.seed))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, cases, agree, disagree, rejected, unjudged, .. } = self;
        write!(f, "seed {seed}, {cases} cases: {agree} agree, {disagree} disagree, ")?;
        write!(f, "{rejected} rejected, {unjudged} unjudged")
    }
}
