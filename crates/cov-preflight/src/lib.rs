//! Declares a coverage campaign, and qualifies the toolchain that will run it.
//!
//! This crate owns the [`CoverageCampaign`] with its [`CoverageBudgets`] and its TOML form, and
//! the [`ReadyPreflight`] that proves a stable rustc and matching LLVM tools were found for it.
//!
//! It builds and runs no subject, spends no budget, and installs nothing.
//!
//! ```
//! use cov_preflight::{CoverageCampaign, Host, preflight_ready};
//!
//! let text = "population = 'config files'\nrevision = 'v2'\nbudgets.attempts = 500";
//! let campaign = CoverageCampaign::from_toml(text, &[])?;
//! let ready = preflight_ready(&campaign, &Host::default())?;
//! assert_eq!(ready.campaign().budgets().attempts(), 500);
//!
//! let refusal = preflight_ready(&campaign.with_rustc_release("1.60"), &Host::default());
//! assert!(refusal.unwrap_err().to_string().contains("rustup toolchain install 1.60"));
//! # Ok::<(), cov_preflight::Error>(())
//! ```

mod budgets;
mod campaign;
mod error;
mod file;
mod identity;
mod ready;

pub use budgets::{Budget, CoverageBudgets};
pub use campaign::{CoverageCampaign, Delivery, Encoder, Interpretation, Reader};
pub use error::Error;
pub use identity::{CampaignId, ToolchainId};
pub use ready::{Host, ReadyPreflight, Toolchain, preflight_ready};
pub use toolbox;
