//! `macroonz cover`.

mod corpus;
mod failures;
mod flags;
mod points;
mod run;
mod summary;

use anyhow::Result;
use clap::{Args, Subcommand};
use cli_output::{Exit, inline, line};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Search for inputs that reach new code, and reduce those that fail
    Run(Box<run::Run>),
    /// Start a cargo-fuzz project in a package that has none
    Init(Init),
    /// Run stored inputs again, and say how each fails
    Replay(failures::Replay),
    /// Make a failing input smaller, while it fails the same way
    Reduce(failures::Reduce),
    /// Join folders of inputs into a new one that reaches the same points with fewer
    Minimize(corpus::Minimize),
    /// Write what a corpus reaches, as LCOV and as a page
    Report(corpus::Report),
    /// Print the executed points of an LCOV tracefile, one a line
    Points(points::Points),
}

impl Command {
    pub(crate) fn run(self) -> Result<Exit> {
        match self {
            Self::Run(command) => command.run(),
            Self::Init(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::Reduce(command) => command.run(),
            Self::Minimize(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Points(command) => command.run(),
        }
    }
}

#[derive(Args)]
pub(crate) struct Init {
    /// The name of its first target
    #[arg(value_name = "TARGET", default_value = "fuzz_target_1")]
    target: String,
}

impl Init {
    fn run(self) -> Result<Exit> {
        for path in cov_cargo::init(&std::env::current_dir()?, &self.target)? {
            line(inline(format!("wrote: {}", path.display())));
        }
        line(format!("call your code in the target, then: macroonz cover run {}", self.target));
        Ok(Exit::Clean)
    }
}
