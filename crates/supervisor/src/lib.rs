//! Starts every child process, and sees that it ends.
//!
//! This crate owns a child's process group, its deadline, its caps on CPU time, memory and
//! output, and its end when this program is interrupted or killed. It also owns the [`Scratch`]
//! folders that children work in, since those must go at the same moments, and the pool of
//! threads that start children side by side.
//!
//! It does not find programs, and does not judge what a child printed or how it exited. Nor is
//! it a sandbox: a descendant that leaves the process group is neither measured nor killed.
//!
//! It needs Linux 5.3 or later. On another host it compiles, and refuses with
//! [`Error::Unsupported`].
//!
//! ```
//! use std::time::Duration;
//! use supervisor::{Exit, Job};
//!
//! supervisor::handle_interrupts()?;
//!
//! let sorted = Job::new("sort").stdin("b\na\n").deadline(Duration::from_secs(60)).run()?;
//! assert_eq!(sorted.exit, Exit::Code(0));
//! assert_eq!(sorted.stdout, b"a\nb\n");
//!
//! let stuck = Job::new("sleep").arg("600").deadline(Duration::from_millis(50)).run()?;
//! assert_eq!(stuck.exit, Exit::TimedOut);
//! # Ok::<(), supervisor::Error>(())
//! ```

mod conversation;
mod error;
mod finished;
mod interrupt;
mod job;
#[cfg(target_os = "linux")]
mod linux;
mod open_watch;
mod scratch;
#[cfg(not(target_os = "linux"))]
mod unsupported;
mod usage;
mod workers;

#[cfg(target_os = "linux")]
use linux as host;
#[cfg(not(target_os = "linux"))]
use unsupported as host;

pub use conversation::{Conversation, Heard};
pub use error::Error;
pub use finished::{Exit, Finished, Stream};
pub use interrupt::{handle_interrupts, interrupted};
pub use job::Job;
pub use open_watch::OpenWatch;
pub use scratch::Scratch;
pub use usage::{ThreadClock, cpu_time, least_visible_peak};
pub use workers::{Worker, run_workers};
