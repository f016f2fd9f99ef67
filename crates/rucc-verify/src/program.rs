//! The command line of `rucc-verify` and of `macroonz verify`: arguments and display. The rest of
//! this crate does the proving.

mod arguments;
mod isle;
mod json;
mod listing;
mod machine;
mod queries;
mod refusal;
mod run;
mod summary;

use std::io;
use std::path::Path;

use crate::Standing;
use anyhow::{Result, anyhow};
use clap::CommandFactory;
use cli_output::{Exit, inline};

pub use self::arguments::Arguments;

impl Arguments {
    /// Does what they ask. The caller has set up its handling of panics and of Ctrl-C.
    pub fn run(&self) -> Result<Exit> {
        start(self)
    }
}

fn start(arguments: &Arguments) -> Result<Exit> {
    if let Some(shell) = arguments.completions {
        // Not straight to standard output, where a closed pipe would be a panic.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Arguments::command(), "rucc-verify", &mut script);
        cli_output::verbatim(&String::from_utf8_lossy(&script));
        return Ok(Exit::Clean);
    }
    let standing = match &arguments.isle {
        Some(folder) => isle::prove(arguments, folder)?,
        None if arguments.query => queries::print(arguments)?.standing(),
        None => run::prove(arguments)?.standing(),
    };
    Ok(match standing {
        Standing::Proved | Standing::Bounded | Standing::Queried => Exit::Clean,
        Standing::Refused => Exit::Finding,
        _ => Exit::Unchecked,
    })
}

/// For `map_err`: names the file, and what was being done to it.
fn cannot(action: &str, path: &Path) -> impl Fn(io::Error) -> anyhow::Error {
    move |cause| anyhow!("cannot {action} `{}`: {cause}", inline(path.display()))
}
