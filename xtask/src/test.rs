//! `cargo xtask test`: all that a change must pass.

use std::process::ExitCode;

use anyhow::{Result, bail};
use supervisor::Exit;
use toolbox::{Tool, Toolbox};

use crate::workspace::cargo;
use crate::{say, verify_rules};

pub(crate) fn run() -> Result<ExitCode> {
    let toolbox = Toolbox::from_env()?;
    for &tool in Tool::ALL {
        toolbox.ensure(tool)?;
    }

    let steps = [
        ("formatting", cargo("fmt").args(["--all", "--check"])),
        ("lints", cargo("clippy").args(["--workspace", "--all-targets", "--", "-D", "warnings"])),
        // Without the features that the tests' dependencies switch on, as a user builds it.
        ("build", cargo("check").arg("--workspace")),
        ("tests", cargo("test").args(["--workspace", "--no-fail-fast"])),
        (
            "documentation",
            cargo("doc").args(["--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings"),
        ),
    ];
    for (name, job) in steps {
        say(&format!("Checking the {name}"));
        // Each test runs in its own package's folder, so it needs the absolute path.
        let job = job.env("MACROONZ_TOOLS", toolbox.folder()).inherit_output();
        match job.run()?.exit {
            Exit::Code(0) => {}
            Exit::Code(_) => {
                say(&format!("The check of the {name} failed. To repeat it: {job}"));
                return Ok(ExitCode::FAILURE);
            }
            exit => bail!("`{job}` {exit}"),
        }
    }
    say("Proving the rules");
    let proved = verify_rules::run(&["--no-cache".into()])?;
    if proved != ExitCode::SUCCESS {
        return Ok(proved);
    }
    say("All checks passed");
    Ok(ExitCode::SUCCESS)
}
