//! Steers a t27 run by the compiler's own coverage.
//!
//! This crate builds t27c with source coverage and joins two halves that know nothing of each
//! other: the generator is the encoder of a coverage campaign, and that campaign is the
//! [`Guide`](t27_fuzz::Guide) of a differential run. It judges no program, and prints nothing.
//!
//! ```
//! use t27_guided::t27_fuzz::{self, EngineSettings, Engines, Fixtures, Settings};
//! use t27_guided::{BackEnd, Compiler, CoverageGuide};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (checkout, out) = (folder.path().join("t27c"), folder.path().join("nightly"));
//! # std::fs::create_dir_all(checkout.join("src"))?;
//! # std::fs::write(checkout.join("Cargo.toml"), "[package]\nname = 't27c'\n[workspace]")?;
//! # std::fs::write(checkout.join("src/main.rs"), "fn main() {}")?;
//! // Or `Compiler::pinned`, whose first build takes some minutes.
//! let compiler = Compiler::of_checkout(checkout, BackEnd::Zig)?;
//! let mut guide = CoverageGuide::open(compiler, out.join("corpus.seeds.json"))?;
//!
//! let mut settings = Settings::new(out);
//! (settings.seed, settings.cases) = (t27_fuzz::Seed(1), Some(2));
//! settings.reduce_time = std::time::Duration::ZERO;
//! let engines = Engines::open(&EngineSettings::default())?;
//! let report =
//!     t27_fuzz::fuzz_guided(&engines, &Fixtures::shipped()?, &settings, &mut guide, &|_| {})?;
//! assert!(report.guidance[0].points > 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blind;
mod compiler;
mod encoder;
mod error;
mod frontier;
mod guide;
mod lock;
mod pack;
mod parts;
mod schedule;

pub use blind::{Reached, reach};
pub use compiler::{BackEnd, Compiler};
pub use error::Error;
pub use guide::CoverageGuide;
pub use t27_fuzz;
