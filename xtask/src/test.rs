//! `cargo xtask test`: all that a change must pass.

use anyhow::{Result, bail};
use cli_output::{Exit, note};
use toolbox::{Tool, Toolbox};

use crate::verify_rules;
use crate::workspace::{self, cargo, cargo_on};

pub(crate) fn run() -> Result<Exit> {
    let toolbox = Toolbox::from_env()?;
    for &tool in Tool::ALL {
        toolbox.ensure(tool)?;
    }

    // The fuzz targets are a workspace of their own, whose one feature needs a C++ compiler.
    let fuzz = |subcommand| cargo_on(&workspace::root().join("fuzz"), subcommand);
    let lint_fuzz = fuzz("clippy")
        .arg("--no-default-features")
        .arg("--target-dir")
        .arg(workspace::target_folder()?);
    let steps = [
        ("formatting", cargo("fmt").args(["--all", "--check"])),
        ("formatting of the fuzz targets", fuzz("fmt").arg("--check")),
        ("lints", cargo("clippy").args(["--workspace", "--all-targets", "--", "-D", "warnings"])),
        ("lints of the fuzz targets", lint_fuzz.args(["--", "-D", "warnings"])),
        // Without the features that the tests' dependencies switch on, as a user builds it.
        ("build", cargo("check").arg("--workspace")),
        ("tests", cargo("test").args(["--workspace", "--no-fail-fast"])),
        (
            "documentation",
            cargo("doc").args(["--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings"),
        ),
    ];
    for (name, job) in steps {
        note(format!("Checking the {name}"));
        // Each test runs in its own package's folder, so it needs the absolute path.
        let job = job.env("MACROONZ_TOOLS", toolbox.folder()).inherit_output();
        match job.run()?.exit {
            supervisor::Exit::Code(0) => {}
            supervisor::Exit::Code(_) => {
                note(format!("The check of the {name} failed. To repeat it: {job}"));
                return Ok(Exit::Finding);
            }
            exit => bail!("`{job}` {exit}"),
        }
    }
    note("Proving the rules");
    let proved = verify_rules::run(&["--no-cache".into()])?;
    if proved != Exit::Clean {
        return Ok(proved);
    }
    note("All checks passed");
    Ok(Exit::Clean)
}
