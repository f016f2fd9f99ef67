//! Runs t27 modules on several engines, and says where they disagree and whose fault that is.
//!
//! This crate owns the [`Engine`]s, their [`Outcome`]s, and the [`Oracle`] that holds each against
//! the model and gives a case its [`Class`]. `docs/t27-engines.md` is its manual.
//!
//! It makes no programs and reduces none, starts no threads, installs no tool, and keeps no
//! findings.
//!
//! ```
//! use std::sync::Arc;
//! use t27_oracle::{Case, Class, Engine, Limits, Oracle, Reference, Toolbox};
//!
//! let reference = Reference::new(&Toolbox::from_env()?, None, None)?;
//! let oracle = Oracle::new([Arc::new(reference) as Arc<dyn Engine>])?;
//! oracle.self_check()?;
//!
//! let case = Case::new(
//!     "module M;
//!      fn f(a: i32, b: i32) -> i32 { return -(a + b); }
//!      test t { assert_eq(f(3, 4), -7); }",
//! );
//! let judgement = &oracle.judge(&[case], Limits::DEFAULT)?[0];
//! assert_eq!(judgement.class, Class::ReferenceBug);
//! assert_eq!(judgement.opinions[0].to_string(), "reference: 1 != -7 at line 3");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod back_end;
mod bisect;
mod case;
mod class;
mod compare;
mod emptied;
mod engine;
mod engines;
mod error;
mod expected;
mod incident;
mod judgement;
mod limits;
mod name;
mod oracle;
mod outcome;
mod printed;
mod process;
mod self_check;
mod signature;
mod sites;
mod stored;
mod t27c;
mod zig;

pub use case::Case;
pub use class::Class;
pub use engine::{Conventions, Emitted, Engine, ToolBuild};
pub use engines::{GenC, GenRust, Model, OwnEngine, Reference, T27b};
pub use error::Error;
pub use incident::Incident;
pub use judgement::{Judgement, Opinion, Verdict};
pub use limits::Limits;
pub use name::{EngineName, Role};
pub use oracle::Oracle;
pub use outcome::{Blocker, Crash, Outcome, Stage, TestEnd, TestOutcome};
pub use printed::Printed;
pub use signature::{Signature, Symptom};
/// The programs, constructs, traps and lines that cases and outcomes are made of.
pub use t27_lang;
pub use toolbox::Toolbox;

/// What each reader of t27b's and zig's output makes of `text`. Only our own fuzz target calls it.
#[doc(hidden)]
pub fn read_tool_output(text: &str) -> Vec<Outcome> {
    [engines::read_t27b_output(text), zig::read_output(text)].concat()
}
