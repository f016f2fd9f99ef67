//! The time and the fuel of a test, and the mode in which it is run and judged.

use std::time::Duration;

use t27_lang::{Fuel, Overflow};

/// What one test may use, and how it is run and judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The CPU time after which a test counts as hung.
    pub timeout: Duration,
    /// The steps after which the model gives up.
    pub fuel: Fuel,
    /// Whether two failures of one kind agree on whatever lines they are.
    pub traps_by_kind: bool,
    /// What arithmetic does with a result that does not fit. Not every engine can wrap.
    pub overflow: Overflow,
}

impl Limits {
    /// Compiled code needs far less than two seconds for all that the model's fuel allows.
    pub const DEFAULT: Self = Self {
        timeout: Duration::from_secs(2),
        fuel: Fuel::DEFAULT,
        traps_by_kind: false,
        overflow: Overflow::Trap,
    };

    /// These limits with another timeout.
    #[must_use]
    pub const fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// These limits with other fuel.
    #[must_use]
    pub const fn with_fuel(self, fuel: Fuel) -> Self {
        Self { fuel, ..self }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}
