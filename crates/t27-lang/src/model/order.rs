//! Noticing when a result depends on the order of operands, which no rule fixes.
//!
//! The model goes from left to right. The order matters if one operand writes a variable that
//! another reads or writes, or if two of them end the test in different ways.

use std::ops::BitOrAssign;

use super::Ending;
use super::machine::{Machine, Step};
use crate::rule::Gap;

/// A set of variables, with a bit each. Those past the last bit share one, which at worst reports
/// a gap too many.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Variables {
    globals: u128,
    /// By their index in the stack.
    locals: u128,
}

const LAST_BIT: usize = u128::BITS as usize - 1;

impl Variables {
    pub(super) fn global(slot: usize) -> Self {
        Self { globals: 1 << (slot % (LAST_BIT + 1)), locals: 0 }
    }

    pub(super) fn local(index: usize) -> Self {
        Self { globals: 0, locals: 1 << index.min(LAST_BIT) }
    }

    /// Forgets the locals of a call that has ended, whose places the next call takes.
    pub(super) fn forget_from(&mut self, index: usize) {
        if index <= LAST_BIT {
            self.locals &= (1 << index) - 1;
        }
    }

    fn meets(self, other: Self) -> bool {
        self.globals & other.globals | self.locals & other.locals != 0
    }
}

impl BitOrAssign for Variables {
    fn bitor_assign(&mut self, other: Self) {
        self.globals |= other.globals;
        self.locals |= other.locals;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Effects {
    pub(super) reads: Variables,
    pub(super) writes: Variables,
}

impl Effects {
    fn conflicts_with(self, other: Self) -> bool {
        self.writes.meets(other.writes)
            || self.writes.meets(other.reads)
            || self.reads.meets(other.writes)
    }
}

impl BitOrAssign for Effects {
    fn bitor_assign(&mut self, other: Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}

/// The operands of one operation, as far as they have been evaluated.
#[derive(Default)]
pub(super) struct Operands {
    effects: Effects,
    ending: Option<Box<Ending>>,
}

impl Operands {
    /// Evaluates the next operand, even after an earlier one has ended the test.
    pub(super) fn next<'a, T>(
        &mut self,
        machine: &mut Machine<'a>,
        evaluate: impl FnOnce(&mut Machine<'a>) -> Step<T>,
    ) -> Option<T> {
        if matches!(self.ending.as_deref(), Some(Ending::OutOfFuel)) {
            return None;
        }
        let (outer, speculating, line) = (machine.effects, machine.speculating, machine.line);
        machine.effects = Effects::default();
        machine.speculating |= self.ending.is_some();
        let result = evaluate(machine);
        machine.gap_if(self.effects.conflicts_with(machine.effects), Gap::OperandOrder);
        self.effects |= machine.effects;
        machine.effects |= outer;
        (machine.speculating, machine.line) = (speculating, line);
        match (result, &self.ending) {
            (Ok(value), _) => return Some(value),
            (Err(ending), None) => self.ending = Some(ending),
            (Err(ending), Some(first)) => {
                machine.gap_if(!look_alike(first, &ending), Gap::OperandOrder)
            }
        }
        None
    }

    /// How the first operand that ended the test did so, or else the operands' values.
    pub(super) fn finish<T>(self, values: Option<T>) -> Step<T> {
        match self.ending {
            Some(ending) => Err(ending),
            None => Ok(values.expect("an operand without a value ends the test")),
        }
    }
}

/// Whether an engine would report the two endings in the same words.
fn look_alike(first: &Ending, second: &Ending) -> bool {
    match (first, second) {
        (Ending::Trapped(a), Ending::Trapped(b)) => (a.kind, a.line) == (b.kind, b.line),
        _ => first == second,
    }
}
