//! The engines, one a file.

mod gen_c;
mod gen_rust;
mod model;
mod own;
mod reference;
mod t27b;

pub use gen_c::GenC;
pub use gen_rust::GenRust;
pub use model::Model;
pub(crate) use model::Prediction;
pub use own::OwnEngine;
pub use reference::Reference;
pub use t27b::T27b;
pub(crate) use t27b::read_output as read_t27b_output;
