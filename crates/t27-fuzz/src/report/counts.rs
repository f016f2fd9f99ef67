//! The tally of a run's cases.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use t27_lang::{Construct, TrapKind};
use t27_oracle::{Blocker, Class, EngineName, Judgement, Opinion, Outcome, TestEnd, Verdict};

use crate::selection::CaseId;

/// A broken tool gives the same cause for every case, so a few say all that there is to say.
const UNJUDGED_CAUSES: usize = 20;

/// How the cases came out. `cases` is the sum of the next four.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// All that were run.
    pub cases: u64,
    /// Those of class `AGREE`.
    pub agree: u64,
    /// Those that the engines ran, with different results.
    pub disagree: u64,
    /// Those that an engine refused.
    pub rejected: u64,
    /// Those on which a tool failed.
    pub unjudged: u64,
    /// The tests of all cases.
    #[serde(default)]
    pub tests: u64,
    /// The tests of each class. One on which the engines do not all agree has that of its case.
    #[serde(default)]
    pub test_classes: BTreeMap<Class, u64>,
    /// For each engine, the constructs for which it refused a case, by its own names for them.
    #[serde(default)]
    pub refusals: BTreeMap<EngineName, BTreeMap<String, Refusals>>,
    /// For each fixture whose symptom can have no other cause, the disagreements that had it.
    #[serde(default)]
    pub known: BTreeMap<String, u64>,
    /// The cases, of any class, in which the profile left room for nothing but a constant.
    pub starved: u64,
    /// The candidates that each fixture's triggers threw out of the starved cases.
    pub starved_by: BTreeMap<String, u64>,
    /// The disagreements that the baseline has too.
    pub inherited: u64,
    /// For each fixture, the cases that ignored its trigger.
    #[serde(default)]
    pub ignored: BTreeMap<String, Ignored>,
    /// Each case that disagrees or was refused, in order.
    pub seeds: Vec<CaseId>,
    /// The cases of each class.
    pub classes: BTreeMap<Class, u64>,
    /// For each engine, the cases that were meant for it, by its own verdict against the model.
    pub verdicts: BTreeMap<EngineName, BTreeMap<Class, u64>>,
    /// For each engine, the cases in which a test crashed, hung or was dropped.
    #[serde(default)]
    pub aborted: BTreeMap<EngineName, u64>,
    /// The cases that executed each construct, of those that an engine ran.
    pub constructs: BTreeMap<Construct, u64>,
    /// The cases that the rules end with each kind of trap.
    pub traps: BTreeMap<TrapKind, u64>,
    /// Why the first few cases that are unjudged on an engine are so.
    pub unjudged_causes: BTreeMap<CaseId, String>,
}

/// The cases that an engine refused for one construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusals {
    /// How many there are.
    pub cases: u64,
    /// The first of them.
    pub first: CaseId,
}

/// The cases that ignored the trigger of one fixture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ignored {
    /// How many there are.
    pub cases: u64,
    /// Those that its engine got wrong, just as the baseline or the recorded build does.
    pub known: u64,
}

impl Ignored {
    fn plus(self, more: &Self) -> Self {
        Self {
            cases: self.cases.saturating_add(more.cases),
            known: self.known.saturating_add(more.known),
        }
    }
}

impl Counts {
    /// The cases that ignored any trigger.
    pub fn all_ignored(&self) -> Ignored {
        self.ignored.values().fold(Ignored::default(), Ignored::plus)
    }

    pub(crate) fn ignoring(&mut self, fixture: &str) -> &mut Ignored {
        self.ignored.entry(fixture.to_owned()).or_default()
    }

    /// The constructs for which `engine` refused a case, the most frequent first.
    pub fn ranked_refusals(&self, engine: &EngineName) -> Vec<(&str, Refusals)> {
        let all = self.refusals.get(engine).into_iter().flatten();
        let mut ranked: Vec<_> = all.map(|(name, own)| (name.as_str(), *own)).collect();
        ranked.sort_by_key(|(_, own)| Reverse(own.cases));
        ranked
    }

    pub(crate) fn count_refusal(&mut self, id: CaseId, engine: &EngineName, blockers: &[Blocker]) {
        for name in blockers.iter().map(|it| &it.construct).collect::<BTreeSet<_>>() {
            self.add_refusals(engine, name.clone(), Refusals { cases: 1, first: id });
        }
    }

    fn add_refusals(&mut self, engine: &EngineName, construct: String, more: Refusals) {
        let own = self.refusals.entry(engine.clone()).or_default();
        let sum = own.entry(construct).or_insert(Refusals { cases: 0, ..more });
        (sum.cases, sum.first) = (sum.cases.saturating_add(more.cases), sum.first.min(more.first));
    }

    /// Every class, construct and kind of trap is there, so that a zero is seen.
    pub(crate) fn new() -> Self {
        fn zeros<T: Copy + Ord>(all: &[T]) -> BTreeMap<T, u64> {
            all.iter().map(|key| (*key, 0)).collect()
        }
        Self {
            cases: 0,
            agree: 0,
            disagree: 0,
            rejected: 0,
            unjudged: 0,
            tests: 0,
            test_classes: zeros(Class::ALL),
            refusals: BTreeMap::new(),
            known: BTreeMap::new(),
            starved: 0,
            starved_by: BTreeMap::new(),
            inherited: 0,
            ignored: BTreeMap::new(),
            seeds: Vec::new(),
            classes: zeros(Class::ALL),
            verdicts: BTreeMap::new(),
            aborted: BTreeMap::new(),
            constructs: zeros(Construct::ALL),
            traps: zeros(TrapKind::ALL),
            unjudged_causes: BTreeMap::new(),
        }
    }

    pub(crate) fn count(&mut self, id: CaseId, judgement: &Judgement) {
        self.cases += 1;
        *match judgement.class {
            Class::Agree => &mut self.agree,
            Class::Unjudged => &mut self.unjudged,
            class if class.is_rejection() => &mut self.rejected,
            _ => &mut self.disagree,
        } += 1;
        if judgement.class.is_finding() {
            self.seeds.push(id);
        }
        add(&mut self.classes, [(judgement.class, 1)]);
        if let Outcome::Ran(tests) = &judgement.model {
            let (all, agreed) = (tests.len() as u64, judgement.agreed_tests as u64);
            self.tests += all;
            add(&mut self.test_classes, [(Class::Agree, agreed), (judgement.class, all - agreed)]);
        }
        if judgement.opinions.iter().any(|opinion| ran_to_the_end(opinion, &judgement.model)) {
            add(&mut self.constructs, judgement.executed.iter().map(|construct| (construct, 1)));
        }
        if let Outcome::Ran(tests) = &judgement.model
            && let Some(TestEnd::Trapped { kinds, .. }) = tests.first().map(|test| &test.end)
        {
            add(&mut self.traps, kinds.iter().map(|kind| (*kind, 1)));
        }
        for opinion in &judgement.opinions {
            let verdicts = self.verdicts.entry(opinion.engine.clone()).or_default();
            add(verdicts, [(opinion.verdict.class(), 1)]);
            if let (Outcome::Ran(_), Verdict::Differs(_)) = (&opinion.outcome, &opinion.verdict)
                && !ran_to_the_end(opinion, &judgement.model)
            {
                add(&mut self.aborted, [(opinion.engine.clone(), 1)]);
            }
            if let Verdict::Unjudged(cause) = &opinion.verdict {
                self.unjudged_causes.insert(id, format!("{}: {cause}", opinion.engine));
                keep_first(&mut self.unjudged_causes, UNJUDGED_CAUSES);
            }
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (sum, count) in [
            (&mut self.cases, other.cases),
            (&mut self.agree, other.agree),
            (&mut self.disagree, other.disagree),
            (&mut self.rejected, other.rejected),
            (&mut self.unjudged, other.unjudged),
            (&mut self.tests, other.tests),
            (&mut self.starved, other.starved),
            (&mut self.inherited, other.inherited),
        ] {
            *sum = sum.saturating_add(count);
        }
        add(&mut self.starved_by, other.starved_by);
        add(&mut self.test_classes, other.test_classes);
        add(&mut self.known, other.known);
        for (fixture, more) in other.ignored {
            let sum = self.ignoring(&fixture);
            *sum = sum.plus(&more);
        }
        for (engine, refusals) in other.refusals {
            refusals.into_iter().for_each(|(name, more)| self.add_refusals(&engine, name, more));
        }
        self.seeds.extend(other.seeds);
        add(&mut self.classes, other.classes);
        add(&mut self.constructs, other.constructs);
        add(&mut self.aborted, other.aborted);
        add(&mut self.traps, other.traps);
        for (engine, verdicts) in other.verdicts {
            add(self.verdicts.entry(engine).or_default(), verdicts);
        }
        self.unjudged_causes.extend(other.unjudged_causes);
        keep_first(&mut self.unjudged_causes, UNJUDGED_CAUSES);
    }
}

/// Whether an engine took each of the model's tests to a value or a trap.
fn ran_to_the_end(opinion: &Opinion, model: &Outcome) -> bool {
    let (Outcome::Ran(tests), Outcome::Ran(due)) = (&opinion.outcome, model) else { return false };
    let has_result = |end: &TestEnd| {
        matches!(end, TestEnd::Passed | TestEnd::Unequal { .. } | TestEnd::Trapped { .. })
    };
    due.iter().all(|due| tests.iter().any(|test| test.name == due.name && has_result(&test.end)))
}

/// Adds to the count of each key. A damaged shard must not wrap a count around to none.
pub(crate) fn add<K: Ord>(sums: &mut BTreeMap<K, u64>, more: impl IntoIterator<Item = (K, u64)>) {
    for (key, count) in more {
        let sum = sums.entry(key).or_default();
        *sum = sum.saturating_add(count);
    }
}

/// Keeps the lowest keys, which are the same in whatever order they came.
pub(crate) fn keep_first<K: Ord, V>(map: &mut BTreeMap<K, V>, limit: usize) {
    while map.len() > limit {
        map.pop_last();
    }
}
