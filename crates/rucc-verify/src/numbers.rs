//! Bitvectors as unbounded integers, and back.

use num_bigint::{BigInt, BigUint, Sign};
use smt_terms::Bits;

pub(crate) fn unsigned(bits: &Bits) -> BigUint {
    BigUint::from_bytes_le(&bits.to_le_bytes())
}

pub(crate) fn signed(bits: &Bits) -> BigInt {
    let number = BigInt::from(unsigned(bits));
    let is_negative = number.bits() == u64::from(bits.width());
    if is_negative { number - (BigInt::from(1) << bits.width()) } else { number }
}

/// `number` modulo 2^width.
pub(crate) fn wrapped(width: u32, number: &BigInt) -> Bits {
    let mut bytes = number.to_signed_bytes_le();
    let extension = if number.sign() == Sign::Minus { u8::MAX } else { 0 };
    bytes.resize(width.div_ceil(8) as usize, extension);
    Bits::from_le_bytes(width, &bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_survives_the_round_trip_at_any_width() {
        for width in [1, 2, 7, 8, 9, 64, 127, 128, 129, 300] {
            let half: BigInt = BigInt::from(1) << (width - 1);
            let modulus: BigInt = &half * 2;
            assert_eq!(wrapped(width, &BigInt::from(-1)), Bits::from_signed(width, -1));
            for number in [-&half, BigInt::from(-1), BigInt::from(0), &half / 3, &half - 1] {
                let bits = wrapped(width, &(&number - &modulus * 1000));
                assert_eq!(signed(&bits), number);
                assert_eq!(BigInt::from(unsigned(&bits)), (number + &modulus) % &modulus);
            }
        }
    }
}
