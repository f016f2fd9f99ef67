//! Finding the package that has a binary of a given name.

use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;
use supervisor::Job;

use crate::error::{Error, Result};

/// The home of a binary.
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) manifest: PathBuf,
    pub(crate) target_dir: PathBuf,
}

impl Package {
    /// Looks in the workspace around `start`, and only in the package `only` if that is given.
    pub(crate) fn with_bin(
        cargo: &Path,
        start: &Path,
        bin: &str,
        only: Option<&str>,
    ) -> Result<Self> {
        let job = Job::new(cargo).args([
            "metadata",
            "--no-deps",
            "--color=never",
            "--format-version",
            "1",
        ]);
        let answer = job.current_dir(start).run()?;
        if !answer.exit.success() {
            let said = String::from_utf8_lossy(&answer.stderr);
            let said = said.trim().trim_start_matches("error: ");
            return Err(Error::Settings(format!("cargo cannot read the package: {said}")));
        }
        let workspace: Metadata = serde_json::from_slice(&answer.stdout)
            .map_err(|cause| Error::Settings(format!("cannot read cargo's metadata: {cause}")))?;

        let names: Vec<_> =
            workspace.packages.iter().map(|package| package.name.as_str()).collect();
        if let Some(only) = only.filter(|only| !names.contains(only)) {
            let (root, names) = (&workspace.workspace_root, names.join(", "));
            return Err(Error::Settings(format!(
                "`{root}` has no package `{only}`; it has: {names}"
            )));
        }
        let bins: Vec<_> = (workspace.packages.iter())
            .filter(|package| only.is_none_or(|only| package.name.as_str() == only))
            .flat_map(|package| package.targets.iter().map(move |target| (package, target)))
            .filter(|(_, target)| target.is_bin())
            .collect();
        let homes: Vec<_> = bins.iter().filter(|(_, target)| target.name == bin).collect();
        let place = only.map_or_else(|| workspace.workspace_root.to_string(), str::to_owned);
        match homes[..] {
            [(package, _)] => Ok(Self {
                name: package.name.to_string(),
                manifest: package.manifest_path.clone().into(),
                target_dir: workspace.target_directory.clone().into(),
            }),
            [] if bins.is_empty() => Err(Error::Settings(format!("`{place}` has no binary"))),
            [] => {
                let names: Vec<_> = bins.iter().map(|(_, target)| target.name.as_str()).collect();
                let names = names.join(", ");
                Err(Error::Settings(format!("`{place}` has no binary `{bin}`; it has: {names}")))
            }
            _ => {
                let names: Vec<_> = homes.iter().map(|(home, _)| home.name.as_str()).collect();
                Err(Error::Settings(format!(
                    "several packages have a binary `{bin}`; name one with --package: {}",
                    names.join(", ")
                )))
            }
        }
    }
}
