//! The three checkers behind one crate.
//!
//! This crate owns names, and no logic. Coverage-guided fuzzing is in [`fuzz`], [`corpus`],
//! [`generate`] and [`report`]. The t27 checker and the rule verifier are in `t27` and `rules`,
//! behind default features of those names.
//!
//! The example `rustc_coverage` goes from a campaign to a replay. It starts like this:
//!
//! ```
//! use macroonz::fuzz::{CoverageBudgets, CoverageCampaign, Host, preflight_ready};
//!
//! let budgets = CoverageBudgets::default().with_attempts(1_000);
//! let campaign = CoverageCampaign::new("any bytes", "v1").with_budgets(budgets);
//! let ready = preflight_ready(&campaign, &Host::default())?;
//! assert_eq!(ready.campaign_id(), campaign.id());
//! # Ok::<(), macroonz::fuzz::PreflightError>(())
//! ```

pub use supervisor::{Error as SupervisorError, handle_interrupts, interrupted};
pub use toolbox;

/// The road from a campaign, through observation and novelty, to a reduced failure.
pub mod fuzz {
    pub use cov_corpus::{
        Admission, CoverageCorpus, Error as CorpusError, InterestingBytes, neighboring_inputs,
    };
    pub use cov_exec::cov_map;
    pub use cov_exec::{
        Binary, Build, Class, DefaultSupervisor, Ending, Error as ExecError, Execution, Exit,
        Ledger, Limits, Location, Observation, Panic, Place, Point, PointSet, Root,
        SanitizerReport, SourceFile, Span, Subject, Supervisor, Symptoms, TargetId,
        observe_rustc_profile,
    };
    pub use cov_preflight::{
        Budget, CampaignId, CoverageBudgets, CoverageCampaign, Delivery, Encoder,
        Error as PreflightError, Host, Interpretation, Reader, ReadyPreflight, Toolchain,
        ToolchainId, preflight_ready,
    };
    pub use cov_replay::{
        Error as ReplayError, FailureKind, Fingerprint, ProbeAnswer, ProbeError, ReductionBudget,
        ReductionProbeBinding, compose_reduce_replay, has_panic, reduce_failure,
    };
    pub use lcov::{self, LcovError, Tracefile, read_lcov};
}

/// The inputs that are kept, and the seed packs that carry them to a later campaign.
pub mod corpus {
    pub use cov_corpus::{
        Admission, CoverageCorpus, EncoderChange, EncoderVersion, Error as CorpusError, FileError,
        FileFlaw, InterestingBytes, Minimizer, SeedPack, WarmStart,
    };
}

/// Inputs to try.
pub mod generate {
    pub use cov_corpus::{Dictionary, GeneratedStream, Neighbors, neighboring_inputs};
}

/// What a campaign ran, what it reached, and how its failures replay.
pub mod report {
    pub use cov_exec::{
        Audit, CorpusProfile, ExecutionReport, FileCoverage, FunctionCoverage, TargetFacts,
    };
    pub use cov_replay::{
        Change, ChangeKind, FailureKind, Fingerprint, Reduction, ReductionEnd, Replay,
        ReplayReport, ReplayVerdict,
    };
}

/// Differential testing of the t27 compiler.
#[cfg(feature = "t27")]
pub mod t27 {
    pub use {
        t27_fuzz as fuzz, t27_gen as generate, t27_guided as guided, t27_lang as lang,
        t27_oracle as oracle,
    };
}

/// Proofs of rewrite and lowering rules.
#[cfg(feature = "rules")]
pub mod rules {
    pub use rucc_verify::*;
}
