//! What a run was given, what each engine did with it, and what was left out.
//!
//! Each thing that went unchecked becomes an [`Omission`], whose standing says what it does to the
//! conclusion. The thresholds for that are all here, so that no run passes by having looked at too
//! little.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use t27_oracle::{Class, EngineName};

use super::{Explanation, Ignored, KeptOut, KeptOutTrap, ReplayState, Report};
use crate::text::{counted, first_few};

/// More unjudged or starved cases than one in this many mean that the run checked too little to
/// pass.
const CASES_PER_WASTED: u64 = 100;

/// How many triggers are named for starving a run. The report has the rest.
const TRIGGERS_NAMED: usize = 3;

/// The work of a run. Its conclusion follows from this and from what disagreed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Account {
    /// The cases asked of the report's shards, unless only their time was bounded.
    pub asked: Option<u64>,
    /// What each engine did.
    pub engines: BTreeMap<EngineName, Work>,
    /// All that was given and not checked.
    pub left_out: Vec<Omission>,
    /// The constructs and the shapes that fixtures keep out of the cases, the greatest losses first.
    pub kept_out: Vec<KeptOut>,
    /// The kinds of trap that fixtures keep out of the cases.
    pub kept_out_traps: Vec<KeptOutTrap>,
    /// The deaths of a compiler that no case's outcome need show. Each fails the run.
    pub crashes: BTreeSet<String>,
    /// What else a user should know. None of it cost a case its verdict.
    pub warnings: BTreeSet<String>,
}

/// One engine's part of an [`Account`]. `given` is the sum of the next four.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Work {
    /// The cases that were meant for it.
    pub given: u64,
    /// Those that it ran to a value or a trap, and that were judged.
    pub ran: u64,
    /// Those that it refused, or called unsupported.
    pub refused: u64,
    /// Those in which a test crashed, hung or was dropped.
    pub aborted: u64,
    /// Those on which a tool failed.
    pub unjudged: u64,
    /// Those on which it agreed with the model.
    pub agreed: u64,
    /// The fixtures that it replayed to a verdict.
    pub fixtures: u64,
}

/// Something that was given and not checked. It displays as one sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Omission {
    /// What it is, and why it was left out.
    pub what: String,
    /// What that does to the conclusion.
    pub standing: Standing,
}

/// What an [`Omission`] does to a run's conclusion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Standing {
    /// Nothing: the user asked for it.
    Chosen,
    /// Nothing: it is for a built-in engine that the user did not ask for.
    OtherEngine,
    /// Nothing: the manual allows this much.
    Allowed,
    /// The run cannot pass. Where it has a finding, that is its conclusion.
    NoPass,
    /// The run is unchecked, whatever it found.
    Unchecked,
}

impl Omission {
    pub(crate) fn new(standing: Standing, what: impl Into<String>) -> Self {
        Self { what: what.into(), standing }
    }
}

impl Report {
    /// Fills the parts of the account that follow from the rest of the report.
    pub(super) fn take_account(&mut self) {
        let of_shards = |cases| {
            let counts = self.shards.iter().map(|shard| shard.count_of(self.first, cases));
            counts.fold(0, u64::saturating_add)
        };
        self.account.asked = self.requested.map(of_shards);
        self.account.engines =
            self.engines.keys().map(|name| (name.clone(), self.work_of(name))).collect();
        let mut left_out = Vec::new();
        self.account_for_run(&mut left_out);
        self.account_for_cases(&mut left_out);
        self.account_for_survey(&mut left_out);
        for (name, work) in &self.account.engines {
            self.account_for_engine(name, work, &mut left_out);
        }
        left_out.extend(self.working.omissions.iter().cloned());
        self.account.left_out = left_out;
        self.account.kept_out = self.kept_out();
        self.account.kept_out_traps = self.kept_out_traps();
    }

    fn work_of(&self, name: &EngineName) -> Work {
        let cases = |wanted: fn(Class) -> bool| {
            let verdicts = self.counts.verdicts.get(name).into_iter().flatten();
            let counts = verdicts.filter(|(class, _)| wanted(**class)).map(|(_, count)| *count);
            counts.fold(0, u64::saturating_add)
        };
        let (given, refused) = (cases(|_| true), cases(Class::is_rejection));
        let unjudged = cases(|class| class == Class::Unjudged);
        let aborted = self.counts.aborted.get(name).copied().unwrap_or(0);
        let replays = self.fixtures.iter().filter(|replay| {
            replay.engine == *name
                && !matches!(replay.state, ReplayState::Unjudged | ReplayState::Unsupported)
        });
        Work {
            given,
            ran: [refused, aborted, unjudged].into_iter().fold(given, u64::saturating_sub),
            refused,
            aborted,
            unjudged,
            agreed: cases(|class| class == Class::Agree),
            fixtures: replays.count() as u64,
        }
    }

    fn account_for_run(&self, left_out: &mut Vec<Omission>) {
        let mut add = |standing, what: String| left_out.push(Omission::new(standing, what));
        let (cases, missing) = (self.counts.cases, self.missing_shards.len() as u64);
        match &self.failure {
            Some(cause) => add(Standing::Unchecked, format!("the run could not begin: {cause}")),
            None if self.partial && missing == 0 => {
                add(Standing::Unchecked, "the run was cut short".to_owned());
            }
            None => {}
        }
        if missing > 0 {
            add(Standing::Unchecked, format!("{} missing", counted(missing, "shard")));
        }
        match self.account.asked {
            _ if self.partial => {}
            Some(0) => add(Standing::Chosen, "all cases: none was asked for".to_owned()),
            _ if cases == 0 => add(Standing::Unchecked, "no case was run".to_owned()),
            // Nothing but its time ends a run early and leaves it whole.
            Some(asked) if cases < asked => {
                let what = format!("{} of {asked} cases: the time was up", asked - cases);
                add(Standing::Chosen, what);
            }
            _ => {}
        }
        if self.traps_by_kind {
            add(Standing::Chosen, "the lines of traps".to_owned());
        }
        if self.engines.is_empty() && !self.partial {
            add(Standing::Unchecked, "no engine was run".to_owned());
        }
    }

    fn account_for_cases(&self, left_out: &mut Vec<Omission>) {
        let (cases, unjudged, starved) =
            (self.counts.cases, self.counts.unjudged, self.counts.starved);
        if is_too_many(unjudged, cases) {
            let what = format!("{unjudged} of {cases} cases unjudged, more than 1%");
            left_out.push(Omission::new(Standing::Unchecked, what));
        }
        if let Ignored { cases, known: known @ 1.. } = self.counts.all_ignored() {
            let what =
                format!("{known} of {cases} cases that ignore a trigger: they fail as before");
            left_out.push(Omission::new(Standing::Allowed, what));
        }
        let reductions = self.working.reductions.iter();
        let inherited = reductions.filter(|it| matches!(it.explanation, Explanation::Inherited));
        if let count @ 1.. = inherited.count() as u64 {
            let count = counted(count, "disagreement");
            let what = format!("{count} that the earlier build has too, once reduced");
            left_out.push(Omission::new(Standing::Allowed, what));
        }
        let what = format!("{starved} of {cases} cases only return a constant");
        if is_too_many(starved, cases) {
            let what = format!("{what}, more than 1%: {}", self.why_starved());
            left_out.push(Omission::new(Standing::Unchecked, what));
        } else if starved > 0 {
            left_out.push(Omission::new(Standing::Allowed, what));
        }
    }

    fn why_starved(&self) -> String {
        let mut triggers: Vec<_> = self.counts.starved_by.iter().collect();
        triggers.sort_by_key(|(_, removed)| std::cmp::Reverse(**removed));
        let named = triggers.iter().take(TRIGGERS_NAMED).map(|(name, n)| format!("{name} ({n})"));
        match named.collect::<Vec<_>>().join(", ") {
            named if named.is_empty() => "the profile leaves out too many constructs".to_owned(),
            named => format!("the triggers that removed the most are those of {named}"),
        }
    }

    fn account_for_survey(&self, left_out: &mut Vec<Omission>) {
        let probes = self.failed_probes.iter().filter(|probe| probe.signature.is_none()).count();
        for (count, noun, state, standing) in [
            (self.replays(ReplayState::Unjudged), "fixture", "unjudged", Standing::Unchecked),
            (probes as u64, "probe", "unjudged", Standing::Unchecked),
            (self.replays(ReplayState::Unsupported), "fixture", "unsupported", Standing::Allowed),
        ] {
            let what = format!("{} {state}", counted(count, noun));
            left_out.extend((count > 0).then(|| Omission::new(standing, what)));
        }
        for (engine, count) in &self.not_replayed {
            let what = format!("{} of the unknown engine `{engine}`", counted(*count, "fixture"));
            left_out.push(Omission::new(Standing::Allowed, what));
        }
    }

    /// Each engine has to earn its own pass: neither a baseline that fails alike nor the work of
    /// the other engines stands in for it.
    fn account_for_engine(&self, name: &EngineName, work: &Work, left_out: &mut Vec<Omission>) {
        let mut add = |standing, what: String| left_out.push(Omission::new(standing, what));
        let Work { given, ran, refused, aborted, unjudged, agreed, .. } = *work;
        let summary = &self.engines[name];
        if !summary.unsupported.is_empty() {
            let count = counted(summary.unsupported.len() as u64, "construct");
            let names = first_few(summary.unsupported.keys());
            add(Standing::Allowed, format!("{count} that `{name}` calls unsupported: {names}"));
        }
        let failed = self.failed_probes.iter().filter(|probe| probe.engine == *name).count() as u64;
        if let Some(passed) = summary.passed_probes.filter(|passed| *passed <= failed) {
            let tried = passed.saturating_add(failed);
            add(Standing::NoPass, format!("`{name}` passed only {passed} of {tried} probes"));
        }
        if unjudged > 0 {
            let what = format!("{unjudged} of {given} cases unjudged on `{name}`");
            match is_too_many(unjudged, given) {
                true => add(Standing::NoPass, format!("{what}, more than 1%")),
                false => add(Standing::Allowed, what),
            }
        }
        let lost = format!("refused {refused}, and crashed, hung or dropped a test in {aborted}");
        if given == 0 && self.counts.cases > 0 {
            add(Standing::NoPass, format!("no case was for `{name}`; run more cases"));
        } else if refused > 0 || aborted > 0 {
            // Each of these is a disagreement too, so it fails the run unless it is known,
            // inherited, or a refusal that names its construct.
            let standing = if ran > given / 2 { Standing::Allowed } else { Standing::NoPass };
            add(standing, format!("`{name}` ran only {ran} of {given} cases: it {lost}"));
        }
        if ran > 0 && agreed == 0 {
            add(Standing::NoPass, format!("`{name}` agreed with the model on no case"));
        }
    }

    pub(super) fn replays(&self, state: ReplayState) -> u64 {
        self.fixtures.iter().filter(|replay| replay.state == state).count() as u64
    }
}

fn is_too_many(wasted: u64, cases: u64) -> bool {
    wasted.saturating_mul(CASES_PER_WASTED) > cases
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let standing = match self.standing {
            Standing::Chosen => "as asked",
            Standing::OtherEngine => "not asked for",
            Standing::Allowed => "allowed",
            Standing::NoPass | Standing::Unchecked => "no pass",
        };
        write!(f, "{} ({standing})", self.what)
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cases, fixtures) = (counted(self.given, "case"), counted(self.fixtures, "fixture"));
        write!(f, "ran {} of {cases}, and replayed {fixtures}", self.ran)
    }
}
