//! The sorts of terms.

use std::fmt;

/// The widest bitvector: four times the widest vector register of any machine.
pub const MAX_WIDTH: u32 = 8192;

/// The type of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Sort {
    /// A truth value. It is not a one-bit bitvector.
    Bool,
    /// A bitvector of that many bits, at least one.
    Bits(u32),
    /// A floating-point number.
    Float(Format),
    /// An array from addresses to bytes.
    Memory,
}

impl Sort {
    /// The width of a bitvector; `None` for any other sort.
    pub fn width(self) -> Option<u32> {
        match self {
            Self::Bits(width) => Some(width),
            _ => None,
        }
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("Bool"),
            Self::Bits(width) => write!(f, "i{width}"),
            Self::Float(format) => write!(f, "f{}", format.bits()),
            Self::Memory => f.write_str("Memory"),
        }
    }
}

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Format {
    /// `f16`.
    Half,
    /// `f32`.
    Single,
    /// `f64`.
    Double,
    /// `f80`: the range and precision of the x87, with no encoding in bits.
    Extended,
    /// `f128`.
    Quad,
}

impl Format {
    /// Every format, narrowest first.
    const ALL: [Self; 5] = [Self::Half, Self::Single, Self::Double, Self::Extended, Self::Quad];

    /// The format that the suffix `fN` names.
    pub fn named(bits: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.bits() == bits)
    }

    /// The N of the suffix `fN`.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Extended => 80,
            Self::Quad => 128,
        }
    }

    /// The bits of the exponent.
    pub fn exponent(self) -> u32 {
        match self {
            Self::Half => 5,
            Self::Single => 8,
            Self::Double => 11,
            Self::Extended | Self::Quad => 15,
        }
    }

    /// The bits of the significand, the hidden one included, as SMT-LIB counts them.
    pub fn significand(self) -> u32 {
        match self {
            Self::Half => 11,
            Self::Single => 24,
            Self::Double => 53,
            Self::Extended => 64,
            Self::Quad => 113,
        }
    }
}
