//! The hashes by which campaigns and toolchains are told apart.

use std::fmt;

use serde::{Serialize, Serializer};

macro_rules! identity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// It is a BLAKE3 hash, shown in hex.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(blake3::Hash);

        impl $name {
            pub(crate) fn of(facts: &impl Serialize) -> $name {
                let text = serde_json::to_vec(facts).expect("facts are text and numbers");
                $name(blake3::hash(&text))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0.to_hex())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    };
}

identity! {
    /// Stands for all that a campaign declares.
    CampaignId
}

identity! {
    /// Stands for a rustc's release and commit, the target triple, and LLVM's major version.
    /// Where they are installed plays no part.
    ToolchainId
}
