//! Sorted terms over bitvectors, floats and memory, and their evaluator.
//!
//! [`Terms`] is an arena in which a front end applies an [`Op`] to earlier terms, and gets a
//! [`SortError`] if their [`Sort`]s do not fit. [`evaluate`] gives each term its [`Value`].
//! Operators mean what they do in SMT-LIB, so the evaluator can check what a solver says.
//! A [`Computation`] adds traps, poison and the bytes that are touched to a value, and a
//! [`Refinement`] is the claim that one may replace another.
//!
//! This crate knows no solver and no source language, simplifies nothing, and does no I/O.
//!
//! ```
//! use smt_terms::{Bits, Memory, Op, Sort, Terms, Value, evaluate};
//!
//! let mut terms = Terms::new(64, 8);
//! let x = terms.variable("x", Sort::Bits(8));
//! let twice = terms.apply(Op::BvAdd, &[x, x])?;
//! assert!(terms.apply(Op::FpAdd, &[x, x]).is_err());
//!
//! let values = evaluate(&terms, &[Value::Bits(Bits::new(8, 200))], &Memory::filled(0))?;
//! assert_eq!(values.value(twice), Some(&Value::Bits(Bits::new(8, 144))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bits;
mod derived;
mod effects;
mod eval;
mod float;
mod nan;
mod op;
mod refinement;
mod sort;
mod terms;
mod value;

pub use bits::Bits;
pub use effects::{Computation, Effects, TRAP_KIND_BITS, TRAP_ON_POISON};
pub use eval::{AssignmentError, Evaluation, evaluate};
pub use float::Float;
pub use op::{Op, SortError};
pub use refinement::{Ending, Refinement};
pub use sort::{Format, MAX_WIDTH, Sort};
pub use terms::{TermId, Terms, Variable};
pub use value::{Memory, Value};
