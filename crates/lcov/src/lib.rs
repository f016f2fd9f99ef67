//! Reads LCOV tracefiles, as llvm-cov, geninfo, gcovr, grcov and Bazel write them.
//!
//! It owns the format: which lines and branches a tracefile says were executed. Function,
//! condition and total records are checked and dropped; totals are often wrong. It opens no
//! file and does not interpret paths.
//!
//! ```
//! let text = "SF:src/lib.rs\nDA:1,3\nDA:2,0\nBRDA:1,0,0,2\nend_of_record\n";
//! let tracefile = lcov::read_lcov(text.as_bytes(), 1024)?;
//! let (path, file) = tracefile.files().next().unwrap();
//! assert_eq!(path, "src/lib.rs");
//! assert_eq!(file.executed_lines().collect::<Vec<_>>(), [1]);
//! assert_eq!(file.executed_branches().count(), 1);
//! assert!(!tracefile.is_cut_short());
//! # Ok::<(), lcov::LcovError>(())
//! ```

mod error;
mod read;
mod record;
mod tracefile;

pub use error::LcovError;
pub use read::{MAX_LINE_BYTES, read_lcov};
pub use tracefile::{Branch, SourceFile, Tracefile};
