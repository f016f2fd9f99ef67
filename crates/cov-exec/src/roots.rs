//! Giving source files names that do not depend on where they lie.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Binary, Error};

/// A folder of source whose coverage counts, under a name of the user's choice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    pub(crate) name: String,
    pub(crate) dir: PathBuf,
}

impl Root {
    /// The name that its points carry.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its folder. In a [`Subject`](crate::Subject), this is the canonical path.
    pub fn dir(&self) -> &Path {
        &self.dir
    }
}

/// A file under a root. It displays as `root/path`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceFile {
    pub(crate) root: Arc<str>,
    pub(crate) path: Arc<str>,
    location: PathBuf,
}

impl SourceFile {
    /// The name of its root.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// Its path from that root, which begins with `..` for a module that lies outside it.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Where it lies on this machine.
    pub fn location(&self) -> &Path {
        &self.location
    }
}

impl fmt::Display for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.root, self.path)
    }
}

#[derive(Debug)]
pub(crate) struct Roots {
    pub(crate) roots: Vec<Root>,
    /// Folders that are no part of a root that they lie in: build output, and other packages.
    holes: Vec<PathBuf>,
    /// The index of the root that each file was compiled into, for those under no root's folder.
    members: HashMap<PathBuf, usize>,
}

impl Roots {
    pub(crate) fn new(binary: &Binary) -> Result<Roots, Error> {
        let mut roots: Vec<Root> = Vec::new();
        for Root { name, dir } in binary.roots() {
            let refuse = |cause| Err(Error::Root { name: name.clone(), cause });
            let dir = dir.canonicalize().map_err(Error::io("find the root", dir))?;
            if name.is_empty() || name.contains('/') {
                return refuse("a name is not empty, and has no slash");
            }
            if roots.iter().any(|root| root.name == *name || root.dir == dir) {
                return refuse("another has that name or that folder");
            }
            roots.push(Root { name: name.clone(), dir });
        }
        // A folder that is not there holds no file to leave out.
        let holes = binary.holes.iter().filter_map(|dir| dir.canonicalize().ok()).collect();
        let mut members = HashMap::new();
        for (index, root) in roots.iter().enumerate() {
            for (file, _) in binary.members.iter().filter(|(_, name)| *name == root.name) {
                members.entry(file.clone()).or_insert(index);
            }
        }
        Ok(Roots { roots, holes, members })
    }

    /// A file that cannot be placed has no root, and the subject accounts for it.
    pub(crate) fn locate(&self, file: &Path) -> Option<SourceFile> {
        self.by_folder(file).or_else(|| self.by_membership(file))
    }

    /// `file` is canonical.
    pub(crate) fn is_in_hole(&self, file: &Path) -> bool {
        self.holes.iter().any(|hole| file.starts_with(hole))
    }

    /// `[lib] path`, `#[path]`, `include!` and a link to a folder can all lead out of a package.
    fn by_membership(&self, file: &Path) -> Option<SourceFile> {
        let location = file.canonicalize().ok()?;
        let root = &self.roots[*self.members.get(&location)?];
        let path = root.dir.ancestors().enumerate().find_map(|(steps, folder)| {
            Some("../".repeat(steps) + &location.strip_prefix(folder).ok()?.to_string_lossy())
        })?;
        Some(SourceFile { root: root.name.as_str().into(), path: path.into(), location })
    }

    /// A file that is gone, or a link out of its root, still goes by the folder that it is in.
    fn by_folder(&self, file: &Path) -> Option<SourceFile> {
        file.ancestors().find_map(|start| {
            let rest = file.strip_prefix(start).ok()?;
            let mut location = start.canonicalize().ok()?;
            location.extend(rest);
            let found = self.name(location);
            (found.is_some() || start != file).then_some(found)
        })?
    }

    /// The innermost root or hole decides.
    fn name(&self, location: PathBuf) -> Option<SourceFile> {
        for folder in location.ancestors().skip(1) {
            if let Some(root) = self.roots.iter().find(|root| root.dir == folder) {
                let path = location.strip_prefix(folder).ok()?.to_string_lossy().into();
                return Some(SourceFile { root: root.name.as_str().into(), path, location });
            }
            if self.holes.iter().any(|hole| hole == folder) {
                return None;
            }
        }
        None
    }
}
