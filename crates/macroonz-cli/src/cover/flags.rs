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

use crate::words::Words;

/// Each job has a thread and a process, and more than this is a slip of the finger.
const MOST_JOBS: i64 = 1024;

/// The parser of `--jobs`.
pub(super) fn jobs() -> impl TypedValueParser<Value = NonZeroUsize> {
    let count = clap::value_parser!(u16).range(1..=MOST_JOBS);
    count.try_map(|count| NonZeroUsize::try_from(usize::from(count)))
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Sanitizer {
    /// AddressSanitizer: accesses out of bounds, and uses after a free
    Address,
    /// No checks but Rust's own
    None,
}

#[derive(Args)]
#[command(next_help_heading = "The subject")]
pub(super) struct TargetFlags {
    /// In place of TARGET: a binary of this workspace, which reads standard input
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// The package of that binary, if several have one of its name
    #[arg(long, short, value_name = "NAME", requires = "bin")]
    package: Option<String>,
    /// Cargo features to turn on, with commas between them
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave out the default features
    #[arg(long)]
    no_default_features: bool,
    /// Compile in a checker of `unsafe` code
    #[arg(long, value_name = "NAME", default_value = "none")]
    sanitizer: Sanitizer,
    /// A campaign in TOML: budgets, how the input is delivered, what a point is
    #[arg(long, value_name = "FILE")]
    campaign: Option<PathBuf>,
    /// An exit code that is no failure, such as the one for a syntax error
    #[arg(long, value_name = "N")]
    success_code: Vec<u8>,
    /// An input that takes longer is a hang [default: 2000]
    #[arg(long, value_name = "N")]
    timeout_ms: Option<NonZeroU64>,
    /// An input that needs more memory is a failure [default: 2048]
    #[arg(long, value_name = "N")]
    memory_mib: Option<NonZeroU64>,
    /// Pass even if every input runs the same code, and some lines never run
    #[arg(long)]
    allow_one_path: bool,
}

impl TargetFlags {
    /// Without `--bin`, the first operand is the target. Gives the program and the other operands.
    pub(super) fn split<'a>(&self, operands: &'a [PathBuf]) -> Result<(Program, &'a [PathBuf])> {
        match (&self.bin, operands) {
            (Some(name), rest) => Ok((Program::Bin(name.clone()), rest)),
            (None, [name, rest @ ..]) => {
                Ok((Program::FuzzTarget(name.to_string_lossy().into()), rest))
            }
            (None, []) => bail!("name a cargo-fuzz TARGET, or a binary with --bin NAME"),
        }
    }

    pub(super) fn campaign(&self) -> Result<Option<CoverageCampaign>> {
        Ok(self.campaign.as_ref().map(|path| CoverageCampaign::read(path, &[])).transpose()?)
    }

    pub(super) fn build(&self, program: &Program) -> Result<Target> {
        self.build_for(program, self.campaign()?)
    }

    /// For a caller that has read the campaign, which may have come through a pipe.
    pub(super) fn build_for(
        &self,
        program: &Program,
        campaign: Option<CoverageCampaign>,
    ) -> Result<Target> {
        let mut settings = TargetSettings::new(program.clone());
        settings.package.clone_from(&self.package);
        settings.features.clone_from(&self.features);
        settings.all_features = self.all_features;
        settings.no_default_features = self.no_default_features;
        settings.sanitizer = self.is_sanitized().then_some(cov_fuzz::Sanitizer::Address);
        settings.campaign = campaign;
        settings.allow_one_path = self.allow_one_path;
        settings.success_codes = self.success_code.iter().map(|code| i32::from(*code)).collect();
        if let Some(ms) = self.timeout_ms {
            settings.timeout = Duration::from_millis(ms.get());
        }
        if let Some(mib) = self.memory_mib {
            settings.memory_limit = mib.get().saturating_mul(1 << 20);
        }
        let spinner = ProgressLine::new("building with coverage");
        let target = Target::build(&settings)?;
        drop(spinner);
        target.notes().iter().for_each(|note| cli_output::note(format!("note: {note}")));
        Ok(target)
    }

    fn is_sanitized(&self) -> bool {
        self.sanitizer == Sanitizer::Address
    }

    /// `macroonz cover SUBCOMMAND` for the same subject.
    pub(super) fn command(&self, subcommand: &str, program: &Program) -> Words {
        let mut words = Words::of(&["cover", subcommand]);
        if self.bin.is_none() {
            words.word(program.name());
        }
        words.flag("--bin", &self.bin);
        words.flag("--package", &self.package);
        words.flag("--features", &self.features);
        words.switch("--all-features", self.all_features);
        words.switch("--no-default-features", self.no_default_features);
        words.flag("--sanitizer", self.is_sanitized().then_some("address"));
        words.flag("--campaign", &self.campaign);
        words.flag("--success-code", self.success_code.iter().map(u8::to_string));
        words.flag("--timeout-ms", self.timeout_ms.map(|ms| ms.to_string()));
        words.flag("--memory-mib", self.memory_mib.map(|mib| mib.to_string()));
        words.switch("--allow-one-path", self.allow_one_path);
        words
    }
}
