//! Reads, expands, sorts and evaluates rules and models.
//!
//! A [`RuleFile`] lists rewrites, and a [`Model`] defines their operators. [`elaborate`] turns
//! one rule into typed [`Terms`], and [`evaluate`] gives those values. Each stage reports every
//! error that it finds, with its place, and refuses input past the limits that
//! `docs/rule-language.md` states.
//!
//! This crate proves nothing and knows no solver. It reads files, and writes none.
//!
//! ```
//! use rule_lang::{Bits, Memory, Model, RuleFile, Value, elaborate, evaluate};
//!
//! let model = Model::parse("toy.model", "
//!     (semantics (half.i8 a) (bvsdiv a 2))
//!     (semantics (toy.asr a n) (bvashr a n))")?;
//! let file = RuleFile::parse("toy.rules", "
//!     (rule (lower (half.i8 x)) (toy.asr x 1) (spec (= (result) (bvsdiv x 2))))")?;
//! let rule = elaborate(&file.rules()[0], &model)?;
//!
//! // A shift rounds down and a division towards zero, so the rule is wrong for -1.
//! let x = Value::Bits(Bits::from_signed(8, -1));
//! let values = evaluate(rule.terms(), &[x], &Memory::filled(0))?;
//! assert_eq!(values.truth(rule.agreement()), Some(false));
//! # Ok::<(), rule_lang::Error>(())
//! ```

mod bits;
mod builtin;
mod condition;
mod elaborate;
mod error;
mod eval;
mod expand;
mod float;
mod form;
mod integer;
mod lex;
mod limits;
mod model;
mod op;
mod reach;
mod rule;
mod scale;
mod sort;
mod source;
mod suffix;
mod syntax;
mod terms;
mod value;

pub use bits::Bits;
pub use elaborate::{Elaborated, elaborate, elaborate_at};
pub use error::{Diagnostic, Error};
pub use eval::{Evaluation, evaluate};
pub use float::Float;
pub use model::Model;
pub use op::{Op, SortError};
pub use rule::{DEFAULT_WIDTH, Kind, Rule, RuleFile};
pub use sort::{Format, Sort};
pub use source::Span;
pub use terms::{TermId, Terms, Variable};
pub use value::{Memory, Value};
