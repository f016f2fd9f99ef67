//! The engines, one a file.

mod model;
mod reference;
mod t27b;

pub use model::Model;
pub(crate) use model::Prediction;
pub use reference::Reference;
pub use t27b::T27b;
