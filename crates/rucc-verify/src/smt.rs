//! Goals as SMT-LIB text, and a solver's values as an assignment.
//!
//! No name from a rule reaches a solver. Variables are `v0`, `v1`, ... in order of appearance,
//! memory is `mem`, unspecified bits are `u` and a number, and a subterm that is used twice is defined once as `t0`, `t1`, ..., which
//! keeps the text linear in the number of distinct subterms.

mod exact;
mod query;
mod values;
mod writer;

pub(crate) use exact::Exact;
pub(crate) use query::{Query, Tactic};
pub(crate) use values::ValueRequest;
pub(crate) use writer::{Encoding, Writer, encode};
