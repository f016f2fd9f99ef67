//! Code that is linked into a subject, and whose coverage is not seen.
//!
//! What a build meant to do proves nothing, so this compares what cargo linked with what the
//! binary's coverage map holds. A root with no point is no blind spot by that alone: the binary may
//! not use it, or it may have only types, constants and macros.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cov_map::CoverageMap;
use cov_preflight::ReadyPreflight;

use crate::provenance::{Crate, Doubt, Provenance, Standing};
use crate::roots::Roots;
use crate::{Binary, SourceFile};

/// Where the standard library says that its source is, and that of its dependencies.
const STANDARD_LIBRARY: [&str; 2] = ["/rustc", "/rust/deps"];

/// Code of a [`Subject`](crate::Subject) that has no points, so that no search is guided into it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct BlindSpot {
    what: String,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Uncounted,
    LeftOut,
    Shared,
    Bypassed,
    Unforeseen,
    NoRoot,
    EmptyDependencyRoot,
    EmptyRoot,
    NothingUncounted,
}

impl BlindSpot {
    /// The package or the file.
    pub fn what(&self) -> &str {
        &self.what
    }

    /// The cause and what to do about it, in one sentence.
    pub fn why(&self) -> &str {
        match self.cause {
            Cause::Uncounted => "the campaign lists it under `uncounted`",
            Cause::LeftOut => "this kind of build leaves it out of the roots",
            Cause::Shared => "it is a shared library, and only the binary's own code counts",
            Cause::Bypassed => {
                "a rustc wrapper compiled it without coverage: build without that wrapper, or \
                 list the package under `uncounted` in a campaign"
            }
            Cause::Unforeseen => {
                "cargo linked it, but `cargo metadata` did not list it, so it is not instrumented: \
                 make it a plain dependency, or list it under `uncounted` in a campaign"
            }
            Cause::NoRoot => {
                "it is instrumented but lies under no root, as when a rustc wrapper remaps paths: \
                 build without that, or list the file or a folder of it under `uncounted` in a \
                 campaign"
            }
            Cause::EmptyDependencyRoot => {
                "it is named as a root, but the binary has no point in it: name the package that \
                 holds the code, or take it out of `dependency-roots`"
            }
            Cause::EmptyRoot => {
                "no instrumented file lies under this root: instrument its code and give the \
                 folder that rustc saw, or leave the root out"
            }
            Cause::NothingUncounted => {
                "the campaign lists it under `uncounted`, but no file without a root lies there: \
                 take it out"
            }
        }
    }

    /// Whether the campaign, the build's caller or the manual chose it. If not, a run that finds
    /// nothing has not checked all that it was given.
    pub fn is_chosen(&self) -> bool {
        matches!(self.cause, Cause::Uncounted | Cause::LeftOut | Cause::Shared)
    }
}

/// `sources` has an entry for each file of `map`.
pub(crate) fn find(
    ready: &ReadyPreflight,
    binary: &Binary,
    roots: &Roots,
    map: &CoverageMap,
    sources: &[Option<SourceFile>],
) -> Vec<BlindSpot> {
    let mut spots = BTreeSet::new();
    let mut add = |what: &str, cause| {
        spots.insert(BlindSpot { what: what.into(), cause });
    };
    let with_points: HashSet<&str> = sources.iter().flatten().map(SourceFile::root).collect();
    let Some(Provenance { crates, named, .. }) = &binary.provenance else {
        // Whoever built it chose the roots, and so chose what is under none.
        let empty = roots.roots.iter().filter(|root| !with_points.contains(root.name()));
        empty.for_each(|root| add(root.name(), Cause::EmptyRoot));
        return spots.into_iter().collect();
    };

    // A remapped path names no file, and stays as it is.
    let canonical = |file: &PathBuf| file.canonicalize().unwrap_or_else(|_| file.clone());
    let files: Vec<PathBuf> = map.files().iter().map(canonical).collect();
    let mapped: HashSet<&PathBuf> = files.iter().collect();
    let mut counted = HashSet::new();
    for Crate { package, standing, sources, .. } in crates {
        match standing {
            Standing::Root { name, doubt, .. } => {
                // One file may be a module of two packages, and has only one root.
                let is_mapped = sources.iter().any(|file| mapped.contains(file));
                if is_mapped || with_points.contains(name.as_str()) {
                    counted.insert(package);
                }
                match doubt {
                    Some(Doubt::Shared) if !is_mapped => add(package, Cause::Shared),
                    Some(Doubt::Bypassed) if !is_mapped => add(package, Cause::Bypassed),
                    _ => {}
                }
            }
            Standing::Uncounted => add(package, Cause::Uncounted),
            Standing::LeftOut => add(package, Cause::LeftOut),
            Standing::Unforeseen => add(package, Cause::Unforeseen),
            Standing::ThirdParty => {}
        }
    }
    for name in named.iter().filter(|name| !counted.contains(name)) {
        add(name, Cause::EmptyDependencyRoot);
    }

    // A function that a macro makes is mapped to the macro's file, which may be anyone's.
    let sysroot = ready.toolchain().rustc().ancestors().nth(2).map(|dir| canonical(&dir.into()));
    let standard: Vec<PathBuf> = STANDARD_LIBRARY.iter().map(Into::into).chain(sysroot).collect();
    let known: HashSet<&PathBuf> = crates.iter().flat_map(|linked| &linked.sources).collect();
    let is_explained = |file: &PathBuf| {
        known.contains(file)
            || roots.is_in_hole(file)
            || standard.iter().any(|s| file.starts_with(s))
    };
    let rootless = files.iter().zip(sources).filter(|(_, source)| source.is_none());
    let mut strays: Vec<_> = rootless.map(|(file, _)| file).filter(|f| !is_explained(f)).collect();
    let all = strays.clone();
    for path in ready.campaign().uncounted().iter().filter(|entry| is_path(entry)) {
        let is_used = all.iter().any(|file| file.starts_with(path));
        add(path, if is_used { Cause::Uncounted } else { Cause::NothingUncounted });
        strays.retain(|file| !file.starts_with(path));
    }
    strays.iter().for_each(|file| add(&file.to_string_lossy(), Cause::NoRoot));
    spots.into_iter().collect()
}

/// Whether an entry of a campaign's `uncounted` is a file or a folder, and not a package.
pub(crate) fn is_path(entry: &str) -> bool {
    Path::new(entry).is_absolute()
}
