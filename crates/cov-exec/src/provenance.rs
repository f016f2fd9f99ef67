//! What a build says went into its binary, which the search for blind spots checks.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// No file that has only comments is longer.
const MAX_BLANK_BYTES: u64 = 64 << 10;

/// What a [`Build`](crate::Build) knows of its binary.
#[derive(Clone, Debug)]
pub(crate) struct Provenance {
    pub(crate) crates: Vec<Crate>,
    /// The packages that were asked for by name.
    pub(crate) named: BTreeSet<String>,
}

impl Provenance {
    /// Whether the source of any library that counts has more than comments.
    pub(crate) fn has_library_code(&self) -> bool {
        let libraries = self.crates.split_last().map_or(&[][..], |(_binary, others)| others);
        let roots = libraries.iter().filter(|it| matches!(it.standing, Standing::Root { .. }));
        let is_blank = |line: &str| line.trim().is_empty() || line.trim_start().starts_with("//");
        // A file that cannot be read is taken to have code.
        let is_empty = |file: &PathBuf| {
            storage::read_text(file, MAX_BLANK_BYTES).is_ok_and(|text| text.lines().all(is_blank))
        };
        !roots.flat_map(|root| &root.sources).all(is_empty)
    }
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
