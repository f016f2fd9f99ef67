//! `macroonz t27 fuzz`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use cli_output::{Exit, ProgressLine, inline, line, note};
use t27_fuzz::{Engines, Error, Fixtures, Progress, Report, Seed, Settings, Shard};

use super::flags::{EngineFlags, FixtureFlags};
use super::guided::GuideFlags;
use super::summary::Summary;
use super::{accept, json_file};
use crate::words::Words;

#[derive(Args)]
pub(crate) struct Fuzz {
    /// How many cases, over all shards [default: 1000, or as many as --seconds allows]
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// What the cases are drawn from [default: a fresh one]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// The number of the first case
    #[arg(long, value_name = "K", default_value_t = 0)]
    first: u64,
    /// Take only part I of N of the cases, counting from 0
    #[arg(long, value_name = "I/N", requires = "seed")]
    shard: Option<Shard>,
    /// Begin no batch after this long. One that has begun is finished, which takes some seconds
    #[arg(long, value_name = "N")]
    seconds: Option<NonZeroU64>,
    /// How many batches run at once [default: one a core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Generate from the profile that an earlier run saved
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// The folder for the results [default: target/t27-fuzz in a Cargo package, else t27-fuzz]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Store the report here too, keeping the file's other top-level keys
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the flat summary that t27's own lab reads, which counts tests
    #[arg(long, value_name = "FILE")]
    lab_json: Option<PathBuf>,
    /// How many failing cases to save whole
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT_MAX_SAVED)]
    max_saved: usize,
    /// List the known defects, and shorten nothing else in the summary
    #[arg(long)]
    verbose: bool,

    #[command(flatten)]
    engines: EngineFlags,
    /// The t27c before a change: fail only on what it does not do too
    #[arg(long, value_name = "PATH")]
    baseline_t27c: Option<PathBuf>,
    /// The t27b before a change: fail only on what it does not do too
    #[arg(long, value_name = "PATH", requires = "t27b")]
    baseline_t27b: Option<PathBuf>,

    #[command(flatten)]
    fixtures: FixtureFlags,
    /// Let cases have known triggers, and fail on any disagreement
    #[arg(long)]
    no_avoid: bool,
    /// Add the new findings to the --fixtures folder
    #[arg(long, requires = "fixtures", conflicts_with = "no_reduce")]
    accept: bool,
    /// Record as fixed, in the --fixtures folder, each open fixture that passes
    #[arg(long, requires = "fixtures")]
    record_fixed: bool,

    #[command(flatten)]
    guide: GuideFlags,

    /// Reduce nothing. Any disagreement then fails the run
    #[arg(long, help_heading = "Reducing")]
    #[arg(conflicts_with_all = ["reduce_seconds", "per_signature"])]
    no_reduce: bool,
    /// Begin no round of reducing after this long
    #[arg(long, help_heading = "Reducing", value_name = "N")]
    #[arg(default_value_t = Settings::DEFAULT_REDUCE_TIME.as_secs())]
    reduce_seconds: u64,
    /// How many new disagreements of one kind to reduce, smallest first
    #[arg(long, help_heading = "Reducing", value_name = "N")]
    #[arg(default_value_t = Settings::DEFAULT_PER_SIGNATURE)]
    per_signature: NonZeroUsize,
}

impl Fuzz {
    pub(super) fn run(self) -> Result<Exit> {
        json_file::with_lab_summary(&self.lab_json, &self.json, &self.out(), || self.fuzz())
    }

    fn out(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(Settings::default_out)
    }

    fn fuzz(&self) -> Result<Exit> {
        let settings = self.settings()?;
        if let Some(folder) =
            self.fixtures.folder.as_ref().filter(|_| self.accept || self.record_fixed)
        {
            if !folder.exists() {
                note(inline(format!("`{}` is not there, so it starts empty", folder.display())));
            }
            // Now, and not after hours. This also makes the folder.
            storage::check_writable(&folder.join("any.t27"))
                .map_err(|cause| anyhow!("cannot write to `{}`: {cause}", folder.display()))?;
        }
        let fixtures = self.fixtures.load()?;
        let mut engines = self.engines.settings();
        engines.baseline_t27c.clone_from(&self.baseline_t27c);
        engines.baseline_t27b.clone_from(&self.baseline_t27b);
        let engines = Engines::open(&engines).inspect_err(|error| {
            // A mistyped flag is no run, and should not cost the last one its results.
            if !matches!(error, Error::Settings(_)) {
                t27_fuzz::record_failure(&settings, error);
            }
        })?;

        let guide = self.guide.open(&self.engines.engines, &settings.out);
        let mut guide = guide.inspect_err(|error| {
            t27_fuzz::record_failure(&settings, &Error::Guide(error.to_string().into()));
        })?;

        line(format!("seed {}", settings.seed));
        let bar = ProgressLine::new("replaying the fixtures and probing the engines");
        let summary = Summary { verbose: self.verbose, has_own_profile: self.profile.is_some() };
        let cases = Mutex::default();
        let show = |progress: Progress<'_>| show(&bar, &settings, summary, &cases, progress);
        let report = match &mut guide {
            Some(guide) => t27_fuzz::fuzz_guided(&engines, &fixtures, &settings, guide, &show),
            None => t27_fuzz::fuzz(&engines, &fixtures, &settings, &show),
        };
        drop(bar);
        let report = report?;
        let exit = summary.results(&report, &settings.out);
        self.lab_json.iter().try_for_each(|path| report.write_lab_summary(path))?;
        if let Some(folder) = &self.fixtures.folder {
            self.update(&fixtures, &report, folder)?;
        }
        Ok(exit)
    }

    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::new(self.out());
        settings.seed = self.seed.map_or(settings.seed, Seed);
        settings.first = self.first;
        settings.cases = self.cases.or(settings.cases.filter(|_| self.seconds.is_none()));
        settings.shard = self.shard.unwrap_or(Shard::WHOLE);
        settings.time = self.seconds.map(|seconds| Duration::from_secs(seconds.get()));
        settings.jobs = self.jobs.unwrap_or(settings.jobs);
        if let Some(path) = &self.profile {
            settings.load_profile(path)?;
        }
        settings.avoid = !self.no_avoid;
        settings.reduce_time =
            Duration::from_secs(if self.no_reduce { 0 } else { self.reduce_seconds });
        settings.per_signature = self.per_signature;
        settings.max_saved = self.max_saved;
        settings.json.clone_from(&self.json);
        settings.command = self.repeat();
        Ok(settings)
    }

    /// The flags that bear on the result, but for those that the run adds itself.
    fn repeat(&self) -> String {
        let mut words = Words::of(&["t27", "fuzz"]);
        self.engines.repeat(&mut words);
        words.flag("--baseline-t27c", &self.baseline_t27c);
        words.flag("--baseline-t27b", &self.baseline_t27b);
        self.fixtures.repeat(&mut words);
        self.guide.repeat(&mut words);
        words.switch("--no-reduce", self.no_reduce);
        if self.reduce_seconds != Settings::DEFAULT_REDUCE_TIME.as_secs() {
            words.flag("--reduce-seconds", [self.reduce_seconds.to_string()]);
        }
        if self.per_signature != Settings::DEFAULT_PER_SIGNATURE {
            words.flag("--per-signature", [self.per_signature.to_string()]);
        }
        words.to_string()
    }

    fn update(&self, fixtures: &Fixtures, report: &Report, folder: &Path) -> Result<()> {
        if self.accept {
            accept::accept(&report.findings.iter().collect::<Vec<_>>(), folder)?;
        }
        if self.record_fixed {
            for path in fixtures.record_fixed(report, folder)? {
                line(format!("recorded as fixed: {}", inline(path.display())));
            }
        }
        Ok(())
    }
}

/// How far the cases are.
#[derive(Default)]
struct Cases {
    generated: u64,
    judged: u64,
    failing: u64,
    unjudged: u64,
}

fn show(
    bar: &ProgressLine,
    settings: &Settings,
    summary: Summary,
    cases: &Mutex<Cases>,
    progress: Progress<'_>,
) {
    let mut cases = cases.lock().unwrap_or_else(PoisonError::into_inner);
    let advance = |Cases { generated, judged, failing, unjudged }: &Cases| {
        bar.say(format!("{judged} judged: {failing} failing, {unjudged} unjudged"));
        // A batch is judged all at once, which takes seconds. Until then each case counts a half.
        let done = generated.midpoint(*judged);
        bar.advance(done, settings.cases_in_shard().unwrap_or(*generated));
    };
    match progress {
        Progress::Surveying { done, total, .. } => bar.advance(done as u64, total as u64),
        Progress::Surveyed(report) => {
            bar.suspend(|| summary.survey(report));
            advance(&cases);
        }
        Progress::Generated(count) => {
            cases.generated = cases.generated.max(count);
            advance(&cases);
        }
        Progress::Judged(counts) => {
            (cases.judged, cases.unjudged) = (counts.cases, counts.unjudged);
            cases.failing = (counts.seeds.len() as u64).saturating_sub(counts.all_ignored().known);
            advance(&cases);
        }
        Progress::Reducing { done, total, .. } => {
            bar.say("disagreements reduced");
            bar.advance(done as u64, total as u64);
        }
        _ => {}
    }
}
