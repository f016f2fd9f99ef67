//! The disagreements that wait to be reduced, in the order that meets distinct defects soonest.

use std::collections::BTreeMap;

use t27_oracle::Signature;

use super::Suspect;
use crate::report::{Explanation, Reduction, keep_first};
use crate::selection::Origin;

/// Where a signature's disagreements may all turn out harmless, each has to be reduced to show
/// that. No budget reaches more than these, and a few kilobytes each they keep memory flat.
const MOST_HELD: usize = 256;

pub(crate) struct Queue {
    groups: BTreeMap<Signature, Group>,
    per_signature: usize,
    avoid: bool,
    reductions: Vec<Reduction>,
}

#[derive(Default)]
struct Group {
    /// By size, and then by origin so that the order is the same in every run.
    waiting: BTreeMap<(usize, Origin), Suspect>,
    started: usize,
    /// Those that have turned out not to fail the run.
    harmless: usize,
    has_finding: bool,
}

impl Group {
    /// How many more to start, if all that are under way turn out to fail the run.
    fn room(&self, per_signature: usize) -> usize {
        per_signature.saturating_sub(self.started - self.harmless).min(self.waiting.len())
    }
}

impl Queue {
    pub(crate) fn new(per_signature: usize, avoid: bool) -> Self {
        Self { groups: BTreeMap::new(), per_signature, avoid, reductions: Vec::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Keeps a disagreement if it is among the smallest of its signature. The run counts it either
    /// way, so one that is dropped is left unreduced.
    pub(crate) fn offer(&mut self, suspect: Suspect, may_be_harmless: bool) {
        let held = self.per_signature.max(if may_be_harmless { MOST_HELD } else { 0 });
        let group = self.groups.entry(suspect.disagreement.signature.clone()).or_default();
        group.waiting.insert((suspect.disagreement.source.len(), suspect.origin), suspect);
        keep_first(&mut group.waiting, held);
    }

    /// The smallest disagreement among the signatures that have had the fewest turns.
    pub(crate) fn next(&mut self) -> Option<Suspect> {
        let open = self.groups.values_mut().filter(|group| group.room(self.per_signature) > 0);
        let group =
            open.min_by_key(|group| (group.started, group.waiting.keys().next().copied()))?;
        group.started += 1;
        group.waiting.pop_first().map(|(_, suspect)| suspect)
    }

    pub(crate) fn finish(&mut self, reduction: Reduction) {
        let group = self.groups.get_mut(&reduction.signature).expect("it came from this queue");
        group.harmless += usize::from(!reduction.explanation.fails(self.avoid));
        group.has_finding |= matches!(reduction.explanation, Explanation::New(_));
        self.reductions.push(reduction);
    }

    pub(crate) fn has_no_finding(&self, signature: &Signature) -> bool {
        !self.groups[signature].has_finding
    }

    pub(crate) fn done(&self) -> usize {
        self.reductions.len()
    }

    /// The reductions that are under way or sure to be started.
    pub(crate) fn due(&self) -> usize {
        let all = self.groups.values().map(|group| group.started + group.room(self.per_signature));
        all.sum::<usize>() - self.done()
    }

    pub(crate) fn take_reductions(&mut self) -> Vec<Reduction> {
        std::mem::take(&mut self.reductions)
    }
}
