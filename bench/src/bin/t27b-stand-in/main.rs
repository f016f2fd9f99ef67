//! A stand-in for t27b, which runs only on AArch64.
//!
//! It has t27b's command line, lines and exit codes. The real `t27c typecheck` is its front end,
//! the model gives its answers, and the line of a trap comes from the tree that `t27c parse`
//! prints, by t27b's rule. So it shows what a run against a t27b without defects of its own would
//! report. `T27B_FAULT` names a fault to plant, and `T27C` another build of t27c.

mod fault;
mod report;
mod tree;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use cli_output::{line, note};
use supervisor::{Finished, Job};
use t27_lang::{Fuel, Overflow, Program};
use toolbox::{Tool, Toolbox};

use fault::Fault;
use tree::Node;

const FAILED: u8 = 1;
const UNSUPPORTED: u8 = 2;
const FRONT_END: u8 = 3;
const USAGE: u8 = 64;
const INPUT_OUTPUT: u8 = 74;

/// t27c takes milliseconds.
const T27C_CPU: Duration = Duration::from_secs(10);

#[derive(Parser)]
enum Command {
    /// Run the tests of a module
    Test(Test),
    /// List the faults that `T27B_FAULT` can name
    Faults,
}

#[derive(clap::Args)]
struct Test {
    file: PathBuf,
    /// What overflow does
    #[arg(long, default_value = "trap", value_parser = ["trap", "wrap"])]
    overflow: String,
    /// Name every construct that is refused, and not only the first
    #[arg(long)]
    blockers: bool,
    /// Taken and ignored: there is no JIT to hold against an interpreter
    #[arg(long)]
    check: bool,
}

fn main() -> ExitCode {
    let code = match Command::try_parse() {
        Ok(Command::Test(test)) => test.run().unwrap_or_else(|error| {
            note(format!("t27b: {error:#}"));
            INPUT_OUTPUT
        }),
        Ok(Command::Faults) => {
            fault::FAULTS.iter().for_each(|fault| line(format!("{} {}", fault.name, fault.what)));
            0
        }
        Err(usage) => {
            note(usage);
            USAGE
        }
    };
    ExitCode::from(code)
}

impl Test {
    fn run(&self) -> Result<u8> {
        let fault = std::env::var("T27B_FAULT").ok().map(|name| Fault::named(&name)).transpose()?;
        let path = self.file.display();
        let source =
            std::fs::read_to_string(&self.file).with_context(|| format!("cannot read {path}"))?;
        let flag = std::env::var_os("T27C").map(PathBuf::from);
        let t27c = Toolbox::from_env()?.find(Tool::T27c, flag.as_deref())?;
        let checked = self.t27c(t27c.path(), "typecheck")?;
        if !checked.exit.success() {
            let [out, err] =
                [&checked.stdout, &checked.stderr].map(|it| String::from_utf8_lossy(it));
            for error in err.lines().filter_map(|line| line.strip_prefix("Error: ")) {
                note(format!("t27b: parse error in {path}: {error}"));
            }
            for error in out.lines().filter_map(|line| line.strip_prefix("  - ")) {
                note(format!("t27b: typecheck error in {path}: {error}"));
            }
            return Ok(FRONT_END);
        }
        let parsed = self.t27c(t27c.path(), "parse")?;
        let tree =
            Node::read(&String::from_utf8_lossy(&parsed.stdout)).context("t27c prints no tree")?;

        let mut refusals = tree.refusals();
        let program = Program::parse_spec(&source);
        refusals
            .extend(program.as_ref().err().map(|error| ("(what the model lacks)", error.line())));
        let (Ok(program), []) = (program, &refusals[..]) else {
            refusals.truncate(if self.blockers { usize::MAX } else { 1 });
            for (construct, line) in refusals {
                note(format!("t27b: unsupported construct {construct} at line {line}"));
            }
            return Ok(UNSUPPORTED);
        };
        let mut lines = tree.lines(&program);
        let faulty = fault.and_then(|fault| fault.plant(&program, &mut lines));
        let lowered = faulty.as_ref().unwrap_or(&program);
        let overflow = if self.overflow == "wrap" { Overflow::Wrap } else { Overflow::Trap };
        let tests = lowered.run_with(Fuel::DEFAULT, overflow);
        let invariants = lowered.run_invariants(Fuel::DEFAULT, overflow);
        Ok(if report::print(&program, &tests, &invariants, &lines)? { 0 } else { FAILED })
    }

    fn t27c(&self, t27c: &Path, subcommand: &str) -> Result<Finished> {
        let job = Job::new(t27c).arg(subcommand).arg(&self.file).env("RUST_BACKTRACE", "0");
        // The tree takes a hundred times the bytes of its source.
        Ok(job.cpu_limit(T27C_CPU).output_limit(256 << 20).run()?)
    }
}
