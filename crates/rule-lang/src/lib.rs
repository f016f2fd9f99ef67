//! Reads rules and models, and expands them to sorted terms.
//!
//! A [`RuleFile`] lists rewrites, and a [`Model`] defines their operators. [`elaborate`] turns
//! one rule into typed [`Terms`], and [`evaluate`] gives those values. Each stage reports every
//! error that it finds, with its place, and refuses input past the limits that
//! `docs/rule-language.md` states.
//!
//! This crate proves nothing and knows no solver. The terms and their evaluator belong to
//! `smt-terms`, and are re-exported here. It reads files, and writes none.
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

mod builtin;
mod elaborate;
mod entry;
mod error;
mod expand;
mod expression;
mod form;
mod input;
mod integer;
mod lex;
mod limits;
mod lint;
mod loose;
mod model;
mod replacement;
mod rule;
mod scale;
mod source;
mod suffix;
mod syntax;
mod variables;
mod widths;

pub use elaborate::{Elaborated, elaborate, elaborate_at};
pub use error::{Diagnostic, Error};
pub use expression::Expression;
pub use lint::{Usage, warnings};
pub use model::Model;
pub use replacement::{Part, PartKind, Replacement};
pub use rule::{DEFAULT_WIDTH, Kind, Rule, RuleFile};
pub use smt_terms::{
    Bits, Evaluation, Float, Format, Memory, Op, Refinement, Sort, SortError, TermId, Terms, Value,
    Variable,
};
pub use source::Span;

/// Evaluates all of `terms`, given a value for each of [`Terms::variables`] and one for `(mem)`.
pub fn evaluate(terms: &Terms, variables: &[Value], memory: &Memory) -> Result<Evaluation, Error> {
    smt_terms::evaluate(terms, variables, memory).map_err(|_| Error::Assignment)
}
