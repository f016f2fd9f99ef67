//! Values for which a rule is false, and what its two sides make of them.
//!
//! A [`Refutation`] gives the value of every term of a goal. This picks out those that a rule's
//! author knows by name, and keeps them apart from the terms, so that a report stays small.

// A new kind of value must be given its text, which the JSON holds too.
#![warn(clippy::wildcard_enum_match_arm)]

use std::collections::BTreeSet;
use std::fmt;

use rule_lang::Elaborated;
use smt_terms::{Ending, Op, Value};

use crate::decision::Refutation;
use crate::numbers::signed;

/// One of the things that a rule must do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obligation {
    /// The pattern and the replacement mean the same.
    Agreement,
    /// The `spec` clause holds.
    Spec,
    /// The replacement traps just when the pattern does, and alike.
    Traps,
    /// The replacement is poison only where the pattern is.
    Poison,
    /// The replacement touches only bytes that the pattern does.
    Accesses,
    /// The stores of both leave the same memory.
    Stores,
}

impl Obligation {
    /// One word, as in the JSON report.
    pub fn name(self) -> &'static str {
        match self {
            Obligation::Agreement => "agreement",
            Obligation::Spec => "spec",
            Obligation::Traps => "traps",
            Obligation::Poison => "poison",
            Obligation::Accesses => "accesses",
            Obligation::Stores => "stores",
        }
    }
}

/// Why one side of a rule has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoValue {
    /// It traps, with this kind; 0 if the model names none.
    Trap(u8),
    /// Poison decides whether it traps, or is an address or is stored.
    TrapOnPoison,
    /// It is poison.
    Poison,
}

impl NoValue {
    fn of(ending: Ending, found: &Refutation) -> Option<NoValue> {
        let holds = |term| found.value(term) == Some(&Value::Bool(true));
        let Some([_, kind]) = ending.trap.filter(|&[when, _]| holds(when)) else {
            return ending.poison.is_some_and(holds).then_some(NoValue::Poison);
        };
        let Value::Bits(kind) = found.value(kind)? else { return None };
        Some(kind.to_u128()?.try_into().map_or(NoValue::TrapOnPoison, NoValue::Trap))
    }
}

impl fmt::Display for NoValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NoValue::Trap(0) => f.write_str("a trap"),
            NoValue::Trap(kind) => write!(f, "a trap of kind {kind}"),
            NoValue::TrapOnPoison => f.write_str("a trap, by using poison"),
            NoValue::Poison => f.write_str("poison"),
        }
    }
}

/// Values that the guard admits and for which the rule is false.
///
/// It displays as a line that says which obligation fails, and a table of values.
#[derive(Clone, Debug)]
pub struct Counterexample {
    variables: Vec<(String, Value)>,
    memory: Vec<(u64, u8)>,
    pattern: Option<Value>,
    replacement: Option<Value>,
    no_values: [Option<NoValue>; 2],
    failed: Vec<Obligation>,
    confirmed: bool,
    reading: Reading,
}

/// Which form of a rule was asked about.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub(crate) narrow_width: Option<u32>,
    /// Whether the guard and the computed operands wrap, as bitvectors do.
    pub(crate) wrapping: bool,
}

impl Counterexample {
    pub(crate) fn new(rule: &Elaborated, found: &Refutation, reading: Reading) -> Counterexample {
        let (terms, confirmed) = (rule.terms(), found.is_confirmed());
        // The solver says that one fails. If the evaluator cannot, it is one that it cannot judge.
        let fails = |term| found.value(term).map_or(!confirmed, |it| *it == Value::Bool(false));
        let parts = rule.refinement();
        let obligations = [
            (Obligation::Traps, parts.traps),
            (Obligation::Poison, parts.poison),
            (Obligation::Agreement, Some(parts.value)),
            (Obligation::Accesses, parts.accesses),
            (Obligation::Stores, parts.stores),
            (Obligation::Spec, parts.claim),
        ];

        let accesses = terms.ids().filter(|&term| matches!(terms.op(term), Op::Select | Op::Store));
        let addresses: BTreeSet<u64> = accesses
            .filter_map(|access| {
                let Value::Bits(address) = found.value(terms.args(access)[1])? else { return None };
                address.to_u128()?.try_into().ok()
            })
            .collect();
        let byte = |address| found.memory().get(address) & u8::MAX >> (8 - terms.byte_bits());
        let names = terms.variables().iter().map(|variable| variable.name().to_owned());
        Counterexample {
            variables: names.zip(found.variables().iter().cloned()).collect(),
            memory: addresses.into_iter().map(|address| (address, byte(address))).collect(),
            pattern: found.value(rule.pattern()).cloned(),
            replacement: found.value(rule.replacement()).cloned(),
            no_values: parts.endings.map(|ending| NoValue::of(ending, found)),
            failed: obligations
                .iter()
                .filter(|(_, term)| term.is_some_and(fails))
                .map(|o| o.0)
                .collect(),
            confirmed,
            reading,
        }
    }

    /// Each variable's name and value, in order of appearance in the pattern.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// Each address that the rule reads or writes, and the byte that is there beforehand.
    pub fn memory(&self) -> &[(u64, u8)] {
        &self.memory
    }

    /// What the pattern computes, unless that is unspecified.
    pub fn pattern(&self) -> Option<&Value> {
        self.pattern.as_ref()
    }

    /// What the replacement computes, unless that is unspecified.
    pub fn replacement(&self) -> Option<&Value> {
        self.replacement.as_ref()
    }

    /// Why the pattern has no value, if it has none; and the same for the replacement. What
    /// that side computes then means nothing.
    pub fn no_values(&self) -> [Option<NoValue>; 2] {
        self.no_values
    }

    /// The obligations that fail. If it is not confirmed, at least one of these does.
    pub fn failed(&self) -> &[Obligation] {
        &self.failed
    }

    /// Whether our own evaluator agrees. It cannot judge a counterexample that turns on an
    /// unspecified value, such as the bits of a NaN.
    pub fn is_confirmed(&self) -> bool {
        self.confirmed
    }

    /// The narrow width at which it was found, if not at the rule's own.
    pub fn narrow_width(&self) -> Option<u32> {
        self.reading.narrow_width
    }

    /// Whether it needs the guard and the computed operands to be read like any other term. None
    /// was found with them read as the compiler reads them, in exact integers.
    pub fn is_wrapping(&self) -> bool {
        self.reading.wrapping
    }

    /// One of its values as it is displayed: in hex, then signed or as a float. Of a memory, the
    /// bytes that the rule touches.
    pub fn describe(&self, value: &Value) -> String {
        match value {
            Value::Bool(truth) => truth.to_string(),
            Value::Bits(bits) if bits.width() == 1 => format!("{bits} (i1)"),
            Value::Bits(bits) => format!("{bits} ({}, i{})", signed(bits), bits.width()),
            Value::Float(float) => {
                let format = float.format();
                let digits = format.bits() as usize / 4;
                let short = format!("{:?}", float.to_f64());
                // Only the wider formats hold numbers that an `f64` does not.
                let number = if format.bits() <= 64 { short } else { float.to_string() };
                format!("0x{:0digits$x} ({number}, f{})", float.to_bits(), format.bits())
            }
            Value::Memory(memory) => {
                bytes(self.memory.iter().map(|&(address, _)| (address, memory.get(address))))
            }
            other => unreachable!("a value of {} cannot be shown", other.sort()),
        }
    }
}

/// Bytes by address, with those at consecutive addresses in one run.
fn bytes(cells: impl Iterator<Item = (u64, u8)>) -> String {
    let mut text = String::new();
    let mut expected = None;
    for (address, byte) in cells {
        if expected != Some(address) {
            text += &format!("{}[{address:#x}]", if text.is_empty() { "" } else { ", " });
        }
        text += &format!(" {byte:02x}");
        expected = address.checked_add(1);
    }
    text
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(width) = self.reading.narrow_width {
            write!(f, "at {width} bits, ")?;
        }
        let failures = self.failed.iter().map(|obligation| match obligation {
            Obligation::Agreement => "the pattern and the replacement differ",
            Obligation::Spec => "the spec does not hold",
            Obligation::Traps => "the pattern and the replacement do not trap alike",
            Obligation::Poison => "the replacement is poison where the pattern is not",
            Obligation::Stores => "the pattern and the replacement leave different bytes in memory",
            Obligation::Accesses => {
                "the replacement touches a byte that the pattern does not, or stores one that it only loads"
            }
        });
        let joint = if self.confirmed { ", and " } else { ", or " };
        f.write_str(&failures.collect::<Vec<_>>().join(joint))?;

        for (name, value) in self.variables() {
            write!(f, "\n  {name} = {}", self.describe(value))?;
        }
        if !self.memory.is_empty() {
            write!(f, "\n  (mem) = {}", bytes(self.memory.iter().copied()))?;
        }
        let side = |value: Option<&Value>, no_value: Option<NoValue>| match (no_value, value) {
            (Some(why), _) => why.to_string(),
            (None, Some(value)) => self.describe(value),
            (None, None) => "an unspecified value".into(),
        };
        // A value holds no bits of a NaN, so the two would look the same.
        let is_nan = |it: &Option<Value>| matches!(it, Some(Value::Float(it)) if it.is_nan());
        let are_nans = is_nan(&self.pattern) && is_nan(&self.replacement);
        let [pattern, replacement] = match self.no_values {
            [None, None] if are_nans && self.failed.contains(&Obligation::Agreement) => {
                ["a NaN".into(), "a NaN whose bits need not be the same".into()]
            }
            [own, other] => [side(self.pattern(), own), side(self.replacement(), other)],
        };
        write!(f, "\n  the pattern computes     {pattern}")?;
        write!(f, "\n  the replacement computes {replacement}")?;
        if self.is_wrapping() {
            f.write_str(
                "\n  (found only where the guard and the computed operands wrap and mean what the \
                 model says, and not as the compiler reads them)",
            )?;
        }
        if !self.confirmed {
            f.write_str("\n  (on the solver's word alone: it turns on an unspecified value)")?;
        }
        Ok(())
    }
}
