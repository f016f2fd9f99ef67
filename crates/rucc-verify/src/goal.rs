//! The proof obligation: what is to be proved, apart from the source that it came from.
//!
//! A front end makes a [`Goal`] from terms alone, and the prover sees nothing else. Its routes
//! derive further goals from that one, always over the same variables, so that values which
//! refute one can be tried on another.

use rustc_hash::FxHashMap;
use smt_terms::{MAX_WIDTH, Op, Sort, TermId, Terms};

/// A proof obligation: a claim holds for all values, and any memory, that a guard admits.
///
/// It is made from terms alone, so any front end can give one to
/// [`Solver::prove`](crate::Solver::prove).
///
/// ```
/// use rucc_verify::{Bits, Decision, Goal, Op, Solver, Sort, Terms, Value};
///
/// // x < x + 1
/// let mut terms = Terms::new(64, 8);
/// let x = terms.variable("x", Sort::Bits(8));
/// let [one, most] = [1, 255].map(|value| terms.constant(Bits::new(8, value)));
/// let next = terms.apply(Op::BvAdd, &[x, one])?;
/// let grows = terms.apply(Op::BvUlt, &[x, next])?;
/// let has_room = terms.apply(Op::BvUlt, &[x, most])?;
/// let solver = Solver::find()?;
///
/// assert!(solver.prove(&Goal::new(terms.clone(), Some(has_room), grows)?)?.is_proved());
///
/// let Decision::Refuted(found) = solver.prove(&Goal::new(terms, None, grows)?)? else {
///     panic!("the sum can wrap")
/// };
/// assert_eq!(found.value(x), Some(&Value::Bits(Bits::new(8, 255))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Goal {
    pub(crate) terms: Terms,
    pub(crate) guard: TermId,
    pub(crate) claim: TermId,
}

/// Why terms make no goal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GoalError {
    /// The guard or the claim is not a term of the arena.
    #[error("the guard or the claim is a term of another arena")]
    ForeignTerm,
    /// The guard or the claim has this sort.
    #[error("a guard or a claim must be a Bool, and this is {0}")]
    NotBool(Sort),
    /// A variable or a constant has this width.
    #[error("a width must be from 1 to {MAX_WIDTH} bits, and this is {0}")]
    Width(u32),
    /// This variable is a memory. A goal has one memory, which is [`Op::Mem`].
    #[error("the variable `{0}` is a memory, and a goal has only the initial one")]
    MemoryVariable(String),
}

impl Goal {
    /// The goal that `claim` holds wherever `guard` does, or everywhere. Both are terms of `terms`.
    pub fn new(mut terms: Terms, guard: Option<TermId>, claim: TermId) -> Result<Goal, GoalError> {
        for root in guard.into_iter().chain([claim]) {
            if root.index() >= terms.ids().len() {
                return Err(GoalError::ForeignTerm);
            }
            if terms.sort(root) != Sort::Bool {
                return Err(GoalError::NotBool(terms.sort(root)));
            }
        }
        let mut widths = terms.ids().filter_map(|term| terms.sort(term).width());
        if let Some(width) = widths.find(|width| !(1..=MAX_WIDTH).contains(width)) {
            return Err(GoalError::Width(width));
        }
        if let Some(memory) = terms.variables().iter().find(|it| it.sort() == Sort::Memory) {
            return Err(GoalError::MemoryVariable(memory.name().into()));
        }
        Ok(Goal { guard: guard.unwrap_or_else(|| terms.boolean(true)), claim, terms })
    }

    /// Whether the guard is anything but the constant `true`.
    pub(crate) fn has_guard(&self) -> bool {
        *self.terms.op(self.guard) != Op::Bool(true)
    }

    /// A goal that holds just if both do. They are over the same variables.
    pub(crate) fn and(&self, other: &Goal) -> Goal {
        let Goal { mut terms, guard, claim } = other.copied_into(self.terms.clone());
        let implications = [(self.guard, self.claim), (guard, claim)].map(|(guard, claim)| {
            let outside = terms.build(Op::Not, &[guard]);
            terms.build(Op::Or, &[outside, claim])
        });
        let claim = terms.build(Op::And, &implications);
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
        let outside = terms.build(Op::Not, &[guard]);
        Goal { guard: terms.build(Op::And, &[self.guard, outside]), claim, terms }
    }

    fn copied_into(&self, mut terms: Terms) -> Goal {
        let mut copies = FxHashMap::default();
        for old in self.subterms() {
            let args: Vec<_> = self.terms.args(old).iter().map(|arg| copies[arg]).collect();
            copies.insert(old, terms.build(self.terms.op(old).clone(), &args));
        }
        Goal { terms, guard: copies[&self.guard], claim: copies[&self.claim] }
    }

    /// The goal that nothing satisfies the guard: each counterexample to it is a witness.
    pub(crate) fn that_guard_is_empty(&self) -> Goal {
        let mut goal = self.clone();
        goal.claim = goal.terms.boolean(false);
        goal.rebuild(Terms::build)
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

/// The width of a term that is known to be a bitvector.
pub(crate) fn width(terms: &Terms, term: TermId) -> u32 {
    terms.sort(term).width().expect("the operator takes bitvectors")
}
