//! The novelty frontier, neighbouring inputs, generated streams and seed packs.
//!
//! This crate decides which inputs are worth keeping. A [`CoverageCorpus`] takes observations of
//! its own subject, under the budgets of points, retained cases and retained bytes, and is the only
//! source of [`InterestingBytes`]. A [`SeedPack`] carries its inputs to a later campaign, and a
//! [`Minimizer`] chooses few that reach the same points. [`neighboring_inputs`], a
//! [`GeneratedStream`] and a [`Dictionary`] supply inputs to try.
//!
//! It does not build a subject or read coverage, which `cov-exec` does, and it has no search loop.
//! [`cov_exec`] and [`cov_preflight`] are re-exported, so this is the only dependency that you need.
//!
//! ```
//! use cov_corpus::cov_exec::{Build, DefaultSupervisor, Subject, observe_rustc_profile};
//! use cov_corpus::cov_preflight::{CoverageCampaign, Host, preflight_ready};
//! use cov_corpus::{CoverageCorpus, neighboring_inputs};
//!
//! // `parser` has code for the input `1/2`.
//! # let package = tempfile::tempdir()?;
//! # let manifest = package.path().join("Cargo.toml");
//! # std::fs::write(&manifest, "[package]\nname = 'parser'\nedition = '2024'\n[workspace]")?;
//! # std::fs::create_dir(package.path().join("src"))?;
//! # std::fs::write(package.path().join("src/main.rs"), r#"fn main() {
//! #     match std::io::read_to_string(std::io::stdin()).as_deref() {
//! #         Ok("1/2") => println!("a half"),
//! #         _ => {}
//! #     }
//! # }"#)?;
//! let ready = preflight_ready(&CoverageCampaign::new("any bytes", "v1"), &Host::default())?;
//! let subject = Subject::new(&ready, &Build::bin(manifest, "parser").run(&ready)?)?;
//!
//! let mut corpus = CoverageCorpus::new(&subject);
//! for input in neighboring_inputs(b"1+2").take(20) {
//!     corpus.admit(&observe_rustc_profile(&subject, &DefaultSupervisor::default(), &input)?)?;
//! }
//! assert!(corpus.inputs().iter().any(|kept| kept.bytes() == b"1/2"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod corpus;
mod dictionary;
mod error;
mod minimizer;
mod neighbors;
mod pack;
mod stream;

pub use corpus::{Admission, CoverageCorpus, InterestingBytes, WarmStart};
pub use dictionary::Dictionary;
pub use error::Error;
pub use minimizer::Minimizer;
pub use neighbors::{Neighbors, neighboring_inputs};
pub use pack::{EncoderChange, EncoderVersion, SeedPack};
pub use storage::{FileError, FileFlaw};
pub use stream::GeneratedStream;
pub use {cov_exec, cov_preflight};
