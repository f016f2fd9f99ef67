//! What an engine is called, and the part that it plays.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

/// The name of an engine.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EngineName(Cow<'static, str>);

impl EngineName {
    /// The evaluator of the written rules.
    pub const MODEL: Self = Self(Cow::Borrowed("model"));
    /// `t27c gen`, then `zig test`.
    pub const REFERENCE: Self = Self(Cow::Borrowed("reference"));
    /// The native back end.
    pub const T27B: Self = Self(Cow::Borrowed("t27b"));
    /// `t27c gen-c`, then `zig cc`.
    pub const GEN_C: Self = Self(Cow::Borrowed("gen-c"));
    /// `t27c gen-rust`, then rustc.
    pub const GEN_RUST: Self = Self(Cow::Borrowed("gen-rust"));

    /// Whether it is one of the names above.
    pub fn is_built_in(&self) -> bool {
        [Self::MODEL, Self::REFERENCE, Self::T27B, Self::GEN_C, Self::GEN_RUST].contains(self)
    }

    /// The name as it is written.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for EngineName {
    fn from(name: &str) -> Self {
        Self(Cow::Owned(name.to_owned()))
    }
}

impl fmt::Display for EngineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The part that an engine plays in a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// It states the rules, and the others are judged against it.
    Model,
    /// Its faults are `REFERENCE_BUG` and `REFERENCE_REJECTED`.
    Reference,
    /// Its faults are `T27B_BUG` and `T27B_REJECTED`.
    T27b,
    /// Its faults are `ENGINE_BUG` and `ENGINE_REJECTED`.
    Other,
}
