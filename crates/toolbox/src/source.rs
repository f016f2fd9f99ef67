//! The source of a published crate, for one that has to be built in a way of our own.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use supervisor::{Job, Scratch};

use crate::fetch::DEADLINE;
use crate::fetch::announce;
use crate::{Error, Toolbox, version};

/// Keeps a package from being taken for a member of a workspace around the tool folder.
const OWN_WORKSPACE: &str = "\n[workspace]\n";

impl Toolbox {
    /// The folder of that version of a published package, with its lock file. Cargo downloads it
    /// into the tool folder, unless it is there.
    pub fn crate_source(&self, package: &str, version: &str) -> Result<PathBuf, Error> {
        let name = format!("{package}-{version}");
        let failure = |cause: String| Error::Source { package: name.clone(), cause };
        let is_name = package.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if !is_name || !version::is_version(version) {
            return Err(failure("that is not a package's name and version".into()));
        }
        let destination = self.folder().join(format!("{name}-source"));
        if destination.is_dir() {
            return Ok(destination);
        }
        let _lock = self.lock(&format!("{name}-source"))?;
        if destination.is_dir() {
            return Ok(destination);
        }

        announce(&format!("Downloading {package} {version} into {}", destination.display()));
        let cargo = self.on_path("cargo").next();
        let cargo = cargo.ok_or_else(|| failure("`cargo` is not on PATH".into()))?;
        let scratch = Scratch::new_in(self.folder())?;
        let manifest = scratch.path().join("Cargo.toml");
        let wants_it = format!(
            "[package]\nname = 'download'\nedition = '2021'\n[lib]\npath = 'none.rs'\n\
             [dependencies]\n{package} = '={version}'{OWN_WORKSPACE}"
        );
        fs::write(&manifest, wants_it).map_err(Error::io("write", &manifest))?;
        let vendor = scratch.path().join("vendor");
        let job = Job::new(cargo).args(["vendor", "--quiet", "--versioned-dirs"]);
        let job = job.arg("--respect-source-config").arg("--manifest-path").arg(&manifest);
        let finished = job.arg(&vendor).deadline(DEADLINE).run()?;
        if !finished.exit.success() {
            let said = String::from_utf8_lossy(&finished.stderr);
            return Err(failure(format!("`cargo vendor` {}:\n{}", finished.exit, said.trim())));
        }

        let (staged, manifest) = (vendor.join(&name), vendor.join(&name).join("Cargo.toml"));
        (File::options().append(true).open(&manifest))
            .and_then(|mut file| file.write_all(OWN_WORKSPACE.as_bytes()))
            .map_err(Error::io("write", &manifest))?;
        fs::rename(&staged, &destination).map_err(Error::io("create", &destination))?;
        Ok(destination)
    }
}
