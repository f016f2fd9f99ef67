//! Reads a binary's coverage map and a profile's counters, without LLVM's tools.
//!
//! This crate owns LLVM's formats as stable rustc writes them (version 7 of the coverage map, in
//! 64-bit little-endian ELF, and versions 10 and 11 of `.profraw`), and the rules by which
//! `llvm-cov` turns them into counts of regions and lines. Any other version is refused. A
//! [`CoverageMap`] holds each count as a sum of counters, so that a run costs about as much as the
//! counters it touched.
//!
//! It opens no file and runs nothing, and does not know which source files matter.
//!
//! ```
//! use cov_map::{CoverageMap, Error};
//!
//! fn executed_lines(binary: &[u8], profile: &[u8]) -> Result<usize, Error> {
//!     let map = CoverageMap::parse(binary)?;
//!     let counts = map.line_counts(&map.counters(profile)?);
//!     Ok(counts.into_iter().filter(|&count| count > 0).count())
//! }
//!
//! assert_eq!(executed_lines(b"#!/bin/sh", b""), Err(Error::NotElf));
//! ```

mod cursor;
mod error;
mod format;
mod items;
mod lines;
mod map;
mod mapping;
mod profile;
mod sections;

pub use error::Error;
pub use items::{Function, Line, Region, Span, Term};
pub use map::CoverageMap;
pub use profile::{Counters, counter_bytes};
