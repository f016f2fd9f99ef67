//! Failure fingerprints, reduction and replay.
//!
//! This crate decides when two failures are the same ([`Fingerprint`] and [`Callers`]), makes a
//! failing input smaller while it fails the same way, and keeps the result in a file ([`Replay`]) that reproduces
//! it or says what has changed. Coverage-earned bytes enter by [`compose_reduce_replay`], and a
//! crash by [`reduce_failure`].
//!
//! It reads no coverage, adds nothing to a corpus, and does not decide where findings are kept.
//!
//! ```
//! use cov_exec::{DefaultSupervisor, Execution, Subject};
//! use cov_replay::{Error, Fingerprint, ProbeAnswer, ReductionBudget, ReductionProbeBinding};
//!
//! fn keep(crash: &Execution, subject: &Subject) -> Result<(), Error> {
//!     let supervisor = DefaultSupervisor::default();
//!     let mut binding = ReductionProbeBinding::of_target(subject, &supervisor);
//!     let replay = cov_replay::reduce_failure(crash, &mut binding, ReductionBudget::default())?;
//!     replay.save(format!("{}.replay.json", replay.fingerprint().id()))
//! }
//!
//! let mut is_text = ReductionProbeBinding::new("text", "v1", |input| match str::from_utf8(input) {
//!     Ok(_) => Ok(ProbeAnswer::Pass),
//!     Err(_) => Ok(ProbeAnswer::Fail(Fingerprint::property("is UTF-8"))),
//! });
//! assert_eq!(is_text.qualify(b"\xff")?.to_string(), "property: is UTF-8");
//! # Ok::<(), Error>(())
//! ```

mod callers;
mod error;
mod fingerprint;
mod message;
mod probe;
mod reduce;
mod replay;
mod report;
mod shrink;
mod site;

pub use callers::Callers;
pub use error::{Error, ProbeError};
pub use fingerprint::{FailureKind, Fingerprint, has_panic};
pub use probe::{ProbeAnswer, ReductionProbeBinding};
pub use reduce::{Reduction, ReductionBudget, ReductionEnd, compose_reduce_replay, reduce_failure};
pub use replay::{Limit, Replay};
pub use report::{Change, ChangeKind, ReplayReport, ReplayVerdict};
