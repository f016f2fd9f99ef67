//! Steers a t27 run by the compiler's own coverage.
//!
//! This crate builds t27c with source coverage and joins two halves that know nothing of each
//! other: the generator is the encoder of a coverage campaign, and that campaign is the
//! [`Guide`](t27_fuzz::Guide) of a differential run. It judges no program, and prints nothing.
//!
//! ```no_run
//! use t27_fuzz::{EngineSettings, Engines, Fixtures, Settings};
//! use t27_guided::{BackEnd, Compiler, CoverageGuide};
//!
//! // The first build takes some minutes.
//! let compiler = Compiler::pinned(BackEnd::Zig)?;
//! let mut guide = CoverageGuide::open(compiler, "nightly/corpus.seeds.json")?;
//! let engines = Engines::open(&EngineSettings::default())?;
//! let settings = Settings::new("nightly");
//! let report =
//!     t27_fuzz::fuzz_guided(&engines, &Fixtures::shipped()?, &settings, &mut guide, &|_| {})?;
//! println!("{} points", report.guidance[0].points);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blind;
mod compiler;
mod encoder;
mod error;
mod frontier;
mod guide;
mod pack;
mod parts;
mod schedule;

pub use blind::{Reached, reach};
pub use compiler::{BackEnd, Compiler};
pub use error::Error;
pub use guide::CoverageGuide;
