//! `cargo xtask fuzz-parsers`: `macroonz cover run` on the targets of `fuzz/`.

mod seeds;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use clap::builder::PossibleValuesParser;
use cli_output::Exit;
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use seeds::TARGETS;
use xtask::{child, workspace};

/// Fuzz this repository's own readers, one after another.
#[derive(Parser)]
#[command(name = "cargo xtask fuzz-parsers", no_binary_name = true)]
struct Options {
    /// The targets [default: all]
    #[arg(value_name = "TARGET")]
    #[arg(value_parser = PossibleValuesParser::new(TARGETS.iter().map(|target| target.name)))]
    targets: Vec<String>,
    /// How long to fuzz each
    #[arg(long, value_name = "N", default_value_t = 600)]
    seconds: u64,
    /// A ready `macroonz` to fuzz with [default: build it in release]
    #[arg(long, value_name = "PATH")]
    macroonz: Option<PathBuf>,
    /// More flags for `macroonz cover run`
    #[arg(last = true)]
    flags: Vec<OsString>,
}

pub(crate) fn run(flags: &[OsString]) -> Result<Exit> {
    let options = Options::parse_from(flags);
    for tool in [Tool::LlvmProfdata, Tool::LlvmCov] {
        Toolbox::from_env()?.ensure(tool)?;
    }
    let macroonz = workspace::macroonz(options.macroonz.as_deref())?;
    let is_chosen =
        |name| options.targets.is_empty() || options.targets.iter().any(|it| it == name);
    let mut worst = Exit::Clean;
    for target in TARGETS.iter().filter(|target| is_chosen(target.name)) {
        cli_output::line(format!("# {}", target.name));
        target.seed(&workspace::root().join("fuzz/corpus").join(target.name))?;
        let job = Job::new(&macroonz)
            .args(["cover", "run", target.name, "--seconds", &options.seconds.to_string()])
            .args(&options.flags)
            .current_dir(workspace::root());
        worst = worst.max(child::hand_over(job)?);
    }
    Ok(worst)
}
