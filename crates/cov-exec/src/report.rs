//! What was run, and how often, for a report.

use std::collections::BTreeMap;

use cov_preflight::{CampaignId, CoverageBudgets, Interpretation, Reader, ToolchainId};
use serde::Serialize;

use crate::{Class, Subject, TargetId};

/// The version of [`ExecutionReport`]'s serialized form.
const VERSION: u32 = 1;

/// What identifies a subject. It holds no path of this machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TargetFacts {
    /// The binary's file name.
    pub name: String,
    /// The binary's hash.
    pub hash: TargetId,
    /// The revision that the campaign declares.
    pub revision: String,
    /// The target triple.
    pub triple: String,
    /// The identity of the toolchain.
    pub toolchain: ToolchainId,
    /// The release of rustc.
    pub rustc: String,
    /// The commit of rustc.
    pub rustc_commit: String,
    /// The major version of LLVM.
    pub llvm_major: u32,
    /// The names of the roots.
    pub roots: Vec<String>,
    /// How many points lie under them.
    pub points: usize,
    /// How many instrumented files lie under none.
    pub files_left_out: usize,
}

/// What has been spent on a subject so far, and what came of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ExecutionReport {
    /// The version of this format.
    pub version: u32,
    /// The identity of the campaign.
    pub campaign: CampaignId,
    /// What its inputs are.
    pub population: String,
    /// What counts as a point.
    pub interpretation: Interpretation,
    /// How profiles were read.
    pub reader: Reader,
    /// Its ceilings.
    pub budgets: CoverageBudgets,
    /// The subject.
    pub target: TargetFacts,
    /// The attempts, with those that were charged to the ledger in batches.
    pub attempts: u64,
    /// The bytes of their candidates.
    pub candidate_bytes: u64,
    /// How many observations fell in each class.
    pub observed: BTreeMap<Class, u64>,
}

impl Subject {
    /// What identifies it.
    pub fn facts(&self) -> TargetFacts {
        let toolchain = self.ready().toolchain();
        TargetFacts {
            name: self.origin().file_name().unwrap_or_default().to_string_lossy().into(),
            hash: self.id(),
            revision: self.ready().campaign().revision().into(),
            triple: toolchain.triple().into(),
            toolchain: toolchain.id(),
            rustc: toolchain.release().into(),
            rustc_commit: toolchain.commit().into(),
            llvm_major: toolchain.llvm_major(),
            roots: self.roots().iter().map(|root| root.name().into()).collect(),
            points: self.all_points().len(),
            files_left_out: self.files_left_out(),
        }
    }

    /// What has been spent on it so far, and what came of it.
    pub fn report(&self) -> ExecutionReport {
        let campaign = self.ready().campaign();
        let spent = self.ledger().spent().clone();
        ExecutionReport {
            version: VERSION,
            campaign: self.ready().campaign_id(),
            population: campaign.population().into(),
            interpretation: campaign.interpretation(),
            reader: campaign.reader(),
            budgets: campaign.budgets(),
            target: self.facts(),
            attempts: spent.attempts,
            candidate_bytes: spent.candidate_bytes,
            observed: spent.observed,
        }
    }
}
