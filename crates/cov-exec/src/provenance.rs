//! What a build says went into its binary, which the search for blind spots checks.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// What a [`Build`](crate::Build) knows of its binary.
#[derive(Clone, Debug)]
pub(crate) struct Provenance {
    pub(crate) crates: Vec<Crate>,
    /// The packages that were asked for by name.
    pub(crate) named: BTreeSet<String>,
}

/// A library or the binary, as cargo compiled it.
#[derive(Clone, Debug)]
pub(crate) struct Crate {
    pub(crate) package: String,
    pub(crate) standing: Standing,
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
