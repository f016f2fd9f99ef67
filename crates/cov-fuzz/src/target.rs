//! What is fuzzed: a binary or a cargo-fuzz target, built, with the folders that belong to it.

mod omissions;

use std::path::{Path, PathBuf};
use std::time::Duration;

use cov_cargo::{BuildOptions, Project};
use cov_exec::{
    Backtrace, Class, Execution, Exit, Limits, Observation, Sanitizer, Subject,
    observe_rustc_profile,
};
use cov_preflight::{CoverageCampaign, Host, ReadyPreflight, preflight_ready};

use crate::delivery;
use crate::error::{Error, Result};
use crate::policy::Policy;

/// Without a campaign file nobody has named a revision. The binary's hash tells builds apart.
const REVISION: &str = "working tree";

/// The exit code after a panic. It is never success for a fuzz target, which exists not to panic.
pub(crate) const PANICKED: i32 = 101;

/// The check for leaks passes over a block whose allocation has no stack.
const STACKS_FOR_LEAKS: &str = ":malloc_context_size=30";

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

/// How to build a [`Target`], and what counts as its failure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TargetSettings {
    /// What to build.
    pub program: Program,
    /// A folder in the user's project.
    pub start: PathBuf,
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

    fn preflight(&self, host: &Host) -> Result<ReadyPreflight> {
        let default = || CoverageCampaign::new(self.program.name(), REVISION);
        let mut campaign = self.campaign.clone().unwrap_or_else(default);
        if let Some((name, ours)) = self.sanitizer.map(|it| it.options(self.memory_limit)) {
            // Of two settings of an option, the later holds.
            let theirs = variable(&campaign, name);
            let stacks = if asks_for_leaks(&campaign) { STACKS_FOR_LEAKS } else { "" };
            campaign = campaign.with_env(name, format!("{ours}{stacks}:{theirs}"));
        }
        let codes = campaign.success_codes().iter().chain(&self.success_codes).copied();
        let mut codes: Vec<_> = codes.collect();
        if matches!(self.program, Program::FuzzTarget(_)) {
            codes.iter_mut().filter(|code| **code == PANICKED).for_each(|code| *code = 0);
        }
        Ok(preflight_ready(&campaign.with_success_codes(codes), host)?)
    }
}

/// An instrumented program, ready to run.
#[derive(Debug)]
pub struct Target {
    pub(crate) program: Program,
    pub(crate) subject: Subject,
    pub(crate) timeout: Duration,
    pub(crate) memory_limit: u64,
    /// Whether a call of `exit(0)` is a failure.
    pub(crate) must_return: bool,
    pub(crate) allow_one_path: bool,
    /// Whether its sanitizer is ours, and so runs under our options.
    is_sanitized: bool,
    looks_for_leaks: bool,
    /// The input on which it failed while its delivery was probed.
    pub(crate) failing_probe: Option<Vec<u8>>,
    notes: Vec<String>,
    corpus: PathBuf,
    artifacts: PathBuf,
    state: PathBuf,
}

impl Target {
    /// Qualifies the toolchain, and has cargo build the program with coverage. A binary that does
    /// not take its input, as the campaign delivers it, is refused.
    pub fn build(settings: &TargetSettings) -> Result<Self> {
        let start = std::path::absolute(&settings.start);
        let start = start.map_err(Error::io("find", &settings.start))?;
        let Build { subject, notes, fuzz, target_dir } = match &settings.program {
            Program::Bin(name) => build_bin(settings, name, &start)?,
            Program::FuzzTarget(name) => build_fuzz_target(settings, name, &start)?,
        };
        let name = settings.program.name();
        let looks_for_leaks = subject.has_sanitizer() && asks_for_leaks(subject.ready().campaign());
        let target = Self {
            program: settings.program.clone(),
            subject,
            timeout: settings.timeout,
            memory_limit: settings.memory_limit,
            must_return: matches!(settings.program, Program::FuzzTarget(_))
                && !settings.success_codes.contains(&0),
            allow_one_path: settings.allow_one_path,
            is_sanitized: settings.sanitizer.is_some(),
            looks_for_leaks,
            failing_probe: None,
            notes,
            corpus: nearby(fuzz.join("corpus").join(name)),
            artifacts: nearby(fuzz.join("artifacts").join(name)),
            state: nearby(target_dir.join("macroonz/cover").join(name)),
        };
        Ok(Self { failing_probe: delivery::check_is_taken(&target)?, ..target })
    }

    /// What the user should know about how it was built.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Where its inputs are kept by default: `fuzz/corpus/NAME`.
    pub fn corpus_folder(&self) -> &Path {
        &self.corpus
    }

    /// Where its failing inputs are kept by default: `fuzz/artifacts/NAME`.
    pub fn artifacts_folder(&self) -> &Path {
        &self.artifacts
    }

    /// Where its reports and replay files go, under cargo's target folder.
    pub fn state_folder(&self) -> &Path {
        &self.state
    }

    /// The report of its latest run.
    pub fn report_file(&self) -> PathBuf {
        self.state.join("latest.json")
    }

    pub(crate) fn supervisor(&self, deadline: Duration) -> Policy {
        let policy = self.granting_supervisor(deadline);
        Policy { limits: policy.limits.with_data(Limits::data_for(self.memory_limit)), ..policy }
    }

    /// One that refuses no allocation.
    fn granting_supervisor(&self, deadline: Duration) -> Policy {
        let limits = Limits::new(deadline).by_own_time().with_memory(self.memory_limit);
        Policy { limits, must_return: self.must_return }
    }

    /// One under which this run can come again, also if it is from [`Self::fails_if_granted`].
    pub(crate) fn supervisor_for(&self, run: &Execution, deadline: Duration) -> Policy {
        match run.exit() {
            Exit::MemoryLimit | Exit::TimedOut => self.granting_supervisor(deadline),
            _ => self.supervisor(deadline),
        }
    }

    /// How an input fails when no allocation is refused, if it does. Under the limit on data, a
    /// program that handles the refusal passes, however much it would have taken.
    pub(crate) fn fails_if_granted(&self, input: &[u8]) -> Result<Option<Execution>> {
        if self.subject.has_sanitizer() {
            return Ok(None);
        }
        let run = self.subject.run(&self.granting_supervisor(self.timeout), input)?;
        Ok((run.class() != Class::Success).then_some(run))
    }

    /// One fresh process and its coverage, charged to the campaign.
    pub(crate) fn observe(&self, input: &[u8], deadline: Duration) -> Result<Observation> {
        Ok(observe_rustc_profile(&self.subject, &self.supervisor(deadline), input)?)
    }

    /// Like [`Self::observe`], but no allocation is refused.
    pub(crate) fn observe_granted(&self, input: &[u8]) -> Result<Observation> {
        Ok(observe_rustc_profile(&self.subject, &self.granting_supervisor(self.timeout), input)?)
    }

    /// Whether such a run is known to have stayed within the limit on data, and so would have been
    /// no different under it.
    pub(crate) fn stayed_within_data(&self, run: &Observation) -> bool {
        run.address_space().is_some_and(|peak| peak < Limits::data_for(self.memory_limit))
    }

    /// One fresh process, or two if that passes, with no coverage and no charge.
    pub(crate) fn execute(&self, input: &[u8]) -> Result<Execution> {
        let run = self.subject.run(&self.supervisor(self.timeout), input)?;
        let granted = (run.class() == Class::Success).then(|| self.fails_if_granted(input));
        Ok(granted.transpose()?.flatten().unwrap_or(run))
    }

    /// One more fresh process like this one, with no coverage and no charge.
    pub(crate) fn repeat(&self, run: &Execution) -> Result<Execution> {
        Ok(self.subject.run(&self.supervisor_for(run, self.timeout), run.candidate())?)
    }

    /// Where a run failed.
    pub(crate) fn backtrace(&self, failed: &Execution) -> Result<Backtrace> {
        Ok(self.subject.backtrace(&self.supervisor(self.timeout), failed)?)
    }

    /// Whether scouts can run inside it.
    pub(crate) fn is_fuzz_target(&self) -> bool {
        matches!(self.program, Program::FuzzTarget(_))
    }

    /// Whether the target asked that this input be kept out of the corpus.
    pub(crate) fn rejected(&self, execution: &Execution) -> bool {
        self.is_fuzz_target() && cov_cargo::is_rejected(execution.stderr_tail())
    }

    /// The value that an `Arbitrary` target makes of `input`, as `Debug` shows it.
    pub(crate) fn debug(&self, input: &[u8]) -> Option<String> {
        // The user's `Debug` can fail too, which must not cost them the finding.
        let ask = || cov_cargo::brief_input(&self.subject, input).ok().flatten();
        self.is_fuzz_target().then(ask).flatten()
    }
}

/// As the subject gets it.
fn variable(campaign: &CoverageCampaign, name: &str) -> String {
    campaign.env().get(name).cloned().or_else(|| std::env::var(name).ok()).unwrap_or_default()
}

/// Whether the last word on it, in a sanitizer's options, turns the check for leaks on.
fn asks_for_leaks(campaign: &CoverageCampaign) -> bool {
    let options = ["ASAN_OPTIONS", "LSAN_OPTIONS"].map(|name| variable(campaign, name)).join(":");
    let value = options.rsplit_once("detect_leaks=").map(|(_, value)| value);
    value.is_some_and(|value| ["1", "true", "yes"].iter().any(|on| value.starts_with(on)))
}

struct Build {
    subject: Subject,
    notes: Vec<String>,
    /// The folder that holds `corpus/` and `artifacts/`.
    fuzz: PathBuf,
    target_dir: PathBuf,
}

fn build_bin(settings: &TargetSettings, name: &str, start: &Path) -> Result<Build> {
    let ready = settings.preflight(&Host::default().current_dir(start))?;
    let mut manifests = start.ancestors().map(|folder| folder.join("Cargo.toml"));
    let nearest = manifests.find(|manifest| manifest.exists());
    let nearest =
        nearest.ok_or_else(|| Error::content(start, "there is no Cargo.toml here or above"))?;
    let wanted = cov_exec::Build::bin(nearest, name).config_dir(start);
    let wanted = settings.package.iter().fold(wanted, cov_exec::Build::package);
    // Features are named from the package's own manifest.
    let manifest = wanted.package_manifest(&ready)?;
    let switches = [
        settings.all_features.then_some("--all-features"),
        settings.no_default_features.then_some("--no-default-features"),
    ];
    let build = cov_exec::Build::bin(&manifest, name).backtraces();
    let binary = (settings.sanitizer.into_iter().fold(build, cov_exec::Build::sanitizer))
        .features(&settings.features)
        .cargo_args(switches.into_iter().flatten())
        .config_dir(start)
        .run(&ready)?;
    Ok(Build {
        subject: Subject::new(&ready, &binary)?,
        notes: Vec::new(),
        fuzz: manifest.with_file_name("fuzz"),
        target_dir: binary.target_dir().into(),
    })
}

fn build_fuzz_target(settings: &TargetSettings, name: &str, start: &Path) -> Result<Build> {
    let project = Project::find(start)?;
    let ready = settings.preflight(&project.host())?;
    let mut options = BuildOptions::new().features(settings.features.clone());
    if let Some(package) = &settings.package {
        options = options.package(package);
    }
    if let Some(sanitizer) = settings.sanitizer {
        options = options.sanitizer(sanitizer);
    }
    if settings.all_features {
        options = options.all_features();
    }
    if settings.no_default_features {
        options = options.no_default_features();
    }
    let built = project.build(name, &options, &ready)?;
    Ok(Build {
        subject: Subject::new(&ready, built.binary())?,
        notes: built.notes().into(),
        fuzz: project.folder().into(),
        target_dir: project.target_dir().into(),
    })
}

/// Relative if it lies under the working folder, so that a command which names it can be pasted
/// in another checkout.
fn nearby(path: PathBuf) -> PathBuf {
    let here = std::env::current_dir().ok();
    here.and_then(|here| path.strip_prefix(here).ok().map(Path::to_owned)).unwrap_or(path)
}
