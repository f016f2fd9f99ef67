//! What is to be proved, apart from the rule that it came from.

use rule_lang::{Elaborated, Op, TermId, Terms};
use rustc_hash::FxHashMap;

/// The statement that `claim` holds wherever `guard` does.
#[derive(Clone, Debug)]
pub(crate) struct Goal {
    pub(crate) terms: Terms,
    pub(crate) guard: TermId,
    pub(crate) claim: TermId,
}

impl Goal {
    /// Both obligations of a rule. The terms keep the ids that they have in `rule`.
    pub(crate) fn of(rule: &Elaborated) -> Goal {
        let mut terms = rule.terms().clone();
        let guard = rule.guard().unwrap_or_else(|| terms.boolean(true));
        let claim = apply(&mut terms, Op::And, &[rule.agreement(), rule.claim()]);
        Goal { terms, guard, claim }
    }

    /// A goal that holds just if both do. They are over the same variables.
    pub(crate) fn and(&self, other: &Goal) -> Goal {
        let Goal { mut terms, guard, claim } = other.copied_into(self.terms.clone());
        let implications = [(self.guard, self.claim), (guard, claim)].map(|(guard, claim)| {
            let outside = apply(&mut terms, Op::Not, &[guard]);
            apply(&mut terms, Op::Or, &[outside, claim])
        });
        let claim = apply(&mut terms, Op::And, &implications);
        Goal { guard: terms.boolean(true), claim, terms }
    }

    /// What is left of this goal if `proved`, which is over the same variables, is taken to
    /// hold: if the claims are the same, only the values that its guard did not admit. That is
    /// mostly none, which a solver sees without looking at the claim. Terms keep their ids.
    pub(crate) fn beyond(self, proved: &Goal) -> Goal {
        let Goal { mut terms, guard, claim } = proved.copied_into(self.terms.clone());
        if claim != self.claim {
            return self;
        }
        let outside = apply(&mut terms, Op::Not, &[guard]);
        Goal { guard: apply(&mut terms, Op::And, &[self.guard, outside]), claim, terms }
    }

    fn copied_into(&self, mut terms: Terms) -> Goal {
        let mut copies = FxHashMap::default();
        for old in self.subterms() {
            let args: Vec<_> = self.terms.args(old).iter().map(|arg| copies[arg]).collect();
            copies.insert(old, apply(&mut terms, self.terms.op(old).clone(), &args));
        }
        Goal { terms, guard: copies[&self.guard], claim: copies[&self.claim] }
    }

    /// The goal that nothing satisfies the guard: each counterexample to it is a witness.
    pub(crate) fn that_guard_is_empty(&self) -> Goal {
        let mut goal = self.clone();
        goal.claim = goal.terms.boolean(false);
        goal.rebuild(apply)
    }

    /// Whether the claim is the constant `true`.
    pub(crate) fn is_trivial(&self) -> bool {
        *self.terms.op(self.claim) == Op::Bool(true)
    }

    /// The terms of the guard and of the claim, arguments first.
    pub(crate) fn subterms(&self) -> Vec<TermId> {
        self.terms.reachable(&[self.guard, self.claim])
    }

    /// A goal over the same variables, in which `build` has made each term anew from its
    /// operator and its new arguments. It must keep the term's sort.
    pub(crate) fn rebuild(
        &self,
        mut build: impl FnMut(&mut Terms, Op, &[TermId]) -> TermId,
    ) -> Goal {
        self.rebuild_with_ids(|terms, old, args| build(terms, self.terms.op(old).clone(), args))
    }

    /// The same, but `build` is given the old term in place of its operator.
    pub(crate) fn rebuild_with_ids(
        &self,
        mut build: impl FnMut(&mut Terms, TermId, &[TermId]) -> TermId,
    ) -> Goal {
        let mut terms = Terms::new(self.terms.address_bits(), self.terms.byte_bits());
        for variable in self.terms.variables() {
            terms.variable(variable.name(), variable.sort());
        }
        let mut new = vec![None; self.terms.ids().len()];
        let built = |new: &[Option<TermId>], old: TermId| new[old.index()].expect("built earlier");
        for old in self.subterms() {
            let args: Vec<_> = self.terms.args(old).iter().map(|&arg| built(&new, arg)).collect();
            let term = build(&mut terms, old, &args);
            assert_eq!(terms.sort(term), self.terms.sort(old), "a rewrite changed a sort");
            new[old.index()] = Some(term);
        }
        Goal { terms, guard: built(&new, self.guard), claim: built(&new, self.claim) }
    }
}

/// A term that this crate puts together from parts whose sorts it knows.
pub(crate) fn apply(terms: &mut Terms, op: Op, args: &[TermId]) -> TermId {
    terms.apply(op, args).expect("rewrites keep terms well sorted")
}

/// The width of a term that is known to be a bitvector.
pub(crate) fn width(terms: &Terms, term: TermId) -> u32 {
    terms.sort(term).width().expect("the operator takes bitvectors")
}
