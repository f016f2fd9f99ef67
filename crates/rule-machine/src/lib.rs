//! Holds rules to a description of their machine, and tests a model on that machine.
//!
//! A [`Description`] lists the [`Form`]s in which the entries of a model are instructions: the
//! sorts of their operands, the immediates that can be encoded, and their assembly.
//! [`Description::hold`] says whether a rule's replacement is made of those forms, and gives what
//! its guard must imply as an [`Obligation`]. A [`Machine`] assembles each form, runs it, and
//! compares it with the evaluator.
//!
//! This crate knows no solver, and decides no exit code. `docs/rule-machines.md` has the format.
//!
//! ```
//! use rule_lang::{Model, RuleFile};
//! use rule_machine::{Description, Fit};
//!
//! let description = Description::parse("toy.toml".as_ref(), r#"
//!     machine = 1
//!     architecture = "x86-64"
//!     prefix = "toy."
//!
//!     [[instruction]]
//!     term = "(toy.neg32 v:i32)"
//!     result = "v"
//!     asm = "neg {v}"
//! "#)?;
//! let model = Model::parse("toy.model", "
//!     (semantics (neg.i64 v) (bvneg v))
//!     (semantics (reg.i64 v) v)
//!     (semantics (toy.neg32 v) (bvneg v))")?;
//! let file = RuleFile::parse("toy.rules", "
//!     (rule (lower (neg.i64 (reg.i64 x))) (toy.neg32 x) (spec (= (result) (bvneg x))))")?;
//!
//! let Fit::Refused(why) = description.hold(&file.rules()[0], &model)? else { panic!() };
//! assert_eq!(why.message(), "`toy.neg32` takes an i32 register here, and this is an i64 register");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod architecture;
mod description;
mod error;
mod form;
mod harness;
mod hold;
mod template;
mod test;

pub use description::Description;
pub use error::{Error, Place};
pub use form::{Form, Meaning};
pub use harness::Machine;
pub use hold::{Fit, Obligation};
pub use test::{Difference, Entry, Status, VALUES};
