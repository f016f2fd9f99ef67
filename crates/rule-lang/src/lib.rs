//! Reads, expands, sorts and evaluates rules and models.
#![allow(dead_code)]

mod bits;
mod error;
mod eval;
mod float;
pub mod limits;
mod op;
mod sort;
mod source;
mod terms;
mod value;

pub use bits::Bits;
pub use error::{Diagnostic, Error};
pub use eval::{Evaluation, evaluate};
pub use float::Float;
pub use op::{Op, SortError};
pub use sort::{Format, Sort};
pub use source::Span;
pub use terms::{TermId, Terms, Variable};
pub use value::{Memory, Value};
