//! What a run found. It is stored under the key `fuzz` of `latest.json`.

mod counts;
mod findings;
mod page;
mod publish;
mod store;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use t27_gen::Profile;
use t27_lang::Construct;
use t27_oracle::{Class, EngineName, Outcome, Signature, ToolBuild};

pub use counts::Counts;
pub(crate) use counts::{add, keep_first};
pub(crate) use findings::{Explanation, Reduction, Working};
pub use findings::{Finding, Origin, Unreduced};
pub(crate) use store::check_replaceable;

use crate::fixture::Status;
use crate::guide::Guidance;
use crate::selection::{CaseId, Seed, Shard};

/// The file that a run writes in its folder.
pub(crate) const FILE_NAME: &str = "latest.json";

/// Raised when a key is removed or changes its meaning.
pub(crate) const FORMAT: u32 = 1;

/// More unjudged or starved cases than one in this many mean that the run checked too little to
/// pass.
const CASES_PER_WASTED: u64 = 100;

/// How many triggers are named for starving a run. The report has the rest.
const TRIGGERS_NAMED: usize = 3;

/// The result of a run, or of the shards of one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub(crate) format: u32,
    /// What it all comes to.
    pub conclusion: Conclusion,
    /// Why the conclusion is not [`Conclusion::Clean`], one sentence a cause.
    pub reasons: Vec<String>,
    /// Whether the run was cut short, or shards of it are missing.
    pub partial: bool,
    /// The error that kept the run from beginning its cases.
    #[serde(default)]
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
    #[serde(default)]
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
    /// What guided each shard. It is empty for a blind run.
    #[serde(default)]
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

impl Report {
    /// Works out all that follows from the counts and the reductions. A run and a merge both end
    /// here, which is why they agree.
    pub(crate) fn conclude(&mut self, folder: &Path) {
        self.gather_findings();
        self.repeat = self.repeat_command(folder);
        let (unchecked, wrong) = (self.why_unchecked(), self.why_wrong());
        self.conclusion = match (unchecked.is_empty(), wrong.is_empty()) {
            (false, _) => Conclusion::Unchecked,
            (true, false) => Conclusion::Findings,
            (true, true) => Conclusion::Clean,
        };
        self.reasons = [unchecked, wrong].concat();
    }

    fn why_unchecked(&self) -> Vec<String> {
        let Counts { cases, unjudged, .. } = self.counts;
        let probes = self.failed_probes.iter().filter(|probe| probe.signature.is_none());
        let missing = self.missing_shards.len();
        let cut_short = self.partial && missing == 0;
        let too_many = unjudged.saturating_mul(CASES_PER_WASTED) > cases;
        let reasons = [
            match &self.failure {
                Some(cause) => Some(format!("the run could not begin: {cause}")),
                None => cut_short.then(|| "the run was cut short".to_owned()),
            },
            counted(missing, "shard", "missing"),
            too_many.then(|| format!("{unjudged} of {cases} cases unjudged, more than 1%")),
            self.why_starved(),
            counted(self.replays(ReplayState::Unjudged), "fixture", "unjudged"),
            counted(probes.count(), "probe", "unjudged"),
        ];
        reasons.into_iter().flatten().collect()
    }

    fn why_starved(&self) -> Option<String> {
        let Counts { cases, starved, starved_by, .. } = &self.counts;
        if starved.saturating_mul(CASES_PER_WASTED) <= *cases {
            return None;
        }
        let mut triggers: Vec<_> = starved_by.iter().collect();
        triggers.sort_by_key(|(_, removed)| std::cmp::Reverse(**removed));
        let named = triggers.iter().take(TRIGGERS_NAMED).map(|(name, n)| format!("{name} ({n})"));
        let cause = match named.collect::<Vec<_>>().join(", ") {
            named if named.is_empty() => "the profile leaves out too many constructs".to_owned(),
            named => format!("the triggers that removed the most are those of {named}"),
        };
        Some(format!("{starved} of {cases} cases only return a constant, more than 1%: {cause}"))
    }

    fn why_wrong(&self) -> Vec<String> {
        let unreduced: u64 = self.unreduced.iter().map(|group| group.count).sum();
        let lost = self.engines.values().map(|engine| engine.lost.len()).sum();
        let known = self.fixtures.iter().map(|replay| replay.matched.len()).sum();
        let reasons = [
            counted(self.findings.len(), "finding", "new"),
            counted(unreduced as usize, "disagreement", "left unreduced"),
            counted(self.replays(ReplayState::Regressed), "fixture", "failing again"),
            counted(self.replays(ReplayState::Changed), "fixture", "failing in a new way"),
            counted(lost, "construct", "supported by the baseline alone"),
            counted(known, "disagreement", "known, with avoidance off").filter(|_| !self.avoid),
        ];
        reasons.into_iter().flatten().collect()
    }

    fn replays(&self, state: ReplayState) -> usize {
        self.fixtures.iter().filter(|replay| replay.state == state).count()
    }

    /// A run that its time bounded is repeated by the number of cases that it reached.
    pub(crate) fn repeat_command(&self, folder: &Path) -> String {
        let mut command = self.working.command.clone();
        let mut flag = |name: &str, value: String| command += &format!(" {name} {value}");
        flag("--seed", self.seed.to_string());
        if let Some(cases) = self.working.reached.or(self.requested) {
            flag("--cases", cases.to_string());
        }
        if self.first != 0 {
            flag("--first", self.first.to_string());
        }
        if let ([shard], []) = (&self.shards[..], &self.missing_shards[..])
            && *shard != Shard::WHOLE
        {
            flag("--shard", shard.to_string());
        }
        if !self.working.placeholder_profile {
            let is_like_flag = folder.as_os_str().as_encoded_bytes().starts_with(b"-");
            let folder = Path::new(if is_like_flag { "." } else { "" }).join(folder);
            flag("--profile", storage::shell_word(folder.join(&self.profile.file)));
        }
        if !self.avoid {
            command += " --no-avoid";
        }
        command
    }
}

/// `2 fixtures failing again`, unless there are none.
fn counted(count: usize, noun: &str, state: &str) -> Option<String> {
    let plural = if count == 1 { "" } else { "s" };
    (count > 0).then(|| match state {
        "new" => format!("{count} new {noun}{plural}"),
        _ => format!("{count} {noun}{plural} {state}"),
    })
}
