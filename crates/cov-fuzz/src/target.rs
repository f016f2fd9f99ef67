//! What is fuzzed: a binary or a cargo-fuzz target, built, with the folders that belong to it.

mod build;
mod omissions;
mod settings;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cov_exec::{
    Backtrace, Class, Execution, Exit, Limits, Observation, Subject, observe_rustc_profile,
};

use crate::account::Omission;
use crate::delivery;
use crate::error::{Error, Result};
use crate::expected::Expected;
use crate::policy::Policy;
use crate::stale;
use build::Build;
pub use settings::{Program, TargetSettings};

/// The exit code after a panic. It is never success for a fuzz target, which exists not to panic.
pub(crate) const PANICKED: i32 = 101;

const UNKNOWN_FORMAT: &str = "this toolchain's profiles are in a format that only its own LLVM tools \
                              know, so no scout can run, and each input costs three processes";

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
    pub(crate) expected: Arc<Expected>,
    /// Whether its sanitizer is ours, and so runs under our options.
    is_sanitized: bool,
    looks_for_leaks: bool,
    /// The input on which it failed while its delivery was probed.
    pub(crate) failing_probe: Option<Vec<u8>>,
    /// The folder of its package.
    pub(crate) package: PathBuf,
    /// The variables that the user's campaign sets.
    pub(crate) declared_env: BTreeMap<String, String>,
    /// Its name, and those of the other targets of its project.
    pub(crate) names: Vec<String>,
    notes: Vec<String>,
    corpus: PathBuf,
    artifacts: PathBuf,
    coverage: PathBuf,
    state: PathBuf,
}

impl Target {
    /// Qualifies the toolchain, and has cargo build the program with coverage. A binary that does
    /// not take its input, as the campaign delivers it, is refused.
    pub fn build(settings: &TargetSettings) -> Result<Self> {
        Self::build_along_with(settings, &[])
    }

    /// Has cargo compile these other fuzz targets at the same time.
    pub(crate) fn build_along_with(settings: &TargetSettings, siblings: &[String]) -> Result<Self> {
        let start = std::path::absolute(&settings.start);
        let start = start.map_err(Error::io("find", &settings.start))?;
        let Build { subject, notes, expected, package, fuzz, target_dir, names } =
            match &settings.program {
                Program::Bin(name) => build::bin(settings, name, &start)?,
                Program::FuzzTarget(name) => build::fuzz_target(settings, name, siblings)?,
            };
        let notes =
            notes.into_iter().chain((!subject.has_known_format()).then(|| UNKNOWN_FORMAT.into()));
        let notes = notes.collect();
        let name = settings.program.name();
        let looks_for_leaks = subject.looks_for_leaks();
        let must_return = matches!(settings.program, Program::FuzzTarget(_))
            && !settings.success_codes.contains(&0);
        let target = Self {
            expected: Arc::new(Expected::new(expected, &subject, must_return)?),
            program: settings.program.clone(),
            subject,
            timeout: settings.timeout,
            memory_limit: settings.memory_limit,
            must_return,
            allow_one_path: settings.allow_one_path,
            is_sanitized: settings.sanitizer.is_some(),
            looks_for_leaks,
            failing_probe: None,
            package,
            declared_env: settings.campaign.iter().flat_map(|it| it.env().clone()).collect(),
            names,
            notes,
            corpus: nearby(fuzz.join("corpus").join(name)),
            artifacts: nearby(fuzz.join("artifacts").join(name)),
            coverage: nearby(fuzz.join("coverage").join(name)),
            state: nearby(stale::state_folder(&target_dir, name)),
        };
        Ok(Self { failing_probe: delivery::check_is_taken(&target)?, ..target })
    }

    /// What the user should know about how it was built.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The instrumented program, where cargo left it.
    pub fn binary(&self) -> PathBuf {
        nearby(self.subject.origin().into())
    }

    /// Where its inputs are kept by default: `fuzz/corpus/NAME`.
    pub fn corpus_folder(&self) -> &Path {
        &self.corpus
    }

    /// Where its failing inputs are kept by default: `fuzz/artifacts/NAME`.
    pub fn artifacts_folder(&self) -> &Path {
        &self.artifacts
    }

    /// Where cargo-fuzz keeps its coverage: `fuzz/coverage/NAME`.
    pub fn coverage_folder(&self) -> &Path {
        &self.coverage
    }

    /// Where its reports and replay files go, under cargo's target folder.
    pub fn state_folder(&self) -> &Path {
        &self.state
    }

    /// The report of its latest run.
    pub fn report_file(&self) -> PathBuf {
        self.state.join(stale::REPORT_NAME)
    }

    pub(crate) fn supervisor(&self, deadline: Duration) -> Policy {
        let policy = self.granting_supervisor(deadline);
        Policy { limits: policy.limits.with_data(Limits::data_for(self.memory_limit)), ..policy }
    }

    /// One that refuses no allocation.
    fn granting_supervisor(&self, deadline: Duration) -> Policy {
        let limits = Limits::new(deadline).by_own_time().with_memory(self.memory_limit);
        Policy { limits, must_return: self.must_return, expected: self.expected.clone() }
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

    /// One fresh process, or two if that passes or is excused, with no coverage and no charge.
    pub(crate) fn execute(&self, input: &[u8]) -> Result<Execution> {
        let run = self.subject.run(&self.supervisor(self.timeout), input)?;
        let is_no_failure = run.class() == Class::Success || self.expected.excuses(&run);
        let granted = is_no_failure.then(|| self.fails_if_granted(input));
        Ok(granted.transpose()?.flatten().unwrap_or(run))
    }

    /// Takes the `excused` out of the `failing` files, and says so. A file is excused by the run that
    /// failed, since another might end differently.
    pub(crate) fn excuse(&self, failing: &mut Vec<PathBuf>, excused: &[&Path]) -> Option<Omission> {
        let excused: HashSet<_> = excused.iter().copied().collect();
        failing.retain(|file| !excused.contains(file.as_path()));
        self.expected.omission(excused.len() as u64)
    }

    /// What must be known of an input before it runs for its coverage alone.
    pub(crate) fn screen(&self, input: &[u8]) -> Result<Execution> {
        if self.expected.is_empty() && !self.subject.has_sanitizer() {
            return Ok(self.subject.run(&self.granting_supervisor(self.timeout), input)?);
        }
        self.execute(input)
    }

    /// One more fresh process like this one, with no coverage and no charge.
    pub(crate) fn repeat(&self, run: &Execution) -> Result<Execution> {
        Ok(self.subject.run(&self.supervisor_for(run, self.timeout), run.candidate())?)
    }

    /// Where a run failed.
    pub(crate) fn backtrace(&self, failed: &Execution) -> Result<Backtrace> {
        Ok(self.subject.backtrace(&self.supervisor(self.timeout), failed)?)
    }

    /// Whether scouts can run inside it. They read its counters, and so must know their format.
    pub(crate) fn has_scouts(&self) -> bool {
        self.is_fuzz_target() && self.subject.has_known_format()
    }

    /// Whether it is a target of a cargo-fuzz project.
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

/// Relative if it lies under the working folder, so that a command which names it can be pasted
/// in another checkout.
pub(crate) fn nearby(path: PathBuf) -> PathBuf {
    let here = std::env::current_dir().ok();
    here.and_then(|here| path.strip_prefix(here).ok().map(Path::to_owned)).unwrap_or(path)
}
