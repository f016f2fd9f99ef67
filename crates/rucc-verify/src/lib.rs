//! Proves rewrite and lowering rules with an SMT solver.
//!
//! This crate owns a rule's query, the solver's processes, the routes to a quick proof, the cache
//! of proofs, verdicts and counterexamples, the gate, [`admit`], and the [`Account`] of a run over
//! files and folders. A front end other than rule files makes a [`Goal`] from terms, and gives it
//! to [`Solver::prove`].
//!
//! It does not own the language: `rule-lang` reads and expands rules and models, and `smt-terms`
//! evaluates terms. Nor does it install a solver, or say that a model describes its machine.
//!
//! ```
//! use rucc_verify::{Error, Model, RuleFile, Solver, admit};
//!
//! let model = Model::parse(
//!     "toy.model",
//!     "(semantics (reg.i8 r) r)
//!      (semantics (double.i8 a) (bvadd a a))
//!      (semantics (toy.shl a n) (bvshl a n))",
//! )?;
//! let shift_by = |count: u32| {
//!     let rule = format!(
//!         "(rule (lower (double.i8 (reg.i8 x))) (toy.shl x {count}) (spec (= (result) (+ x x))))"
//!     );
//!     RuleFile::parse("toy.rules", &rule)
//! };
//! let solver = Solver::find()?;
//!
//! assert_eq!(admit(&shift_by(1)?, &model, &solver)?.report().discharged(), 1);
//!
//! let refusal = admit(&shift_by(2)?, &model, &solver).unwrap_err();
//! assert!(refusal.to_string().contains("x = 0x01 (1, i8)"));
//! # Ok::<(), Error>(())
//! ```

mod account;
mod advice;
mod assignment;
mod cache;
mod counterexample;
mod decision;
mod error;
mod front_end;
mod gate;
mod goal;
mod numbers;
mod pool;
#[cfg(feature = "program")]
#[doc(hidden)]
pub mod program;
mod prover;
mod routes;
mod second;
mod shrink;
mod smt;
mod solver;
mod verdict;
mod widths;

pub use account::{Account, FileAccount, LeftOut, Omission, Standing};
pub use counterexample::{Counterexample, NoValue, Obligation};
pub use decision::{Decision, Refutation};
pub use error::Error;
pub use front_end::{query, query_at, query_by};
pub use gate::{Admitted, admit, verify, verify_with};
pub use goal::{Goal, GoalError};
pub use pool::{Answer, SolverError};
pub use routes::Route;
pub use rule_lang::{
    Bits, DEFAULT_WIDTH, Diagnostic, Error as LanguageError, Float, Format, Kind, Memory, Model,
    Rule, RuleFile, Sort, Span, Value,
};
pub use smt_terms::{Computation, Effects, Op, Refinement, SortError, TermId, Terms};
pub use solver::Solver;
pub use verdict::{Outcome, Report, Undecided, Verdict};
pub use widths::{BOUNDED_WIDTHS, Widths, rule_width};

/// The milestone that this crate implements.
pub const MILESTONE: &str = "rules proved at full width";
