//! A coverage-guided run: inputs are proposed, and a fresh process confirms each.
//!
//! This crate owns the folders of inputs and artifacts, the workers and their limits, what happens
//! to a failure, the [`Account`] that each verdict is drawn from, and the reports.
//! Candidates come from mutation in this process for a plain
//! binary, and from scouts for a cargo-fuzz target.
//!
//! It decides nothing about coverage: only `cov_corpus::CoverageCorpus` admits an input, and only
//! from a fresh process's observation. It prints nothing.
//!
//! ```
//! use cov_fuzz::{Conclusion, Program, Settings, Target, TargetSettings};
//!
//! # let scratch = supervisor::Scratch::new()?;
//! # let package = scratch.path();
//! # std::fs::create_dir(package.join("src"))?;
//! # let manifest = "[package]\nname = 'parser'\nedition = '2024'\n[workspace]";
//! # std::fs::write(package.join("Cargo.toml"), manifest)?;
//! # let main = "fn main() { std::io::read_to_string(std::io::stdin()).unwrap(); }";
//! # std::fs::write(package.join("src/main.rs"), main)?;
//! // A program that takes its input for UTF-8.
//! let mut parser = TargetSettings::new(Program::Bin("parser".into()));
//! parser.start = package.into();
//! let target = Target::build(&parser)?;
//!
//! let mut settings = Settings::default();
//! (settings.seed, settings.runs, settings.stop_at_first) = (1, Some(5_000), true);
//! let report = cov_fuzz::run(&target, &settings, &|_| {})?;
//! assert_eq!(report.conclusion, Conclusion::Findings);
//! assert_eq!(std::fs::read(&report.findings[0].artifact)?.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod account;
mod coverage;
mod delivery;
mod error;
mod expected;
mod failure;
mod folder;
mod listing;
mod minimize;
mod one_path;
mod page;
mod policy;
mod progress;
mod reach;
mod regression;
mod replay;
mod report;
mod run;
mod settings;
mod shares;
mod source;
mod stale;
mod suite;
mod target;

pub use account::{Account, Conclusion, Omission, OmissionKind};
pub use cov_exec::Sanitizer;
pub use coverage::{Coverage, write_coverage};
pub use error::Error;
pub use expected::ExpectedPanic;
pub use minimize::{Minimized, minimize, minimize_in_place};
pub use progress::{Listener, Progress};
pub use regression::{RegressionTest, write_test};
pub use replay::{Reduced, Replayed, input_files, reduce, replay, replay_all, show_input};
pub use report::{Audit, Counts, Ending, Failure, Finding, Reduction, Report, Sample, Warning};
pub use run::run;
pub use settings::{Commands, Settings};
pub use stale::discard_report;
pub use suite::{Shard, Suite, SuiteReport, TargetOutcome};
pub use target::{Program, Target, TargetSettings};
