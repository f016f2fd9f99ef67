//! Which triggers a case may ignore.
//!
//! Such a case is likely to meet the known defect, so the model alone cannot judge it. It takes an
//! earlier build that has the defect too: the baseline, or the build on which the fixture was
//! recorded. What that build does with the case is known, and anything else is new. A trigger that
//! cannot be ignored stays avoided, and the report lists its fixture as in any run.

use std::collections::BTreeMap;

use t27_gen::Profile;
use t27_oracle::{Case, Oracle};

use crate::engines::{self, Before, Engines};
use crate::error::Result;
use crate::fixture::Fixture;
use crate::report::{Omission, Standing};
use crate::survey::Survey;
use crate::text::{counted, first_few};

/// How much more often a defect of running code is chosen than a refusal. A case that both builds
/// refuse has tested little.
const RUNS_WEIGHT: u32 = 3;

/// The failing fixtures whose triggers may be ignored, each with its weight.
pub(super) fn find(engines: &Engines, survey: &mut Survey<'_>) -> Result<BTreeMap<String, u32>> {
    let (mut ignorable, mut unrecorded, mut to_replay) = (Vec::new(), 0, Vec::new());
    for (fixture, now, before) in &survey.failures {
        let name = fixture.engine();
        if fixture.triggers().is_empty() || fixture.varies() || is_own_record(engines, fixture) {
            continue;
        }
        match &engines.earlier {
            _ if engines.has_baseline(name) => {
                ignorable.extend((*before == Before::Same).then_some(*fixture));
            }
            Some(earlier) if was_recorded_on(fixture, earlier) => to_replay.push((*fixture, now)),
            _ => unrecorded += 1,
        }
    }
    // A version is not a build: one from a working tree has that of the last release.
    if let Some(earlier) = &engines.earlier {
        let case = |(fixture, _): &(&Fixture, _)| {
            Case::from(fixture.program().clone()).only_for([fixture.engine().clone()])
        };
        let judged =
            earlier.judge(&to_replay.iter().map(case).collect::<Vec<_>>(), engines.limits)?;
        for ((fixture, now), before) in to_replay.into_iter().zip(judged) {
            match Before::of(now, Some(&before)) {
                Before::Same => ignorable.push(fixture),
                _ => unrecorded += 1,
            }
        }
    }
    if unrecorded > 0 {
        let what = format!(
            "what the triggers of {} match: that takes a baseline, or the build of their record",
            counted(unrecorded, "fixture")
        );
        survey.omissions.push(Omission::new(Standing::Allowed, what));
    }
    let weighted = |fixture: &Fixture| {
        let weight = if fixture.class().is_rejection() { 1 } else { RUNS_WEIGHT };
        (fixture.name().to_owned(), weight)
    };
    Ok(ignorable.into_iter().map(weighted).collect())
}

/// By the version of its engine's first tool, which is the compiler. A fixture of t27c's front end
/// may have been recorded with another back end.
fn was_recorded_on(fixture: &Fixture, oracle: &Oracle) -> bool {
    let compiler = |version: String| version.split(", ").next().map(str::to_owned);
    fixture.get("version").and_then(compiler)
        == compiler(engines::version(oracle, fixture.engine()))
}

/// Whether the build under test is the one that it would be held against. No case could then fail.
fn is_own_record(engines: &Engines, fixture: &Fixture) -> bool {
    let name = fixture.engine();
    let builds = |oracle| -> Vec<_> {
        engines::tools_of(oracle, name).into_iter().map(|tool| (tool.hash, tool.version)).collect()
    };
    let now = builds(&engines.oracle);
    match engines.earlier.as_ref().filter(|all| all.engines().iter().any(|it| it.name() == *name)) {
        Some(earlier) => !now.is_empty() && builds(earlier) == now,
        None => !engines.lacks_earlier_t27c && was_recorded_on(fixture, &engines.oracle),
    }
}

/// The profile that a run derived, with each lane's share of the `ignorable` triggers.
pub(super) fn add(profile: &Profile, ignorable: &BTreeMap<String, u32>) -> Profile {
    let mut lanes = profile.lanes().to_vec();
    for lane in &mut lanes {
        lane.may_ignore = ignorable.clone();
        lane.may_ignore.retain(|name, _| lane.avoid.contains_key(name));
    }
    Profile::new(lanes).expect("the weights and the constructs are as they were")
}

/// A profile that the user gave, without the cases that this run could not judge.
pub(super) fn keep(
    profile: &Profile,
    ignorable: &BTreeMap<String, u32>,
) -> (Profile, Option<Omission>) {
    let (mut lanes, mut lost) = (profile.lanes().to_vec(), BTreeMap::new());
    for lane in &mut lanes {
        lost.extend(lane.may_ignore.extract_if(.., |name, _| !ignorable.contains_key(name)));
    }
    let what = format!(
        "the profile's cases that ignore {}: no other build at hand has that defect",
        first_few(lost.keys())
    );
    let profile = Profile::new(lanes).expect("the weights and the constructs are as they were");
    (profile, (!lost.is_empty()).then(|| Omission::new(Standing::Allowed, what)))
}
