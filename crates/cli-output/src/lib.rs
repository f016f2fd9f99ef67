//! What both programs print with. Results go to standard output; notes, logs and progress go to
//! standard error. None of it can steer a terminal or the GitHub Actions runner, whatever a file's
//! name or a tool's message holds, and a closed pipe is no failure.
//!
//! It knows nothing of what is checked.
//!
//! ```
//! use cli_output::{Exit, counted};
//!
//! let code = cli_output::main(|| {
//!     cli_output::line(format!("{} proved", counted(2, "rule")));
//!     Ok::<_, std::io::Error>(Exit::Clean)
//! });
//! assert_eq!(code, std::process::ExitCode::SUCCESS);
//! ```

mod annotation;
mod panics;
mod print;
mod program;
mod progress;
mod text;

pub use annotation::{Level, Place, annotate};
pub use panics::internal_error;
pub use print::{line, lost_output, note, verbatim};
pub use program::{Exit, error, main};
pub use progress::ProgressLine;
pub use text::{counted, inline};
