//! Values for a goal's variables and memory, and the search for ones that refute it.
//!
//! Most false rules fail at a boundary, such as 0, -1, a power of two or a constant of the rule. So
//! the evaluator tries such values before a solver is asked, which takes microseconds where a query
//! may take minutes. The search is seeded, and finding nothing proves nothing.

// A new sort must be given values to try.
#![warn(clippy::wildcard_enum_match_arm)]

use fastrand::Rng;
use num_bigint::{BigInt, BigUint};
use smt_terms::{Bits, Evaluation, Float, Format, Memory, Op, Sort, Terms, Value, evaluate};

use crate::goal::Goal;
use crate::numbers::{signed, wrapped};

/// The evaluator's work, in operations on a machine word, that one try may take on average. A
/// goal that takes more gets fewer tries.
const WORK_OF_A_TRY: usize = 2000;

/// Floats at which arithmetic and conversions change their ways, simplest first.
pub(crate) const NOTABLE_FLOATS: [f64; 14] = [
    0.0,
    1.0,
    -1.0,
    -0.0,
    2.0,
    3.0,
    0.5,
    -0.5,
    0.1,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
    (1_u64 << 31) as f64,
    (1_u64 << 63) as f64,
];

#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    pub(crate) variables: Vec<Value>,
    pub(crate) memory: Memory,
}

impl Assignment {
    pub(crate) fn zero(terms: &Terms) -> Assignment {
        let variables = terms.variables().iter().map(|variable| small(variable.sort(), 0));
        Assignment { variables: variables.collect(), memory: Memory::filled(0) }
    }

    pub(crate) fn evaluate(&self, terms: &Terms) -> Evaluation {
        evaluate(terms, &self.variables, &self.memory).expect("made for these variables")
    }

    /// Whether this is a counterexample to `goal`; `None` if that turns on an unspecified value.
    pub(crate) fn refutes(&self, goal: &Goal) -> Option<bool> {
        let values = self.evaluate(&goal.terms);
        match (values.truth(goal.guard), values.truth(goal.claim)) {
            (Some(false), _) | (_, Some(true)) => Some(false),
            (Some(true), Some(false)) => Some(true),
            _ => None,
        }
    }
}

/// `tries`, or fewer for a goal so large that they would take long.
pub(crate) fn scaled_tries(goal: &Goal, tries: usize) -> usize {
    let words = |term| goal.terms.sort(term).width().map_or(1, |width| width.div_ceil(64));
    let work: usize = goal.terms.ids().map(|term| words(term) as usize).sum();
    tries.min(tries * WORK_OF_A_TRY / work.max(1)).max(1)
}

/// Looks for a counterexample among boundary and random values. The same goal always gets the
/// same values.
pub(crate) fn search(goal: &Goal, tries: usize) -> Option<Assignment> {
    let terms = &goal.terms;
    let constants = terms.ids().filter_map(|term| {
        let Op::Const(bits) = terms.op(term) else { return None };
        Some(bits)
    });
    let mut sampler = Sampler { rng: Rng::with_seed(0), constants: constants.collect() };
    // Each try changes some of the last values that the guard admitted: drawing them all anew
    // would seldom get past a narrow guard.
    let mut admitted = None;
    let mut next = Assignment::zero(terms);
    for _ in 0..scaled_tries(goal, tries) {
        let values = next.evaluate(terms);
        if values.truth(goal.guard) == Some(true) {
            if values.truth(goal.claim) == Some(false) {
                return Some(next);
            }
            admitted = Some(next.clone());
        }
        if let Some(admitted) = &admitted {
            next.variables.clone_from(&admitted.variables);
        }
        next.memory = Memory::noise(sampler.rng.u64(..));
        for index in 0..next.variables.len() {
            if admitted.is_none() || sampler.rng.u8(..3) > 0 {
                next.variables[index] =
                    sampler.value(next.variables[index].sort(), &next.variables);
            }
        }
    }
    None
}

/// The value of this sort that is, or is nearest to, a small number.
pub(crate) fn small(sort: Sort, number: i8) -> Value {
    match sort {
        Sort::Bool => Value::Bool(number != 0),
        Sort::Bits(width) => Value::Bits(Bits::from_signed(width, number.into())),
        Sort::Float(format) => Value::Float(Float::from_f64(format, number.into())),
        Sort::Memory => Value::Memory(Memory::filled(number as u8)),
        _ => unreachable!("{sort} has no small value"),
    }
}

struct Sampler<'a> {
    rng: Rng,
    constants: Vec<&'a Bits>,
}

impl Sampler<'_> {
    fn value(&mut self, sort: Sort, others: &[Value]) -> Value {
        let other = &others[self.rng.usize(..others.len())];
        match sort {
            _ if other.sort() == sort && self.rng.u8(..8) == 0 => other.clone(),
            Sort::Bits(width) => Value::Bits(self.bits(width)),
            Sort::Float(format) => Value::Float(self.float(format)),
            Sort::Bool | Sort::Memory => small(sort, self.rng.i8(0..2)),
            _ => unreachable!("no value of {sort} can be drawn"),
        }
    }

    fn bits(&mut self, width: u32) -> Bits {
        let power = |exponent: u32| BigInt::from(1) << exponent;
        let near = match self.rng.u8(..8) {
            0 => BigInt::from(0),
            1 => BigInt::from(self.rng.u32(..=width)),
            2 => power(width - 1),
            3 => power(self.rng.u32(..width)) * [1, 1, -1][self.rng.usize(..3)],
            4 | 5 if !self.constants.is_empty() => {
                signed(self.constants[self.rng.usize(..self.constants.len())])
            }
            _ => {
                let mut bytes = vec![0; width.div_ceil(8) as usize];
                self.rng.fill(&mut bytes);
                BigUint::from_bytes_le(&bytes).into()
            }
        };
        wrapped(width, &(near + [0, 0, -1, 1][self.rng.usize(..4)]))
    }

    fn float(&mut self, format: Format) -> Float {
        let notable =
            Float::from_f64(format, NOTABLE_FLOATS[self.rng.usize(..NOTABLE_FLOATS.len())]);
        match self.rng.u8(..6) {
            0 => Float::from_bits(format, self.rng.u128(..)),
            // The neighbours take in the smallest and the largest finite number.
            1 => Float::from_bits(format, notable.to_bits().wrapping_add(1)),
            2 => Float::from_bits(format, notable.to_bits().wrapping_sub(1)),
            _ => notable,
        }
    }
}
