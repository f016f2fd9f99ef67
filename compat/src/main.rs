//! The program behind `cargo xtask compat`, which builds it against the code in question.
//!
//! A release is recorded in `compat/release/` in two forms. Its libraries and examples become Rust
//! code, which rustc judges. All else becomes facts: lines of the form `SUBJECT: VALUE`, which this
//! program prints for the release once, and for today's code at each check.

mod api;
mod commands;
mod examples;
mod files;
mod stored;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use cli_output::Exit;

const USAGE: &str = "\
Usage: compat facts REPOSITORY PROGRAM...
       compat record REPOSITORY RUSTDOC_JSON_FOLDER";

fn main() -> ExitCode {
    let args: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    cli_output::main(|| run(&args).map(|()| Exit::Clean).map_err(|error| format!("{error:#}")))
}

fn run(args: &[PathBuf]) -> Result<()> {
    supervisor::handle_interrupts()?;
    match args {
        [command, root, programs @ ..] if command == "facts" => facts(root, programs),
        [command, root, docs] if command == "record" => record(root, docs),
        _ => bail!(USAGE),
    }
}

fn facts(root: &Path, programs: &[PathBuf]) -> Result<()> {
    for program in programs {
        commands::facts(program, &[])?.iter().for_each(cli_output::line);
    }
    stored::facts(root)?.iter().for_each(cli_output::line);
    Ok(())
}

fn record(root: &Path, docs: &Path) -> Result<()> {
    let folder = root.join("compat/release");
    storage::write(&folder.join("api.rs"), api::record(docs)?)?;
    storage::write(&folder.join("examples.rs"), examples::record(root)?)?;
    Ok(storage::write(&root.join(stored::FIXTURES), stored::record(root)?)?)
}
