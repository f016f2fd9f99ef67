//! The descriptions in `specs/machines/`, the rules that each is about, and what runs it here.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use supervisor::Job;
use toolbox::{Tool, Toolbox};

use crate::workspace;

/// One description.
pub struct Machine {
    /// Its file's name, without the extension.
    pub name: &'static str,
    /// As Rust and qemu name it.
    architecture: &'static str,
    /// Its rule file, from the top of this repository or of rucc's.
    pub rules: &'static str,
    /// Whether that is rucc's.
    pub is_published: bool,
}

/// All of them.
pub const MACHINES: [Machine; 3] = [
    Machine {
        name: "t27-aarch64",
        architecture: "aarch64",
        rules: "specs/rules/aarch64.rules",
        is_published: false,
    },
    Machine {
        name: "rucc-aarch64",
        architecture: "aarch64",
        rules: "crates/rucc-codegen/rules/aarch64.rules",
        is_published: true,
    },
    Machine {
        name: "rucc-x86-64",
        architecture: "x86_64",
        rules: "crates/rucc-codegen/rules/x86-64.rules",
        is_published: true,
    },
];

impl Machine {
    /// Its file.
    pub fn description(&self) -> PathBuf {
        workspace::root().join(format!("specs/machines/{}.toml", self.name))
    }

    /// `verifier` with the flags that test the model of `rules` on this machine. Installs zig.
    pub fn testing(&self, verifier: Job, rules: &Path) -> Result<Job> {
        let job = verifier.arg(rules).arg("--machine").arg(self.description()).arg("--test-model");
        let job = match self.architecture == std::env::consts::ARCH {
            true => job,
            false => job.arg("--runner").arg(self.emulator()?),
        };
        Toolbox::from_env()?.ensure(Tool::Zig)?;
        Ok(job)
    }

    fn emulator(&self) -> Result<String> {
        let name = format!("qemu-{}", self.architecture);
        let starts = Job::new(&name).arg("--version").run().is_ok_and(|it| it.exit.success());
        ensure!(
            starts,
            "`{name}` does not start, and {} needs it. Install the package `qemu-user`, as with \
             `sudo apt-get install qemu-user` on Debian or Ubuntu.",
            self.name
        );
        Ok(name)
    }
}
