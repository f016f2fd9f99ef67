//! `macroonz tools`.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use cli_output::{Exit, inline, line};
use toolbox::{Error, Tool, Toolbox};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Fetch the tools that are missing into the tool folder (MACROONZ_TOOLS). Needs no root
    Install {
        /// The tools to fetch [default: all]
        #[arg(value_name = "TOOL", value_parser = PossibleValuesParser::new(Tool::ALL.iter().map(|tool| tool.name())))]
        names: Vec<String>,
    },
}

impl Arguments {
    /// One tool that is missing or will not install does not hide the others.
    pub(crate) fn run(self) -> Result<Exit> {
        let toolbox = Toolbox::from_env()?;
        let mut exit = Exit::Clean;
        line(format!("tool folder: {}", inline(toolbox.folder().display())));
        for &tool in Tool::ALL {
            let found = match &self.command {
                Some(Command::Install { names }) if names.is_empty() => toolbox.ensure(tool),
                Some(Command::Install { names })
                    if names.iter().any(|name| name == tool.name()) =>
                {
                    toolbox.ensure(tool)
                }
                Some(Command::Install { .. }) => continue,
                None => toolbox.find(tool, None),
            };
            match found {
                Ok(found) => {
                    line(format!(
                        "{tool:<15}{:<8} {}",
                        found.version(),
                        inline(found.path().display())
                    ));
                }
                Err(error @ Error::Interrupted) => return Err(error.into()),
                Err(error) => {
                    line(format!("{tool:<15}{:<9}{error}", "missing"));
                    exit = Exit::Unchecked;
                }
            }
        }
        Ok(exit)
    }
}
