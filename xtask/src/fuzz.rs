//! `cargo xtask fuzz [FLAGS]`: `macroonz t27 fuzz`, with this repository's fixtures.

use std::ffi::OsString;

use anyhow::Result;
use cli_output::Exit;
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use xtask::child::{hand_over, has};
use xtask::workspace;

pub(crate) fn run(flags: &[OsString]) -> Result<Exit> {
    if !has(flags, "--help") && !has(flags, "-h") {
        for tool in [Tool::Zig, Tool::T27c] {
            if !has(flags, &format!("--{tool}")) {
                Toolbox::from_env()?.ensure(tool)?;
            }
        }
        if has(flags, "--guided") {
            Toolbox::from_env()?.ensure(Tool::LlvmCov)?;
        }
    }
    let mut job = Job::new(workspace::macroonz(None)?).args(["t27", "fuzz"]);
    if !has(flags, "--fixtures") {
        job = job.arg("--fixtures").arg(workspace::root().join("fixtures").join("t27"));
    }
    hand_over(job.args(flags))
}
