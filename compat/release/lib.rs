//! Code that compiled against the release, and so must compile today. None of it runs.
//!
//! `cargo xtask compat --record COMMIT` writes the other files of this folder.

#![allow(warnings, unused, clippy::all, reason = "the code is generated")]
#![deny(ambiguous_glob_imports)]

/// Both paths name one item: two glob imports of a name are ambiguous unless they do.
macro_rules! same {
    ($($alias:ident)::+, $($item:ident)::+) => {
        const _: () = {
            mod both {
                mod alias { pub use $($alias)::+ as It; }
                mod item { pub use $($item)::+ as It; }
                use {alias::*, item::*, It as _};
            }
        };
    };
}

include!("api.rs");
include!("examples.rs");
