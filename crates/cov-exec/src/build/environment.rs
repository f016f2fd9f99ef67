//! The variables that `cargo run` gives a program.
//!
//! They come from the manifest, the `[env]` of each configuration file, build scripts and the
//! paths of shared libraries, by rules that change with cargo. So cargo is asked: it runs the
//! program that it has just built under a runner that only prints its own environment.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use supervisor::Job;

use super::{Build, wrapper};
use crate::Error;
use crate::error::output_of;

/// cargo splits a runner at spaces, so the script comes on standard input.
const RUNNER: &str = "/bin/sh -s";
/// The shell's own view would have variables added, and others dropped.
const SCRIPT: &str = "command -p cat /proc/$$/environ; exit";

/// Each run sets these itself, whatever a configuration says.
const SET_BY_A_RUN: [&str; 3] = ["LLVM_PROFILE_FILE", "RUST_BACKTRACE", "RUST_LIB_BACKTRACE"];

/// What `cargo_run` adds to this process's environment, or changes in it.
pub(super) fn of(
    build: &Build,
    cargo_run: Job,
    triple: &str,
) -> Result<BTreeMap<String, String>, Error> {
    let runner = format!("CARGO_TARGET_{}_RUNNER", triple.to_uppercase().replace(['-', '.'], "_"));
    let printed = output_of("cargo run", &cargo_run.env(&runner, RUNNER).stdin(SCRIPT))?;
    let is_for_cargo = |name: &str| {
        name == runner
            || wrapper::VARIABLES.contains(&name)
            || build.env.iter().any(|(set, _)| set == name)
    };
    // cargo's own values are all text, so any other is inherited.
    let entries = printed.split(|&byte| byte == 0).filter_map(|entry| str::from_utf8(entry).ok());
    let mut added: BTreeMap<String, String> = (entries.filter_map(|entry| entry.split_once('=')))
        .filter(|(name, _)| !is_for_cargo(name) && !SET_BY_A_RUN.contains(name))
        .filter(|(name, value)| env::var_os(name).is_none_or(|inherited| inherited != *value))
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    if let Some(dir) = &build.source_dir {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        added.insert("CARGO_MANIFEST_DIR".into(), text(dir));
        added.insert("CARGO_MANIFEST_PATH".into(), text(&dir.join("Cargo.toml")));
    }
    Ok(added)
}
