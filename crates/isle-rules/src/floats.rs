//! Floats as the bits that encode them, which is how specs see them.
//!
//! Tests, comparisons and rounding to an integer stay in the theory of bitvectors, where they are
//! cheap. Only arithmetic needs floats. Each NaN that is computed here is the canonical one.

use smt_terms::{Format, Op, TermId};

use crate::builder::Builder;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    Up,
    Down,
    ToZero,
    Nearest,
}

/// Operations on bitvectors of one format's width.
pub(crate) struct Floats<'a> {
    builder: &'a mut Builder,
    format: Format,
    width: u32,
    fraction: u32,
}

impl<'a> Floats<'a> {
    pub(crate) fn of(builder: &'a mut Builder, width: u32) -> Option<Floats<'a>> {
        let format = Format::named(width).filter(|format| *format != Format::Extended)?;
        Some(Floats { builder, format, width, fraction: format.significand() - 1 })
    }

    /// The bits of infinity, which are those of the exponent.
    fn infinity(&self) -> u128 {
        ((1 << self.format.exponent()) - 1) << self.fraction
    }

    /// An infinity or a zero.
    pub(crate) fn extreme(&mut self, is_infinite: bool, is_negative: bool) -> TermId {
        let magnitude = if is_infinite { self.infinity() } else { 0 };
        self.builder.number(self.width, u128::from(is_negative) << (self.width - 1) | magnitude)
    }

    pub(crate) fn canonical_nan(&mut self) -> TermId {
        self.builder.number(self.width, self.infinity() | 1 << (self.fraction - 1))
    }

    fn sign(&mut self, x: TermId) -> TermId {
        self.builder.extract(x, self.width - 1, self.width - 1)
    }

    fn magnitude(&mut self, x: TermId) -> TermId {
        self.builder.extract(x, self.width - 2, 0)
    }

    pub(crate) fn has_sign(&mut self, x: TermId) -> TermId {
        let sign = self.sign(x);
        self.builder.equals(sign, 1)
    }

    pub(crate) fn is_zero(&mut self, x: TermId) -> TermId {
        let magnitude = self.magnitude(x);
        self.builder.equals(magnitude, 0)
    }

    pub(crate) fn is_infinite(&mut self, x: TermId) -> TermId {
        let magnitude = self.magnitude(x);
        self.builder.equals(magnitude, self.infinity())
    }

    pub(crate) fn is_nan(&mut self, x: TermId) -> TermId {
        let sides = [self.builder.number(self.width - 1, self.infinity()), self.magnitude(x)];
        self.builder.build(Op::BvUlt, &sides)
    }

    pub(crate) fn is_quiet_nan(&mut self, x: TermId) -> TermId {
        let top = self.builder.extract(x, self.width - 2, self.fraction - 1);
        self.builder.equals(top, u128::MAX)
    }

    fn is_ordered(&mut self, x: TermId, y: TermId) -> TermId {
        let [x, y] = [x, y].map(|it| self.is_nan(it));
        let either = self.builder.or(x, y);
        self.builder.not(either)
    }

    fn are_zeros(&mut self, x: TermId, y: TermId) -> TermId {
        let [x, y] = [x, y].map(|it| self.is_zero(it));
        self.builder.and(x, y)
    }

    pub(crate) fn equal(&mut self, x: TermId, y: TermId) -> TermId {
        let (ordered, zeros) = (self.is_ordered(x, y), self.are_zeros(x, y));
        let same = self.builder.equal(x, y);
        let equal = self.builder.or(same, zeros);
        self.builder.and(ordered, equal)
    }

    pub(crate) fn less(&mut self, x: TermId, y: TermId) -> TermId {
        let (ordered, zeros) = (self.is_ordered(x, y), self.are_zeros(x, y));
        let negative = self.has_sign(x);
        let builder = &mut *self.builder;
        // Among negative numbers the bits count the other way, and are above all positive ones.
        let sides = [builder.build(Op::BvUlt, &[y, x]), builder.build(Op::BvSlt, &[x, y])];
        let (less, apart) = (builder.ite(negative, sides[0], sides[1]), builder.not(zeros));
        let less = builder.and(apart, less);
        builder.and(ordered, less)
    }

    pub(crate) fn negated(&mut self, x: TermId) -> TermId {
        let sign = self.extreme(false, true);
        self.builder.build(Op::BvXor, &[x, sign])
    }

    /// `op` on floats of this format. The sign of a product or a quotient is put on its second
    /// operand alone, so that signs which cancel leave the same term.
    pub(crate) fn arithmetic(&mut self, op: Op, operands: &[TermId]) -> TermId {
        let mut operands = operands.to_vec();
        if let (Op::FpMul | Op::FpDiv | Op::FpFma, [x, y, ..]) = (&op, &mut operands[..]) {
            let [(first, flipped), (second, flipped_too)] = [*x, *y].map(|it| self.plain_sign(it));
            let mut sign = self.builder.build(Op::BvXor, &[first, second]);
            if flipped != flipped_too {
                sign = self.builder.build(Op::BvNot, &[sign]);
            }
            let magnitudes = [*x, *y].map(|it| self.magnitude(it));
            *x = self.builder.resize(magnitudes[0], self.width, false);
            *y = self.builder.build(Op::Concat, &[sign, magnitudes[1]]);
        }
        let floats: Vec<_> = operands.into_iter().map(|it| self.decoded(it)).collect();
        let result = self.builder.build(op, &floats);
        self.encoded(result)
    }

    /// The sign bit without a negation that is on it, and whether there was one.
    fn plain_sign(&mut self, x: TermId) -> (TermId, bool) {
        let sign = self.sign(x);
        match (self.builder.terms.op(sign), self.builder.terms.args(sign)) {
            (Op::BvXor, &[inner, one]) if self.builder.value(one) == Some(1) => (inner, true),
            _ => (sign, false),
        }
    }

    /// The float nearest to an integer of any width.
    pub(crate) fn nearest_to(&mut self, mut x: TermId, mut signed: bool) -> TermId {
        // An extension leaves the number as it is.
        match self.builder.terms.op(x) {
            Op::ZeroExtend { .. } => (x, signed) = (self.builder.terms.args(x)[0], false),
            Op::SignExtend { .. } if signed => x = self.builder.terms.args(x)[0],
            _ => {}
        }
        let op = if signed { Op::FloatFromSigned } else { Op::FloatFromUnsigned };
        let float = self.builder.build(op(self.format), &[x]);
        self.builder.build(Op::BitsFromFloat, &[float])
    }

    fn decoded(&mut self, x: TermId) -> TermId {
        self.builder.build(Op::FloatFromBits(self.format), &[x])
    }

    fn encoded(&mut self, float: TermId) -> TermId {
        let is_nan = self.builder.build(Op::FpIsNan, &[float]);
        let (nan, bits) = (self.canonical_nan(), self.builder.build(Op::BitsFromFloat, &[float]));
        self.builder.ite(is_nan, nan, bits)
    }

    /// `x` rounded to an integer. A carry out of the fraction goes into the exponent, as it should.
    pub(crate) fn round(&mut self, x: TermId, rounding: Rounding) -> TermId {
        let (width, fraction) = (self.width - 1, self.fraction);
        let (sign, magnitude, negative) = (self.sign(x), self.magnitude(x), self.has_sign(x));
        let (is_nan, nan) = (self.is_nan(x), self.canonical_nan());
        let bias = (1_u128 << (self.format.exponent() - 1)) - 1;
        let b = &mut *self.builder;
        let [zero, half, one, bias, all_fraction] =
            [0, (bias - 1) << fraction, bias << fraction, bias, (1 << fraction) - 1]
                .map(|it| b.number(width, it));

        let exponent = b.extract(magnitude, width - 1, fraction);
        let exponent = b.resize(exponent, width, false);
        let power = b.build(Op::BvSub, &[exponent, bias]);
        // From 1 up: the bits below the point. They are none in a large number or an infinity.
        let below = b.build(Op::BvLshr, &[all_fraction, power]);
        let (added, is_one) = if rounding == Rounding::Nearest {
            let lowest = b.number(width, 1);
            let unit = b.build(Op::BvAdd, &[below, lowest]);
            // The bias is odd, so the exponent's last bit serves as the hidden bit of a 1.
            let odd = b.build(Op::BvAnd, &[magnitude, unit]);
            let (is_even, under_half) = (b.equals(odd, 0), b.build(Op::BvLshr, &[below, lowest]));
            let just_half = b.build(Op::BvLshr, &[unit, lowest]);
            (b.ite(is_even, under_half, just_half), b.build(Op::BvUlt, &[half, magnitude]))
        } else {
            let away = match rounding {
                Rounding::Up => b.not(negative),
                Rounding::Down => negative,
                Rounding::ToZero | Rounding::Nearest => b.terms.boolean(false),
            };
            let is_above_zero = b.build(Op::BvUlt, &[zero, magnitude]);
            (b.ite(away, below, zero), b.and(away, is_above_zero))
        };
        let masked = [b.build(Op::BvAdd, &[magnitude, added]), b.build(Op::BvNot, &[below])];
        let (large, small) = (b.build(Op::BvAnd, &masked), b.ite(is_one, one, zero));
        let is_small = b.build(Op::BvUlt, &[magnitude, one]);
        let rounded = b.ite(is_small, small, large);
        let rounded = b.build(Op::Concat, &[sign, rounded]);
        b.ite(is_nan, nan, rounded)
    }
}
