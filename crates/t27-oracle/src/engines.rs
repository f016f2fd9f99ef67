//! The engines, one a file.

mod model;

pub use model::Model;
pub(crate) use model::Prediction;
