//! Proving that a loop never ends: it has come back to a state that it was in.
//!
//! Real specs wait for hardware in loops such as `while !ready { tick(); }`. No fuel is enough for
//! those, but a program has no input, so from the same state it does the same again.

use std::sync::Arc;

use super::machine::Machine;
use crate::value::Value;

/// The first round whose state is kept. After it, each round whose number is a power of two is.
/// Most loops end long before, and pay nothing.
const FIRST_KEPT: u64 = 1024;

/// The longest cycle that is found, in rounds.
const LONGEST: u64 = 256;

/// What is known of the rounds of one loop so far.
#[derive(Default)]
pub(super) struct Rounds {
    count: u64,
    /// The stack and the globals.
    kept: Option<Box<[Vec<Value>; 2]>>,
}

impl Rounds {
    /// Notes that a round starts, and says whether an earlier one started in the same state.
    pub(super) fn repeats(&mut self, machine: &Machine<'_>) -> bool {
        self.count += 1;
        if self.count < FIRST_KEPT {
            return false;
        }
        match self.count - (1 << self.count.ilog2()) {
            0 => self.kept = Some(Box::new([machine.stack.clone(), machine.globals.to_vec()])),
            1..=LONGEST => {
                let is_now = |kept: &[Vec<Value>; 2]| {
                    same(&kept[0], &machine.stack) && same(&kept[1], &machine.globals)
                };
                return self.kept.as_deref().is_some_and(is_now);
            }
            _ => self.kept = None,
        }
        false
    }
}

fn same(these: &[Value], those: &[Value]) -> bool {
    these.len() == those.len() && these.iter().zip(those).all(|(a, b)| identical(a, b))
}

/// Unlike `==`, it tells the two zeros apart, and takes a NaN for itself.
fn identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Array(a), Value::Array(b)) => Arc::ptr_eq(a, b) || same(a, b),
        (Value::Struct(a), Value::Struct(b)) => {
            Arc::ptr_eq(a, b)
                || a.iter().zip(b.iter()).all(|(a, b)| a.0 == b.0 && identical(&a.1, &b.1))
        }
        _ => a == b,
    }
}
