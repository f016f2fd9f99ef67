//! Builds a subject with source coverage, and observes one supervised run of it.
//!
//! This crate owns the [`Build`], the [`Subject`] with its [`Ledger`] of attempts and candidate
//! bytes, the [`Observation`] with its [`Point`]s, the two readers that give those points under
//! the export budget, the [`Backtrace`] of a failure, and the closing audit of a [`CorpusProfile`].
//!
//! It does not choose candidates, keep them, or judge whether a point is new. It is no sandbox: a
//! subject can do all that its user can. [`cov_preflight`] is re-exported, so this is the only
//! dependency that you need.
//!
//! ```
//! use cov_exec::cov_preflight::{CoverageCampaign, Host, preflight_ready};
//! use cov_exec::{Build, Class, DefaultSupervisor, Subject, observe_rustc_profile};
//!
//! // `parser` has code for the input `abc`, and aborts on `abort`.
//! # let package = tempfile::tempdir()?;
//! # let manifest = package.path().join("Cargo.toml");
//! # std::fs::write(&manifest, "[package]\nname = 'parser'\nedition = '2024'\n[workspace]")?;
//! # std::fs::create_dir(package.path().join("src"))?;
//! # std::fs::write(package.path().join("src/main.rs"), r#"fn main() {
//! #     match std::io::read_to_string(std::io::stdin()).as_deref() {
//! #         Ok("abc") => println!("letters"),
//! #         Ok("abort") => std::process::abort(),
//! #         _ => {}
//! #     }
//! # }"#)?;
//! let ready = preflight_ready(&CoverageCampaign::new("any bytes", "v1"), &Host::default())?;
//! let subject = Subject::new(&ready, &Build::bin(manifest, "parser").run(&ready)?)?;
//! let observe = |input| observe_rustc_profile(&subject, &DefaultSupervisor::default(), input);
//!
//! let (plain, special) = (observe(b"")?, observe(b"abc")?);
//! assert!(special.points().unwrap().count_not_in(plain.points().unwrap()) > 0);
//!
//! let aborted = observe(b"abort")?;
//! assert_eq!((aborted.class(), aborted.points()), (Class::Crash, None));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backtrace;
mod binary;
mod blind;
mod build;
mod case;
mod corpus_profile;
mod direct;
mod error;
mod generated;
mod launch;
mod ledger;
#[cfg_attr(not(target_os = "linux"), path = "live/unsupported.rs")]
mod live;
mod llvm;
mod observe;
mod points;
mod provenance;
mod report;
mod roots;
mod stopwatch;
mod subject;
mod supervise;
mod symptoms;
mod trial;
mod tripwire;
mod uncaught;
mod variables;

pub use backtrace::{Backtrace, Frame};
pub use binary::Binary;
pub use blind::BlindSpot;
pub use build::{Build, Sanitizer};
pub use corpus_profile::{Audit, CorpusProfile, FileCoverage, FunctionCoverage};
pub use cov_map::{self, Span};
pub use cov_preflight;
pub use error::Error;
pub use ledger::{Ledger, Reservation};
pub use observe::{Execution, Observation, observe_rustc_profile};
pub use points::{Place, Point, PointSet};
pub use report::{ExecutionReport, TargetFacts};
pub use roots::{Root, SourceFile};
pub use stopwatch::Stopwatch;
pub use subject::{Subject, TargetId};
pub use supervise::{Class, DefaultSupervisor, Ending, Limits, Supervisor};
pub use supervisor::Exit;
pub use symptoms::{Location, Panic, SanitizerReport, Symptoms};
