//! The state of the machine before and after one run of a stub, as the harness reads and writes it.
//!
//! The offsets here are those in `x86-64.s` and `aarch64.s`. Both machines are little-endian.

use crate::architecture::{Architecture, Register};

pub(crate) const RECORD_BYTES: usize = 256;

/// The bytes of memory that a record holds.
pub(crate) const WINDOW_BYTES: usize = 64;

/// The only memory that a stub may touch. It is above 4 GiB, so that a cut address faults, and
/// within the smallest address space of AArch64 Linux.
pub(crate) const REGION: u64 = 0x30_0000_0000;

/// The largest page. As much on either side of the region is kept unreadable.
pub(crate) const REGION_BYTES: u64 = 1 << 16;

/// A word of a record, by its offset.
#[derive(Clone, Copy)]
pub(crate) enum Word {
    /// The stub to run, from 1.
    Stub = 0,
    /// The stub that came to its end or trapped, or 0.
    Reached = 8,
    /// The address of the window.
    Window = 16,
    Flags = 24,
    /// What all registers without a slot are filled with.
    Noise = 32,
    /// The signal of a trap, or 0.
    Signal = 40,
}

const GENERAL: usize = 48;
const VECTOR: usize = 96;
const MEMORY: usize = 192;

#[derive(Clone)]
pub(crate) struct Record(pub(super) [u8; RECORD_BYTES]);

impl Record {
    /// One with noise in each register, in the flags and in memory.
    pub(crate) fn noise(architecture: Architecture, random: &mut fastrand::Rng) -> Self {
        let mut record = Self([0; RECORD_BYTES]);
        random.fill(&mut record.0[GENERAL..]);
        record.set_word(Word::Window, REGION);
        record.set_word(Word::Flags, random.u64(..) & architecture.arithmetic_flags());
        record.set_word(Word::Noise, random.u64(..));
        record
    }

    fn get(&self, at: usize, bytes: usize) -> u128 {
        let mut value = [0; 16];
        value[..bytes].copy_from_slice(&self.0[at..at + bytes]);
        u128::from_le_bytes(value)
    }

    fn set(&mut self, at: usize, bytes: usize, value: u128) {
        self.0[at..at + bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
    }

    pub(crate) fn word(&self, word: Word) -> u64 {
        self.get(word as usize, 8) as u64
    }

    pub(crate) fn set_word(&mut self, word: Word, value: u64) {
        self.set(word as usize, 8, value.into());
    }

    /// All the bits of a register.
    pub(crate) fn register(&self, architecture: Architecture, register: Register) -> u128 {
        match register {
            Register::General(slot) => self.get(GENERAL + 8 * slot, 8),
            Register::Vector(slot) => self.get(VECTOR + 16 * slot, 16),
            Register::Flags => (architecture.flag_bits().into_iter().enumerate())
                .map(|(to, from)| u128::from(self.word(Word::Flags) >> from & 1) << to)
                .sum(),
        }
    }

    /// Replaces the low `bits` bits of a register, and leaves the rest.
    pub(crate) fn set_register(
        &mut self,
        architecture: Architecture,
        register: Register,
        bits: u32,
        value: u128,
    ) {
        let value = self.register(architecture, register) & !mask(bits) | value;
        match register {
            Register::General(slot) => self.set(GENERAL + 8 * slot, 8, value),
            Register::Vector(slot) => self.set(VECTOR + 16 * slot, 16, value),
            Register::Flags => {
                let mut flags = self.word(Word::Flags);
                for (from, to) in architecture.flag_bits().into_iter().enumerate() {
                    flags = flags & !(1 << to) | (value as u64 >> from & 1) << to;
                }
                self.set_word(Word::Flags, flags);
            }
        }
    }

    pub(crate) fn memory(&self) -> &[u8] {
        &self.0[MEMORY..]
    }

    pub(crate) fn memory_mut(&mut self) -> &mut [u8] {
        &mut self.0[MEMORY..]
    }
}

/// The low `bits` bits, of which there are 1 to 128.
pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}
