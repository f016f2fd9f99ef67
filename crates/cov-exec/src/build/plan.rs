//! Which packages a build instruments, and which are its roots.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cargo_metadata::{DependencyKind, Metadata, Package, PackageId};

use super::Build;
use crate::{Error, Root};

pub(super) struct Plan<'a> {
    /// The one that has the binary.
    pub(super) package: &'a Package,
    pub(super) roots: Vec<Root>,
    /// The folders of the other packages, which may lie inside a root's.
    pub(super) holes: Vec<PathBuf>,
    pub(super) instrumented: BTreeSet<&'a str>,
}

type Edges<'a> = BTreeMap<&'a PackageId, Vec<&'a PackageId>>;

impl<'a> Plan<'a> {
    pub(super) fn new(
        build: &Build,
        metadata: &'a Metadata,
        dependency_roots: &BTreeSet<String>,
    ) -> Result<Plan<'a>, Error> {
        let package = package_of_binary(build, metadata)?;
        let (uses, used_by) = edges(metadata);
        let allowed = |id: &PackageId| !build.uninstrumented.contains(&metadata[id].name);
        let linked = reach(&uses, [&package.id]);

        let named: Vec<&str> = (build.root_packages.iter().flatten().chain(dependency_roots))
            .map(String::as_str)
            .collect();
        let names = || linked.iter().map(|id| metadata[id].name.as_str());
        if let Some(name) = named.iter().find(|&&name| name != "*" && names().all(|n| n != name)) {
            return Err(unknown(build, "dependency", name, names()));
        }
        let is_root = |id: &&PackageId| {
            let by_default =
                build.root_packages.is_none() && metadata.workspace_members.contains(id);
            let is_named = named.contains(&"*") || named.contains(&metadata[id].name.as_str());
            allowed(id) && (by_default || is_named)
        };
        let root_ids: Vec<&PackageId> = linked.iter().copied().filter(is_root).collect();

        // A generic or inlined function is counted only if the package that instantiates it is
        // instrumented too.
        let users = reach(&used_by, root_ids.iter().copied());
        let instrumented = users.intersection(&linked).filter(|id| allowed(id));

        let mut roots: Vec<Root> = (root_ids.iter().map(|id| &metadata[id]))
            .map(|root| {
                let name = match names().filter(|name| *name == root.name.as_str()).count() {
                    1 => root.name.to_string(),
                    _ => format!("{}@{}", root.name, root.version),
                };
                Root { name, dir: folder(root) }
            })
            .collect();
        roots.sort_by(|a, b| a.name.cmp(&b.name));
        let others = linked.iter().filter(|id| !root_ids.contains(id));
        Ok(Plan {
            package,
            roots,
            holes: others.map(|id| folder(&metadata[id])).collect(),
            instrumented: instrumented.map(|id| metadata[id].name.as_str()).collect(),
        })
    }
}

fn package_of_binary<'a>(build: &Build, metadata: &'a Metadata) -> Result<&'a Package, Error> {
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
    let current = metadata.root_package().filter(|current| having.contains(current));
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
