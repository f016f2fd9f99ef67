//! An instrumented program, and the private copy of it that is run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::provenance::Provenance;
use crate::{Error, Root};

/// The folder, in cargo's target folder, that holds all that this crate writes.
pub(crate) const QUALIFICATION: &str = "qualification";

/// A program that was built with `-C instrument-coverage`, and the roots of its source.
#[derive(Clone, Debug)]
#[must_use]
pub struct Binary {
    path: PathBuf,
    target_dir: PathBuf,
    roots: Vec<Root>,
    pub(crate) holes: Vec<PathBuf>,
    /// Files that belong to the root of that name wherever they lie, by their canonical paths.
    pub(crate) members: Vec<(PathBuf, String)>,
    pub(crate) provenance: Option<Provenance>,
    /// The variables that `cargo run` would give it.
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) working_dir: Option<PathBuf>,
    pub(crate) stack_probe: Option<String>,
    pub(crate) init_mark: Option<String>,
}

impl Binary {
    /// The program at `path`, with no root yet. Its cases and profiles go under
    /// `target_dir/qualification`. Files in `target_dir` are generated, and belong to no root
    /// outside it.
    pub fn new(path: impl Into<PathBuf>, target_dir: impl Into<PathBuf>) -> Binary {
        let (path, target_dir) = (path.into(), target_dir.into());
        let holes = vec![target_dir.clone()];
        Binary {
            path,
            target_dir,
            roots: Vec::new(),
            holes,
            members: Vec::new(),
            provenance: None,
            env: BTreeMap::new(),
            working_dir: None,
            stack_probe: None,
            init_mark: None,
        }
    }

    /// Counts the source under `dir`, by the name `name`. Where roots nest, the inner one holds.
    pub fn root(mut self, name: impl Into<String>, dir: impl Into<PathBuf>) -> Binary {
        self.roots.push(Root { name: name.into(), dir: dir.into() });
        self
    }

    /// Runs the program in `dir`, and not in each case's own folder.
    pub fn working_dir(self, dir: impl Into<PathBuf>) -> Binary {
        Binary { working_dir: Some(dir.into()), ..self }
    }

    /// For a program without Rust's own `main`, whose stack overflow is a bare SIGSEGV. After that
    /// signal the input is run again with this variable set. If the program then aborts, as Rust's
    /// runtime would have, that run stands for both.
    pub fn stack_probe(self, variable: impl Into<String>) -> Binary {
        Binary { stack_probe: Some(variable.into()), ..self }
    }

    /// For a program that prepares itself before it takes its input. This variable names a file,
    /// which it keeps from being empty for that long. Up to a minute of that is not the input's
    /// [own time](crate::Limits::by_own_time). At its end it may write its peak of resident bytes
    /// to that path with the extension `peak`, and after a space that of its address space.
    pub fn init_mark(self, variable: impl Into<String>) -> Binary {
        Binary { init_mark: Some(variable.into()), ..self }
    }

    /// The program.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that holds `qualification`.
    pub fn target_dir(&self) -> &Path {
        &self.target_dir
    }

    /// Its roots.
    pub fn roots(&self) -> &[Root] {
        &self.roots
    }
}

/// A copy of the very bytes that were hashed, which a rebuild of the original cannot touch.
pub(crate) struct PrivateCopy {
    pub(crate) path: PathBuf,
    stamp: Stamp,
}

/// What any write to a file, or any other file in its place, would change.
type Stamp = (u64, Option<SystemTime>, Option<SystemTime>);

impl PrivateCopy {
    pub(crate) fn write(path: PathBuf, bytes: &[u8]) -> Result<PrivateCopy, Error> {
        let write = || {
            let mut file = File::create_new(&path)?;
            file.write_all(bytes)?;
            // The clock of files is coarse: a write in the same tick would keep the time.
            file.set_modified(SystemTime::UNIX_EPOCH)?;
            make_executable(&file)?;
            stamp(&path)
        };
        let stamp = write().map_err(Error::io("write", &path))?;
        Ok(PrivateCopy { path, stamp })
    }

    /// One `stat`, where hashing again would cost more than a case.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let same = stamp(&self.path).map_err(Error::io("find the subject", &self.path))?;
        if same == self.stamp { Ok(()) } else { Err(Error::Swapped(self.path.clone())) }
    }
}

/// A file system may keep neither time; the length is then all that there is to compare.
fn stamp(path: &Path) -> io::Result<Stamp> {
    fs::metadata(path).map(|file| (file.len(), file.modified().ok(), file.created().ok()))
}

#[cfg(unix)]
fn make_executable(file: &File) -> io::Result<()> {
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o555))
}

#[cfg(not(unix))]
fn make_executable(_: &File) -> io::Result<()> {
    Ok(())
}
