//! The generator, as the encoder of a coverage campaign.

use std::collections::HashMap;
use std::sync::Mutex;

use cov_preflight::Encoder;
use t27_gen::{Choices, Generated, Profile};

use crate::lock::lock;

/// What a seed pack calls it.
pub(crate) const NAME: &str = "t27-gen";

pub(crate) struct Generator {
    profile: Profile,
    /// Programs that were just made, so that the campaign does not make them again.
    made: Mutex<HashMap<Choices, String>>,
}

impl Generator {
    pub(crate) fn new(profile: &Profile) -> Self {
        Generator { profile: profile.clone(), made: Mutex::default() }
    }

    /// Says what these choices give, before they are encoded.
    pub(crate) fn expect(&self, choices: &Choices, generated: &Generated) {
        lock(&self.made).insert(choices.clone(), generated.program.source().into());
    }
}

impl Encoder for Generator {
    fn name(&self) -> &str {
        NAME
    }

    fn version(&self) -> u32 {
        t27_gen::VERSION
    }

    fn encode(&self, choices: &[u8]) -> Vec<u8> {
        let choices = Choices::from_bytes(choices.into());
        let made = lock(&self.made).remove(&choices);
        let generate = || t27_gen::generate(&self.profile, &choices).program.source().into();
        made.unwrap_or_else(generate).into()
    }
}
