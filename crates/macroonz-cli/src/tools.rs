//! `macroonz tools`.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use cli_output::{Exit, inline, line};
use toolbox::{Error, Tool, Toolbox};

const EXIT_CODES: &str = "Exit 0: each tool is there. Exit 2: one is missing.";

/// As wide as the version of an LLVM tool from rustup, such as `22.1.2-rust-1.95.0-stable`.
const VERSION_WIDTH: usize = 25;

#[derive(Args)]
#[command(after_help = EXIT_CODES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Fetch the tools that are missing into the tool folder (MACROONZ_TOOLS). Needs no root
    #[command(after_help = EXIT_CODES)]
    Install {
        /// The tools to fetch [default: all but the second solvers, bitwuzla and cvc5]
        #[arg(value_name = "TOOL", value_parser = PossibleValuesParser::new(Tool::ALL.iter().chain(Tool::SECOND_SOLVERS).map(|tool| tool.name())))]
        names: Vec<String>,
    },
}

impl Arguments {
    /// One tool that is missing or will not install does not hide the others.
    pub(crate) fn run(self) -> Result<Exit> {
        let toolbox = Toolbox::from_env()?;
        let mut exit = Exit::Clean;
        line(format!("tool folder: {}", inline(toolbox.folder().display())));
        for &tool in Tool::ALL.iter().chain(Tool::SECOND_SOLVERS) {
            let found = match &self.command {
                None => toolbox.find(tool, None),
                Some(Command::Install { names }) if is_chosen(tool, names) => toolbox.ensure(tool),
                Some(Command::Install { .. }) => continue,
            };
            match found {
                Ok(found) => {
                    let (version, path) = (found.version(), inline(found.path().display()));
                    line(format!("{tool:<15}{version:<VERSION_WIDTH$} {path}"));
                }
                Err(Error::Missing { .. })
                    if self.command.is_none() && !Tool::ALL.contains(&tool) => {}
                Err(error @ Error::Interrupted) => return Err(error.into()),
                Err(error) => {
                    line(format!("{tool:<15}missing"));
                    cli_output::error(error);
                    exit = Exit::Unchecked;
                }
            }
        }
        Ok(exit)
    }
}

fn is_chosen(tool: Tool, names: &[String]) -> bool {
    names.is_empty() && Tool::ALL.contains(&tool) || names.iter().any(|name| name == tool.name())
}
