//! The novelty frontier, neighbouring inputs, generated streams and seed packs.
//!
//! This crate decides which inputs are worth keeping. A [`CoverageCorpus`] takes observations of
//! its own subject, under the budgets of points, retained cases and retained bytes, and is the only
//! source of [`InterestingBytes`]. A [`SeedPack`] carries its inputs to a later campaign, and a
//! [`Minimizer`] chooses few that reach the same points. [`neighboring_inputs`], a
//! [`GeneratedStream`] and a [`Dictionary`] supply inputs to try.
//!
//! It does not build a subject or read coverage, which `cov-exec` does, and it has no search loop.
//!
//! ```
//! use cov_corpus::{CoverageCorpus, Error, neighboring_inputs};
//! use cov_exec::{DefaultSupervisor, Subject, observe_rustc_profile};
//!
//! fn explore(subject: &Subject, seed: &[u8]) -> Result<CoverageCorpus, Error> {
//!     let mut corpus = CoverageCorpus::new(subject);
//!     for input in neighboring_inputs(seed).take(100) {
//!         corpus.admit(&observe_rustc_profile(subject, &DefaultSupervisor::default(), &input)?)?;
//!     }
//!     Ok(corpus)
//! }
//!
//! assert!(neighboring_inputs(b"1+2").take(100).any(|input| input == b"1/2"));
//! ```

mod corpus;
mod dictionary;
mod error;
mod minimizer;
mod neighbors;
mod pack;
// For `cov-replay` and `cov-fuzz` alone, and no part of the public interface.
#[doc(hidden)]
pub mod stored;
mod stream;

pub use corpus::{Admission, CoverageCorpus, InterestingBytes, WarmStart};
pub use dictionary::Dictionary;
pub use error::Error;
pub use minimizer::Minimizer;
pub use neighbors::{Neighbors, neighboring_inputs};
pub use pack::{EncoderChange, EncoderVersion, SeedPack};
pub use stored::{FileError, FileFlaw};
pub use stream::GeneratedStream;
