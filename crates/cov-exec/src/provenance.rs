//! What a build says went into its binary, which the search for blind spots checks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::generated::Generated;

/// For a list of sources, or one of them. Generated bindings have some tens of megabytes.
pub(crate) const MAX_TEXT_BYTES: u64 = 1 << 30;

/// What a [`Build`](crate::Build) knows of its binary.
#[derive(Clone, Debug)]
pub(crate) struct Provenance {
    pub(crate) crates: Vec<Crate>,
    /// The packages that were asked for by name.
    pub(crate) named: BTreeSet<String>,
    pub(crate) generated: Generated,
}

impl Provenance {
    pub(crate) fn local_sources(&self) -> impl Iterator<Item = (&Path, &[String])> {
        let is_local = |it: &&Crate| matches!(it.standing, Standing::Root { is_local: true, .. });
        let files = self
            .crates
            .iter()
            .filter(is_local)
            .flat_map(|it| it.sources.iter().map(|file| (&**file, &*it.features)));
        files.filter(|(file, _)| file.extension() == Some("rs".as_ref()))
    }

    /// Whether the source of any library that counts has a function.
    pub(crate) fn has_library_code(&self) -> bool {
        let libraries = self.crates.split_last().map_or(&[][..], |(_binary, others)| others);
        let mut roots = libraries.iter().filter(|it| matches!(it.standing, Standing::Root { .. }));
        roots.any(|root| has_function(&root.sources))
    }
}

/// Whether a crate's source has a function. A file that cannot be read is taken to have one.
pub(crate) fn has_function(sources: &[PathBuf]) -> bool {
    let has_one = |text: String| {
        let code = text.lines().filter_map(|line| line.split("//").next());
        code.flat_map(str::split_whitespace).any(|word| word == "fn")
    };
    let mut rust = sources.iter().filter(|file| file.extension() == Some("rs".as_ref()));
    rust.any(|file| storage::read_text(file, MAX_TEXT_BYTES).map_or(true, has_one))
}

/// A library or the binary, as cargo compiled it.
#[derive(Clone, Debug)]
pub(crate) struct Crate {
    pub(crate) package: String,
    pub(crate) standing: Standing,
    pub(crate) features: Vec<String>,
    /// Canonical paths.
    pub(crate) sources: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) enum Standing {
    Root {
        name: String,
        is_local: bool,
        doubt: Option<Doubt>,
    },
    /// By the campaign.
    Uncounted,
    /// A local package, by the build's caller.
    LeftOut,
    /// It would be a root, had the plan known of it.
    Unforeseen,
    /// A dependency that nobody asked to count.
    ThirdParty,
}

/// Why a root's code may be missing from the map.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Doubt {
    Shared,
    /// rustc was not seen to instrument it.
    Bypassed,
}
