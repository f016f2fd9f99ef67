//! Taking away the results of earlier runs, before anything can end this one.
//!
//! A run that ends without a report must not leave an earlier verdict where its own would be.

use std::path::{Path, PathBuf};

use cov_cargo::Project;

use crate::error::{Error, Result};
use crate::target::{Program, TargetSettings};
use crate::{folder, page, report, suite};

pub(crate) const REPORT_NAME: &str = "latest.json";
pub(crate) const PAGE_NAME: &str = "index.html";

/// The folder of a program's reports and replay files, under cargo's target folder.
pub(crate) fn state_folder(target_dir: &Path, name: &str) -> PathBuf {
    target_dir.join("macroonz/cover").join(name)
}

/// Takes away the report of an earlier run, of one target or of a suite, so that nobody reads its
/// verdict as that of a run which ends before it has one. Any other file is left as it is.
pub fn discard_report(path: &Path) -> Result<()> {
    let is_in = |format: &storage::Format| format.read::<serde::de::IgnoredAny>(path).is_ok();
    if !path.is_file() || ![report::FORMAT, suite::FORMAT].iter().any(is_in) {
        return Ok(());
    }
    // A link stays, to lead to the next report.
    let gone =
        if path.is_symlink() { std::fs::write(path, "") } else { std::fs::remove_file(path) };
    gone.or_else(|cause| if folder::is_gone(path) { Ok(()) } else { Err(cause) })
        .map_err(Error::io("write", path))
}

/// The same for the report and the page of a suite, in the folder `out`.
pub(crate) fn discard_results(out: &Path) -> Result<()> {
    let page = out.join(PAGE_NAME);
    if page.is_file() && !page.is_symlink() && page::check_replaceable(&page).is_ok() {
        std::fs::remove_file(&page).map_err(Error::io("write", &page))?;
    }
    discard_report(&out.join(REPORT_NAME))
}

impl TargetSettings {
    /// Takes away the program's [latest report](crate::Target::report_file). It builds nothing.
    pub fn discard_report(&self) -> Result<()> {
        // Whatever fails here fails again in the build, which says why.
        let target_dir = match self.program {
            Program::Bin(_) => cov_cargo::target_dir_at(&self.start).ok(),
            Program::FuzzTarget(_) => self.project().ok().map(|it| it.target_dir().into()),
        };
        let target_dirs = target_dir.map_or_else(|| self.usual_target_dirs(), |dir| vec![dir]);
        target_dirs.iter().try_for_each(|dir| discard_in(dir, self.program.name()))
    }

    /// Where cargo would build if it could read the manifest, and no configuration said otherwise.
    pub(crate) fn usual_target_dirs(&self) -> Vec<PathBuf> {
        if let Some(named) = std::env::var_os("CARGO_TARGET_DIR") {
            return vec![self.start.join(named)];
        }
        let own = match self.program {
            Program::Bin(_) => self.start.clone(),
            Program::FuzzTarget(_) => (self.fuzz_dir.clone())
                .or_else(|| Project::folder_near(&self.start))
                .unwrap_or_else(|| self.start.clone()),
        };
        // That of its own package, or of a workspace around that.
        let own = own.canonicalize().unwrap_or(own);
        let packages = own.ancestors().filter(|folder| folder.join("Cargo.toml").is_file());
        packages.map(|package| package.join("target")).filter(|it| it.is_dir()).take(1).collect()
    }
}

pub(crate) fn discard_in(target_dir: &Path, name: &str) -> Result<()> {
    discard_report(&state_folder(target_dir, name).join(REPORT_NAME))
}
