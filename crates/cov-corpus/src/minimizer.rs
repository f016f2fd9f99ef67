//! A small subset of observed inputs that reaches all their points.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use cov_exec::{Observation, PointSet, Subject};

use crate::Error;
use crate::corpus::points_of;

/// Chooses, of the inputs offered, a subset with the same points from which none can be dropped.
///
/// It prefers short inputs, and does not depend on the order of the offers. The subset need not be
/// the smallest there is. Only the shortest input of each point stays in memory.
#[derive(Debug)]
pub struct Minimizer {
    subject: Subject,
    /// By the point's index.
    shortest: Vec<Option<Arc<Case>>>,
}

#[derive(Debug)]
struct Case {
    bytes: Vec<u8>,
    points: PointSet,
}

impl Case {
    fn rank(&self) -> (usize, &[u8]) {
        (self.bytes.len(), &self.bytes)
    }

    fn indices(&self) -> impl Iterator<Item = usize> {
        self.points.indices().map(|index| index as usize)
    }
}

impl Minimizer {
    /// One that has been offered nothing.
    pub fn new(subject: &Subject) -> Minimizer {
        Minimizer { subject: subject.clone(), shortest: vec![None; subject.all_points().len()] }
    }

    /// Considers an input. One whose run did not succeed has no points, and is never chosen.
    pub fn offer(&mut self, observation: &Observation) -> Result<(), Error> {
        let Some(points) = points_of(observation, &self.subject)? else { return Ok(()) };
        let case = Arc::new(Case { bytes: observation.candidate().into(), points: points.clone() });
        for index in case.indices() {
            let holder = &mut self.shortest[index];
            if holder.as_ref().is_none_or(|held| case.rank() < held.rank()) {
                *holder = Some(Arc::clone(&case));
            }
        }
        Ok(())
    }

    /// The chosen inputs, the shortest first.
    pub fn finish(self) -> Vec<Vec<u8>> {
        // An unsteady subject can give one input two sets of points, and each may be needed.
        let distinct: BTreeMap<_, &Case> = (self.shortest.iter().flatten())
            .map(|case| ((case.rank(), Arc::as_ptr(case)), &**case))
            .collect();
        let cases: Vec<&Case> = distinct.into_values().collect();
        let mut reached_by = vec![0usize; self.shortest.len()];

        // Greedily. A gain can only fall, so it is counted again only when it comes to the top.
        let mut chosen = Vec::new();
        let mut gains: BinaryHeap<_> =
            cases.iter().enumerate().map(|(at, case)| (case.points.len(), Reverse(at))).collect();
        while let Some((last_gain, Reverse(at))) = gains.pop() {
            let gain = cases[at].indices().filter(|&index| reached_by[index] == 0).count();
            if gain == last_gain {
                cases[at].indices().for_each(|index| reached_by[index] += 1);
                chosen.push(at);
            } else if gain > 0 {
                gains.push((gain, Reverse(at)));
            }
        }

        // Later choices can make an earlier one needless. The longest goes first.
        chosen.sort_unstable();
        let mut needed = Vec::new();
        for case in chosen.into_iter().rev().map(|at| cases[at]) {
            if case.indices().all(|index| reached_by[index] > 1) {
                case.indices().for_each(|index| reached_by[index] -= 1);
            } else {
                needed.push(case.bytes.clone());
            }
        }
        needed.reverse();
        needed.dedup();
        needed
    }
}
