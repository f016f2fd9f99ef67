//! The two ways to install the programs, as `docs/install.md` gives them. Each installs into a
//! prefix, and returns the folder of the programs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use supervisor::{Job, Scratch};

use super::checkout::Checkout;
use crate::dist::{COMPLETIONS, DOCUMENTS, NOTICES};
use xtask::child::succeed;
use xtask::links;
use xtask::workspace::{self, PROGRAMS};

pub(super) fn by_git(checkout: &Checkout, prefix: &Path) -> Result<PathBuf> {
    let install = checkout.cargo("install").args(["--locked", "--git", &checkout.url()]);
    let packages = PROGRAMS.map(|(package, _)| package);
    checkout.fetch_with(install.args(packages).arg("--root").arg(prefix))?;
    Ok(prefix.join("bin"))
}

pub(super) fn by_archive(
    checkout: &Checkout,
    ready: Option<&Path>,
    prefix: &Path,
) -> Result<PathBuf> {
    let downloads = Scratch::new()?;
    let archive = match ready {
        Some(archive) => std::path::absolute(archive)?,
        None => {
            let dist = checkout.cargo("xtask").args(["dist", "--out"]).arg(downloads.path());
            let printed = succeed(&dist.current_dir(checkout.path()).inherit_stderr())?.stdout;
            String::from_utf8(printed)?.trim_end().into()
        }
    };
    let check = Job::new("sha256sum").arg("--check").arg(archive.with_added_extension("sha256"));
    succeed(&check.current_dir(archive.parent().context("the archive is no file")?))?;
    succeed(
        &Job::new("tar").arg("-xzf").arg(&archive).arg("--strip-components=1").current_dir(prefix),
    )?;

    let holds = |file: String, text: &str| {
        ensure!(workspace::read(&prefix.join(&file))?.contains(text), "{file} lacks `{text}`");
        Ok(())
    };
    holds(format!("{DOCUMENTS}/LICENSE"), "Apache License")?;
    holds(format!("{DOCUMENTS}/{NOTICES}/README.md"), "| clap ")?;
    let broken = links::broken(&workspace::files(&prefix.join(DOCUMENTS), "md")?)?;
    ensure!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
    for (_, program) in PROGRAMS {
        for (_, place) in COMPLETIONS {
            holds(place.replace('*', program), program)?;
        }
    }
    Ok(prefix.join("bin"))
}
