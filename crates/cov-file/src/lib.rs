//! Another name for the versioned files of [`storage`], for the programs that use them by it.

pub use storage::{FileError, FileFlaw, Format, check_hash, check_size, malformed, unread};
