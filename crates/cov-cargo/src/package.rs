//! The package that is built in place of the user's, under the target folder.
//!
//! A `[patch]` of their own package would be ignored where their lock file pins the real
//! `libfuzzer-sys`, and would rewrite that file where it does not.

mod entry_point;
mod lock;
mod manifest;
mod stand_in;

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use cargo_metadata::semver::{Version, VersionReq};

use crate::project::{LIBFUZZER, read_toml};
use crate::{Error, Project};
use entry_point::Completed;
pub(crate) use entry_point::SYMBOL as ENTRY_SYMBOL;
pub use lock::unused_patches;

/// What a build script does not get to see. Cargo looks at each file of such a package.
const UNLINKED: &[&str] =
    &["Cargo.toml", "Cargo.lock", "target", "corpus", "artifacts", "coverage"];
/// The newest series of `libfuzzer-sys` is 0.4.
const NEWEST_SERIES: u64 = 4;
/// The stand-in claims a patch release below this, if no lock file names one.
const PATCH_RELEASES: u64 = 100;

pub(crate) struct Generated {
    pub(crate) manifest: PathBuf,
    /// The targets that are built from a copy.
    pub(crate) completed: Vec<Completed>,
    /// What to tell the user, as that the stand-in differs from the release that it claims to be.
    pub(crate) notes: Vec<String>,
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
    let version = match lock.as_mut().and_then(lock::unpin) {
        Some(locked) if allows(project, &locked) => locked,
        _ => newest_allowed(project)?,
    };
    stand_in::write_to(&scout, &version)?;

    let (own, workspace) = (read_toml(project.manifest())?, read_toml(&root.join("Cargo.toml"))?);
    let is_member = project.manifest() != root.join("Cargo.toml");
    let ignored = (is_member && own.contains_key("patch")).then(|| {
        let manifest = project.manifest().display();
        format!("{manifest}: cargo ignores its `[patch]`; move that to the root of the workspace")
    });
    let completed = entry_point::complete_all(project, &folder.join("copies"))?;
    let derived = manifest::derive(project, own, workspace, &scout, &completed);
    let generated = Generated {
        manifest: package.join("Cargo.toml"),
        completed,
        notes: [stand_in::note(&version), build_script_note(project), ignored]
            .into_iter()
            .flatten()
            .collect(),
    };
    lock::place(lock.as_ref(), &derived, &package)?;
    write(&generated.manifest, &derived.to_string())?;
    if project.package.targets.iter().any(|target| target.is_custom_build()) {
        link_files(project.folder(), &package).map_err(Error::io("link files into", &package))?;
    }
    Ok(generated)
}

fn requirements(project: &Project) -> impl Iterator<Item = &VersionReq> {
    project.package.dependencies.iter().filter(|used| used.name == LIBFUZZER).map(|used| &used.req)
}

/// Whether the stand-in can be this release, and the manifest would take it.
fn allows(project: &Project, release: &Version) -> bool {
    let is_known = release.major == 0 && release.minor <= NEWEST_SERIES;
    is_known && requirements(project).all(|requirement| requirement.matches(release))
}

fn newest_allowed(project: &Project) -> Result<Version, Error> {
    let series = |minor| (0..PATCH_RELEASES).map(move |patch| Version::new(0, minor, patch));
    (0..=NEWEST_SERIES).flat_map(series).rfind(|release| allows(project, release)).ok_or_else(
        || {
            let asked: Vec<String> = requirements(project).map(ToString::to_string).collect();
            let what = format!("`{LIBFUZZER}` {} is not supported; use 0.4", asked.join(", "));
            Error::Unsupported { path: project.manifest().into(), what }
        },
    )
}

/// What to tell the user, if their build script may look where none of their files is.
fn build_script_note(project: &Project) -> Option<String> {
    let script = project.package.targets.iter().find(|target| target.is_custom_build())?;
    let text = crate::sources::read(script.src_path.as_std_path());
    ["\"..", "/..", ".parent()", ".pop()", "corpus", "artifacts"].iter().any(|it| text.contains(it)).then(|| {
        format!(
            "{}: it runs in a generated folder, where a path finds nothing if it leaves the package \
             or enters `corpus` or `artifacts`",
            script.src_path
        )
    })
}

/// A build script runs in its package's folder, and reads files from there. What is in `to`
/// already stays.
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
