//! Whether a run passes.

/// How a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// There are rules, and each that was chosen is proved at its own width.
    Proved,
    /// Each is accepted, but some have only a bounded proof.
    Bounded,
    /// Each had its query written, and none is proved.
    Queried,
    /// A rule or a file is refused, or there is no rule.
    Refused,
    /// Something that was given could not be checked, or has not been yet.
    Unchecked,
}

impl Standing {
    /// Whether the rules may enter a compiler.
    pub fn is_accepted(self) -> bool {
        matches!(self, Standing::Proved | Standing::Bounded)
    }

    /// One word, as in the JSON report.
    pub fn name(self) -> &'static str {
        match self {
            Standing::Proved => "proved",
            Standing::Bounded => "bounded",
            Standing::Queried => "queried",
            Standing::Refused => "refused",
            Standing::Unchecked => "unchecked",
        }
    }
}
