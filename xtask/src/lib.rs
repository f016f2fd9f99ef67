//! What the recipes, the benchmarks and the tidy tests share: this repository's files and layers,
//! and the running of its programs.

pub mod architecture;
pub mod child;
pub mod links;
pub mod machines;
pub mod published;
pub mod workspace;
