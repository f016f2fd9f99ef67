//! What the targets share: a file for the readers that want one, and the checks that fit them all.

mod file;
mod rules;
mod text;

pub use file::as_file;
pub use rules::exercise;
pub use text::read_every_way;
