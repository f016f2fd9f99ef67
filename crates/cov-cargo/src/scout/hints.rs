//! The scout's finds that add no point, and that a later run can resume from.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Hints {
    /// Each was the first to reach an expression.
    firsts: Vec<Arc<[u8]>>,
    /// For an expression, the input that has run it most often. One that is outdone everywhere goes.
    furthest: HashMap<u32, Arc<[u8]>>,
}

impl Hints {
    pub(super) fn add(&mut self, input: Vec<u8>, reached: &[u32], further: &[u32]) {
        let input: Arc<[u8]> = input.into();
        self.furthest.extend(further.iter().map(|&expr| (expr, input.clone())));
        self.firsts.extend((!reached.is_empty()).then_some(input));
    }

    /// An input for the corpus holds these records now.
    pub(super) fn outdo(&mut self, further: &[u32]) {
        further.iter().for_each(|expr| drop(self.furthest.remove(expr)));
    }

    pub(super) fn inputs(&self) -> Vec<Vec<u8>> {
        let distinct: BTreeSet<_> = self.firsts.iter().chain(self.furthest.values()).collect();
        distinct.into_iter().map(|input| input.to_vec()).collect()
    }
}
