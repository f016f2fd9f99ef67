//! The values that terms take.

use std::collections::BTreeMap;

use crate::{Bits, Float, Sort};

/// A value of some sort. `==` is the language's `=`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// A truth value.
    Bool(bool),
    /// A bitvector.
    Bits(Bits),
    /// A floating-point number.
    Float(Float),
    /// A memory.
    Memory(Memory),
}

impl Value {
    /// The sort that this is a value of.
    pub fn sort(&self) -> Sort {
        match self {
            Self::Bool(_) => Sort::Bool,
            Self::Bits(bits) => Sort::Bits(bits.width()),
            Self::Float(float) => Sort::Float(float.format()),
            Self::Memory(_) => Sort::Memory,
        }
    }
}

/// A byte for every address: a background, and the cells that differ from it.
///
/// Memories that grew from one background are equal when they agree at every address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    background: Background,
    /// The bits that a byte has; fewer than eight in a scaled rule.
    mask: u8,
    cells: BTreeMap<u64, u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Background {
    Filled(u8),
    Noise(u64),
}

impl Memory {
    /// The memory that holds `byte` everywhere.
    pub fn filled(byte: u8) -> Self {
        Self { background: Background::Filled(byte), mask: u8::MAX, cells: BTreeMap::new() }
    }

    /// A memory of pseudo-random bytes, in which a load from the wrong place shows.
    pub fn noise(seed: u64) -> Self {
        Self { background: Background::Noise(seed), ..Self::filled(0) }
    }

    /// The byte at `address`.
    pub fn get(&self, address: u64) -> u8 {
        self.cells.get(&address).copied().unwrap_or_else(|| self.background(address))
    }

    /// Replaces the byte at `address`.
    pub fn set(&mut self, address: u64, byte: u8) {
        if byte & self.mask == self.background(address) {
            self.cells.remove(&address);
        } else {
            self.cells.insert(address, byte & self.mask);
        }
    }

    /// The addresses and bytes that differ from the background, lowest address first.
    fn cells(&self) -> impl Iterator<Item = (u64, u8)> + '_ {
        self.cells.iter().map(|(address, byte)| (*address, *byte))
    }

    /// This memory with every byte cut to `bits` bits.
    pub(crate) fn narrowed(&self, bits: u32) -> Self {
        let mask = u8::MAX >> (8 - bits);
        let mut narrow = Self { background: self.background, mask, cells: BTreeMap::new() };
        self.cells().for_each(|(address, byte)| narrow.set(address, byte));
        narrow
    }

    fn background(&self, address: u64) -> u8 {
        /// 2^64 over the golden ratio, which sends neighbouring addresses far apart.
        const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
        let byte = match self.background {
            Background::Filled(byte) => byte,
            Background::Noise(seed) => {
                let mixed = (address ^ seed.wrapping_mul(SPREAD)).wrapping_mul(SPREAD);
                ((mixed ^ mixed >> 32).wrapping_mul(SPREAD) >> 56) as u8
            }
        };
        byte & self.mask
    }
}
