//! Reads a file within a limit, replaces one in a single step, and locks one against other runs.
//! It also quotes a file's name for a shell.
//!
//! It owns the check of a stored file's version, the heading of a JSON [`Format`], and the
//! [`FileError`] that names such a file and its flaw. What a file holds is its caller's. Its other
//! errors are [`std::io::Error`]s that give the cause, and the caller adds the file's name.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("new/notes.txt");
//! storage::write(&path, "\u{feff}saved\r\non Windows")?;
//! assert_eq!(storage::read_text(&path, 100)?, "saved\non Windows\n");
//! assert!(storage::read_text(&path, 10).is_err());
//! # Ok::<(), std::io::Error>(())
//! ```

mod flaw;
mod format;
mod lock;
mod read;
mod shell;
mod version;
mod write;

pub use flaw::{FileError, FileFlaw, check_hash, check_size, malformed, unread};
pub use format::Format;
pub use lock::Lock;
pub use read::{clean, read, read_text};
pub use shell::shell_word;
pub use version::{OtherVersion, check_version};
pub use write::{check_writable, is_unfinished, write, write_executable, write_unsynced};
