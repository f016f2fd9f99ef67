//! Campaign files, and the toolchains that are refused.

mod file;
mod toolchain;
