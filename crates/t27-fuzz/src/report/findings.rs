//! From reduced disagreements to one finding a defect.
//!
//! The disagreements of one signature are taken smallest first, until a quota of them has turned
//! out to be new. A shard sees fewer of them and so gets further down that order than the whole
//! run would. Applying the quota once more, to what all shards reduced, gives the run's findings.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use t27_gen::{Example, Trigger};
use t27_oracle::{Class, Emitted, EngineName, Judgement, Signature};

use super::{Omission, Report, add};
use crate::error::Result;
use crate::fixture::Fixture;
use crate::reduce::TriggerTest;
use crate::selection::Origin;

/// A defect that no fixture records, reduced and then confirmed in a run of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The same in every run that reduces a case to this shape.
    pub id: String,
    /// The name of its fixture.
    pub name: String,
    /// The defect, in one line.
    pub title: String,
    /// The class of the disagreement.
    pub class: Class,
    /// The engine that has the defect.
    pub engine: EngineName,
    /// Whether the reducer finished. If not, the module may be larger than need be.
    pub minimal: bool,
    /// The disagreements that reduced to it.
    pub origins: Vec<Origin>,
    /// The reduced module.
    pub source: String,
    /// Every engine's outcome on that.
    pub judgement: Judgement,
    /// The guess at its trigger, and how that was tested. There is none if time cut it short.
    #[serde(default)]
    pub trigger_test: Option<TriggerTest>,
    /// The code that its engine made of the module.
    #[serde(default)]
    pub emitted: Option<Emitted>,
    /// The titles of the other reduced modules that have its trigger, and so are taken for it.
    #[serde(default)]
    pub also: Vec<String>,
    /// The header of its fixture.
    pub header: String,
    /// Its fixture, in the run's folder.
    pub file: String,
    /// Its Markdown text, in the run's folder.
    pub markdown_file: String,
}

/// The disagreements of one signature that were not traced to any finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unreduced {
    /// What they have in common.
    pub signature: Signature,
    /// How many there are.
    pub count: u64,
    /// Those of them that did not happen again when they were tried again.
    pub unconfirmed: Vec<Origin>,
}

/// What a merge needs of a shard, and no reader does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Working {
    /// The start of the command that repeats the run.
    pub(crate) command: String,
    /// How far past `first` the run got, where its time ended it.
    pub(crate) reached: Option<u64>,
    /// Whether the run ended before it had a profile, so that the report's only fills the place.
    pub(crate) placeholder_profile: bool,
    pub(crate) per_signature: usize,
    pub(crate) max_saved: usize,
    /// How many cases had each signature, inherited ones aside.
    pub(crate) suspects: Vec<(Signature, u64)>,
    pub(crate) reductions: Vec<Reduction>,
    /// Those of the account that follow from nothing else in the report.
    #[serde(default)]
    pub(crate) omissions: Vec<Omission>,
    #[serde(default)]
    pub(crate) t27b_check: bool,
    /// The timeout of a test and the model's fuel, in words, and a digest of each engine's description.
    #[serde(default)]
    pub(crate) limits: String,
    /// A digest of the text of the fixtures that were replayed.
    #[serde(default)]
    pub(crate) fixture_texts: String,
}

/// What came of reducing one disagreement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reduction {
    pub(crate) signature: Signature,
    /// The bytes of the module before it was reduced.
    pub(crate) size: usize,
    pub(crate) origin: Origin,
    pub(crate) explanation: Explanation,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Explanation {
    /// It is the open fixture of this name.
    Known(String),
    /// The baseline does the same with the reduced module.
    Inherited,
    /// It did not happen again.
    Unconfirmed,
    New(Box<Finding>),
}

impl Explanation {
    /// Whether it fails the run, and so counts toward its signature's quota. One that does not
    /// must never be the reason why others are left unreduced.
    pub(crate) fn fails(&self, avoid: bool) -> bool {
        match self {
            Self::Known(_) => !avoid,
            Self::Inherited => false,
            Self::Unconfirmed | Self::New(_) => true,
        }
    }
}

impl Finding {
    /// The finding as a fixture.
    pub fn fixture(&self) -> Result<Fixture> {
        let name = format!("{}.t27", self.name);
        Fixture::parse(Path::new(&name), &format!("{}{}", self.header, self.source))
    }
}

/// Joins the findings of one engine and class whose modules have the same trigger. One defect often
/// gives several messages, and reduces to several shapes.
fn one_per_defect(findings: Vec<Finding>) -> Vec<Finding> {
    // A damaged one is refused where it is published.
    let with_fixture = |finding: Finding| {
        let fixture = finding.fixture().ok();
        let example = fixture.as_ref().map(|fixture| Example::of(fixture.program()));
        (finding, fixture.map(|it| it.triggers().to_vec()).unwrap_or_default(), example)
    };
    let mut left: Vec<_> = findings.into_iter().map(with_fixture).collect();
    let covers =
        |own: &Finding, triggers: &[Trigger], other: &Finding, module: &Option<Example>| {
            (&own.engine, own.class) == (&other.engine, other.class)
                && module.as_ref().is_some_and(|module| triggers.iter().any(|it| module.has(it)))
        };
    let mut joined = Vec::new();
    // The one whose trigger explains the most stands for them; of equals, the smallest.
    while let Some(widest) = (0..left.len()).min_by_key(|at| {
        let (own, triggers, _) = &left[*at];
        let covered = left.iter().filter(|(other, _, module)| covers(own, triggers, other, module));
        (Reverse(covered.count()), own.source.len())
    }) {
        let (mut own, triggers, _) = left.remove(widest);
        let same = left.extract_if(.., |(other, _, module)| covers(&own, &triggers, other, module));
        for (other, ..) in same.collect::<Vec<_>>() {
            own.origins.extend(other.origins);
            own.also.push(other.title);
        }
        joined.push(own);
    }
    joined
}

impl Report {
    /// Fills `findings`, `unreduced`, and the fixtures' `matched`.
    pub(super) fn gather_findings(&mut self) {
        self.counts.seeds.sort_unstable();
        self.apply_quota();
        self.fixtures.iter_mut().for_each(|replay| replay.matched.clear());

        let mut left: BTreeMap<_, _> = self.working.suspects.iter().cloned().collect();
        let probes = self.failed_probes.iter().filter_map(|probe| probe.unexplained());
        add(&mut left, probes.map(|signature| (signature.clone(), 1)));
        let mut unconfirmed: BTreeMap<&Signature, Vec<Origin>> = BTreeMap::new();
        let mut findings: BTreeMap<&str, Finding> = BTreeMap::new();
        let mut shown = BTreeSet::new();
        // One that was cut short is better than nothing, and a likely duplicate of anything else.
        let mut reductions: Vec<_> = self.working.reductions.iter().collect();
        reductions.sort_by_key(|r| matches!(&r.explanation, Explanation::New(new) if !new.minimal));
        for Reduction { signature, origin, explanation, .. } in reductions {
            match explanation {
                Explanation::Inherited => {}
                Explanation::Unconfirmed => {
                    unconfirmed.entry(signature).or_default().push(*origin);
                    continue;
                }
                Explanation::Known(name) => {
                    let replays = self.fixtures.iter_mut().filter(|replay| replay.name == *name);
                    replays.for_each(|replay| replay.matched.push(*origin));
                }
                Explanation::New(new) => {
                    // It stays in `left`, and so counts as unreduced.
                    if !shown.insert(signature) && !new.minimal {
                        continue;
                    }
                    let finding = findings.entry(&new.id).or_insert(*new.clone());
                    let mut origins = std::mem::take(&mut finding.origins);
                    if new.source.len() < finding.source.len() {
                        finding.clone_from(new);
                    }
                    origins.push(*origin);
                    finding.origins = origins;
                }
            }
            left.entry(signature.clone()).and_modify(|count| *count = count.saturating_sub(1));
        }
        self.findings = one_per_defect(findings.into_values().collect());
        self.findings.sort_by_cached_key(|finding| (finding.class, finding.name.clone()));
        let unreduced = |(signature, count): (Signature, u64)| {
            let unconfirmed = unconfirmed.remove(&signature).unwrap_or_default();
            Unreduced { signature, count, unconfirmed }
        };
        self.unreduced = left.into_iter().filter(|group| group.1 > 0).map(unreduced).collect();
        self.unreduced.sort_by_key(|group| Reverse(group.count));
    }

    fn apply_quota(&mut self) {
        let Working { reductions, per_signature, .. } = &mut self.working;
        let place =
            |reduction: &Reduction| (reduction.signature.clone(), reduction.size, reduction.origin);
        // Every shard reduces the same probes. If they differ on one, that which fails stands.
        reductions.sort_by_cached_key(|it| (place(it), !it.explanation.fails(self.avoid)));
        reductions.dedup_by_key(|reduction| place(reduction));
        let mut failing: BTreeMap<Signature, usize> = BTreeMap::new();
        reductions.retain(|reduction| {
            let before = failing.entry(reduction.signature.clone()).or_default();
            let within = before < per_signature;
            *before += usize::from(reduction.explanation.fails(self.avoid));
            within
        });
    }
}
