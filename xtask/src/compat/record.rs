//! `cargo xtask compat --record COMMIT`: builds today's `compat` package in a copy of that commit,
//! and keeps what it writes there.

use std::fs;

use anyhow::{Result, ensure};
use cli_output::note;
use supervisor::{Job, Scratch};

use super::build::{Built, FACTS};
use xtask::child::succeed;
use xtask::workspace::{cargo_on, read, root, write};

pub(super) fn run(commit: &str) -> Result<()> {
    let git = || Job::new("git").arg("-C").arg(root());
    let id = git().args(["rev-parse", "--verify", "--end-of-options"]);
    let id = String::from_utf8(succeed(&id.arg(format!("{commit}^{{commit}}")))?.stdout)?;

    let scratch = Scratch::new()?;
    let (copy, archive) = (&scratch.path().join("release"), scratch.path().join("release.tar"));
    fs::create_dir(copy)?;
    succeed(&git().args(["archive", id.trim(), "--output"]).arg(&archive))?;
    succeed(
        &Job::new("tar")
            .args(["--anchored", "--exclude=compat", "-xf"])
            .arg(archive)
            .arg("-C")
            .arg(copy),
    )?;
    succeed(&Job::new("cp").arg("-R").arg(root().join("compat")).arg(copy))?;
    let manifest = read(&copy.join("Cargo.toml"))?;
    write(
        &copy.join("Cargo.toml"),
        manifest.replacen("members = [", "members = [\"compat\", ", 1),
    )?;

    let cargo = |subcommand| {
        let job = cargo_on(copy, subcommand).arg("--target-dir").arg(copy.join("target"));
        // The variable unlocks rustdoc's JSON. Some build scripts run again whenever it changes.
        job.env("RUSTC_BOOTSTRAP", "1").env("CARGO_PROFILE_DEV_OPT_LEVEL", "0").inherit_stderr()
    };
    let doc = cargo("doc").args(["--workspace", "--lib", "--no-deps"]);
    succeed(&doc.env("RUSTDOCFLAGS", "-Zunstable-options --output-format=json"))?;
    // The old record need not compile here, but the new one must.
    let tool = Built::with_record(cargo("build"))?.tool("record", copy)?;
    succeed(&tool.arg(copy.join("target/doc")))?;
    let built = Built::with_record(cargo("build"))?;
    ensure!(built.errors.is_empty(), "the record does not compile:\n{}", built.errors.concat());
    let facts = built.facts(copy)?;
    let unread: Vec<_> = facts.lines().filter(|fact| fact.contains(": does not open")).collect();
    ensure!(unread.is_empty(), "the release cannot read its own files:\n{}", unread.join("\n"));

    write(&copy.join(FACTS), facts)?;
    write(&copy.join("compat/release/COMMIT"), &id)?;
    succeed(&Job::new("cp").arg("-R").arg(copy.join("compat/release")).arg(root().join("compat")))?;
    note(format!("Recorded {} in compat/release", id.trim()));
    Ok(())
}
