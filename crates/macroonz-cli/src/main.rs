//! The `macroonz` program: arguments and display. The libraries do the work.

mod cover;
mod output;
mod t27;
mod tools;
mod words;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use tracing::level_filters::LevelFilter;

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
    /// Show the outside tools, or install them
    Tools(tools::Arguments),
}

/// How a command ended, from best to worst. The number is the exit code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Clean = 0,
    Finding = 1,
    Unchecked = 2,
}

fn main() -> ExitCode {
    let exit = run(Arguments::parse().command).and_then(|exit| output::finish().map(|()| exit));
    ExitCode::from(exit.unwrap_or_else(|error| {
        output::note(format!("error: {error}"));
        Exit::Unchecked
    }) as u8)
}

fn run(command: Command) -> Result<Exit> {
    let level = std::env::var("MACROONZ_LOG").ok().and_then(|level| level.parse().ok());
    tracing_subscriber::fmt()
        .with_max_level(level.unwrap_or(LevelFilter::WARN))
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .with_target(false)
        .without_time()
        .init();
    supervisor::handle_interrupts()?;
    match command {
        Command::T27(command) => command.run(),
        Command::Cover(command) => command.run(),
        Command::Tools(arguments) => arguments.run(),
    }
}
