//! The versioned JSON files of coverage campaigns, and what can be wrong with a file.
//!
//! This crate owns the heading that seed packs, replay files and reports share, and the
//! [`FileError`] that names a file and its flaw. What a file holds is its caller's.
//!
//! ```
//! use std::collections::BTreeMap;
//!
//! use cov_file::Format;
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("scores.json");
//! Format::new("scores", 2, 1024).write(&path, &BTreeMap::from([("best", 7)]))?;
//! let refusal = Format::new("scores", 1, 1024).read::<()>(&path).unwrap_err();
//! assert!(refusal.to_string().ends_with("of version 2, and this release reads version 1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod format;

pub use error::{FileError, FileFlaw, check_hash, check_size, malformed, unread};
pub use format::Format;
