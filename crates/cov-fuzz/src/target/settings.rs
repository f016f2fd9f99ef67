//! Which program to build, and what counts as its failure.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cov_cargo::Project;
use cov_exec::Sanitizer;
use cov_preflight::{CoverageCampaign, Host, ReadyPreflight, preflight_ready};

use super::{PANICKED, nearby};
use crate::error::Result;
use crate::{expected, folder};

/// Without a campaign file nobody has named a revision. The binary's hash tells builds apart.
const REVISION: &str = "working tree";

/// Which program to fuzz.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Program {
    /// A binary of the workspace, which reads its input from standard input.
    Bin(String),
    /// A target of the cargo-fuzz project.
    FuzzTarget(String),
}

impl Program {
    /// The name of the binary or target.
    pub fn name(&self) -> &str {
        match self {
            Self::Bin(name) | Self::FuzzTarget(name) => name,
        }
    }
}

/// How to build a [`Target`](crate::Target), and what counts as its failure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TargetSettings {
    /// What to build.
    pub program: Program,
    /// A folder in the user's project.
    pub start: PathBuf,
    /// The folder of the cargo-fuzz project, which also holds the inputs, if it is not `fuzz`.
    pub fuzz_dir: Option<PathBuf>,
    /// The file of panics that are no failure. By default `expected-panics.toml` in that folder,
    /// if it is there.
    pub expected_panics: Option<PathBuf>,
    /// The package of a [`Program::Bin`], where several have one of that name.
    pub package: Option<String>,
    /// Cargo features to turn on.
    pub features: Vec<String>,
    /// Turn on every feature.
    pub all_features: bool,
    /// Leave out the default features.
    pub no_default_features: bool,
    /// The campaign. By default: regions, standard input, and the default budgets.
    pub campaign: Option<CoverageCampaign>,
    /// Exit codes that are success, besides the campaign's. With 0, a fuzz target may call
    /// `exit(0)` in place of returning.
    pub success_codes: Vec<i32>,
    /// An input that runs or sleeps for longer is a hang. Waiting for a core does not count.
    pub timeout: Duration,
    /// An input that needs more bytes is a failure.
    pub memory_limit: u64,
    /// Whether a command may pass in which every input ran the same code, and left lines unrun.
    pub allow_one_path: bool,
    /// A checker to compile into the program.
    pub sanitizer: Option<Sanitizer>,
}

impl TargetSettings {
    /// Far more than a parser needs for a few kilobytes, even on a busy machine.
    const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
    /// libFuzzer's, so that one input exhausts both.
    const DEFAULT_MEMORY_LIMIT: u64 = 2 << 30;

    /// The defaults: the working folder, 2 seconds and 2 GiB.
    pub fn new(program: Program) -> Self {
        Self {
            program,
            start: ".".into(),
            fuzz_dir: None,
            expected_panics: None,
            package: None,
            features: Vec::new(),
            all_features: false,
            no_default_features: false,
            campaign: None,
            success_codes: Vec::new(),
            timeout: Self::DEFAULT_TIMEOUT,
            memory_limit: Self::DEFAULT_MEMORY_LIMIT,
            allow_one_path: false,
            sanitizer: None,
        }
    }

    /// The cargo-fuzz project that these settings lead to.
    pub fn project(&self) -> Result<Project> {
        Ok(match &self.fuzz_dir {
            Some(folder) => Project::at(folder, &self.start)?,
            None => Project::find(&self.start)?,
        })
    }

    /// `fuzz` is the folder of the project.
    pub(crate) fn read_expected(&self, fuzz: &Path) -> Result<Vec<expected::Entry>> {
        let own = Some(nearby(fuzz.join(expected::DEFAULT_NAME))).filter(|it| !folder::is_gone(it));
        self.expected_panics.clone().or(own).map_or(Ok(Vec::new()), |path| expected::read(&path))
    }

    /// With `past_panics`, a fuzz target is not ended at its first panic.
    pub(super) fn preflight(&self, host: &Host, past_panics: bool) -> Result<ReadyPreflight> {
        let default = || CoverageCampaign::new(self.program.name(), REVISION);
        let mut campaign = self.campaign.clone().unwrap_or_else(default);
        if let Some((name, ours)) = self.sanitizer.map(|it| it.options(self.memory_limit)) {
            // Of two settings of an option, the later holds.
            let theirs = variable(&campaign, name);
            campaign = campaign.with_env(name, format!("{ours}:{theirs}"));
        }
        if past_panics {
            campaign = cov_cargo::past_panics(campaign);
        }
        let codes = campaign.success_codes().iter().chain(&self.success_codes).copied();
        let mut codes: Vec<_> = codes.collect();
        if matches!(self.program, Program::FuzzTarget(_)) {
            codes.iter_mut().filter(|code| **code == PANICKED).for_each(|code| *code = 0);
        }
        Ok(preflight_ready(&campaign.with_success_codes(codes), host)?)
    }
}

/// As the subject gets it.
fn variable(campaign: &CoverageCampaign, name: &str) -> String {
    campaign.env().get(name).cloned().or_else(|| std::env::var(name).ok()).unwrap_or_default()
}
