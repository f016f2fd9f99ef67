//! Runs t27 modules on several engines, and says where they disagree and whose fault that is.

mod case;
mod class;
mod compare;
mod engine;
mod engines;
mod error;
mod judgement;
mod oracle;
mod outcome;
mod printed;
mod self_check;
mod signature;

pub use case::Case;
pub use class::Class;
pub use engine::{Engine, EngineName, Limits, Role, ToolBuild};
pub use engines::Model;
pub use error::Error;
pub use judgement::{Judgement, Opinion, Verdict};
pub use oracle::Oracle;
pub use outcome::{Blocker, Crash, Outcome, Stage, TestEnd, TestOutcome};
pub use printed::Printed;
pub use signature::{Signature, Symptom};
