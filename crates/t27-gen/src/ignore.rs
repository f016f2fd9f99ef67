//! Cases that ignore one trigger, and so have a shape that all the others are kept from.
//!
//! A lane has a hundred triggers, and a given case would meet few of them. So the case is first made
//! as usual, and then made again without one of the triggers that threw a candidate out of it.

use crate::choices::Slot;
use crate::probability::PROBABILITY;
use crate::{Choices, Generated, Lane};

/// Triggers to try for one case. Ignoring one changes nothing if another matches the same candidate.
const TRIES: usize = 3;

/// The case that takes the place of `usual`, if these choices call for one.
pub(crate) fn one_trigger(lane: &Lane, usual: &Generated, choices: &Choices) -> Option<Generated> {
    let mut random = choices.random(Slot::Lane, 1);
    if !random.chance(PROBABILITY.ignored_trigger) {
        return None;
    }
    let was_met = |name: &str| usual.removed.keys().any(|line| is_line_of(line, name));
    let mut met: Vec<_> = lane.may_ignore.iter().filter(|(name, _)| was_met(name)).collect();
    for _ in 0..TRIES {
        let index = random.weighted(met.iter().map(|(_, weight)| **weight).enumerate())?;
        let (name, _) = met.remove(index);
        let mut wider = lane.clone();
        let ignored: Vec<_> =
            wider.avoid.extract_if(.., |line, _| is_line_of(line, name)).collect();
        let case = crate::generate_in(&wider, usual.lane, choices);
        if ignored.iter().any(|(_, trigger)| trigger.matches(&case.program)) {
            return Some(Generated { ignored: Some(name.clone()), ..case });
        }
    }
    None
}

fn is_line_of(line: &str, name: &str) -> bool {
    line.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
