//! Floats with the 113 bits of precision that arithmetic on untyped floats has.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};

use crate::ast::BinaryOp;

const PRECISION: u64 = 113;

/// Past this power of two, either way, IEEE 754's 128-bit format has no normal numbers.
const MAX_EXPONENT: i64 = 16_382;

/// `magnitude * 2^exponent`, with its sign.
#[derive(Clone, Debug)]
pub(crate) struct Quad {
    negative: bool,
    magnitude: BigUint,
    exponent: i64,
}

impl Quad {
    pub(crate) fn of_integer(value: i128) -> Self {
        Self { negative: value < 0, magnitude: value.unsigned_abs().into(), exponent: 0 }.rounded()
    }

    /// The nearest to the shortest decimal that stands for `value`, which is how it is printed.
    pub(crate) fn of_literal(value: f64) -> Option<Self> {
        let unsigned = Self::of_decimal(&format!("{:e}", value.abs()))?;
        Some(Self { negative: value.is_sign_negative(), ..unsigned })
    }

    /// The nearest to a decimal without a sign, if it is in range.
    pub(crate) fn of_decimal(text: &str) -> Option<Self> {
        let (digits, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let power = power.parse::<i64>().ok()?.checked_sub(fraction.len() as i64)?;
        if power.unsigned_abs().max(digits.len() as u64) > MAX_EXPONENT.unsigned_abs() {
            return None;
        }
        let exact = |magnitude| Self { negative: false, magnitude, exponent: 0 };
        let digits = exact(format!("{whole}{fraction}").parse().ok()?);
        let scale = exact(BigUint::from(10_u8).pow(power.unsigned_abs() as u32));
        digits.apply(if power < 0 { BinaryOp::Div } else { BinaryOp::Mul }, &scale)
    }

    pub(crate) fn negated(&self) -> Self {
        Self { negative: !self.negative, ..self.clone() }
    }

    /// `self op other`, for one of `+ - * /`. Nothing if that is out of range, or no number.
    pub(crate) fn apply(&self, op: BinaryOp, other: &Self) -> Option<Self> {
        let negative = self.negative != other.negative;
        let exact = if op == BinaryOp::Add {
            self.sum(other)
        } else if op == BinaryOp::Sub {
            self.sum(&other.negated())
        } else if op == BinaryOp::Mul {
            let magnitude = &self.magnitude * &other.magnitude;
            Self { negative, magnitude, exponent: self.exponent + other.exponent }
        } else if op == BinaryOp::Div && other.magnitude.bits() > 0 {
            // Enough bits to round by, and a last one that says whether any were left over.
            let shift = other.magnitude.bits() + PRECISION + 2;
            let scaled = &self.magnitude << shift;
            let inexact = (&scaled % &other.magnitude).bits() > 0;
            let magnitude = ((scaled / &other.magnitude) << 1_u8) + u8::from(inexact);
            Self {
                negative,
                magnitude,
                exponent: self.exponent - other.exponent - shift as i64 - 1,
            }
        } else {
            return None;
        };
        Some(exact.rounded()).filter(|result| result.top().abs() <= MAX_EXPONENT)
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        match self.sum(&other.negated()) {
            difference if difference.magnitude.bits() == 0 => Ordering::Equal,
            difference if difference.negative => Ordering::Less,
            _ => Ordering::Greater,
        }
    }

    pub(crate) fn to_f64(&self) -> f64 {
        self.narrowed(f64::MANTISSA_DIGITS, f64::MIN_EXP)
    }

    pub(crate) fn to_f32(&self) -> f32 {
        self.narrowed(f32::MANTISSA_DIGITS, f32::MIN_EXP) as f32
    }

    /// Rounds once, to a format of so many digits whose subnormal numbers start at `least`.
    fn narrowed(&self, digits: u32, least: i32) -> f64 {
        let short =
            self.clone().without_bits_below(self.top().max(least.into()) - i64::from(digits));
        let mut value = short.magnitude.iter_u64_digits().next().unwrap_or(0) as f64;
        // In two halves, since the power itself may be out of range where the result is not.
        let exponent = short.exponent.clamp(-2000, 2000);
        for half in [exponent / 2, exponent - exponent / 2] {
            value *= f64::from_bits(((half + 1023) as u64) << 52);
        }
        if self.negative { -value } else { value }
    }

    /// The power of two just above its highest bit.
    fn top(&self) -> i64 {
        self.exponent + self.magnitude.bits() as i64
    }

    fn sum(&self, other: &Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let aligned = |it: &Self| {
            let sign = if it.negative { Sign::Minus } else { Sign::Plus };
            BigInt::from_biguint(sign, &it.magnitude << (it.exponent - exponent))
        };
        let (sign, magnitude) = (aligned(self) + aligned(other)).into_parts();
        let negative = sign == Sign::Minus || self.negative && other.negative;
        Self { negative, magnitude, exponent }
    }

    fn rounded(self) -> Self {
        if self.magnitude.bits() == 0 {
            return Self { exponent: 0, ..self };
        }
        let lowest = self.top() - PRECISION as i64;
        self.without_bits_below(lowest)
    }

    /// Rounds to a multiple of `2^lowest`, with ties to even.
    fn without_bits_below(self, lowest: i64) -> Self {
        let Ok(dropped @ 1..) = u64::try_from(lowest - self.exponent) else { return self };
        let is_tie = self.magnitude.trailing_zeros() == Some(dropped - 1);
        let up = self.magnitude.bit(dropped - 1) && (!is_tie || self.magnitude.bit(dropped));
        Self { magnitude: (self.magnitude >> dropped) + u8::from(up), exponent: lowest, ..self }
    }
}

#[test]
fn a_literal_rounds_back_to_itself() {
    for value in [0.0, -0.0, 0.1, -1.5, 1e300, 5e-324, f64::MAX, f64::MIN_POSITIVE, 123_456.789e-40]
    {
        assert_eq!(Quad::of_literal(value).unwrap().to_f64().to_bits(), value.to_bits());
    }
    // As an `f64` this is a tie between two values of `f32`, and it is not.
    let above = Quad::of_decimal("16777217.0000000001").unwrap();
    assert_eq!((above.to_f32(), above.to_f64() as f32), (16_777_218.0, 16_777_216.0));
}
