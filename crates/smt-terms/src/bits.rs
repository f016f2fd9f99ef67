//! Bitvector constants of any width, with SMT-LIB's total operations.
//!
//! Up to 128 bits a value is a `u128`, since the search for counterexamples evaluates thousands of
//! them for each rule. Wider ones are big integers. Signed operations are built from the unsigned
//! ones on magnitudes, as SMT-LIB defines them, which also settles division by zero.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint};
use num_traits::{ToPrimitive, Zero};

/// A bitvector constant. It displays in hexadecimal, with a digit for every four bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bits {
    width: u32,
    digits: Digits,
}

/// The value, below 2^width. The width alone picks the variant, so equality can be derived.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Digits {
    Small(u128),
    Big(BigUint),
}

/// The low `width` bits set, for a width of at most 128.
fn mask(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width).unwrap_or(0)
}

fn big_mask(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

impl Bits {
    /// `value` modulo 2^width.
    pub fn new(width: u32, value: u128) -> Self {
        let digits = match width {
            ..=128 => Digits::Small(value & mask(width)),
            _ => Digits::Big(value.into()),
        };
        Self { width, digits }
    }

    /// `value` modulo 2^width, in two's complement.
    pub fn from_signed(width: u32, value: i128) -> Self {
        let magnitude = Self::new(width, value.unsigned_abs());
        if value < 0 { magnitude.neg() } else { magnitude }
    }

    /// The number with these bytes, least significant first, modulo 2^width.
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Self {
        if width > u128::BITS {
            return Self::from_biguint(width, &BigUint::from_bytes_le(bytes));
        }
        Self::new(width, bytes.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte)))
    }

    /// `value` modulo 2^width.
    fn from_biguint(width: u32, value: &BigUint) -> Self {
        let value = value & big_mask(width);
        match value.to_u128() {
            Some(small) => Self::new(width, small),
            None => Self { width, digits: Digits::Big(value) },
        }
    }

    /// `value` modulo 2^width, in two's complement.
    pub(crate) fn from_bigint(width: u32, value: &BigInt) -> Self {
        let magnitude = Self::from_biguint(width, value.magnitude());
        if *value < BigInt::zero() { magnitude.neg() } else { magnitude }
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The value read as unsigned, if that is below 2^128.
    pub fn to_u128(&self) -> Option<u128> {
        match &self.digits {
            Digits::Small(value) => Some(*value),
            Digits::Big(value) => value.to_u128(),
        }
    }

    /// The value read as unsigned, in as many bytes as hold the width, least significant first.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes = match &self.digits {
            Digits::Small(value) => value.to_le_bytes().into(),
            Digits::Big(value) => value.to_bytes_le(),
        };
        bytes.resize(self.width.div_ceil(8) as usize, 0);
        bytes
    }

    /// The value read as unsigned.
    pub(crate) fn to_biguint(&self) -> BigUint {
        match &self.digits {
            Digits::Small(value) => (*value).into(),
            Digits::Big(value) => value.clone(),
        }
    }

    /// The value read as signed.
    pub(crate) fn to_bigint(&self) -> BigInt {
        let magnitude = BigInt::from(self.magnitude().to_biguint());
        if self.is_negative() { -magnitude } else { magnitude }
    }

    /// Whether the bit of weight 2^index is set.
    fn bit(&self, index: u32) -> bool {
        match &self.digits {
            Digits::Small(value) => index < 128 && value >> index & 1 == 1,
            Digits::Big(value) => value.bit(index.into()),
        }
    }

    /// Whether no bit is set.
    fn is_zero(&self) -> bool {
        self.to_u128() == Some(0)
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.width > 0 && self.bit(self.width - 1)
    }

    /// The absolute value, to be read as unsigned.
    pub(crate) fn magnitude(&self) -> Self {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    fn combine(
        &self,
        other: &Self,
        small: impl FnOnce(u128, u128) -> u128,
        big: impl FnOnce(&BigUint, &BigUint) -> BigUint,
    ) -> Self {
        match (&self.digits, &other.digits) {
            (Digits::Small(a), Digits::Small(b)) => Self::new(self.width, small(*a, *b)),
            _ => Self::from_biguint(self.width, &big(&self.to_biguint(), &other.to_biguint())),
        }
    }

    pub(crate) fn not(&self) -> Self {
        self.combine(self, |a, _| !a, |a, _| a ^ big_mask(self.width))
    }

    pub(crate) fn neg(&self) -> Self {
        self.combine(self, |a, _| a.wrapping_neg(), |a, _| big_mask(self.width) - a + 1u8)
    }

    pub(crate) fn add(&self, other: &Self) -> Self {
        self.combine(other, u128::wrapping_add, |a, b| a + b)
    }

    pub(crate) fn sub(&self, other: &Self) -> Self {
        self.add(&other.neg())
    }

    pub(crate) fn mul(&self, other: &Self) -> Self {
        self.combine(other, u128::wrapping_mul, |a, b| a * b)
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b, |a, b| a & b)
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b, |a, b| a | b)
    }

    pub(crate) fn xor(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a ^ b, |a, b| a ^ b)
    }

    pub(crate) fn udiv(&self, other: &Self) -> Self {
        if other.is_zero() { other.not() } else { self.combine(other, |a, b| a / b, |a, b| a / b) }
    }

    pub(crate) fn urem(&self, other: &Self) -> Self {
        if other.is_zero() { self.clone() } else { self.combine(other, |a, b| a % b, |a, b| a % b) }
    }

    pub(crate) fn sdiv(&self, other: &Self) -> Self {
        let quotient = self.magnitude().udiv(&other.magnitude());
        if self.is_negative() == other.is_negative() { quotient } else { quotient.neg() }
    }

    pub(crate) fn srem(&self, other: &Self) -> Self {
        let remainder = self.magnitude().urem(&other.magnitude());
        if self.is_negative() { remainder.neg() } else { remainder }
    }

    /// The count of a shift, unless it shifts every bit out.
    fn count(&self) -> Option<u32> {
        self.to_u128().and_then(|count| count.to_u32()).filter(|count| *count < self.width)
    }

    pub(crate) fn shl(&self, count: &Self) -> Self {
        count.count().map_or_else(|| Self::new(self.width, 0), |count| self.up(count))
    }

    pub(crate) fn lshr(&self, count: &Self) -> Self {
        count.count().map_or_else(|| Self::new(self.width, 0), |count| self.down(count))
    }

    pub(crate) fn ashr(&self, count: &Self) -> Self {
        if self.is_negative() { self.not().lshr(count).not() } else { self.lshr(count) }
    }

    fn up(&self, count: u32) -> Self {
        self.combine(self, |a, _| a << count, |a, _| a << count)
    }

    fn down(&self, count: u32) -> Self {
        self.combine(self, |a, _| a >> count, |a, _| a >> count)
    }

    pub(crate) fn unsigned_cmp(&self, other: &Self) -> Ordering {
        self.digits.cmp(&other.digits)
    }

    pub(crate) fn signed_cmp(&self, other: &Self) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.unsigned_cmp(other))
    }

    /// Truncated, or extended with zeros.
    pub(crate) fn resize(&self, width: u32) -> Self {
        match &self.digits {
            Digits::Small(value) => Self::new(width, *value),
            Digits::Big(value) => Self::from_biguint(width, value),
        }
    }

    pub(crate) fn sign_extend(&self, width: u32) -> Self {
        if self.is_negative() { self.not().resize(width).not() } else { self.resize(width) }
    }

    pub(crate) fn extract(&self, high: u32, low: u32) -> Self {
        self.down(low).resize(high - low + 1)
    }

    pub(crate) fn concat(&self, low: &Self) -> Self {
        let width = self.width + low.width;
        self.resize(width).up(low.width).or(&low.resize(width))
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.width.div_ceil(4) as usize;
        write!(f, "0x{:0digits$x}", self.to_biguint())
    }
}
