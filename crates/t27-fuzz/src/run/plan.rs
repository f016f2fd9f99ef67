//! What the engines and the fixtures leave a run to do.

use std::collections::BTreeSet;

use t27_gen::{Choices, Lane, Profile};
use t27_lang::Constructs;
use t27_oracle::EngineName;

use super::{Progress, Settings, ignorable};
use crate::engines::Engines;
use crate::error::Result;
use crate::fixture::{Fixture, Fixtures};
use crate::profile;
use crate::report::{Omission, Standing};
use crate::survey::Survey;
use crate::text::first_few;

/// The cases without a refused construct, for each that may have it.
const THINNED: u32 = 9;

/// The cases that show whether a profile leaves room for programs.
const TRIAL_CASES: u64 = 16;

pub(super) struct Plan<'a> {
    pub(super) survey: Survey<'a>,
    pub(super) profile: Profile,
    /// The engines of each lane of the profile.
    pub(super) audiences: Vec<Vec<EngineName>>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        engines: &Engines,
        fixtures: &'a Fixtures,
        settings: &Settings,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Self> {
        let mut survey = Survey::take(engines, fixtures, progress)?;
        let lacks = survey.engines.iter();
        let lacks: Vec<_> = lacks
            .map(|(name, e)| (name.clone(), e.unsupported.keys().copied().collect()))
            .collect();
        let profile = match &settings.profile {
            Some(given) if given.lanes().iter().all(|lane| lane.may_ignore.is_empty()) => {
                given.clone()
            }
            Some(given) => {
                let ignorable = ignorable::find(engines, &mut survey)?;
                let (profile, omission) = ignorable::keep(given, &ignorable);
                survey.omissions.extend(omission);
                profile
            }
            None if settings.avoid => {
                let ignorable = ignorable::find(engines, &mut survey)?;
                let profile =
                    ignorable::add(&profile::derive(&lacks, &survey.failing)?, &ignorable);
                let (profile, omission) = thin_out_refused(profile, &survey);
                survey.omissions.extend(omission);
                profile
            }
            None => profile::derive(&lacks, &[])?,
        };
        let audiences = profile::audiences(&profile, &engines.names())?;
        if settings.profile.is_some() {
            survey.omissions.extend(omissions(&profile, &lacks, &survey.failing));
        }
        Ok(Self { survey, profile, audiences })
    }
}

/// Keeps the constructs whose probes were newly refused out of most cases. Each of those fails the
/// run already, and a refused case tests nothing else.
fn thin_out_refused(profile: Profile, survey: &Survey<'_>) -> (Profile, Option<Omission>) {
    let refused = |lane: &Lane| -> Constructs {
        let own = survey.failed_probes.iter().filter(|probe| {
            probe.unexplained().is_some_and(|signature| signature.class.is_rejection())
                && lane.audience.iter().any(|name| name == probe.engine.as_str())
        });
        own.map(|probe| probe.construct).collect()
    };
    let all: Constructs = profile.lanes().iter().map(refused).collect();
    let thinned = |lane: &Lane| {
        let mut thinned = lane.clone();
        (thinned.without, thinned.weight) = (lane.without | refused(lane), lane.weight * THINNED);
        thinned
    };
    let thinned: Vec<_> = profile.lanes().iter().map(thinned).collect();
    // What is refused may be something that no case can do without.
    let has_room = |alone: Profile| {
        (0..TRIAL_CASES).all(|case| !t27_gen::generate(&alone, &Choices::of_case(0, case)).starved)
    };
    if all.is_empty() || !Profile::new(thinned.clone()).is_ok_and(has_room) {
        return (profile, None);
    }
    let what = format!("from most cases, as their probes are refused: {}", first_few(all.iter()));
    let both = Profile::new([profile.lanes(), &thinned].concat()).expect("each half is a profile");
    (both, Some(Omission::new(Standing::Allowed, what)))
}

/// What a profile that the user gave keeps from a run on `engines`, each with what it lacks anyway.
fn omissions(
    profile: &Profile,
    engines: &[(EngineName, Constructs)],
    failing: &[&Fixture],
) -> Vec<Omission> {
    let lanes = || profile.lanes().iter().filter(|lane| lane.weight > 0);
    let in_none = |own: &dyn Fn(&&Lane) -> bool| {
        lanes().filter(own).map(|lane| lane.without).reduce(|a, b| a & b).unwrap_or_default()
    };
    let mut due = Vec::new();
    let mut add = |what: &str, names: Vec<String>| {
        due.extend((!names.is_empty()).then(|| format!("{what}: {}", first_few(&names))));
    };
    let names = |all: Constructs| all.iter().map(|it| it.to_string()).collect();
    let for_all = in_none(&|_| true);
    add("constructs that the profile lacks", names(for_all));
    for (engine, lacks) in engines {
        let own = in_none(&|lane| profile::is_for(lane, engine));
        add(
            &format!("constructs that the profile lacks for `{engine}`"),
            names(own - for_all - *lacks),
        );
    }
    let absent: BTreeSet<_> = (lanes().flat_map(|lane| lane.audience.clone()))
        .filter(|name| engines.iter().all(|(engine, _)| engine.as_str() != name))
        .collect();
    add("engines that the profile names", Vec::from_iter(absent));
    let is_needed = |name: &str, trigger| {
        failing.iter().any(|it| it.name() == name && it.triggers().contains(trigger))
    };
    let needless: BTreeSet<_> = (lanes().flat_map(|lane| &lane.avoid))
        .map(|(line, trigger)| (profile::fixture_of(line), trigger))
        .filter(|(name, trigger)| !is_needed(name, *trigger))
        .map(|(name, _)| name.to_owned())
        .collect();
    add("the profile's triggers of no failing fixture", Vec::from_iter(needless));
    due.into_iter().map(|what| Omission::new(Standing::Chosen, what)).collect()
}
