//! This repository's recipes, run as `cargo xtask RECIPE`.
//!
//! A recipe installs the tools that it needs and calls the programs. It holds no product logic.
//! Exit 1 means that a check found something wrong, and exit 2 that it could not check.

mod bench;
mod fault;
mod fuzz;
mod fuzz_parsers;
mod test;
mod verify_rules;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};
use cli_output::Exit;

const USAGE: &str = "\
Usage: cargo xtask RECIPE

Recipes:
  bench [NAME]  Run one benchmark, or all; `bench --help` lists them
  fuzz [FLAGS]  Run `macroonz t27 fuzz` with this repository's fixtures
  fuzz-parsers  Fuzz this repository's own readers with `macroonz cover run`
  test          Check formatting, lints, tests, documentation and the rules
  verify-rules  Prove the rules of specs/ with `rucc-verify`; it takes that program's flags

Each recipe installs the tools that it needs, into MACROONZ_TOOLS or your cache folder.";

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    cli_output::main(|| run(&args).map_err(|error| format!("{error:#}")))
}

fn run(args: &[OsString]) -> Result<Exit> {
    supervisor::handle_interrupts()?;
    let Some((recipe, flags)) = args.split_first() else { bail!("name a recipe\n\n{USAGE}") };
    match (recipe.to_str(), flags) {
        (Some("bench"), _) => bench::run(flags),
        (Some(fault::RECIPE), _) => fault::run(flags),
        (Some("fuzz"), _) => fuzz::run(flags),
        (Some("fuzz-parsers"), _) => fuzz_parsers::run(flags),
        (Some("verify-rules"), _) => verify_rules::run(flags),
        (Some("test"), []) => test::run(),
        (Some("test"), _) => bail!("`test` takes no arguments; to pick tests, use `cargo test`"),
        (Some("help" | "--help" | "-h"), _) => {
            cli_output::line(USAGE);
            Ok(Exit::Clean)
        }
        _ => bail!("there is no recipe `{}`\n\n{USAGE}", recipe.display()),
    }
}
