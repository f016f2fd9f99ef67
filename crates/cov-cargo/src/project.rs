//! Finding a cargo-fuzz project, and what it holds.

use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package, Target};
use cov_preflight::Host;

use crate::Error;
use crate::toolchain::Toolchain;

/// The package that a fuzz target gets its macros from.
pub(crate) const LIBFUZZER: &str = "libfuzzer-sys";

/// The packages through which other fuzzers call a target.
const OTHER_HARNESSES: [&str; 5] = ["afl", "bolero", "honggfuzz", "libafl_libfuzzer", "ziggy"];

/// For the text files of a project. The lock file of a very large workspace has a megabyte.
pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;

/// A package of fuzz targets, as cargo-fuzz lays it out.
#[derive(Clone, Debug)]
pub struct Project {
    pub(crate) package: Package,
    pub(crate) workspace: Metadata,
    /// Where the user stands, which decides the cargo configuration that applies.
    pub(crate) start: PathBuf,
    folder: PathBuf,
    pub(crate) toolchain: Toolchain,
}

impl Project {
    /// The nearest project from `start` upward: a folder `fuzz`, or a package under any name that
    /// says `cargo-fuzz = true`.
    pub fn find(start: &Path) -> Result<Project, Error> {
        let start = start.canonicalize().map_err(Error::io("open", start))?;
        Project::open(nearest(&start)?, start)
    }

    /// The folder in which [`find`](Project::find) would look, were each manifest readable.
    pub fn folder_near(start: &Path) -> Option<PathBuf> {
        let start = start.canonicalize().ok()?;
        let mut folders = start.ancestors().map(|folder| folder.join("fuzz"));
        nearest(&start).ok().or_else(|| folders.find(|it| it.join("Cargo.toml").is_file()))
    }

    /// The project in `folder`, for a user who stands in `start`.
    pub fn at(folder: &Path, start: &Path) -> Result<Project, Error> {
        let resolved = |path: &Path| path.canonicalize().map_err(Error::io("open", path));
        let manifest = folder.join("Cargo.toml");
        manifest.metadata().map_err(Error::io("read", &manifest))?;
        Project::open(resolved(folder)?, resolved(start)?)
    }

    fn open(folder: PathBuf, start: PathBuf) -> Result<Project, Error> {
        let manifest = folder.join("Cargo.toml");
        let toolchain = Toolchain::for_folder(&folder)?;
        let workspace = toolchain.metadata(&manifest, &start)?;
        let unsupported =
            |what: &str| Error::Unsupported { path: manifest.clone(), what: what.into() };
        let package = (workspace.packages.iter().find(|package| package.manifest_path == manifest))
            .ok_or_else(|| {
                unsupported("this is a workspace; run from the folder of one package")
            })?;
        if !package.dependencies.iter().any(|dependency| dependency.name == LIBFUZZER) {
            let mut names = package.dependencies.iter().map(|dependency| &*dependency.name);
            let other = names.find(|name| OTHER_HARNESSES.contains(name));
            return Err(unsupported(&format!(
                "it {}does not depend on `libfuzzer-sys`, the only harness that is supported; \
                 a program that reads standard input can be fuzzed with `--bin`",
                other.map(|name| format!("is for `{name}`, and ")).unwrap_or_default()
            )));
        }
        Ok(Project { package: package.clone(), workspace, start, folder, toolchain })
    }

    /// The folder of its manifest.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The names of its targets, in order.
    pub fn targets(&self) -> Vec<&str> {
        let programs = self.package.targets.iter().filter(|target| target.is_bin());
        let mut names: Vec<_> = programs.map(|target| target.name.as_str()).collect();
        names.sort_unstable();
        names
    }

    /// The source file of a target, and the features that it requires.
    pub fn source_of(&self, name: &str) -> Result<(&Path, &[String]), Error> {
        self.target(name).map(|target| (target.src_path.as_std_path(), &*target.required_features))
    }

    /// The folder of the package that it fuzzes: the dependency that it lies in, or else the first
    /// at a path.
    pub fn fuzzed_package(&self) -> Option<&Path> {
        let local = || self.package.dependencies.iter().filter_map(|it| it.path.as_deref());
        let around = local().filter(|path| self.folder.starts_with(path)).max();
        around.or_else(|| local().next()).map(|path| path.as_std_path())
    }

    /// Cargo's target folder. Nothing outside it is written.
    pub fn target_dir(&self) -> &Path {
        self.workspace.target_directory.as_std_path()
    }

    /// Where preflight finds a stable toolchain.
    pub fn host(&self) -> Host {
        self.toolchain.host()
    }

    pub(crate) fn manifest(&self) -> &Path {
        self.package.manifest_path.as_std_path()
    }

    pub(crate) fn target(&self, name: &str) -> Result<&Target, Error> {
        let mut targets = self.package.targets.iter();
        targets.find(|target| target.is_bin() && target.name == name).ok_or_else(|| {
            let known = self.targets().into_iter().map(String::from).collect();
            Error::NoTarget { manifest: self.manifest().into(), name: name.into(), known }
        })
    }
}

pub(crate) fn read_toml(path: &Path) -> Result<toml::Table, Error> {
    let text = storage::read_text(path, MAX_FILE_BYTES).map_err(Error::io("read", path))?;
    text.parse().map_err(|cause| Error::manifest(path, cause))
}

fn nearest(start: &Path) -> Result<PathBuf, Error> {
    for folder in start.ancestors() {
        if is_marked(&folder.join("Cargo.toml"))? {
            return Ok(folder.into());
        }
        if folder.join("fuzz/Cargo.toml").is_file() {
            return Ok(folder.join("fuzz"));
        }
    }
    Err(Error::NoProject { start: start.into() })
}

/// One that cannot be read is refused: a project further up may have a target of the same name.
fn is_marked(manifest: &Path) -> Result<bool, Error> {
    let table = manifest.is_file().then(|| read_toml(manifest)).transpose()?;
    let mark = || table?.get("package")?.get("metadata")?.get("cargo-fuzz")?.as_bool();
    Ok(mark() == Some(true))
}
