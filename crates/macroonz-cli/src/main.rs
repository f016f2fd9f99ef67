//! The `macroonz` program: arguments and display. The libraries do the work.

mod completions;
mod cover;
mod t27;
mod tools;
mod words;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use cli_output::Exit;

/// Finds bugs in compilers and parsers.
#[derive(Parser)]
#[command(name = "macroonz", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "Exit 0: checked, and nothing new is wrong. Exit 1: a new finding. \
                          Exit 2: could not check.";

#[derive(Subcommand)]
enum Command {
    /// Fuzz the engines of the t27 language against its written rules
    #[command(subcommand, after_help = EXIT_CODES)]
    T27(Box<t27::Command>),
    /// Fuzz a Rust program, guided by its source coverage
    #[command(subcommand, after_help = EXIT_CODES)]
    Cover(Box<cover::Command>),
    /// Prove rewrite and lowering rules with an SMT solver, as rucc-verify does
    Verify(Box<rucc_verify::program::Arguments>),
    /// Show the outside tools, or install them
    Tools(tools::Arguments),
    /// Print the script that completes these commands in a shell
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    cli_output::main(|| run(command))
}

fn run(command: Command) -> Result<Exit> {
    supervisor::handle_interrupts()?;
    match command {
        Command::T27(command) => command.run(),
        Command::Cover(command) => command.run(),
        Command::Verify(arguments) => arguments.run(),
        Command::Tools(arguments) => arguments.run(),
        Command::Completions(arguments) => Ok(arguments.run()),
    }
}
