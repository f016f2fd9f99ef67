//! `macroonz tools`.

use std::cell::LazyCell;
use std::path::Path;
use std::slice;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use cli_output::{Exit, inline, line};
use cov_preflight::Host;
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
        let for_coverage = LazyCell::new(llvm_toolboxes);
        let tools = Tool::ALL.iter().chain(Tool::SECOND_SOLVERS).copied();
        let tools = tools.filter(|&tool| match &self.command {
            Some(Command::Install { names }) => is_chosen(tool, names),
            None => true,
        });
        let wanted = tools.flat_map(|tool| {
            let follows_rustc = [Tool::LlvmProfdata, Tool::LlvmCov].contains(&tool);
            let own = follows_rustc.then(|| &for_coverage[..]).filter(|own| !own.is_empty());
            own.unwrap_or(slice::from_ref(&toolbox)).iter().map(move |toolbox| (tool, toolbox))
        });
        for (tool, toolbox) in wanted {
            let found = match &self.command {
                None => toolbox.find(tool, None),
                Some(Command::Install { .. }) => toolbox.ensure(tool),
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

/// One for each compiler that `cover` would use here: this folder's for a `--bin`, and the fuzz
/// project's for a target. What keeps one from being found is for `cover` to say.
fn llvm_toolboxes() -> Vec<Toolbox> {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let hosts = [cov_cargo::host_for(&here), cov_cargo::Project::find(&here).map(|it| it.host())];
    let mut toolboxes: Vec<_> = hosts.iter().flatten().flat_map(Host::llvm_toolbox).collect();
    toolboxes.dedup_by(|a, b| a.has_same_rustc(b));
    toolboxes
}

fn is_chosen(tool: Tool, names: &[String]) -> bool {
    names.is_empty() && Tool::ALL.contains(&tool) || names.iter().any(|name| name == tool.name())
}
