//! A throw-away clone of this repository, and all that cargo keeps of it.

use std::cell::Cell;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use supervisor::{Job, Scratch};

use xtask::child::succeed;
use xtask::workspace;

pub(super) struct Checkout {
    /// Holds the clone and the target folder that all parts share.
    scratch: Scratch,
    /// Cargo names its own copies after the clone's folder, so no other has this name.
    name: String,
    /// Whether cargo has been given the address, and so has made such copies.
    fetched: Cell<bool>,
}

impl Checkout {
    /// A clone of the last commit.
    pub(super) fn new() -> Result<Checkout> {
        let name = format!("macroonz-trial-{:016x}", fastrand::u64(..));
        let checkout = Checkout { scratch: Scratch::new()?, name, fetched: false.into() };
        let clone = Job::new("git").args(["clone", "--quiet"]).arg(workspace::root());
        succeed(&clone.arg(checkout.path()))?;
        Ok(checkout)
    }

    pub(super) fn path(&self) -> PathBuf {
        self.scratch.path().join(&self.name)
    }

    pub(super) fn url(&self) -> String {
        format!("file://{}", self.path().display())
    }

    pub(super) fn target_folder(&self) -> PathBuf {
        self.scratch.path().join("target")
    }

    pub(super) fn cargo(&self, subcommand: &str) -> Job {
        workspace::any_cargo(subcommand).env("CARGO_TARGET_DIR", self.target_folder())
    }

    /// Runs a cargo that builds from [`Checkout::url`].
    pub(super) fn fetch_with(&self, cargo: Job) -> Result<()> {
        succeed(&cargo.output_to_stderr())?;
        self.fetched.set(true);
        Ok(())
    }

    /// Leaves nothing that a program built from it could fall back on.
    pub(super) fn delete(self) -> Result<()> {
        let deleted = self.delete_copies()?;
        ensure!(
            deleted > 0 || !self.fetched.get(),
            "cargo's copy of it is not where it used to be"
        );
        let folder = self.scratch.path().to_owned();
        drop(self);
        ensure!(!folder.exists(), "{} is still there", folder.display());
        Ok(())
    }

    fn delete_copies(&self) -> Result<usize> {
        let home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let git = home.context("cargo has no home folder")?.join("git");
        let copies: Vec<_> = (["db", "checkouts"].iter())
            .flat_map(|kind| fs::read_dir(git.join(kind)).into_iter().flatten().flatten())
            .filter(|copy| copy.file_name().to_string_lossy().starts_with(&self.name))
            .collect();
        copies.iter().try_for_each(|copy| fs::remove_dir_all(copy.path()))?;
        Ok(copies.len())
    }
}

impl Drop for Checkout {
    /// An interrupted trial must not litter cargo's home either.
    fn drop(&mut self) {
        drop(self.delete_copies());
    }
}
