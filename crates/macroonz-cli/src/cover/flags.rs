//! The flags that say what to build and what counts as its failure.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};
use cli_output::ProgressLine;
use cov_fuzz::{Program, Target, TargetSettings};
use cov_preflight::CoverageCampaign;

use super::cargo_fuzz::CargoFuzzFlags;
use super::libfuzzer::LibFuzzerFlags;
use super::project::ProjectFlags;
use super::summary;
use crate::words::Words;

/// Each job has a thread and a process, and more than this is a slip of the finger.
pub(super) const MOST_JOBS: u16 = 1024;

/// The parser of `--jobs`.
pub(super) fn jobs() -> impl TypedValueParser<Value = NonZeroUsize> {
    let count = clap::value_parser!(u16).range(1..=i64::from(MOST_JOBS));
    count.try_map(|count| NonZeroUsize::try_from(usize::from(count)))
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Sanitizer {
    /// AddressSanitizer: accesses out of bounds, and uses after a free
    Address,
    /// No checks but Rust's own
    None,
    #[value(hide = true)]
    Leak,
    #[value(hide = true, alias = "thread")]
    Memory,
}

#[derive(Args)]
#[command(next_help_heading = "The subject")]
pub(super) struct TargetFlags {
    /// In place of TARGET: a binary of this workspace, which reads standard input
    #[arg(long, value_name = "NAME")]
    pub(super) bin: Option<String>,
    #[command(flatten)]
    pub(super) project: ProjectFlags,
    /// The package of that binary, if several have one of its name
    #[arg(long, short, value_name = "NAME", requires = "bin")]
    package: Option<String>,
    /// Cargo features to turn on, with commas between them
    #[arg(long, short = 'F', value_name = "LIST", value_delimiter = ',')]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave out the default features
    #[arg(long)]
    no_default_features: bool,
    /// Compile in a checker of `unsafe` code
    #[arg(long, short, value_name = "NAME", default_value = "none")]
    sanitizer: Sanitizer,
    /// A campaign in TOML: budgets, how the input is delivered, what a point is
    #[arg(long, value_name = "FILE")]
    campaign: Option<PathBuf>,
    /// An exit code that is no failure, such as the one for a syntax error
    #[arg(long, value_name = "N")]
    success_code: Vec<u8>,
    /// Panics that are no failure [default: fuzz/expected-panics.toml, if it is there]
    #[arg(long, value_name = "FILE")]
    expected_panics: Option<PathBuf>,
    /// An input that takes longer is a hang [default: 2000]
    #[arg(long, value_name = "N")]
    timeout_ms: Option<NonZeroU64>,
    /// An input that needs more memory is a failure [default: 2048]
    #[arg(long, value_name = "N")]
    memory_mib: Option<NonZeroU64>,
    /// Pass even if every input runs the same code, and some lines never run
    #[arg(long)]
    allow_one_path: bool,
    #[command(flatten)]
    cargo_fuzz: CargoFuzzFlags,
}

impl TargetFlags {
    /// Takes libFuzzer's flags out of `operands`, and its limits of an input from among those.
    /// There are none if its help was asked for.
    pub(super) fn adopt(&mut self, operands: &mut Vec<PathBuf>) -> Result<Option<LibFuzzerFlags>> {
        Ok(LibFuzzerFlags::take(operands)?.inspect(|theirs| {
            self.timeout_ms = self.timeout_ms.or(theirs.timeout_ms);
            self.memory_mib = self.memory_mib.or(theirs.memory_mib);
        }))
    }

    fn campaign(&self) -> Result<Option<CoverageCampaign>> {
        Ok(self.campaign.as_ref().map(|path| CoverageCampaign::read(path, &[])).transpose()?)
    }

    pub(super) fn build(&self, program: &Program) -> Result<Target> {
        build(&self.settings(program)?)
    }

    /// For a suite, which names its programs itself.
    pub(super) fn settings_for_all(&self) -> Result<TargetSettings> {
        self.settings(&Program::FuzzTarget(String::new()))
    }

    /// Only what says where a program and its files are, and so nothing that can be refused.
    pub(super) fn place_of(&self, program: &Program) -> TargetSettings {
        let mut settings = TargetSettings::new(program.clone());
        settings.fuzz_dir.clone_from(&self.project.fuzz_dir);
        settings
    }

    /// It reads the campaign, which may come through a pipe, so a command asks once.
    pub(super) fn settings(&self, program: &Program) -> Result<TargetSettings> {
        self.cargo_fuzz.answer()?;
        match self.sanitizer {
            Sanitizer::Leak => {
                bail!("for leaks, use --sanitizer address with ASAN_OPTIONS=detect_leaks=1")
            }
            Sanitizer::Memory => {
                bail!("that sanitizer needs nightly Rust; stable has only `address`")
            }
            Sanitizer::Address | Sanitizer::None => {}
        }
        let mut settings = self.place_of(program);
        settings.expected_panics.clone_from(&self.expected_panics);
        settings.package.clone_from(&self.package);
        settings.features.clone_from(&self.features);
        settings.all_features = self.all_features;
        settings.no_default_features = self.no_default_features;
        settings.sanitizer = self.is_sanitized().then_some(cov_fuzz::Sanitizer::Address);
        settings.campaign = self.campaign()?;
        settings.allow_one_path = self.allow_one_path;
        settings.success_codes = self.success_code.iter().map(|code| i32::from(*code)).collect();
        if let Some(ms) = self.timeout_ms {
            settings.timeout = Duration::from_millis(ms.get());
        }
        if let Some(mib) = self.memory_mib {
            settings.memory_limit = mib.get().saturating_mul(1 << 20);
        }
        Ok(settings)
    }

    fn is_sanitized(&self) -> bool {
        self.sanitizer == Sanitizer::Address
    }

    /// `macroonz cover SUBCOMMAND` for the same subject.
    pub(super) fn command(&self, subcommand: &str, program: &Program) -> Words {
        let mut words = Words::of(&["cover", subcommand]);
        match program {
            Program::Bin(name) => words.flag("--bin", [name]),
            _ => words.word(program.name()),
        }
        words.flag("--fuzz-dir", &self.project.fuzz_dir);
        words.flag("--package", &self.package);
        words.flag("--features", &self.features);
        words.switch("--all-features", self.all_features);
        words.switch("--no-default-features", self.no_default_features);
        words.flag("--sanitizer", self.is_sanitized().then_some("address"));
        words.flag("--campaign", &self.campaign);
        words.flag("--success-code", self.success_code.iter().map(u8::to_string));
        words.flag("--expected-panics", &self.expected_panics);
        words.flag("--timeout-ms", self.timeout_ms.map(|ms| ms.to_string()));
        words.flag("--memory-mib", self.memory_mib.map(|mib| mib.to_string()));
        words.switch("--allow-one-path", self.allow_one_path);
        words
    }
}

pub(super) fn build(settings: &TargetSettings) -> Result<Target> {
    let spinner = ProgressLine::new("building with coverage");
    let target = Target::build(settings)?;
    drop(spinner);
    summary::notes(target.notes());
    Ok(target)
}
