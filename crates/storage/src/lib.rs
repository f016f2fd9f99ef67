//! Reads a file within a limit, replaces one in a single step, and locks one against other runs.
//! It also quotes a file's name for a shell.
//!
//! It knows no format. Its errors are [`std::io::Error`]s that give the cause, and the caller adds
//! the file's name and what it is for.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("new/notes.txt");
//! storage::write(&path, "\u{feff}saved\r\non Windows")?;
//! assert_eq!(storage::read_text(&path, 100)?, "saved\non Windows\n");
//! assert!(storage::read_text(&path, 10).is_err());
//! # Ok::<(), std::io::Error>(())
//! ```

mod lock;
mod read;
mod shell;
mod write;

pub use lock::Lock;
pub use read::{clean, read, read_text};
pub use shell::shell_word;
pub use write::{check_writable, is_unfinished, write, write_executable, write_unsynced};
