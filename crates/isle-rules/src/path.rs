//! One way through a rule: the choices that lead there, and what they assume of the operands.
//!
//! A rule is run again and again, each time with the next sequence of choices, so the code that
//! runs it reads as if there were only one way.

use rustc_hash::FxHashMap;
use smt_terms::{Op, Sort, TermId};

use crate::builder::Builder;

/// Counts through all sequences of choices, depth first.
#[derive(Debug, Default)]
pub(crate) struct Choices {
    /// Each choice so far, and out of how many.
    made: Vec<(usize, usize)>,
    next: usize,
}

impl Choices {
    /// A number below `count`, which is at least 1.
    pub(crate) fn choose(&mut self, count: usize) -> usize {
        if self.next == self.made.len() {
            self.made.push((0, count));
        }
        self.next += 1;
        self.made[self.next - 1].0
    }

    /// Goes on to the next sequence, if there is one.
    pub(crate) fn advance(&mut self) -> bool {
        self.next = 0;
        while let Some((choice, count)) = self.made.pop() {
            if choice + 1 < count {
                self.made.push((choice + 1, count));
                return true;
            }
        }
        false
    }
}

#[derive(Debug)]
pub(crate) struct Path {
    pub(crate) builder: Builder,
    assumptions: Vec<TermId>,
    /// Variables that an assumption makes equal to a term. No such term has one of them in it.
    pub(crate) solved: FxHashMap<TermId, TermId>,
    unknowns: FxHashMap<(String, Vec<TermId>), TermId>,
}

impl Path {
    pub(crate) fn new() -> Path {
        let (solved, unknowns) = Default::default();
        Path { builder: Builder::new(), assumptions: Vec::new(), solved, unknowns }
    }

    pub(crate) fn fresh(&mut self, sort: Sort) -> TermId {
        self.builder.terms.variable("v", sort)
    }

    /// Bits of which only this is known: they are the same for the same name and terms.
    pub(crate) fn unknown(&mut self, name: &str, args: &[TermId], width: u32) -> TermId {
        let key = (format!("{name}.{width}"), self.resolved(args));
        let fresh = || self.builder.terms.variable("v", Sort::Bits(width));
        *self.unknowns.entry(key).or_insert_with(fresh)
    }

    pub(crate) fn assume(&mut self, condition: TermId) {
        let condition = self.resolved(&[condition])[0];
        let terms = &self.builder.terms;
        match (terms.op(condition), terms.args(condition)) {
            (Op::Eq, &[a, b]) if terms.args(a).is_empty() && terms.args(b).is_empty() => {
                self.assume_equal(a, b);
            }
            _ => self.assumptions.push(condition),
        }
    }

    /// If one is a variable, the other takes its place, and nothing is left to assume.
    pub(crate) fn assume_equal(&mut self, a: TermId, b: TermId) {
        let both = self.resolved(&[a, b]);
        let terms = &self.builder.terms;
        let is_solved = |&[variable, term]: &[TermId; 2]| {
            matches!(terms.op(variable), Op::Var(_))
                && !terms.reachable(&[term]).contains(&variable)
        };
        match [[both[0], both[1]], [both[1], both[0]]].into_iter().find(is_solved) {
            Some([variable, term]) => {
                self.solved.insert(variable, term);
                let (variables, old): (Vec<TermId>, Vec<TermId>) = self.solved.iter().unzip();
                self.solved = variables.into_iter().zip(self.resolved(&old)).collect();
            }
            None => self.assumptions.push(self.builder.equal(both[0], both[1])),
        }
    }

    /// The terms, with each solved variable replaced.
    pub(crate) fn resolved(&mut self, roots: &[TermId]) -> Vec<TermId> {
        if self.solved.is_empty() {
            return roots.to_vec();
        }
        let mut new = self.solved.clone();
        for old in self.builder.terms.reachable(roots) {
            let args = self.builder.terms.args(old);
            if args.iter().any(|arg| new.contains_key(arg)) {
                let args: Vec<_> = args.iter().map(|arg| *new.get(arg).unwrap_or(arg)).collect();
                new.insert(old, self.builder.build(self.builder.terms.op(old).clone(), &args));
            }
        }
        roots.iter().map(|root| *new.get(root).unwrap_or(root)).collect()
    }

    /// All that is assumed.
    pub(crate) fn guard(&mut self) -> TermId {
        let always = self.builder.terms.boolean(true);
        let parts = self.resolved(&self.assumptions.clone());
        parts.into_iter().fold(always, |all, part| self.builder.and(all, part))
    }
}
