//! The table of tools. A new tool is a variant and a row.

use std::fmt;

use crate::wheel::{Wheels, wheels};

/// The LLVM of the release in `rust-toolchain.toml`.
const LLVM_OF_OUR_RUSTC: &str = "22";

/// An outside program with a pinned version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tool {
    /// The reference compiler of t27.
    T27c,
    /// The Zig compiler, which builds what t27c emits.
    Zig,
    /// The SMT solver that proves rules.
    Z3,
    /// LLVM's merger of raw profiles.
    LlvmProfdata,
    /// LLVM's exporter of coverage.
    LlvmCov,
    /// A second SMT solver, which confirms proofs.
    Bitwuzla,
    /// Another, which also has integers.
    Cvc5,
}

pub(crate) struct Row {
    name: &'static str,
    pin: &'static str,
    /// The argument that makes it print its version.
    pub(crate) version_arg: &'static str,
    /// Whether a flag may name any build, as it may for a tool under test.
    pub(crate) any_version_by_flag: bool,
    pub(crate) source: Source,
    /// Where the program lies in its install folder.
    pub(crate) program: &'static str,
}

/// Where a tool comes from, with its package's name there.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Crate(&'static str),
    Wheel(Wheels),
    /// A wheel that holds only a library, and our script that makes a program of it.
    Library(Wheels, &'static str),
    /// It comes with the other LLVM tools, and only its major version matters: that of rustc.
    Llvm,
}

impl Tool {
    /// Every tool that a checker needs.
    pub const ALL: &[Tool] = &[Tool::T27c, Tool::Zig, Tool::Z3, Tool::LlvmProfdata, Tool::LlvmCov];

    /// Those that are installed only when they are named.
    pub const SECOND_SOLVERS: &[Tool] = &[Tool::Bitwuzla, Tool::Cvc5];

    pub(crate) fn row(self) -> &'static Row {
        match self {
            Tool::T27c => &Row {
                name: "t27c",
                pin: "0.5.2",
                version_arg: "--version",
                any_version_by_flag: true,
                source: Source::Crate("t27c"),
                program: "bin/t27c",
            },
            Tool::Zig => &Row {
                name: "zig",
                pin: "0.16.0",
                version_arg: "version",
                any_version_by_flag: false,
                source: Source::Wheel(wheels!("ziglang")),
                // Not the wheel's launcher, which would start Python for every compile.
                program: "ziglang/zig",
            },
            Tool::Z3 => &Row {
                name: "z3",
                pin: "5.5.0",
                version_arg: "--version",
                any_version_by_flag: false,
                source: Source::Wheel(wheels!("z3-solver")),
                program: "bin/z3",
            },
            Tool::Bitwuzla => &Row {
                name: "bitwuzla",
                pin: "0.10.0",
                version_arg: "--version",
                any_version_by_flag: true,
                source: Source::Library(wheels!("bitwuzla"), include_str!("launchers/bitwuzla.py")),
                program: "bin/bitwuzla",
            },
            Tool::Cvc5 => &Row {
                name: "cvc5",
                pin: "1.4.2",
                version_arg: "--version",
                any_version_by_flag: true,
                source: Source::Library(wheels!("cvc5"), include_str!("launchers/cvc5.py")),
                program: "bin/cvc5",
            },
            Tool::LlvmProfdata => &Row {
                name: "llvm-profdata",
                pin: LLVM_OF_OUR_RUSTC,
                version_arg: "--version",
                any_version_by_flag: false,
                source: Source::Llvm,
                program: "bin/llvm-profdata",
            },
            Tool::LlvmCov => &Row {
                name: "llvm-cov",
                pin: LLVM_OF_OUR_RUSTC,
                version_arg: "--version",
                any_version_by_flag: false,
                source: Source::Llvm,
                program: "bin/llvm-cov",
            },
        }
    }

    /// The program's name.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The version that is looked for and installed. An LLVM tool follows the user's rustc
    /// instead, where there is one.
    pub fn pin(self) -> &'static str {
        self.row().pin
    }

    /// How a user brings their own copy, for a host on which ours cannot be installed.
    pub(crate) fn own_copy(self) -> Option<&'static str> {
        match self {
            Tool::T27c => Some("name a t27c of your own with `--t27c PATH`"),
            Tool::Zig => Some("put a zig of that version on PATH, or name it with `--zig PATH`"),
            Tool::Z3 => Some("name a z3 of your own, of any version, with `--solver PATH`"),
            Tool::Bitwuzla | Tool::Cvc5 => Some("name a solver of your own with `--confirm PATH`"),
            Tool::LlvmProfdata | Tool::LlvmCov => None,
        }
    }

    pub(crate) fn is_llvm(self) -> bool {
        matches!(self.row().source, Source::Llvm)
    }

    /// The name of what installs it, which may bring other tools along.
    pub(crate) fn package(self) -> &'static str {
        if self.is_llvm() { "llvm" } else { self.name() }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
