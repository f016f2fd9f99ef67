//! What a run's programs may contain.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use t27_lang::{Construct, Constructs};

use crate::trigger::Trigger;

/// Every case is a test that calls a function for a `u64`.
const ESSENTIAL: [Construct; 2] = [Construct::U64, Construct::Call];

/// The constructs that programs may use and the triggers that they avoid, in one or more lanes.
/// Each case falls in one lane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Profile {
    format: u32,
    lanes: Vec<Lane>,
}

/// A share of the cases, with its own restrictions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Lane {
    /// Whom its cases are for. The generator does not read this.
    #[serde(default)]
    pub audience: Vec<String>,
    /// Its share of the cases, relative to the other lanes.
    pub weight: u32,
    /// The constructs that its programs do not contain.
    #[serde(default)]
    pub without: Constructs,
    /// The triggers that its programs do not match, by name.
    #[serde(default)]
    pub avoid: BTreeMap<String, Trigger>,
    /// The triggers of which a case may ignore one, each with its weight. `NAME` also stands for
    /// `NAME/2` and so on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub may_ignore: BTreeMap<String, u32>,
}

/// Why some lanes make no profile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// No case could fall in any lane.
    #[error("a profile needs a lane with a weight above 0")]
    NoLane,
    /// A lane leaves out what every case is made of.
    #[error("no program can be made without `{0}`")]
    Essential(Construct),
    /// It was stored by a later release.
    #[error("this profile has format {0}, and only format {known} is known", known = Profile::FORMAT)]
    Format(u32),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: u32,
    lanes: Vec<Lane>,
}

impl TryFrom<Stored> for Profile {
    type Error = ProfileError;

    fn try_from(stored: Stored) -> Result<Self, ProfileError> {
        if stored.format != Self::FORMAT {
            return Err(ProfileError::Format(stored.format));
        }
        Self::new(stored.lanes)
    }
}

impl Profile {
    /// The version of the stored form, under the key `format`.
    pub const FORMAT: u32 = 1;

    /// A profile of these lanes.
    pub fn new(lanes: Vec<Lane>) -> Result<Self, ProfileError> {
        if lanes.iter().all(|lane| lane.weight == 0) {
            return Err(ProfileError::NoLane);
        }
        let lacking: Constructs = lanes.iter().map(|lane| lane.without).collect();
        match ESSENTIAL.into_iter().find(|construct| lacking.contains(*construct)) {
            Some(construct) => Err(ProfileError::Essential(construct)),
            None => Ok(Self { format: Self::FORMAT, lanes }),
        }
    }

    /// Its lanes.
    pub fn lanes(&self) -> &[Lane] {
        &self.lanes
    }
}

impl Default for Profile {
    /// One lane that allows everything.
    fn default() -> Self {
        let lane = Lane::new(Vec::new(), 1, Constructs::default(), BTreeMap::new());
        Self { format: Self::FORMAT, lanes: vec![lane] }
    }
}

impl Lane {
    /// A lane with these fields.
    pub fn new(
        audience: Vec<String>,
        weight: u32,
        without: Constructs,
        avoid: BTreeMap<String, Trigger>,
    ) -> Self {
        Self { audience, weight, without, avoid, may_ignore: BTreeMap::new() }
    }
}
