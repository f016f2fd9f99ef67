//! Floating-point values in the five formats, with SMT-LIB's single NaN.
//!
//! A value is its format and its bits. Arithmetic is done in software, by `rustc_apfloat`, so a
//! result is the same on every host, and in the formats that the host lacks.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;
use rustc_apfloat::ieee::{Double, Half, IeeeFloat, Quad, Semantics, Single};
use rustc_apfloat::{Float as _, FloatConvert, Round};

use crate::{Bits, Format};

/// A floating-point number. All NaNs of a format are one value, and `==` is identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    format: Format,
    bits: u128,
}

/// `f80` as SMT-LIB has it: the leading bit of the significand is hidden, unlike the x87's.
struct ExtendedSemantics;

impl Semantics for ExtendedSemantics {
    const BITS: usize = 79;
    const EXP_BITS: usize = 15;
}

/// Evaluates `$body` with `$soft` naming the software type of `$format`.
macro_rules! in_format {
    ($format:expr, $soft:ident => $body:expr) => {
        in_format!($format, $soft => $body; Half: Half, Single: Single, Double: Double,
            Extended: IeeeFloat<ExtendedSemantics>, Quad: Quad)
    };
    ($format:expr, $soft:ident => $body:expr; $($name:ident: $type:ty),*) => {
        match $format {
            $(Format::$name => {
                type $soft = $type;
                $body
            })*
        }
    };
}

macro_rules! arithmetic {
    ($($name:ident: $rounded:ident),*) => {$(
        pub(crate) fn $name(self, other: Self) -> Self {
            Self::from_bits(self.format, in_format!(self.format, F => {
                let (a, b) = (F::from_bits(self.bits), F::from_bits(other.bits));
                a.$rounded(b, Round::NearestTiesToEven).value.to_bits()
            }))
        }
    )*};
}

impl Float {
    /// The number with this sign, biased exponent and fraction, most significant first. There
    /// are `exponent() + significand()` such bits, so 79 for `f80`; higher ones are ignored.
    pub fn from_bits(format: Format, bits: u128) -> Self {
        let bits = in_format!(format, F => {
            let bits = bits & u128::MAX >> (128 - F::BITS);
            if F::from_bits(bits).is_nan() { F::NAN.to_bits() } else { bits }
        });
        Self { format, bits }
    }

    /// The number of `format` that is nearest to `value`.
    pub fn from_f64(format: Format, value: f64) -> Self {
        Self::from_bits(Format::Double, value.to_bits().into()).convert(format)
    }

    /// The format.
    pub fn format(self) -> Format {
        self.format
    }

    /// The bits as [`from_bits`](Self::from_bits) takes them; a quiet NaN's for NaN.
    pub fn to_bits(self) -> u128 {
        self.bits
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(Format::Double).bits as u64)
    }

    /// Whether this is NaN.
    pub fn is_nan(self) -> bool {
        in_format!(self.format, F => F::from_bits(self.bits).is_nan())
    }

    arithmetic!(add: add_r, sub: sub_r, mul: mul_r, div: div_r);

    pub(crate) fn fma(self, factor: Self, addend: Self) -> Self {
        let bits = in_format!(self.format, F => {
            let [a, b, c] = [self, factor, addend].map(|float| F::from_bits(float.bits));
            a.mul_add(b, c).value.to_bits()
        });
        Self::from_bits(self.format, bits)
    }

    pub(crate) fn neg(self) -> Self {
        Self::from_bits(self.format, self.bits ^ self.sign_bit())
    }

    pub(crate) fn abs(self) -> Self {
        Self::from_bits(self.format, self.bits & !self.sign_bit())
    }

    fn sign_bit(self) -> u128 {
        1 << (self.format.exponent() + self.format.significand() - 1)
    }

    /// The one that is `wanted` beside the other; `None` for zeros of both signs.
    pub(crate) fn extreme(self, other: Self, wanted: Ordering) -> Option<Self> {
        match self.compare(other) {
            None => Some(if self.is_nan() { other } else { self }),
            Some(Ordering::Equal) => (self == other).then_some(self),
            Some(order) => Some(if order == wanted { self } else { other }),
        }
    }

    /// By the integer root of the significand, with three bits to round by.
    pub(crate) fn sqrt(self) -> Self {
        let wide = self.widest();
        if wide.is_negative() && !wide.is_zero() {
            return Self::from_f64(self.format, f64::NAN);
        }
        if !wide.is_finite_non_zero() {
            return self;
        }
        let (exponent, precision) = (wide.ilogb(), self.format.significand() as i32);
        let significand = wide.scalbn(precision - 1 - exponent).to_u128(128).value;
        // The number is `square * 4^(exponent / 2 - kept)`.
        let kept = precision + 2;
        let square =
            BigUint::from(significand) << (exponent.rem_euclid(2) + 2 * kept - precision + 1);
        let root = square.sqrt();
        let sticky = u128::from(&root * &root != square);
        let root = root.to_u128().expect("it has three bits more than a significand") | sticky;
        let scale = exponent.div_euclid(2) - kept;
        let bits = in_format!(self.format, F => F::from_u128(root).value.scalbn(scale).to_bits());
        Self::from_bits(self.format, bits)
    }

    /// The IEEE comparison.
    pub(crate) fn compare(self, other: Self) -> Option<Ordering> {
        self.widest().partial_cmp(&other.widest())
    }

    /// The same number in the format that holds those of all others exactly.
    fn widest(self) -> Quad {
        in_format!(self.format, F => F::from_bits(self.bits).convert(&mut false).value)
    }

    pub(crate) fn convert(self, to: Format) -> Self {
        let bits = in_format!(to, F => {
            let rounded: F = self.widest().convert(&mut false).value;
            rounded.to_bits()
        });
        Self::from_bits(to, bits)
    }

    pub(crate) fn from_signed(format: Format, integer: &Bits) -> Self {
        // No format keeps 128 bits, so of any further bits it only matters whether one is set.
        let magnitude = integer.magnitude().to_biguint();
        let dropped = magnitude.bits().saturating_sub(128);
        let sticky = magnitude.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let kept =
            (magnitude >> dropped).to_u128().expect("128 bits are left") | u128::from(sticky);
        let bits = in_format!(format, F => {
            let rounded = F::from_u128(kept).value.scalbn(dropped as i32);
            if integer.is_negative() { -rounded } else { rounded }.to_bits()
        });
        Self::from_bits(format, bits)
    }

    /// Rounded to zero, if that is a signed number of `width` bits.
    pub(crate) fn to_signed(self, width: u32) -> Option<Bits> {
        let wide = self.widest();
        if !wide.is_finite() {
            return None;
        }
        let whole = wide.abs().round_to_integral(Round::TowardZero).value;
        let dropped = if whole.is_zero() { 0 } else { (whole.ilogb() - 127).max(0) };
        let kept = whole.scalbn(-dropped).to_u128(128).value;
        let magnitude = BigInt::from(BigUint::from(kept) << dropped);
        let exact = if wide.is_negative() { -magnitude } else { magnitude };
        let integer = Bits::from_bigint(width, &exact);
        (integer.to_bigint() == exact).then_some(integer)
    }
}

impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        in_format!(self.format, F => fmt::Display::fmt(&F::from_bits(self.bits), f))
    }
}
