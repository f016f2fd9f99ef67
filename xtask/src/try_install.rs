//! `cargo xtask try-install`: each way to get the product, tried with the checkout gone.
//!
//! Every part is built from a throw-away clone. Only when the clone, cargo's copy of it and the
//! target folder are deleted does any part run.

mod checkout;
mod downstream;
mod jobs;
mod routes;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use cli_output::{Exit, line, note};
use supervisor::{Job, Scratch};
use toolbox::{Tool, Toolbox};

use checkout::Checkout;
use xtask::child::GRACE;

/// The two ways to install the programs, and the crates that a package may depend on alone.
const PARTS: [&str; 10] = [
    "git",
    "archive",
    "cov-preflight",
    "cov-exec",
    "cov-corpus",
    "lcov",
    "t27-gen",
    "t27-oracle",
    "rucc-verify",
    "macroonz",
];

/// Install the programs and depend on the crates as a user would, from the last commit.
#[derive(Parser)]
#[command(name = "cargo xtask try-install", no_binary_name = true)]
struct Options {
    /// A way to install the programs, or a crate to depend on [default: all]
    #[arg(value_name = "PART", value_parser = PossibleValuesParser::new(PARTS))]
    parts: Vec<String>,
    /// A ready archive to try, with its checksum beside it [default: build one]
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,
}

/// What a user has once a part is built.
enum Built {
    /// A folder with both programs.
    Programs(PathBuf),
    /// A program that runs a crate's example.
    Example(PathBuf),
}

pub(crate) fn run(flags: &[OsString]) -> Result<Exit> {
    let Options { parts, archive } = Options::parse_from(flags);
    let is_chosen = |part: &&str| parts.is_empty() || parts.iter().any(|chosen| chosen == part);
    let scratch = Scratch::new()?;
    let checkout = Checkout::new()?;
    let mut built = Vec::new();
    for part in PARTS.into_iter().filter(is_chosen) {
        note(format!("Building {part}"));
        let folder = scratch.path().join(part);
        fs::create_dir(&folder)?;
        let result = match part {
            "git" => routes::by_git(&checkout, &folder).map(Built::Programs),
            "archive" => {
                routes::by_archive(&checkout, archive.as_deref(), &folder).map(Built::Programs)
            }
            name => downstream::build(&checkout, name, &folder).map(Built::Example),
        };
        built.push((part, unless_interrupted(result)?));
    }
    checkout.delete().context("cannot delete the checkout")?;

    let mut worst = Exit::Clean;
    for (part, built) in built {
        note(format!("Trying {part}"));
        let empty = Scratch::new()?;
        match unless_interrupted(built.and_then(|built| built.try_in(empty.path())))? {
            Ok(()) => line(format!("{part}: works")),
            Err(cause) => {
                line(format!("{part}: FAILS: {cause:#}"));
                worst = Exit::Finding;
            }
        }
    }
    Ok(worst)
}

impl Built {
    fn try_in(&self, folder: &Path) -> Result<()> {
        match self {
            Built::Programs(bin) => jobs::run_all(bin, folder),
            Built::Example(program) => {
                for &tool in Tool::ALL {
                    Toolbox::from_env()?.ensure(tool)?;
                }
                xtask::child::succeed(&as_user(program, folder)?).map(drop)
            }
        }
    }
}

/// A job in `folder`, without the variables by which `cargo xtask` leads back to this repository.
fn as_user(program: &Path, folder: &Path) -> Result<Job> {
    let ours = ["CARGO_MANIFEST_DIR", "CARGO_MANIFEST_PATH", "CARGO_TARGET_DIR", "LD_LIBRARY_PATH"];
    let job = ours.into_iter().fold(Job::new(program), Job::env_remove);
    Ok(job.env("MACROONZ_TOOLS", Toolbox::from_env()?.folder()).current_dir(folder).grace(GRACE))
}

/// A part's failure leaves the others worth trying. Ctrl-C does not.
fn unless_interrupted<T>(result: Result<T>) -> Result<Result<T>> {
    if supervisor::interrupted() { result.map(Ok) } else { Ok(result) }
}
