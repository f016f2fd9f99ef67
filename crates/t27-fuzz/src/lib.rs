//! A differential fuzzing run for t27: batches, workers, known findings and reports.
//!
//! This crate owns what happens between the generator and the oracle. It replays the known
//! findings and probes the engines, derives a profile from that, judges cases on all cores,
//! reduces what disagrees to one finding a defect, and stores and merges the results.
//!
//! It makes no program and runs no compiler itself: `t27-gen` and `t27-oracle` do. It prints
//! nothing, and installs nothing.
//!
//! ```
//! use t27_fuzz::{EngineSettings, Engines, Fixtures, Seed, Settings};
//!
//! let out = tempfile::tempdir()?;
//! let mut settings = Settings::new(out.path());
//! settings.seed = Seed(1);
//! settings.cases = Some(20);
//! settings.reduce_time = std::time::Duration::ZERO;
//!
//! let engines = Engines::open(&EngineSettings::default())?;
//! let report = t27_fuzz::fuzz(&engines, &Fixtures::shipped()?, &settings, &|_| {})?;
//! assert_eq!((report.counts.cases, report.counts.unjudged), (20, 0));
//! assert!(out.path().join("latest.json").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accept;
mod check;
mod engines;
mod error;
mod files;
mod fixture;
mod guide;
mod idle;
pub mod issues;
mod merge;
mod module;
mod out;
mod profile;
mod reduce;
mod report;
mod run;
mod selection;
mod survey;
mod text;
mod workers;

pub use accept::Accepted;
pub use check::{CheckReport, Checked, FileState, Lacking, LeftOut, check, check_all};
pub use engines::{EngineSettings, Engines};
pub use error::Error;
pub use fixture::{Fixture, Fixtures, Status};
pub use guide::{Growth, Guidance, Guide, Part, Reach, Unreached};
pub use merge::{MergeSettings, merge};
pub use module::{Recorded, record, reduce};
pub use profile::{default_profile, read_profile};
pub use reduce::TriggerTest;
pub use report::{
    Account, Conclusion, Counts, EngineSummary, FailedProbe, Finding, Ignored, KeptOut,
    KeptOutTrap, Omission, Refusals, Replay, ReplayState, Report, SavedProfile, Standing,
    Unreduced, Work,
};
pub use run::{Progress, Settings, fuzz, fuzz_guided, record_failure};
pub use selection::{BadShard, CaseId, Origin, Seed, Shard};
pub use {t27_gen, t27_lang, t27_oracle};
