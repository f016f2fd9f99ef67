//! The six ceilings of a campaign.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One of the things that [`CoverageBudgets`] closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Budget {
    /// The candidates that are run.
    Attempts,
    /// The bytes of all those candidates together, before any encoder.
    CandidateBytes,
    /// The bytes of coverage that are read for one case.
    ExportBytes,
    /// The points that a corpus accumulates.
    Points,
    /// The inputs that a corpus keeps.
    RetainedCases,
    /// The bytes of all those inputs together.
    RetainedBytes,
}

/// Its key in a campaign file.
impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Budget::Attempts => "attempts",
            Budget::CandidateBytes => "candidate-bytes",
            Budget::ExportBytes => "export-bytes",
            Budget::Points => "points",
            Budget::RetainedCases => "retained-cases",
            Budget::RetainedBytes => "retained-bytes",
        })
    }
}

/// A ceiling for each [`Budget`]. A ceiling may be reached, and never passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CoverageBudgets {
    attempts: u64,
    candidate_bytes: u64,
    export_bytes: u64,
    points: u64,
    retained_cases: u64,
    retained_bytes: u64,
}

impl Default for CoverageBudgets {
    fn default() -> CoverageBudgets {
        CoverageBudgets {
            // A month of the fastest search on one core, with inputs of a kilobyte.
            attempts: 1_000_000_000_000,
            candidate_bytes: 1_000_000_000_000_000,
            // Each of the others bounds memory, and lies well above what a compiler needs.
            export_bytes: 256 << 20,
            points: 10_000_000,
            retained_cases: 100_000,
            retained_bytes: 256 << 20,
        }
    }
}

macro_rules! ceilings {
    ($($budget:ident $get:ident $set:ident,)*) => {
        impl CoverageBudgets {
            /// The ceiling of `budget`.
            pub fn limit(&self, budget: Budget) -> u64 {
                match budget {
                    $(Budget::$budget => self.$get,)*
                }
            }
            $(
                #[doc = concat!("The ceiling of [`Budget::", stringify!($budget), "`].")]
                pub fn $get(&self) -> u64 {
                    self.$get
                }

                #[doc = concat!("Sets the ceiling of [`Budget::", stringify!($budget), "`].")]
                #[must_use]
                pub fn $set(mut self, limit: u64) -> CoverageBudgets {
                    self.$get = limit;
                    self
                }
            )*
        }
    };
}

ceilings! {
    Attempts attempts with_attempts,
    CandidateBytes candidate_bytes with_candidate_bytes,
    ExportBytes export_bytes with_export_bytes,
    Points points with_points,
    RetainedCases retained_cases with_retained_cases,
    RetainedBytes retained_bytes with_retained_bytes,
}
