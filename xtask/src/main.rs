//! This repository's recipes, run as `cargo xtask RECIPE`.
//!
//! A recipe installs the tools that it needs and calls the programs. It holds no product logic.
//! Exit 1 means that a check found something wrong, and exit 2 that it could not check.

mod bench;
mod fault;
mod fuzz;
mod test;
mod verify_rules;
mod workspace;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};

const USAGE: &str = "\
Usage: cargo xtask RECIPE

Recipes:
  bench [NAME]  Run one benchmark, or all; `bench --help` lists them
  fuzz [FLAGS]  Run `macroonz t27 fuzz` with this repository's fixtures
  test          Check formatting, lints, tests, documentation and the rules
  verify-rules  Prove the rules of specs/ with `rucc-verify`; it takes that program's flags

Each recipe installs the tools that it needs, into MACROONZ_TOOLS or your cache folder.";

const COULD_NOT_CHECK: u8 = 2;

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    run(&args).unwrap_or_else(|error| {
        say(&format!("error: {error:#}"));
        ExitCode::from(COULD_NOT_CHECK)
    })
}

fn run(args: &[OsString]) -> Result<ExitCode> {
    supervisor::handle_interrupts()?;
    let Some((recipe, flags)) = args.split_first() else { bail!("name a recipe\n\n{USAGE}") };
    match (recipe.to_str(), flags) {
        (Some("bench"), _) => bench::run(flags),
        (Some(fault::RECIPE), _) => fault::run(flags),
        (Some("fuzz"), _) => fuzz::run(flags),
        (Some("verify-rules"), _) => verify_rules::run(flags),
        (Some("test"), []) => test::run(),
        (Some("test"), _) => bail!("`test` takes no arguments; to pick tests, use `cargo test`"),
        (Some("help" | "--help" | "-h"), _) => {
            writeln!(io::stdout(), "{USAGE}")?;
            Ok(ExitCode::SUCCESS)
        }
        _ => bail!("there is no recipe `{}`\n\n{USAGE}", recipe.display()),
    }
}

/// Unlike `eprintln!`, this does not panic once the terminal has gone.
fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
