//! Builds a cargo-fuzz target against the scout, and drives the scout.
//!
//! This crate owns what is particular to cargo-fuzz: finding a [`Project`], building its targets
//! on stable Rust without touching its files, and starting one with [`init`]. It owns the host's
//! end of a [`Scout`], and the harvest of [`literals`].
//!
//! A scout only proposes. Confirming a proposal in a fresh process, admitting it, and judging a
//! suspect are the caller's, as are the corpus folder and the campaign's ledger.
//!
//! ```
//! use cov_cargo::{Allowance, BuildOptions, Plan, Project, Scout, Settings};
//! use cov_exec::{Class, DefaultSupervisor, Subject, observe_rustc_profile};
//! use cov_preflight::{CoverageCampaign, preflight_ready};
//!
//! # let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/subjects/planted");
//! let project = Project::find(folder.as_ref())?;
//! let ready = preflight_ready(&CoverageCampaign::new("any bytes", "v1"), &project.host())?;
//! let built = project.build("magic_string", &BuildOptions::new(), &ready)?;
//! let subject = Subject::new(&ready, built.binary())?;
//!
//! let mut scout = Scout::start(&Plan::new(&subject), Settings::new(1))?;
//! let suspect = loop {
//!     if let [first, ..] = scout.search(Allowance::new(100_000))?.suspects() {
//!         break first.input().to_vec();
//!     }
//! };
//! let confirmed = observe_rustc_profile(&subject, &DefaultSupervisor::default(), &suspect)?;
//! assert_eq!(confirmed.class(), Class::Failure);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod build;
mod error;
mod hidden_panics;
mod init;
mod literals;
mod macro_files;
mod marks;
mod one_input;
mod package;
mod plan;
mod project;
mod rewritten;
mod scout;
mod sources;
mod stretches;
mod toolchain;
mod unbuilt;
mod unsafe_code;
#[expect(dead_code, reason = "the rest is the scout's end")]
#[path = "../../cov-scout/src/wire.rs"]
mod wire;

pub use build::{BuildOptions, Built};
pub use error::Error;
pub use init::{init, init_at};
pub use literals::literals;
pub use one_input::{
    brief_input, debug_input, has_called_exit, has_exited, has_panicked, is_note_of_panic,
    is_rejected, may_have_unwound_with, past_panics,
};
pub use package::unused_patches;
pub use plan::Plan;
pub use project::Project;
pub use rewritten::rewritten_functions;
pub use scout::{Allowance, Report, Scout, Settings, Suspect};
pub use toolchain::{host_for, target_dir_at};
pub use unbuilt::Unbuilt;
pub use unsafe_code::{
    generated_unsafe, reached_fork, reached_try_reserve, reached_unread, reached_unsafe,
};
