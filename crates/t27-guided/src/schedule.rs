//! Which case comes next: a resumed input, a fresh draw, or a variation of a kept input.

use std::collections::VecDeque;

use cov_exec::PointSet;
use t27_fuzz::CaseId;
use t27_gen::{Choices, Decisions};

/// Until this many programs were seen, nearly every fresh one adds a point, and no point is known
/// to be rare.
const FRESH_AT_FIRST: u64 = 100;

/// The share of later cases that are variations. A variation repeats most of its parent, so in
/// t27c it reaches a new line less often than a fresh case does, and larger shares reach fewer.
const VARIED: f64 = 0.25;

#[derive(Default)]
pub(crate) struct Schedule {
    /// The engines may have changed since these were kept, so they are cases again.
    resumed: VecDeque<Choices>,
    parents: Vec<Parent>,
    /// How many programs reached each point.
    hits: Vec<u32>,
    seen: u64,
}

struct Parent {
    choices: Choices,
    decisions: Decisions,
    /// The points that it was the first to reach.
    new_points: Vec<u32>,
}

impl Schedule {
    pub(crate) fn judge_again(&mut self, choices: Choices) {
        self.resumed.push_back(choices);
    }

    /// How many resumed inputs have not been a case again.
    pub(crate) fn not_judged_again(&self) -> usize {
        self.resumed.len()
    }

    /// Counts the points of a program, which becomes a parent if it is the first to reach any.
    pub(crate) fn learn(&mut self, choices: &Choices, decisions: &Decisions, points: &PointSet) {
        let mut new_points = Vec::new();
        for point in points.indices() {
            self.hits.resize(self.hits.len().max(point as usize + 1), 0);
            let hits = &mut self.hits[point as usize];
            new_points.extend((*hits == 0).then_some(point));
            *hits = hits.saturating_add(1);
        }
        self.seen += 1;
        if !new_points.is_empty() {
            let (choices, decisions) = (choices.clone(), decisions.clone());
            self.parents.push(Parent { choices, decisions, new_points });
        }
    }

    pub(crate) fn next(&mut self, id: CaseId) -> Choices {
        let fresh = Choices::of_case(id.seed.0, id.case);
        // The last bytes of a fresh draw are as random as any, and no program is long enough to
        // read them.
        let seed = fresh.as_bytes().last_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
        let mut random = fastrand::Rng::with_seed(seed);
        // Only every second case, so that a run shorter than its corpus still explores.
        if let Some(resumed) = self.resumed.pop_front_if(|_| random.bool()) {
            return resumed;
        }
        let varies = self.seen >= FRESH_AT_FIRST && random.f64() < VARIED;
        match varies.then(|| self.parent(random.f64())).flatten() {
            Some(parent) => parent.choices.vary(&parent.decisions, random.u64(..)),
            None => fresh,
        }
    }

    /// A parent weighs as much as its rarest point is rare. Its variations reach that point too,
    /// so it fades as they are tried.
    fn parent(&self, draw: f64) -> Option<&Parent> {
        let weight = |parent: &Parent| {
            let rarest = parent.new_points.iter().map(|&point| self.hits[point as usize]).min();
            rarest.map_or(0.0, |hits| f64::from(hits).powi(-2))
        };
        let mut left = draw * self.parents.iter().map(weight).sum::<f64>();
        self.parents.iter().find(|parent| {
            left -= weight(parent);
            left < 0.0
        })
    }
}
