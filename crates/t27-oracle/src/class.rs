//! The one word that sums up a case.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::name::Role;

/// What the engines' outcomes on a case add up to. It is written as in `REFERENCE_BUG`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Class {
    /// Every test gave the same values, or the same kind of trap on the same line.
    Agree,
    /// t27b breaks a written rule, crashes or hangs.
    T27bBug,
    /// The reference breaks a written rule, crashes or hangs.
    ReferenceBug,
    /// Another engine breaks a written rule, crashes or hangs.
    EngineBug,
    /// No written rule decides, t27b and the reference agree against the model, or an engine
    /// misses a trap that it never promised.
    SemanticsGap,
    /// All differ.
    Split,
    /// t27b refuses a valid module.
    T27bRejected,
    /// The reference refuses a valid module.
    ReferenceRejected,
    /// Another engine refuses a valid module.
    EngineRejected,
    /// A tool failed, or there was nothing to compare. This is never agreement.
    Unjudged,
}

impl Class {
    /// Every class.
    pub const ALL: &[Self] = &[
        Self::Agree,
        Self::T27bBug,
        Self::ReferenceBug,
        Self::EngineBug,
        Self::SemanticsGap,
        Self::Split,
        Self::T27bRejected,
        Self::ReferenceRejected,
        Self::EngineRejected,
        Self::Unjudged,
    ];

    /// Its name in files and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agree => "AGREE",
            Self::T27bBug => "T27B_BUG",
            Self::ReferenceBug => "REFERENCE_BUG",
            Self::EngineBug => "ENGINE_BUG",
            Self::SemanticsGap => "SEMANTICS_GAP",
            Self::Split => "SPLIT",
            Self::T27bRejected => "T27B_REJECTED",
            Self::ReferenceRejected => "REFERENCE_REJECTED",
            Self::EngineRejected => "ENGINE_REJECTED",
            Self::Unjudged => "UNJUDGED",
        }
    }

    /// The class of that name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|class| class.name() == name)
    }

    /// Whether there is something to report: any class but `AGREE` and `UNJUDGED`.
    pub fn is_finding(self) -> bool {
        !matches!(self, Self::Agree | Self::Unjudged)
    }

    /// Whether an engine refused the module.
    pub fn is_rejection(self) -> bool {
        matches!(self, Self::T27bRejected | Self::ReferenceRejected | Self::EngineRejected)
    }

    pub(crate) fn bug_of(role: Role) -> Self {
        match role {
            Role::Reference => Self::ReferenceBug,
            Role::T27b => Self::T27bBug,
            Role::Model | Role::Other => Self::EngineBug,
        }
    }

    pub(crate) fn rejection_by(role: Role) -> Self {
        match role {
            Role::Reference => Self::ReferenceRejected,
            Role::T27b => Self::T27bRejected,
            Role::Model | Role::Other => Self::EngineRejected,
        }
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_stored_under_its_name() {
        for &class in Class::ALL {
            assert_eq!(serde_json::to_value(class).unwrap(), class.name());
            assert_eq!(Class::from_name(class.name()), Some(class));
        }
    }
}
