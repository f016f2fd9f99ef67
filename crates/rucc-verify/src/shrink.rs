//! Making a counterexample small.

use num_bigint::BigInt;
use smt_terms::{Bits, Float, Memory, Value};

use crate::assignment::{Assignment, NOTABLE_FLOATS, scaled_tries, small};
use crate::goal::Goal;
use crate::numbers::{signed, wrapped};

/// Enough to clear every bit of a handful of 64-bit variables, several times over.
const TRIES: usize = 8000;

/// The numbers that are tried outright, nicest first.
const SMALL: [i8; 9] = [0, 1, -1, 2, -2, 3, 4, 7, 8];

/// A counterexample that is no larger than `found`. Each step is checked by the evaluator.
pub(crate) fn shrink(goal: &Goal, found: Assignment) -> Assignment {
    let mut shrinker = Shrinker { goal, best: found, tries: scaled_tries(goal, TRIES) };
    // A solver's memory fits only the addresses that it chose. Noise fits any.
    shrinker.offer(|next| next.memory = Memory::noise(0));
    while shrinker.round() {}
    shrinker.offer(|next| next.memory = Memory::filled(0));
    shrinker.best
}

struct Shrinker<'a> {
    goal: &'a Goal,
    best: Assignment,
    tries: usize,
}

impl Shrinker<'_> {
    /// Whether anything got smaller.
    fn round(&mut self) -> bool {
        let mut smaller = false;
        for index in 0..self.best.variables.len() {
            if self.tries == 0 {
                return false;
            }
            let old = self.best.variables[index].clone();
            // Variables that are equal often have to be.
            let together = |next: &mut Assignment, new: &Value| {
                next.variables.iter_mut().filter(|v| **v == old).for_each(|v| *v = new.clone());
            };
            smaller |= simpler(&old).iter().any(|new| {
                self.offer(|next| next.variables[index] = new.clone())
                    || self.offer(|next| together(next, new))
            });
        }
        smaller
    }

    fn offer(&mut self, change: impl FnOnce(&mut Assignment)) -> bool {
        let Some(tries) = self.tries.checked_sub(1) else { return false };
        self.tries = tries;
        let mut next = self.best.clone();
        change(&mut next);
        let refutes = next.refutes(self.goal) == Some(true);
        if refutes {
            self.best = next;
        }
        refutes
    }
}

/// Values that are strictly simpler than `value`, simplest first.
fn simpler(value: &Value) -> Vec<Value> {
    let before = |list: Vec<Value>| list.into_iter().take_while(|v| v != value).collect::<Vec<_>>();
    match value {
        Value::Bits(bits) => {
            let mut list = before(SMALL.map(|number| small(value.sort(), number)).into());
            if list.len() == SMALL.len() {
                list.extend(nearer_zero(bits).into_iter().map(Value::Bits));
            }
            list
        }
        Value::Float(float) => {
            before(NOTABLE_FLOATS.map(|x| Value::Float(Float::from_f64(float.format(), x))).into())
        }
        _ => Vec::new(),
    }
}

/// Numbers of less magnitude, read as signed: the powers of two and their neighbours, and the
/// number with its magnitude cut short, halved, or less one bit.
fn nearer_zero(bits: &Bits) -> Vec<Bits> {
    let number = signed(bits);
    let (sign, magnitude) = (number.sign(), BigInt::from(number.magnitude().clone()));
    let mut list = vec![&magnitude >> 1_u8, &magnitude - 1];
    for power in (0..magnitude.bits()).map(|exponent| BigInt::from(1) << exponent) {
        list.extend([&power - 1, &magnitude % &power, &magnitude & !&power, power]);
    }
    list.retain(|other| *other < magnitude);
    list.sort();
    list.dedup();
    let with_sign = |other: BigInt| BigInt::from_biguint(sign, other.into_parts().1);
    list.into_iter().map(|other| wrapped(bits.width(), &with_sign(other))).collect()
}
