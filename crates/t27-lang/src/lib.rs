//! The t27 language: its syntax tree, parser, printer and types, and the model, which is an
//! evaluator of its written rules (`specs/t27/rules.md`).
//!
//! This crate does no I/O. It knows no compiler, and it makes no programs.
//!
//! ```
//! use t27_lang::{Ending, Fuel, Line, Program, TrapKind};
//!
//! let program = Program::parse(
//!     "module M;
//!      fn next(a: u8) -> u8 {
//!          return a + 1;
//!      }
//!      test small { assert_eq(next(1), 2); }
//!      test large { assert_eq(next(255), 0); }",
//! )?;
//! let runs = program.run(Fuel::DEFAULT);
//! assert_eq!(runs[0].ending, Ending::Passed);
//! let Ending::Trapped(trap) = runs[1].ending else { panic!("255 + 1 does not fit") };
//! assert_eq!((trap.kind, trap.line), (TrapKind::Overflow, Line(3)));
//! # Ok::<(), t27_lang::Error>(())
//! ```

// A match names every variant, so that rustc lists the places that a new one must reach.
#![warn(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod address;
mod arithmetic;
pub mod ast;
mod check;
mod checked;
mod construct;
mod error;
mod int_type;
pub mod limits;
mod model;
mod name;
mod named;
#[expect(clippy::wildcard_enum_match_arm, reason = "what the parser does not expect, it refuses")]
mod parse;
mod position;
mod print;
mod program;
mod quad;
mod rule;
mod spec;
mod spelling;
mod types;
mod value;
pub mod visit;

pub use address::{Address, Slice};
pub use arithmetic::Overflow;
pub use checked::CheckedModule;
pub use construct::{Construct, Constructs};
pub use error::{Error, ErrorKind};
pub use model::{Ending, Fuel, TestRun, Trap};
pub use name::Name;
pub use named::UnknownName;
pub use parse::{check_line_ends, resolve_uses, unresolved_uses};
pub use position::{Line, Position};
pub use program::Program;
pub use rule::{Gap, Rule, TrapKind};
pub use types::{Access, IntType, Type};
pub use value::Value;

/// The checker and the model, one statement at a time: what a generator steers by.
pub mod stepwise {
    pub use crate::check::{Checker, Mark, Scope};
    pub use crate::model::{Flow, Functions, Machine, Operation, State};
}
