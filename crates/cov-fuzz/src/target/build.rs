//! Having cargo build a binary or a cargo-fuzz target.

use std::path::{Path, PathBuf};

use cov_cargo::BuildOptions;
use cov_exec::Subject;
use cov_preflight::Host;

use super::TargetSettings;
use crate::error::{Error, Result};
use crate::expected::Entry;

pub(super) struct Build {
    pub(super) subject: Subject,
    pub(super) notes: Vec<String>,
    pub(super) expected: Vec<Entry>,
    /// The folder of its package.
    pub(super) package: PathBuf,
    /// The folder that holds `corpus/` and `artifacts/`.
    pub(super) fuzz: PathBuf,
    pub(super) target_dir: PathBuf,
    /// Its name, and those of the other targets of its project.
    pub(super) names: Vec<String>,
}

pub(super) fn bin(settings: &TargetSettings, name: &str, start: &Path) -> Result<Build> {
    // A slip in its name would otherwise leave all the stored inputs unread.
    if let Some(absent) = settings.fuzz_dir.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(Error::content(absent, "there is no such folder; make it, if it is to be new"));
    }
    let ready = settings.preflight(&Host::default().current_dir(start), false)?;
    let mut manifests = start.ancestors().map(|folder| folder.join("Cargo.toml"));
    let nearest = manifests.find(|manifest| manifest.exists());
    let nearest =
        nearest.ok_or_else(|| Error::content(start, "there is no Cargo.toml here or above"))?;
    let wanted = cov_exec::Build::bin(nearest, name).config_dir(start);
    let wanted = settings.package.iter().fold(wanted, cov_exec::Build::package);
    // Features are named from the package's own manifest.
    let manifest = wanted.package_manifest(&ready)?;
    let fuzz = settings.fuzz_dir.clone().unwrap_or_else(|| manifest.with_file_name("fuzz"));
    let expected = settings.read_expected(&fuzz)?;
    let switches = [
        settings.all_features.then_some("--all-features"),
        settings.no_default_features.then_some("--no-default-features"),
        // LTO would inline `set_hook`, which must be found to see what a hook hides.
        (!expected.is_empty()).then_some("--config=profile.release.lto=false"),
    ];
    let build = cov_exec::Build::bin(&manifest, name).backtraces();
    let binary = (settings.sanitizer.into_iter().fold(build, cov_exec::Build::sanitizer))
        .features(&settings.features)
        .cargo_args(switches.into_iter().flatten())
        .config_dir(start)
        .run(&ready)?;
    Ok(Build {
        subject: Subject::new(&ready, &binary)?,
        notes: cov_cargo::unused_patches(&manifest),
        expected,
        package: manifest.parent().unwrap_or(start).into(),
        fuzz,
        target_dir: binary.target_dir().into(),
        names: vec![name.into()],
    })
}

/// The `siblings` are compiled in the same run of cargo.
pub(super) fn fuzz_target(
    settings: &TargetSettings,
    name: &str,
    siblings: &[String],
) -> Result<Build> {
    let project = settings.project()?;
    let expected = settings.read_expected(project.folder())?;
    let ready = settings.preflight(&project.host(), !expected.is_empty())?;
    let mut options = BuildOptions::new().features(settings.features.clone()).along_with(siblings);
    if let Some(package) = &settings.package {
        options = options.package(package);
    }
    if let Some(sanitizer) = settings.sanitizer {
        options = options.sanitizer(sanitizer);
    }
    if settings.all_features {
        options = options.all_features();
    }
    if settings.no_default_features {
        options = options.no_default_features();
    }
    let built = project.build(name, &options, &ready)?;
    Ok(Build {
        subject: Subject::new(&ready, built.binary())?,
        notes: built.notes().into(),
        expected,
        package: project.folder().into(),
        fuzz: project.folder().into(),
        target_dir: project.target_dir().into(),
        names: project.targets().into_iter().map(Into::into).collect(),
    })
}
