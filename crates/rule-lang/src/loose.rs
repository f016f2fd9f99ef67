//! Terms whose width comes from numbers alone, such as `0` or `(ite c 1 0)`.
//!
//! A number takes the width of whatever head is around it, which is as much an accident as a bare
//! variable's. So when [a probe](crate::variables) widens such a variable, a loose term beside it
//! follows, and does not seem to fix the variable's width. Only sorts matter in a probe, so each
//! number is a fresh variable, which no other term can be mistaken for.

use rustc_hash::FxHashSet;
use smt_terms::Computation;

use crate::{Op, Sort, TermId, Terms};

#[derive(Default)]
pub(crate) struct Loose(FxHashSet<TermId>);

impl Loose {
    pub(crate) fn number(&mut self, terms: &mut Terms, width: u32) -> TermId {
        let number = terms.variable("", Sort::Bits(width));
        self.add(number);
        number
    }

    pub(crate) fn add(&mut self, term: TermId) {
        self.0.insert(term);
    }

    /// A term that depends on all that `term` does, and is not loose.
    pub(crate) fn pin(&self, terms: &mut Terms, term: TermId) -> TermId {
        if !self.0.contains(&term) || terms.sort(term).width().is_none() {
            return term;
        }
        let fixed = terms.variable("", terms.sort(term));
        terms.build(Op::BvXor, &[term, fixed])
    }

    /// Gives the loose ones of `args` the width of another, or else `context`. It says whether all
    /// their bitvectors are loose.
    pub(crate) fn fit(
        &mut self,
        terms: &mut Terms,
        args: &mut [Computation],
        context: u32,
    ) -> bool {
        let width = |arg: &Computation| match terms.sort(arg.value) {
            Sort::Bits(width) => Some(width),
            _ => None,
        };
        let (loose, fixed): (Vec<_>, Vec<_>) = (args.iter_mut().filter(|arg| width(arg).is_some()))
            .partition(|arg| self.0.contains(&arg.value));
        let is_uneven = loose.windows(2).any(|pair| width(pair[0]) != width(pair[1]));
        let wanted = fixed.first().and_then(|arg| width(arg)).or(is_uneven.then_some(context));
        let are_all_loose = fixed.is_empty() && !loose.is_empty();
        for (arg, wanted) in loose.into_iter().zip(wanted.into_iter().cycle()) {
            arg.value = terms.resize(arg.value, wanted, false);
            self.add(arg.value);
        }
        are_all_loose
    }
}
