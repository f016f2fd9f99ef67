//! What the engines and the fixtures leave a run to do.

use std::collections::BTreeSet;

use t27_gen::Profile;
use t27_oracle::EngineName;

use super::{Settings, ignorable};
use crate::engines::Engines;
use crate::error::Result;
use crate::fixture::Fixtures;
use crate::profile;
use crate::report::{Omission, Standing};
use crate::survey::Survey;
use crate::text::first_few;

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
    ) -> Result<Self> {
        let mut survey = Survey::take(engines, fixtures)?;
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
                ignorable::add(&profile::derive(&lacks, &survey.failing)?, &ignorable)
            }
            None => profile::derive(&lacks, &[])?,
        };
        let audiences = profile::audiences(&profile, &engines.names())?;
        if settings.profile.is_some() {
            survey.omissions.extend(omissions(&profile, &engines.names()));
        }
        Ok(Self { survey, profile, audiences })
    }
}

/// What a profile that the user gave keeps from a run on `engines`.
fn omissions(profile: &Profile, engines: &[EngineName]) -> Vec<Omission> {
    let lanes = || profile.lanes().iter().filter(|lane| lane.weight > 0);
    let without = lanes().map(|lane| lane.without).reduce(|all, own| all & own).unwrap_or_default();
    let absent: BTreeSet<_> = (lanes().flat_map(|lane| &lane.audience))
        .filter(|name| engines.iter().all(|engine| engine.as_str() != *name))
        .collect();
    let constructs = format!("constructs that the profile lacks: {}", first_few(without.iter()));
    let others = format!("engines that the profile names: {}", first_few(&absent));
    let due = [(!without.is_empty()).then_some(constructs), (!absent.is_empty()).then_some(others)];
    due.into_iter().flatten().map(|what| Omission::new(Standing::Chosen, what)).collect()
}
