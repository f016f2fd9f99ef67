//! `macroonz cover`.

mod all;
mod amounts;
mod cargo_fuzz;
mod corpus;
mod failures;
mod flags;
mod libfuzzer;
mod operands;
mod points;
mod project;
mod run;
mod summary;

use anyhow::Result;
use clap::Subcommand;
use cli_output::Exit;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Search for inputs that reach new code, and reduce those that fail
    Run(Box<run::Run>),
    /// Start a cargo-fuzz project in a package that has none
    Init(project::Init),
    /// Add a target to the cargo-fuzz project
    Add(project::Add),
    /// Print the names of the project's targets
    List(project::List),
    /// Build one target, or all, and run nothing
    #[command(alias = "check")]
    Build(project::Build),
    /// Run stored inputs again, and say how each fails
    Replay(failures::Replay),
    /// Make a failing input smaller, while it fails the same way
    #[command(visible_alias = "tmin")]
    Reduce(failures::Reduce),
    /// Write an input as a #[test] that cargo test runs
    Test(failures::Test),
    /// Print the value that a target makes of an input
    Fmt(failures::Fmt),
    /// Join folders of inputs into a new one that reaches the same points with fewer
    Minimize(corpus::Minimize),
    /// Minimize a corpus where it is, and move the inputs that it can spare aside
    Cmin(corpus::Cmin),
    /// Write what a corpus reaches, as LCOV and as a page
    Report(corpus::Report),
    /// Write the same report into fuzz/coverage/NAME, as cargo-fuzz does
    Coverage(corpus::Report),
    /// Print the executed points of an LCOV tracefile, one a line
    Points(points::Points),
}

impl Command {
    pub(crate) fn run(self) -> Result<Exit> {
        match self {
            Self::Run(command) => command.run(),
            Self::Init(command) => command.run(),
            Self::Add(command) => command.run(),
            Self::List(command) => command.run(),
            Self::Build(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::Reduce(command) => command.run(),
            Self::Test(command) => command.run(),
            Self::Fmt(command) => command.run(),
            Self::Minimize(command) => command.run(),
            Self::Cmin(command) => command.run(),
            Self::Report(command) => command.run(|target| target.state_folder().into()),
            Self::Coverage(command) => command.run(|target| target.coverage_folder().into()),
            Self::Points(command) => command.run(),
        }
    }
}
