//! `cargo xtask bench [NAME]`: builds the benchmarks, which no other recipe needs, and starts them.

use std::ffi::OsString;

use anyhow::Result;
use cli_output::Exit;
use supervisor::Job;
use xtask::{child, workspace};

pub(crate) fn run(flags: &[OsString]) -> Result<Exit> {
    // In release, since its wrapper around a faulty t27c runs once for each case.
    child::hand_over(Job::new(workspace::build("bench", "bench")?).args(flags))
}
