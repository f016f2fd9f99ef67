//! The flags that several `t27` commands share.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use cli_output::{inline, note};
use t27_fuzz::t27_lang::Overflow;
use t27_fuzz::{EngineSettings, Fixtures};
use t27_gen::Profile;

use crate::words::Words;

#[derive(Args)]
#[command(next_help_heading = "Engines")]
pub(super) struct EngineFlags {
    /// An engine to hold against the model: reference, gen-c, gen-rust, or your own as FILE.toml;
    /// repeat it for several [default: reference]
    #[arg(long = "engine", value_name = "NAME")]
    pub(super) engines: Vec<String>,
    /// A build of t27c, of any version [default: the pinned one]
    #[arg(long, value_name = "PATH")]
    t27c: Option<PathBuf>,
    /// A build of zig, of the pinned version
    #[arg(long, value_name = "PATH")]
    zig: Option<PathBuf>,
    /// A build of rustc, of any version, for gen-rust [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    rustc: Option<PathBuf>,
    /// A build of t27b, which adds that engine
    #[arg(long, value_name = "PATH")]
    t27b: Option<PathBuf>,
    /// The command that starts t27b, such as "qemu-aarch64 -L DIR"
    #[arg(long, value_name = "CMD", requires = "t27b")]
    runner: Option<String>,
    /// Pass --check to t27b, so that it also holds its JIT against its interpreter
    #[arg(long, requires = "t27b")]
    t27b_check: bool,
    /// What overflow does, on t27b and in the model. The reference cannot wrap, and is then not run
    #[arg(long, value_name = "MODE", default_value = "trap", value_parser = ["trap", "wrap"])]
    overflow: String,
    /// Compare traps by their kind alone, and not by their line
    #[arg(long)]
    traps_by_kind: bool,
    /// The CPU time after which a test counts as hung [default: 2000]
    #[arg(long, value_name = "N")]
    timeout_ms: Option<NonZeroU32>,
}

impl EngineFlags {
    fn wraps(&self) -> bool {
        self.overflow == "wrap"
    }

    pub(super) fn settings(&self) -> EngineSettings {
        let mut settings = EngineSettings::default();
        settings.names.clone_from(&self.engines);
        settings.t27c.clone_from(&self.t27c);
        settings.zig.clone_from(&self.zig);
        settings.rustc.clone_from(&self.rustc);
        settings.t27b.clone_from(&self.t27b);
        settings.runner.clone_from(&self.runner);
        settings.t27b_check = self.t27b_check;
        settings.traps_by_kind = self.traps_by_kind;
        settings.overflow = if self.wraps() { Overflow::Wrap } else { Overflow::Trap };
        settings.timeout = self.timeout_ms.map(|ms| Duration::from_millis(ms.get().into()));
        settings
    }

    pub(super) fn repeat(&self, words: &mut Words) {
        words.flag("--engine", &self.engines);
        words.flag("--t27c", &self.t27c);
        words.flag("--zig", &self.zig);
        words.flag("--rustc", &self.rustc);
        words.flag("--t27b", &self.t27b);
        words.flag("--runner", &self.runner);
        words.switch("--t27b-check", self.t27b_check);
        words.switch("--traps-by-kind", self.traps_by_kind);
        words.flag("--overflow", self.wraps().then_some("wrap"));
        words.flag("--timeout-ms", self.timeout_ms.map(|ms| ms.to_string()));
    }
}

#[derive(Args)]
#[command(next_help_heading = "Known findings")]
pub(super) struct FixtureFlags {
    /// A folder of fixtures, which add to the shipped ones and override them by name
    #[arg(long = "fixtures", id = "fixtures", value_name = "DIR")]
    pub(super) folder: Option<PathBuf>,
    /// Drop the shipped fixtures
    #[arg(long)]
    no_fixtures: bool,
}

impl FixtureFlags {
    pub(super) fn load(&self) -> Result<Fixtures> {
        let shipped = if self.no_fixtures { Fixtures::default() } else { Fixtures::shipped()? };
        Ok(match &self.folder {
            Some(folder) => shipped.with_folder(folder)?,
            None => shipped,
        })
    }

    /// For a command that has no summary in which to name what it passed over.
    pub(super) fn load_aloud(&self) -> Result<Fixtures> {
        let fixtures = self.load()?;
        for path in fixtures.passed_over() {
            note(inline(format!("not read as a fixture: {}", path.display())));
        }
        Ok(fixtures)
    }

    pub(super) fn repeat(&self, words: &mut Words) {
        words.flag("--fixtures", &self.folder);
        words.switch("--no-fixtures", self.no_fixtures);
    }
}

/// What a command that runs no engine generates from.
#[derive(Args)]
pub(super) struct ProfileFlags {
    /// The profile that the run saved [default: avoid the triggers of all open fixtures]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Avoid no trigger, as a run with this flag does
    #[arg(long)]
    no_avoid: bool,
    #[command(flatten)]
    fixtures: FixtureFlags,
}

impl ProfileFlags {
    pub(super) fn load(&self) -> Result<Profile> {
        // Even where they go unused, a folder that is not there is a mistake.
        let fixtures = self.fixtures.load_aloud()?;
        Ok(match &self.profile {
            Some(path) => t27_fuzz::read_profile(path)?,
            None if self.no_avoid => t27_fuzz::default_profile(&Fixtures::default())?,
            None => t27_fuzz::default_profile(&fixtures)?,
        })
    }
}

/// Finds out before the work, and not after it, that a flag's file has nowhere to go.
pub(super) fn check_writable(path: &Option<PathBuf>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    storage::check_writable(path)
        .map_err(|cause| anyhow!("cannot write `{}`: {cause}", path.display()))
}
