//! The versions of the raw profile, as LLVM's `InstrProfData.inc` lays them out.
//!
//! A program holds one record for each function with counters, and its profile repeats those
//! records. So the version decides how both are read.

use crate::Error;

pub(crate) struct Format {
    version: u64,
    pub(crate) header_bytes: usize,
    pub(crate) record_bytes: usize,
    /// Where a record has the number of its function's counters.
    pub(crate) counter_count_at: usize,
    /// Whether a profile has room for a second set of counters, which only code for a GPU fills.
    pub(crate) has_uniform_counters: bool,
}

pub(crate) const FORMATS: [Format; 2] = [
    // LLVM 19 to 22.
    Format {
        version: 10,
        header_bytes: 128,
        record_bytes: 64,
        counter_count_at: 48,
        has_uniform_counters: false,
    },
    // LLVM 23.
    Format {
        version: 11,
        header_bytes: 152,
        record_bytes: 72,
        counter_count_at: 56,
        has_uniform_counters: true,
    },
];

impl Format {
    /// The format that a version word names. The word's upper half holds flags.
    pub(crate) fn of(word: u64) -> Result<&'static Format, Error> {
        let (found, known) = (word & u64::from(u32::MAX), FORMATS[FORMATS.len() - 1].version);
        let format = FORMATS.iter().find(|format| format.version == found);
        format.ok_or(Error::Version { format: "profile", found, known })
    }
}
