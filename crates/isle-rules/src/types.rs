//! The types of CLIF values.

use std::fmt;

/// A scalar is a vector of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub(crate) is_float: bool,
    pub(crate) lane_bits: u32,
    pub(crate) lanes: u32,
}

const fn ints(lane_bits: u32, lanes: u32) -> Type {
    Type { is_float: false, lane_bits, lanes }
}

const fn floats(lane_bits: u32, lanes: u32) -> Type {
    Type { is_float: true, lane_bits, lanes }
}

impl Type {
    pub(crate) const I8: Type = ints(8, 1);

    /// The types that a pattern is tried at: every scalar, and every vector of 128 or 64 bits.
    #[rustfmt::skip]
    pub(crate) const ALL: [Type; 21] = [
        ints(8, 1), ints(16, 1), ints(32, 1), ints(64, 1), ints(128, 1),
        floats(16, 1), floats(32, 1), floats(64, 1), floats(128, 1),
        ints(8, 16), ints(16, 8), ints(32, 4), ints(64, 2),
        floats(16, 8), floats(32, 4), floats(64, 2),
        ints(8, 8), ints(16, 4), ints(32, 2), floats(16, 4), floats(32, 2),
    ];

    /// The type with these lanes, if CLIF has one.
    pub(crate) fn new(is_float: bool, lane_bits: u32, lanes: u32) -> Option<Type> {
        let least = if is_float { 16 } else { 8 };
        let is_lane = lane_bits.is_power_of_two() && (least..=128).contains(&lane_bits);
        let is_count = lanes.is_power_of_two() && lanes <= 256;
        (is_lane && is_count).then_some(Type { is_float, lane_bits, lanes })
    }

    /// The type that ISLE writes as `$I32` or `$F64X2`, given without the `$`.
    pub(crate) fn named(name: &str) -> Option<Type> {
        let (kind, size) =
            name.split_at_checked(1).filter(|(kind, _)| matches!(*kind, "I" | "F"))?;
        let (bits, lanes) = size.split_once('X').unwrap_or((size, "1"));
        Type::new(kind == "F", bits.parse().ok()?, lanes.parse().ok()?)
    }

    pub(crate) fn bits(self) -> u32 {
        self.lane_bits * self.lanes
    }

    pub(crate) fn lane(self) -> Type {
        Type { lanes: 1, ..self }
    }

    pub(crate) fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub(crate) fn is_scalar_int(self) -> bool {
        !self.is_float && !self.is_vector()
    }

    /// The type of a comparison of two such values.
    pub(crate) fn truthy(self) -> Type {
        if self.is_vector() { Type { is_float: false, ..self } } else { Type::I8 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_float { 'f' } else { 'i' }, self.lane_bits)?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}
