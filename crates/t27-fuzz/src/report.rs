//! What a run found. It is stored under the key `fuzz` of `latest.json`.
//!
//! A run fills in the counts, the replays and the reductions. The findings, the account and the
//! conclusion are derived from those, last, so that a merge of shards can derive them anew.

mod account;
mod conclusion;
mod counts;
mod findings;
mod kept_out;
mod lab;
mod page;
mod publish;
mod store;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use t27_gen::Profile;
use t27_lang::{Construct, TrapKind};
use t27_oracle::{Class, EngineName, Outcome, Signature, ToolBuild};

pub use account::{Account, Omission, Standing, Work};
pub use counts::{Counts, Ignored, Refusals};
pub(crate) use counts::{add, keep_first};
pub(crate) use findings::{Explanation, Reduction, Working};
pub use findings::{Finding, Unreduced};
pub use kept_out::{KeptOut, KeptOutTrap};
pub(crate) use store::check_replaceable;

use crate::fixture::Status;
use crate::guide::Guidance;
use crate::selection::{CaseId, Origin, Seed, Shard};

/// The file that a run writes in its folder.
pub(crate) const FILE_NAME: &str = "latest.json";

/// Raised when a key is removed or changes its meaning.
pub(crate) const FORMAT: u32 = 1;

/// The result of a run, or of the shards of one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub(crate) format: u32,
    /// What it all comes to.
    pub conclusion: Conclusion,
    /// Why the conclusion is not [`Conclusion::Clean`], one sentence a cause.
    pub reasons: Vec<String>,
    /// What was given, what was checked, and what was left out.
    #[serde(default)]
    pub account: Account,
    /// Whether the run was cut short, or shards of it are missing.
    pub partial: bool,
    /// The error that kept the run from beginning its cases.
    pub failure: Option<String>,
    /// What the cases were drawn from.
    pub seed: Seed,
    /// How the cases came out.
    #[serde(flatten)]
    pub counts: Counts,
    /// The new defects, each once.
    pub findings: Vec<Finding>,
    /// The disagreements that were not traced to any finding.
    pub unreduced: Vec<Unreduced>,
    /// How each fixture of the run's engines did.
    pub fixtures: Vec<Replay>,
    /// The fixtures that were not replayed, by engine, where that is neither built in nor one of
    /// the run's. Its name may be misspelt.
    pub not_replayed: BTreeMap<EngineName, u64>,
    /// The probes that an engine neither passed nor called unsupported.
    pub failed_probes: Vec<FailedProbe>,
    /// Each engine but the model.
    pub engines: BTreeMap<EngineName, EngineSummary>,
    /// The builds of the outside programs.
    pub tools: Vec<ToolBuild>,
    /// Those of the baseline, if there is one.
    pub baseline_tools: Vec<ToolBuild>,
    /// The number of the first case of the whole run.
    pub first: u64,
    /// The number of cases asked of the whole run, unless only its time was bounded.
    pub requested: Option<u64>,
    /// The shards that this report covers.
    pub shards: Vec<Shard>,
    /// The shards that a merge went without.
    pub missing_shards: Vec<Shard>,
    /// The version of the generator.
    pub generator: u32,
    /// What the generator was allowed to make.
    pub profile: SavedProfile,
    /// Whether known triggers were avoided. If not, every disagreement fails the run.
    pub avoid: bool,
    /// Whether traps were compared by their kind alone.
    #[serde(default)]
    pub traps_by_kind: bool,
    /// Whether overflow wrapped, and did not trap.
    #[serde(default)]
    pub overflow_wraps: bool,
    /// What guided each shard. It is empty for a blind run.
    pub guidance: Vec<Guidance>,
    /// The failing cases that were saved, each with its file in the run's folder.
    pub saved: BTreeMap<CaseId, String>,
    /// The time that the run took; for a merge, the longest shard.
    pub seconds: f64,
    /// The shell command that repeats the run.
    pub repeat: String,
    pub(crate) working: Working,
}

/// What a run comes to, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    /// Checked, and nothing new is wrong.
    Clean,
    /// Something new is wrong.
    Findings,
    /// Too little could be checked to say.
    Unchecked,
}

/// One engine's part in a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EngineSummary {
    /// The versions of its tools.
    pub version: String,
    /// The constructs that it calls unsupported, each with its own words. They are left out.
    pub unsupported: BTreeMap<Construct, String>,
    /// Those of them that its baseline build handles.
    pub lost: Vec<Construct>,
    /// How many probes it passed, if the report says.
    #[serde(default)]
    pub passed_probes: Option<u64>,
}

/// The profile of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SavedProfile {
    /// A digest of the content.
    pub id: String,
    /// Its file in the run's folder.
    pub file: String,
    /// The profile itself.
    pub content: Profile,
}

/// A fixture's part in a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replay {
    /// The name of the fixture.
    pub name: String,
    /// Its title.
    pub title: String,
    /// Its class.
    pub class: Class,
    /// Its engine.
    pub engine: EngineName,
    /// Its recorded status.
    pub status: Status,
    /// How the replay compares with the record.
    pub state: ReplayState,
    /// What the engine did this time.
    pub observed: Outcome,
    /// How many candidates its triggers threw out of the generated cases.
    pub removed: u64,
    /// The disagreements that reduced to it.
    pub matched: Vec<Origin>,
    /// The constructs whose probes its triggers match, while it fails.
    #[serde(default)]
    pub probes: Vec<Construct>,
    /// Likewise, the kinds of trap whose plainest program they match.
    #[serde(default)]
    pub traps: Vec<TrapKind>,
}

/// How a replay compares with a fixture's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReplayState {
    /// It is fixed, and passes.
    StaysFixed,
    /// It is open, and fails as recorded.
    StillFails,
    /// It is open, and passes. Its trigger is no longer avoided.
    NowPasses,
    /// It is open, and the engine says that it lacks a construct of the module.
    Unsupported,
    /// It does not do as recorded, but does the same on the baseline.
    Inherited,
    /// It is open, and fails in a new way.
    Changed,
    /// It fails, though it is fixed or passes on the baseline.
    Regressed,
    /// A tool failed.
    Unjudged,
}

/// A probe that an engine failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedProbe {
    /// The construct that it tries.
    pub construct: Construct,
    /// The engine.
    pub engine: EngineName,
    /// What the engine did.
    pub observed: Outcome,
    /// The disagreement, unless a tool failed.
    pub signature: Option<Signature>,
    /// The open fixture whose trigger it has, and which fails in the same way.
    pub known: Option<String>,
    /// Whether the baseline does the same.
    pub inherited: bool,
}

impl FailedProbe {
    /// Its disagreement, if nothing accounts for that.
    pub(crate) fn unexplained(&self) -> Option<&Signature> {
        self.signature.as_ref().filter(|_| self.known.is_none() && !self.inherited)
    }
}
