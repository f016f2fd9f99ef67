//! How widths shrink when a rule is asked at a narrow width.

use crate::Sort;

/// The ratio of the width asked to the rule's own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub(crate) asked: u32,
    pub(crate) own: u32,
}

impl Scale {
    pub(crate) fn is_full(self) -> bool {
        self.asked == self.own
    }

    /// A position among bits.
    pub(crate) fn offset(self, bits: u32) -> u32 {
        bits * self.asked / self.own
    }

    pub(crate) fn width(self, bits: u32) -> u32 {
        self.offset(bits).max(1)
    }

    /// The high and the low bit of an `extract`.
    pub(crate) fn field(self, high: u32, low: u32) -> (u32, u32) {
        (self.offset(low) + self.width(high - low + 1) - 1, self.offset(low))
    }

    pub(crate) fn sort(self, sort: Sort) -> Sort {
        sort.width().map_or(sort, |width| Sort::Bits(self.width(width)))
    }
}
