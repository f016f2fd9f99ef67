//! `cargo xtask test`: all that a change must pass.

use anyhow::{Result, bail};
use cli_output::{Exit, note};
use toolbox::{Tool, Toolbox};

use crate::verify_rules;
use crate::workspace::cargo;

pub(crate) fn run() -> Result<Exit> {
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
