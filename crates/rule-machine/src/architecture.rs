//! What differs from one architecture to the next: its registers, its flags and its assembler.

use serde::Deserialize;

/// The registers of each kind that the harness fills and reads. The first is `{out}`.
pub(crate) const SLOTS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) enum Architecture {
    #[serde(rename = "x86-64")]
    X86_64,
    #[serde(rename = "aarch64")]
    AArch64,
}

/// One of the registers that the harness fills and reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Register {
    General(usize),
    Vector(usize),
    /// Negative, zero, carry and overflow, from the highest bit down.
    Flags,
}

impl Architecture {
    /// Its name to Rust, LLVM and qemu.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::AArch64 => "aarch64",
        }
    }

    /// What makes the assembler take every extension.
    pub(crate) fn assembler_flags(self) -> &'static [&'static str] {
        match self {
            Self::X86_64 => &[],
            Self::AArch64 => &["-target-feature", "+all"],
        }
    }

    pub(crate) fn harness(self) -> &'static str {
        match self {
            Self::X86_64 => include_str!("harness/x86-64.s"),
            Self::AArch64 => include_str!("harness/aarch64.s"),
        }
    }

    /// What ends the stub of that number. It keeps the flags.
    pub(crate) fn stub_end(self, number: usize) -> String {
        match self {
            Self::X86_64 => format!("mov r15d, {number}; jmp .Ldone"),
            Self::AArch64 => {
                format!(
                    "mov x28, #{}; movk x28, #{}, lsl #16; b .Ldone",
                    number & 0xffff,
                    number >> 16
                )
            }
        }
    }

    /// An instruction that always raises SIGILL.
    pub(crate) fn undefined(self) -> &'static str {
        match self {
            Self::X86_64 => "ud2",
            Self::AArch64 => "udf #0",
        }
    }

    /// The bit of each of [`Register::Flags`] in the machine's own register, from the lowest up.
    pub(crate) fn flag_bits(self) -> [u32; 4] {
        match self {
            Self::X86_64 => [11, 0, 6, 7],
            Self::AArch64 => [28, 29, 30, 31],
        }
    }

    /// The bits of that register which arithmetic sets.
    pub(crate) fn arithmetic_flags(self) -> u64 {
        match self {
            Self::X86_64 => 0x8d5,
            Self::AArch64 => 0xf000_0000,
        }
    }

    /// The name of the narrowest part of `register` that has `bits` bits. For `None`, the whole.
    pub(crate) fn register(self, register: Register, bits: Option<u32>) -> Option<String> {
        Some(match (self, register, bits) {
            (_, Register::Flags, _) => return None,
            (_, Register::General(_), Some(65..)) | (_, _, Some(0 | 129..)) => return None,
            (Self::X86_64, Register::General(slot), _) => {
                let part = [(8, "b"), (16, "w"), (32, "d")].into_iter();
                let mut part = part.filter(|(size, _)| bits.is_some_and(|bits| bits <= *size));
                format!("r{}{}", 8 + slot, part.next().map_or("", |it| it.1))
            }
            (Self::X86_64, Register::Vector(slot), _) => format!("xmm{slot}"),
            (Self::AArch64, Register::General(slot), Some(..=32)) => format!("w{slot}"),
            (Self::AArch64, Register::General(slot), _) => format!("x{slot}"),
            (Self::AArch64, Register::Vector(slot), None) => format!("v{slot}"),
            (Self::AArch64, Register::Vector(slot), Some(bits)) => {
                let size = bits.div_ceil(8).next_power_of_two().ilog2() as usize;
                format!("{}{slot}", ["b", "h", "s", "d", "q"][size])
            }
        })
    }
}
