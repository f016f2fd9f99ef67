//! `cargo xtask compat`: what worked with the last release still works.
//!
//! `compat/release/` is the record of that release. Its Rust code must compile, and each of its
//! facts must be among those that the `compat` program prints for today's code.

mod build;
mod record;

use std::collections::BTreeMap;
use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;
use cli_output::{Exit, counted, line, note};

use build::{Built, FACTS};
use xtask::workspace::{self, cargo, root};

/// Check that the items, flags, examples and stored files of the last release still work.
#[derive(Parser)]
#[command(name = "cargo xtask compat", no_binary_name = true)]
struct Options {
    /// Record this commit as the release instead. It takes git, and some minutes
    #[arg(long, value_name = "COMMIT")]
    record: Option<String>,
}

pub(crate) fn run(flags: &[OsString]) -> Result<Exit> {
    match Options::parse_from(flags).record {
        Some(commit) => record::run(&commit).map(|()| Exit::Clean),
        None => check(),
    }
}

/// Prints what broke. After `cargo test --workspace`, it has nothing left to build but one small
/// program.
pub(crate) fn check() -> Result<Exit> {
    let built = Built::with_record(cargo("build"))?;
    let mut broken = built.errors.clone();
    if built.has_programs() {
        broken.extend(lost(&workspace::read(&root().join(FACTS))?, &built.facts(root())?));
    }
    if broken.is_empty() {
        note("All that the release offers is still there");
        return Ok(Exit::Clean);
    }
    broken.iter().for_each(line);
    note(format!("The release is broken in {}", counted(broken.len(), "place")));
    Ok(Exit::Finding)
}

/// The facts of the release that do not hold today. Each is a line `SUBJECT: VALUE`.
fn lost(released: &str, today: &str) -> Vec<String> {
    let today: BTreeMap<_, _> = today.lines().filter_map(|fact| fact.split_once(": ")).collect();
    let lost = |fact: &str| {
        let (subject, was) = fact.split_once(": ").unwrap_or((fact, ""));
        match today.get(subject) {
            None => Some(format!("`{subject}` is gone")),
            Some(is) if *is != was => Some(format!("`{subject}` was `{was}`, and is `{is}`")),
            Some(_) => None,
        }
    };
    released.lines().filter_map(lost).collect()
}
