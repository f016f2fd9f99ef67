//! What the engines and the fixtures leave a run to do.

use t27_gen::Profile;
use t27_oracle::EngineName;

use super::Settings;
use crate::engines::Engines;
use crate::error::Result;
use crate::fixture::Fixtures;
use crate::profile;
use crate::survey::Survey;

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
        let survey = Survey::take(engines, fixtures)?;
        let lacks = survey.engines.iter();
        let lacks: Vec<_> = lacks
            .map(|(name, e)| (name.clone(), e.unsupported.keys().copied().collect()))
            .collect();
        let profile = match &settings.profile {
            Some(given) => given.clone(),
            None => profile::derive(&lacks, if settings.avoid { &survey.failing } else { &[] })?,
        };
        let audiences = profile::audiences(&profile, &engines.names())?;
        Ok(Self { survey, profile, audiences })
    }
}
