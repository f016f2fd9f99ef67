//! `cargo xtask test`: all that a change must pass, with the time of each step.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use cli_output::{Exit, note};
use supervisor::Job;
use toolbox::{Tool, Toolbox};
use xtask::workspace::{self, cargo, cargo_on};

use crate::{compat, verify_rules};

enum Step {
    /// A command of cargo's, which must exit with 0.
    Cargo(Box<Job>),
    /// Another recipe.
    Recipe(fn() -> Result<Exit>),
}

pub(crate) fn run() -> Result<Exit> {
    let toolbox = Toolbox::from_env()?;
    for &tool in Tool::ALL.iter().chain(Tool::SECOND_SOLVERS) {
        toolbox.ensure(tool)?;
    }

    let mut times = Vec::new();
    let mut exit = Exit::Clean;
    for (name, step) in steps()? {
        note(format!("Checking the {name}"));
        let start = Instant::now();
        let cpu_time;
        (exit, cpu_time) = match step {
            // Each test runs in its own package's folder, so it needs the absolute path.
            Step::Cargo(job) => run_cargo(name, job.env("MACROONZ_TOOLS", toolbox.folder()))?,
            Step::Recipe(run) => (run()?, None),
        };
        let cpu = cpu_time.map(|time| format!(", {:.0} s of CPU", time.as_secs_f64()));
        let wall = start.elapsed().as_secs_f64();
        times.push(format!("{name:<32}{wall:>5.0} s{}", cpu.unwrap_or_default()));
        if exit != Exit::Clean {
            break;
        }
    }
    times.iter().for_each(note);
    if exit == Exit::Clean {
        note("All checks passed");
    }
    Ok(exit)
}

/// The quick ones come first, and each reuses what those before it have compiled.
fn steps() -> Result<Vec<(&'static str, Step)>> {
    // The fuzz targets are a workspace of their own, whose one feature needs a C++ compiler.
    let fuzz = |subcommand| cargo_on(&workspace::root().join("fuzz"), subcommand);
    let lint_fuzz = fuzz("clippy")
        .arg("--no-default-features")
        .arg("--target-dir")
        .arg(workspace::target_folder()?);
    let deny = ["--", "-D", "warnings"];
    let doc = cargo("doc").args(["--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings");
    let cargo_steps = [
        ("formatting", cargo("fmt").args(["--all", "--check"])),
        ("formatting of the fuzz targets", fuzz("fmt").arg("--check")),
        ("lints", cargo("clippy").args(["--workspace", "--all-targets"]).args(deny)),
        ("lints of the fuzz targets", lint_fuzz.args(deny)),
        // Without the features that the tests' dependencies switch on, as a user builds it.
        ("build", cargo("check").arg("--workspace")),
        ("documentation", doc),
        ("build of the tests", cargo("test").args(["--workspace", "--no-run"])),
        ("tests", cargo("test").args(["--workspace", "--no-fail-fast"])),
    ];
    let recipes = [
        ("last release", Step::Recipe(compat::check)),
        ("rules", Step::Recipe(|| verify_rules::run_with(&["--no-cache".into()], tested_verifier))),
    ];
    Ok(cargo_steps
        .map(|(name, job)| (name, Step::Cargo(job.into())))
        .into_iter()
        .chain(recipes)
        .collect())
}

/// The `rucc-verify` that the tests ran. Built alone it has other features, and is compiled anew.
fn tested_verifier() -> Result<PathBuf> {
    workspace::built(cargo("build").args(["--workspace", "--test", "verify"]), "rucc-verify")
}

fn run_cargo(name: &str, job: Job) -> Result<(Exit, Option<Duration>)> {
    let job = job.inherit_output();
    let finished = job.run()?;
    let exit = match finished.exit {
        supervisor::Exit::Code(0) => Exit::Clean,
        supervisor::Exit::Code(_) => {
            note(format!("The check of the {name} failed. To repeat it: {job}"));
            Exit::Finding
        }
        exit => bail!("`{job}` {exit}"),
    };
    Ok((exit, Some(finished.cpu_time)))
}
