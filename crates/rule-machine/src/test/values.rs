//! The values that an instruction is tried on.
//!
//! Uniform bits almost never overflow by one, compare equal or round a tie, so most values come
//! from the shapes in which models go wrong. Immediates are drawn the same way, and kept if their
//! encoding admits them.

use std::collections::BTreeSet;

use fastrand::Rng;
use rule_lang::{Bits, Format, Memory, Op, Sort, Terms, Value, evaluate};

use crate::form::{Condition, NUMBER_BITS, Operand, bits_of};
use crate::harness::record::mask;

/// The candidates for an encoding's immediates. One in thirty is a bit mask of AArch64.
const CANDIDATES: usize = 8000;

/// The values of `sort` that every operand is tried on, each with each of another operand's.
pub(super) fn boundaries(sort: Sort) -> Vec<u128> {
    let bits = bits_of(sort);
    let (top, ones) = (1 << (bits - 1), mask(bits));
    let all = match sort {
        Sort::Float(format) => {
            let fraction = format.significand() - 1;
            let (infinity, one) = (mask(format.exponent()) << fraction, bias(format) << fraction);
            let quiet = infinity | 1 << (fraction - 1);
            let positive = [0, one, infinity, quiet, infinity | 1, 1, 1 << fraction, infinity - 1];
            positive.into_iter().flat_map(|it| [it, it | top]).collect()
        }
        _ => {
            let width = u128::from(bits);
            vec![0, 1, 2, ones, ones - 1, top, top - 1, top + 1, width - 1, width, width + 1]
        }
    };
    distinct(all.into_iter().map(|it| it & ones))
}

fn distinct(values: impl Iterator<Item = u128>) -> Vec<u128> {
    let mut seen = BTreeSet::new();
    values.filter(|it| seen.insert(*it)).collect()
}

fn bias(format: Format) -> u128 {
    mask(format.exponent() - 1)
}

/// The literals of `terms`, which is where their behaviour changes.
pub(super) fn literals(terms: &Terms) -> Vec<u128> {
    distinct(terms.ids().filter_map(|term| match terms.op(term) {
        Op::Const(bits) => bits.to_u128(),
        _ => None,
    }))
}

/// The bits of some value of `sort`. It may be next to one of `near`.
pub(super) fn draw(sort: Sort, near: &[u128], random: &mut Rng) -> u128 {
    let bits = bits_of(sort);
    let value = match (random.u8(..8), sort) {
        (0 | 1, _) if !near.is_empty() => {
            let value = near[random.usize(..near.len())];
            let flipped = value ^ 1 << random.u32(..bits);
            let others =
                [value.wrapping_add(1), value.wrapping_sub(1), value.wrapping_neg(), !value];
            [value, value, flipped, others[random.usize(..4)]][random.usize(..4)]
        }
        (2, _) => random.choice(boundaries(sort)).expect("there is always 0"),
        (3, _) => random.u128(..),
        (_, Sort::Float(format)) => float(format, random),
        _ => integer(bits, random),
    };
    value & mask(bits)
}

/// A number of up to `bits` bits, whose higher bits are its sign.
fn integer(bits: u32, random: &mut Rng) -> u128 {
    let some_bits = |random: &mut Rng| random.u128(..) & mask(random.u32(1..=bits));
    let value = match random.u8(..8) {
        0 => random.u128(..=u128::from(2 * bits)),
        1 => (1_u128 << random.u32(..bits)).wrapping_add_signed(random.i128(-1..=1)),
        2 => some_bits(random),
        // Scaled offsets, and the halfwords of a constant.
        3 => (random.u128(..) & mask(random.u32(1..=16))) << random.u32(..bits),
        // Few bits are set, as in a tie of rounding.
        4 => (0..3).fold(0, |value, _| value | 1 << random.u32(..bits)),
        5 => {
            let run = mask(random.u32(1..=bits));
            run << random.u32(..bits)
        }
        // One element again and again: lanes, or a bit mask.
        6 if bits > 2 => {
            let size = 1 << random.u32(1..=bits.ilog2());
            let (element, turn) = (mask(random.u32(1..=size)), random.u32(..size));
            let element = (element << turn | element >> 1 >> (size - 1 - turn)) & mask(size);
            (0..bits).step_by(size as usize).fold(0, |value, at| value | element << at)
        }
        // What is a float to the model's casts.
        _ => match Format::named(bits).filter(|it| *it != Format::Extended) {
            Some(format) => draw(Sort::Float(format), &[], random),
            None => some_bits(random),
        },
    } & mask(bits);
    [value, value, !value, value.wrapping_neg()][random.usize(..4)]
}

fn float(format: Format, random: &mut Rng) -> u128 {
    let (size, most, bias) = (format.significand() - 1, mask(format.exponent()), bias(format));
    let exponent = match random.u8(..8) {
        0 => random.u128(..3),
        1 => most - random.u128(..3),
        // Where a conversion leaves the range of an integer, or of a narrower float.
        2 => bias + [7, 15, 30, 31, 32, 62, 63, 64, 127, 128][random.usize(..10)],
        3 => bias.saturating_sub(random.u128(120..=151)),
        4 => bias + random.u128(..64),
        _ => bias - 4 + random.u128(..12),
    };
    let fraction = match random.u8(..4) {
        0 => random.u128(..) << random.u32(..=size),
        1 => integer(size, random),
        _ => random.u128(..),
    };
    u128::from(random.bool()) << (format.bits() - 1)
        | exponent.min(most) << size
        | fraction & mask(size)
}

/// Numbers that an immediate can be.
pub(super) struct Immediates {
    /// Those at the ends of the encoding, and of the sort.
    pub(super) boundaries: Vec<u128>,
    pub(super) all: Vec<u128>,
}

impl Immediates {
    pub(super) fn of(operand: &Operand, encoding: &Condition) -> Self {
        let mut terms = Terms::new(64, 8);
        let number = terms.variable("n", Sort::Bits(NUMBER_BITS));
        let admits = encoding.truth(&mut terms, &[number]);
        let ([least, most], bits) = (operand.range(), bits_of(operand.sort));
        let is_admitted = |number: &u128| {
            let number = *number as i128;
            let value = [Value::Bits(Bits::from_signed(NUMBER_BITS, number))];
            (least..=most).contains(&number)
                && evaluate(&terms, &value, &Memory::filled(0))
                    .is_ok_and(|it| it.truth(admits) == Some(true))
        };
        // The same bits stand for two numbers, and an encoding may take either.
        let both = |value: u128| [value, value & mask(bits), value | !mask(bits)];
        let ends = literals(&terms)
            .into_iter()
            .flat_map(|it| [it, it.wrapping_sub(1), it.wrapping_add(1)]);
        let ends = boundaries(operand.sort).into_iter().chain(ends).flat_map(both);
        let boundaries: Vec<_> = distinct(ends).into_iter().filter(is_admitted).collect();
        let random = &mut Rng::with_seed(0);
        let drawn = (0..CANDIDATES).map(|_| draw(operand.sort, &boundaries, random)).flat_map(both);
        let all = distinct(boundaries.iter().copied().chain(drawn));
        Self { all: all.into_iter().filter(is_admitted).collect(), boundaries }
    }
}
