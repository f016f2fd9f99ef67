//! The choice of a stable toolchain, for a project that may pin nightly or an old release.

use std::env;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand};
use cov_preflight::Host;
use supervisor::Job;

use crate::Error;

/// A toolchain file has a few lines.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The scout is written in the edition of 2024, which came with Rust 1.85.
const OLDEST_MINOR: u32 = 85;

/// Where preflight finds the toolchain that builds in `folder`: its own, or a stable one of
/// rustup's in place of one that cannot build a fuzz target.
pub fn host_for(folder: &Path) -> Result<Host, Error> {
    Ok(Toolchain::for_folder(folder)?.host())
}

/// Cargo's target folder for the package or the workspace that `start` lies in.
pub fn target_dir_at(start: &Path) -> Result<PathBuf, Error> {
    let start = start.canonicalize().map_err(Error::io("open", start))?;
    let mut manifests = start.ancestors().map(|folder| folder.join("Cargo.toml"));
    let manifest = manifests.find(|it| it.exists()).unwrap_or_else(|| start.join("Cargo.toml"));
    let own = Toolchain { folder: start.clone(), replacement: None };
    Ok(own.metadata(&manifest, &start)?.target_directory.into())
}

/// Refuses a compiler that is too old for the scout, where rustup had no other to pick.
pub(crate) fn check_release(release: &str) -> Result<(), Error> {
    if is_old(release) { Err(Error::OldRust { release: release.into() }) } else { Ok(()) }
}

/// How to start cargo and rustc for a project.
#[derive(Clone, Debug)]
pub(crate) struct Toolchain {
    folder: PathBuf,
    /// Rustup's name for the one that is used in place of the project's own, and why.
    replacement: Option<(String, String)>,
}

impl Toolchain {
    /// The pin is read before rustc is asked, or rustup would download a nightly that nobody needs.
    pub(crate) fn for_folder(folder: &Path) -> Result<Toolchain, Error> {
        let own = Toolchain { folder: folder.into(), replacement: None };
        // Without rustup a pin means nothing, and there is no other toolchain to pick.
        let Some(installed) =
            answer(Job::new("rustup").args(["toolchain", "list"]), Path::new("/"))?
        else {
            return Ok(own);
        };
        let reason = match pin(folder) {
            Some((file, channel)) if will_not_do(&channel) => {
                format!("{} pins {channel}", file.display())
            }
            _ => match answer(Job::new("rustc").arg("--version"), folder)? {
                Some(version) if will_not_do(version.trim_start_matches("rustc ")) => {
                    format!("rustup picks {}", version.trim())
                }
                _ => return Ok(own),
            },
        };
        // For rustup too, the variable outranks a pin.
        let named = env::var("RUSTUP_TOOLCHAIN").ok();
        let named = named.as_deref().filter(|name| !name.is_empty() && !will_not_do(name));
        let Some(name) = named.or(best_stable(&installed)) else {
            return Err(Error::NoStable { reason });
        };
        let note = format!("{reason}; building with the stable toolchain {name} instead");
        Ok(Toolchain { replacement: Some((name.into(), note)), ..own })
    }

    pub(crate) fn host(&self) -> Host {
        let host = Host::default().current_dir(&self.folder);
        self.replacement.iter().fold(host, |host, (name, _)| host.rustup_toolchain(name))
    }

    /// What to tell the user, if the project asked for another toolchain.
    pub(crate) fn note(&self) -> Option<String> {
        self.replacement.as_ref().map(|(_, note)| note.clone())
    }

    /// What cargo makes of a manifest's own workspace. It resolves nothing, and so writes nothing.
    pub(crate) fn metadata(&self, manifest: &Path, config_dir: &Path) -> Result<Metadata, Error> {
        let mut cargo = Job::new("cargo")
            .args([
                "metadata",
                "--format-version=1",
                "--no-deps",
                "--color=never",
                "--manifest-path",
            ])
            .arg(manifest)
            .current_dir(config_dir);
        if let Some((name, _)) = &self.replacement {
            cargo = cargo.env("RUSTUP_TOOLCHAIN", name);
        }
        let finished = cargo.run()?;
        if !finished.exit.success() {
            return Err(Error::manifest(manifest, String::from_utf8_lossy(&finished.stderr)));
        }
        MetadataCommand::parse(String::from_utf8_lossy(&finished.stdout))
            .map_err(|cause| Error::manifest(manifest, cause))
    }
}

/// `None` if the program is missing or fails. Preflight asks rustc again, and refuses with the cause.
fn answer(job: Job, folder: &Path) -> Result<Option<String>, Error> {
    match job.current_dir(folder).run() {
        Err(supervisor::Error::Spawn { .. }) => Ok(None),
        finished => {
            let finished = finished?;
            Ok(finished.exit.success().then(|| String::from_utf8_lossy(&finished.stdout).into()))
        }
    }
}

/// By the name of a channel, or by a release.
fn will_not_do(name: &str) -> bool {
    name.contains("nightly") || name.contains("beta") || is_old(name)
}

fn is_old(name: &str) -> bool {
    let minor = name.strip_prefix("1.").and_then(|rest| rest.split(['.', '-']).next());
    minor.and_then(|minor| minor.parse::<u32>().ok()).is_some_and(|minor| minor < OLDEST_MINOR)
}

/// The nearest toolchain file, and its channel. One that is unreadable or malformed is for rustup to refuse.
fn pin(folder: &Path) -> Option<(PathBuf, String)> {
    let names = ["rust-toolchain", "rust-toolchain.toml"];
    let mut files = folder.ancestors().flat_map(|folder| names.map(|name| folder.join(name)));
    let file = files.find(|file| file.is_file())?;
    let text = storage::read_text(&file, MAX_FILE_BYTES).ok()?;
    let channel = match text.parse::<toml::Table>() {
        Ok(table) => table.get("toolchain")?.get("channel")?.as_str()?.into(),
        Err(_) => text.trim().into(),
    };
    Some((file, channel))
}

/// From rustup's list: `stable`, or else the latest release, which it lists last.
fn best_stable(installed: &str) -> Option<&str> {
    let names = || installed.lines().filter_map(|line| line.split_whitespace().next());
    let release = |name: &&str| name.starts_with("1.") && !will_not_do(name);
    names().find(|name| name.starts_with("stable")).or_else(|| names().rfind(release))
}

#[cfg(test)]
mod tests {
    use super::{best_stable, check_release, will_not_do};

    #[test]
    fn stable_comes_before_a_numbered_release_and_nightly_never() {
        assert_eq!(best_stable("stable-x\nnightly-x (default)\n1.95.0-x\n"), Some("stable-x"));
        assert_eq!(best_stable("beta-x\n1.94.0-x\n1.95.0-x (active)\n"), Some("1.95.0-x"));
        assert_eq!(best_stable("nightly-x (default)\nmine\n1.84.1-x\n"), None);
    }

    #[test]
    fn a_release_before_1_85_will_not_do() {
        for old in ["1.9", "1.61.0", "1.84-x86_64-unknown-linux-gnu", "1.84.1 (e71f9a9a9)"] {
            assert!(will_not_do(old), "{old}");
        }
        for good in ["1.85", "1.85.0-x86_64-unknown-linux-gnu", "1.100.0", "stable", "mine"] {
            assert!(!will_not_do(good), "{good}");
        }
        let said = check_release("1.84.1").unwrap_err().to_string();
        assert!(said.starts_with("a fuzz target needs Rust 1.85 or later"), "{said}");
    }
}
