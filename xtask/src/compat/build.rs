//! Building the `compat` package and the two programs, and what cargo says of that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use supervisor::Job;

use xtask::child::succeed;
use xtask::workspace::PROGRAMS;

/// The facts of the release, from the top of the repository.
pub(super) const FACTS: &str = "compat/release/facts.txt";

/// The program that prints facts and writes the record.
const TOOL: &str = "compat";
/// The example that holds the recorded code.
const RECORD: &str = "release";

pub(super) struct Built {
    /// What rustc has against those two. Both use only what the release offers.
    pub(super) errors: Vec<String>,
    programs: BTreeMap<String, PathBuf>,
}

impl Built {
    /// With `--workspace` and an example, cargo picks the features that the tests were built with.
    pub(super) fn with_record(cargo_build: Job) -> Result<Self> {
        let built = cargo_build
            .args(["--workspace", "--keep-going", "--message-format=json"])
            .args(["--example", RECORD, "--bin", TOOL])
            .args(PROGRAMS.iter().flat_map(|(_, program)| ["--bin", program]))
            .inherit_stderr()
            .run()?;
        let (mut errors, mut others, mut programs) = (Vec::new(), String::new(), BTreeMap::new());
        for line in String::from_utf8_lossy(&built.stdout).lines() {
            let said: Value = serde_json::from_str(line).context("cannot read cargo's output")?;
            let (target, message) = (said["target"]["name"].as_str(), &said["message"]);
            if let (Some(target), Some(path)) = (target, said["executable"].as_str()) {
                programs.insert(target.to_owned(), path.into());
            } else if message["level"] == "error" {
                let rendered = message["rendered"].as_str().unwrap_or_default();
                // An error without a place, such as a full disk, says nothing of the code.
                match target {
                    Some(TOOL | RECORD) if !message["spans"][0].is_null() => {
                        errors.push(rendered.to_owned());
                    }
                    _ => others += rendered,
                }
            }
        }
        let this = Self { errors, programs };
        let is_whole = built.exit.success() && this.has_programs();
        ensure!(
            is_whole || !this.errors.is_empty(),
            "cannot build: cargo {}\n{others}",
            built.exit
        );
        Ok(this)
    }

    pub(super) fn has_programs(&self) -> bool {
        let mut names = PROGRAMS.iter().map(|(_, program)| *program).chain([TOOL]);
        names.all(|name| self.programs.contains_key(name))
    }

    pub(super) fn tool(&self, command: &str, root: &Path) -> Result<Job> {
        let tool = self.programs.get(TOOL).with_context(|| self.errors.concat())?;
        Ok(Job::new(tool).arg(command).arg(root).inherit_stderr())
    }

    /// The facts of the repository that this was built from.
    pub(super) fn facts(&self, root: &Path) -> Result<String> {
        let programs = PROGRAMS.iter().filter_map(|(_, program)| self.programs.get(*program));
        Ok(String::from_utf8(succeed(&self.tool("facts", root)?.args(programs))?.stdout)?)
    }
}
