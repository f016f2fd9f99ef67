//! The package that is built in place of the user's, under the target folder.
//!
//! A `[patch]` of their own package would be ignored where their lock file pins the real
//! `libfuzzer-sys`, and would rewrite that file where it does not.

mod manifest;
mod stand_in;

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use cargo_metadata::semver::Version;
use toml::Table;

use crate::project::{LIBFUZZER, read_toml};
use crate::{Error, Project};

/// Makes `env!("CARGO_MANIFEST_DIR")` name the user's folder, where their files are.
const WRAPPER: &str = "#!/bin/sh\nCARGO_MANIFEST_DIR=$MACROONZ_MANIFEST_DIR exec \"$@\"\n";
/// What the wrapper reads.
pub(crate) const MANIFEST_DIR: &str = "MACROONZ_MANIFEST_DIR";
/// What a build script does not get to see. Cargo looks at each file of such a package.
const UNLINKED: &[&str] =
    &["Cargo.toml", "Cargo.lock", "target", "corpus", "artifacts", "coverage"];
/// The stand-in claims a release of 0.4 below this, if no lock file names one.
const PATCH_RELEASES: u64 = 100;

pub(crate) struct Generated {
    pub(crate) manifest: PathBuf,
    /// For `RUSTC_WORKSPACE_WRAPPER`.
    pub(crate) wrapper: PathBuf,
}

/// Writes only what has changed, so that cargo rebuilds nothing for it.
pub(crate) fn generate(project: &Project) -> Result<Generated, Error> {
    // Several projects may share a target folder, and most are called `fuzz`.
    let hash = blake3::hash(project.folder().as_os_str().as_encoded_bytes()).to_hex();
    let qualification = project.target_dir().join("qualification");
    let folder = qualification.join("fuzz").join(&hash[..16]);
    let (package, scout) = (folder.join("package"), folder.join(LIBFUZZER));
    write(&qualification.join(".gitignore"), "*\n")?;

    let root = project.workspace.workspace_root.as_std_path();
    let lock_path = root.join("Cargo.lock");
    let mut lock = lock_path.exists().then(|| read_toml(&lock_path)).transpose()?;
    let version = match lock.as_mut().and_then(unpin) {
        Some(locked) if (locked.major, locked.minor) == (0, 4) => locked,
        _ => newest_allowed(project)?,
    };
    stand_in::write_to(&scout, &version)?;
    if let Some(lock) = lock {
        write(&package.join("Cargo.lock"), &lock.to_string())?;
    }

    let (own, workspace) = (read_toml(project.manifest())?, read_toml(&root.join("Cargo.toml"))?);
    let generated =
        Generated { manifest: package.join("Cargo.toml"), wrapper: folder.join("rustc") };
    write(&generated.manifest, &manifest::derive(project, own, workspace, &scout).to_string())?;
    if !holds(&generated.wrapper, WRAPPER) {
        storage::write_executable(&generated.wrapper, WRAPPER)
            .map_err(Error::io("write", &generated.wrapper))?;
    }
    if project.package.targets.iter().any(|target| target.is_custom_build()) {
        link_files(project.folder(), &package).map_err(Error::io("link files into", &package))?;
    }
    Ok(generated)
}

/// Turns the lock file's `libfuzzer-sys` into a package at a path, and returns its version. A lock
/// file of another shape is copied as it is, for cargo to refuse.
fn unpin(lock: &mut Table) -> Option<Version> {
    let packages = lock.get_mut("package")?.as_array_mut()?.iter_mut();
    let mut tables = packages.filter_map(toml::Value::as_table_mut);
    let package = tables.find(|table| table.get("name") == Some(&LIBFUZZER.into()))?;
    package.remove("source");
    package.remove("checksum");
    package.get("version")?.as_str()?.parse().ok()
}

fn newest_allowed(project: &Project) -> Result<Version, Error> {
    let dependencies = project.package.dependencies.iter().filter(|used| used.name == LIBFUZZER);
    let mut releases = (0..PATCH_RELEASES).rev().map(|patch| Version::new(0, 4, patch));
    let allowed =
        releases.find(|release| dependencies.clone().all(|used| used.req.matches(release)));
    allowed.ok_or_else(|| {
        let asked: Vec<String> = dependencies.map(|used| used.req.to_string()).collect();
        let what = format!("`{LIBFUZZER}` {} is not supported; use 0.4", asked.join(", "));
        Error::Unsupported { path: project.manifest().into(), what }
    })
}

/// A build script runs in its package's folder, and reads files from there.
fn link_files(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if !UNLINKED.iter().any(|unlinked| name == *unlinked) {
            match symlink(from.join(&name), to.join(&name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                linked => linked?,
            }
        }
    }
    Ok(())
}

/// A file that cannot be read is written anew, which reports what is wrong.
fn holds(path: &Path, text: &str) -> bool {
    storage::read(path, text.len() as u64).is_ok_and(|old| old == text.as_bytes())
}

/// All at once, since another run may be building from the same folder.
fn write(path: &Path, text: &str) -> Result<(), Error> {
    if holds(path, text) {
        return Ok(());
    }
    storage::write_unsynced(path, text).map_err(Error::io("write", path))
}
