//! Which packages a build instruments, and which are its roots.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, DependencyKind, Metadata, Package, PackageId};
use cov_preflight::CoverageCampaign;

use super::Build;
use super::wrapper::Selection;
use crate::blind::is_path;
use crate::provenance::{Crate, Standing};
use crate::{Error, Root};

/// Stands for every package, among the names of roots.
const ALL: &str = "*";

pub(super) struct Plan<'a> {
    build: &'a Build,
    metadata: &'a Metadata,
    uncounted: &'a BTreeSet<String>,
    /// The one that has the binary.
    pub(super) package: &'a Package,
    /// The packages that were asked for by name.
    pub(super) named: BTreeSet<String>,
    counts_all: bool,
    /// Of each package that may be linked. cargo's metadata has the features of the whole
    /// workspace, so the build may take fewer.
    standings: BTreeMap<&'a PackageId, Standing>,
    pub(super) roots: Vec<Root>,
    /// The folders of the other packages, which may lie inside a root's.
    pub(super) holes: Vec<PathBuf>,
    pub(super) selection: Selection<'a>,
}

type Edges<'a> = BTreeMap<&'a PackageId, Vec<&'a PackageId>>;

impl<'a> Plan<'a> {
    /// A package in the folder `generated` is ours, and not the user's.
    pub(super) fn new(
        build: &'a Build,
        metadata: &'a Metadata,
        campaign: &'a CoverageCampaign,
        generated: &Path,
    ) -> Result<Plan<'a>, Error> {
        let package = package_of_binary(build, metadata)?;
        let (uses, used_by) = edges(metadata);
        let linked = reach(&uses, [&package.id]);
        let names = || linked.iter().map(|id| metadata[id].name.as_str());

        let asked = build.root_packages.iter().flatten().chain(campaign.dependency_roots());
        let mut named: BTreeSet<String> = asked.cloned().collect();
        let counts_all = named.remove(ALL);
        if let Some(name) = named.iter().find(|name| names().all(|known| known != *name)) {
            return Err(unknown(build, "dependency", name, names()));
        }
        let mut plan = Plan {
            build,
            metadata,
            uncounted: campaign.uncounted(),
            package,
            named,
            counts_all,
            standings: BTreeMap::new(),
            roots: Vec::new(),
            holes: Vec::new(),
            selection: Selection::default(),
        };

        let mut root_ids = Vec::new();
        for &id in &linked {
            let (used, name) = (&metadata[id], metadata[id].name.as_str());
            let source_dir = build.source_dir.clone().filter(|_| used == package);
            let dir = source_dir.unwrap_or_else(|| folder(used));
            let is_local =
                used.source.is_none() && (used == package || !dir.starts_with(generated));
            let is_root = plan.is_root(name, is_local);
            if plan.may_instrument(name) && (is_root || is_local) {
                plan.selection.checked.insert(name);
            }
            let standing = if is_root {
                let name = match names().filter(|other| *other == name).count() {
                    1 => name.to_owned(),
                    _ => format!("{name}@{}", used.version),
                };
                root_ids.push(id);
                plan.roots.push(Root { name: name.clone(), dir });
                Standing::Root { name, is_local, doubt: None }
            } else {
                plan.holes.push(dir);
                plan.without_root(name, is_local)
            };
            plan.standings.insert(id, standing);
        }
        plan.roots.sort_by(|a, b| a.name.cmp(&b.name));

        // A generic or inlined function is counted only if the package that instantiates it is
        // instrumented too.
        let users = reach(&used_by, root_ids);
        let users = users.intersection(&linked).map(|id| metadata[id].name.as_str());
        plan.selection.instrumented = users.filter(|name| plan.may_instrument(name)).collect();
        Ok(plan)
    }

    /// The package of something that cargo built, and what it is to this plan.
    pub(super) fn standing(&self, built: &Artifact) -> (String, Standing) {
        let id = &built.package_id;
        if let Some(standing) = self.standings.get(id) {
            return (self.metadata[id].name.to_string(), standing.clone());
        }
        // A message names the library, and not its package.
        let (name, is_local) = (&built.target.name, id.repr.starts_with("path+"));
        let is_root = self.is_root(name, is_local);
        (
            name.clone(),
            if is_root { Standing::Unforeseen } else { self.without_root(name, is_local) },
        )
    }

    /// Refuses a package under the campaign's `uncounted` that is not there.
    pub(super) fn check_uncounted(&self, crates: &[Crate]) -> Result<(), Error> {
        let names = || crates.iter().map(|linked| linked.package.as_str());
        let mut packages = self.uncounted.iter().filter(|entry| !is_path(entry));
        match packages.find(|name| names().all(|known| known != *name)) {
            Some(name) => Err(unknown(self.build, "linked package", name, names())),
            None => Ok(()),
        }
    }

    /// Where the relative paths of its members' sources start.
    pub(super) fn workspace_root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    fn may_instrument(&self, name: &str) -> bool {
        self.build.uninstrumented.iter().all(|other| other != name)
    }

    fn is_root(&self, name: &str, is_local: bool) -> bool {
        let by_default = is_local && self.build.root_packages.is_none();
        let is_wanted = by_default || self.counts_all || self.named.contains(name);
        is_wanted && self.may_instrument(name) && !self.uncounted.contains(name)
    }

    fn without_root(&self, name: &str, is_local: bool) -> Standing {
        match (self.uncounted.contains(name), is_local) {
            (true, _) => Standing::Uncounted,
            (false, true) => Standing::LeftOut,
            (false, false) => Standing::ThirdParty,
        }
    }
}

pub(super) fn package_of_binary<'a>(
    build: &Build,
    metadata: &'a Metadata,
) -> Result<&'a Package, Error> {
    let mut members = metadata.workspace_packages();
    if let Some(name) = &build.package {
        if members.iter().all(|member| member.name != *name) {
            return Err(unknown(build, "package", name, members.iter().map(|m| m.name.as_str())));
        }
        members.retain(|member| member.name == *name);
    }
    let binaries = |package: &'a Package| {
        package.targets.iter().filter(|target| target.is_bin()).map(|target| target.name.as_str())
    };
    let having: Vec<&Package> =
        members.iter().copied().filter(|m| binaries(m).any(|name| name == build.bin)).collect();
    // Without its dependencies, cargo does not say which package it was asked about.
    let is_given = |package: &&Package| {
        let given = build.manifest.canonicalize().ok();
        given.is_some() && given == package.manifest_path.canonicalize().ok()
    };
    let current = having.iter().copied().find(is_given);
    match (current, &having[..]) {
        (Some(package), _) | (None, &[package]) => Ok(package),
        (None, []) => {
            Err(unknown(build, "binary", &build.bin, members.into_iter().flat_map(binaries)))
        }
        (None, _) => Err(Error::AmbiguousBinary {
            name: build.bin.clone(),
            packages: having.iter().map(|package| package.name.to_string()).collect(),
        }),
    }
}

/// The dependencies that are linked into a program, in both directions.
fn edges(metadata: &Metadata) -> (Edges<'_>, Edges<'_>) {
    let (mut uses, mut used_by) = (Edges::new(), Edges::new());
    for node in metadata.resolve.iter().flat_map(|resolve| &resolve.nodes) {
        for dependency in &node.deps {
            let is_normal = dependency.dep_kinds.iter().any(|on| on.kind == DependencyKind::Normal);
            let is_macro = metadata[&dependency.pkg].targets.iter().any(|t| t.is_proc_macro());
            if is_normal && !is_macro {
                uses.entry(&node.id).or_default().push(&dependency.pkg);
                used_by.entry(&dependency.pkg).or_default().push(&node.id);
            }
        }
    }
    (uses, used_by)
}

fn reach<'a>(
    edges: &Edges<'a>,
    from: impl IntoIterator<Item = &'a PackageId>,
) -> BTreeSet<&'a PackageId> {
    let mut pending: Vec<_> = from.into_iter().collect();
    let mut reached = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(edges.get(id).into_iter().flatten());
        }
    }
    reached
}

fn folder(package: &Package) -> PathBuf {
    package.manifest_path.parent().unwrap_or(&package.manifest_path).into()
}

fn unknown<'a>(
    build: &Build,
    what: &'static str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Error {
    let known = known.collect::<BTreeSet<_>>().into_iter().map(Into::into).collect();
    Error::Unknown { manifest: build.manifest.clone(), what, name: name.into(), known }
}
