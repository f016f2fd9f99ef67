//! This repository's recipes, run as `cargo xtask RECIPE`.
//!
//! A recipe installs the tools that it needs and calls the programs. It holds no product logic.
//! Exit 1 means that a check found something wrong, and exit 2 that it could not check.

mod bench;
mod compat;
mod dist;
mod fuzz;
mod fuzz_parsers;
mod metadata;
mod test;
mod test_models;
mod toolchains;
mod try_install;
mod try_lab;
mod verify_rules;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};
use cli_output::Exit;

const USAGE: &str = "\
Usage: cargo xtask RECIPE

Recipes:
  test                      Check formatting, lints, docs, tests, the release and the rules
  compat                    Check that what worked with the last release still works
  fuzz [FLAGS]              Run `macroonz t27 fuzz` with this repository's fixtures
  verify-rules [FLAGS]      Run `rucc-verify` on the rules of specs/
  test-models [NAME]        Test the models of specs/machines/, natively or under qemu-user
  fuzz-parsers [TARGET]...  Run `macroonz cover run` on this repository's own readers
  dist                      Pack both programs and their manual into an archive
  try-install [PART]...     Install the programs and depend on the crates as a user would
  toolchains [SETUP]...     Run `macroonz cover run` with other releases of Rust
  try-lab [PART]...         Run the lab on a real Slurm and a Kubernetes API server, as root
  bench [NAME]              Run one benchmark, or all

Each recipe installs the tools that it needs, into MACROONZ_TOOLS or your cache folder.
All but `test` take `--help`.";

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    cli_output::main(|| run(&args).map_err(|error| format!("{error:#}")))
}

fn run(args: &[OsString]) -> Result<Exit> {
    supervisor::handle_interrupts()?;
    let Some((recipe, flags)) = args.split_first() else { bail!("name a recipe\n\n{USAGE}") };
    match recipe.to_str() {
        Some("test") if flags.is_empty() => test::run(),
        Some("test") => bail!("`test` takes no arguments; to pick tests, use `cargo test`"),
        Some("compat") => compat::run(flags),
        Some("fuzz") => fuzz::run(flags),
        Some("verify-rules") => verify_rules::run(flags),
        Some("test-models") => test_models::run(flags),
        Some("fuzz-parsers") => fuzz_parsers::run(flags),
        Some("dist") => dist::run(flags),
        Some("try-install") => try_install::run(flags),
        Some("toolchains") => toolchains::run(flags),
        Some("try-lab") => try_lab::run(flags),
        Some("bench") => bench::run(flags),
        Some("help" | "--help" | "-h") => {
            cli_output::line(USAGE);
            Ok(Exit::Clean)
        }
        _ => bail!("there is no recipe `{}`\n\n{USAGE}", recipe.display()),
    }
}
