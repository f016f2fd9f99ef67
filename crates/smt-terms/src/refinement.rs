//! When one computation may replace another.

use crate::effects::{Access, joined};
use crate::{Computation, Effects, Op, SortError, TermId, Terms};

/// The `Bool` terms that say that a replacement is right. [`holds`](Self::holds) is the claim to
/// prove, and the others tell which part a counterexample breaks. `None` is a part that cannot fail.
///
/// ```
/// use smt_terms::{Bits, Computation, Effects, Memory, Op, Refinement, Sort, Terms, Value};
///
/// // x / y traps if y is 0, and the machine's instruction does not.
/// let mut terms = Terms::new(64, 8);
/// let [x, y] = ["x", "y"].map(|name| terms.variable(name, Sort::Bits(8)));
/// let zero = terms.constant(Bits::new(8, 0));
/// let (value, is_zero) = (terms.apply(Op::BvUdiv, &[x, y])?, terms.apply(Op::Eq, &[y, zero])?);
/// let pattern = Computation { value, effects: Effects::trap_if(&mut terms, &is_zero.into(), zero) };
/// let refinement = Refinement::new(&mut terms, &pattern, &value.into(), None)?;
///
/// let values = [1, 0].map(|number| Value::Bits(Bits::new(8, number)));
/// let found = smt_terms::evaluate(&terms, &values, &Memory::filled(0))?;
/// assert_eq!(found.truth(refinement.holds), Some(false));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refinement {
    /// The six parts that follow.
    pub holds: TermId,
    /// The values are the same, down to the bits of a NaN, unless the pattern traps or is poison.
    pub value: TermId,
    /// The replacement traps just when the pattern does, and with the same kind.
    pub traps: Option<TermId>,
    /// It is poison only if the pattern traps or is poison.
    pub poison: Option<TermId>,
    /// It loads only bytes that the pattern loads or stores, and stores only those that it stores.
    pub accesses: Option<TermId>,
    /// Its stores leave memory as the pattern's do. `None` also if [`value`](Self::value) says so.
    pub stores: Option<TermId>,
    /// On neither side does a load miss what an earlier store has changed. [`Op::Mem`] is always
    /// the initial memory, so where this fails the other parts say nothing of a machine.
    pub loads: Option<TermId>,
    /// The further claim that was given, unless the pattern traps or is poison.
    pub claim: Option<TermId>,
    /// How the pattern ends, and how the replacement does.
    pub endings: [Ending; 2],
}

/// The terms that say whether a computation has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// Whether it traps, and with which kind.
    pub trap: Option<[TermId; 2]>,
    /// Whether it is poison.
    pub poison: Option<TermId>,
}

impl Refinement {
    /// That `replacement` may stand for `pattern`, whose value has the same sort. `claim` is a
    /// `Bool` that is wanted only where the pattern has a value.
    pub fn new(
        terms: &mut Terms,
        pattern: &Computation,
        replacement: &Computation,
        claim: Option<TermId>,
    ) -> Result<Self, SortError> {
        Self::under(terms, &[], pattern, replacement, claim)
    }

    /// The same for a proof that assumes `guards`. A NaN whose bits they read is that very NaN,
    /// where the pattern could otherwise give any.
    pub fn under(
        terms: &mut Terms,
        guards: &[TermId],
        pattern: &Computation,
        replacement: &Computation,
        claim: Option<TermId>,
    ) -> Result<Self, SortError> {
        let (own, theirs) = (&pattern.effects, &replacement.effects);
        let undefined = joined(terms, Op::Or, own.trap.map(|it| it.when), own.poison);
        let if_defined = |terms: &mut Terms, claim| match undefined {
            Some(undefined) => terms.apply(Op::Or, &[undefined, claim]),
            None => Ok(claim),
        };
        let equal = terms.apply(Op::Eq, &[pattern.value, replacement.value])?;
        let mut observers: Vec<_> = own.terms().chain([pattern.value]).chain(claim).collect();
        observers.extend(guards);
        let nan = terms.keeps_nan(pattern.value, replacement.value, &observers);
        let equal = nan.map_or(equal, |nan| terms.build(Op::And, &[equal, nan]));
        let value = if_defined(terms, equal)?;
        let poison = theirs.poison.filter(|_| theirs.poison != own.poison);
        let poison = poison.map(|it| terms.build(Op::Not, &[it]));
        let poison = poison.map(|clean| if_defined(terms, clean)).transpose()?;
        let (traps, accesses) = (same_traps(terms, own, theirs), covered(terms, own, theirs));
        let stores = same_stores(terms, own, theirs).filter(|&same| same != value);
        let current = [own, theirs].map(|side| side.loads_are_current(terms));
        let loads = joined(terms, Op::And, current[0], current[1]);
        let parts = [traps, poison, accesses, stores, loads].into_iter().flatten();
        let refinement = Self {
            holds: parts.fold(value, |all, part| terms.build(Op::And, &[all, part])),
            claim: claim.map(|claim| if_defined(terms, claim)).transpose()?,
            endings: [own, theirs].map(|effects| Ending {
                trap: effects.trap.map(|trap| [trap.when, trap.kind]),
                poison: effects.poison,
            }),
            value,
            traps,
            poison,
            accesses,
            stores,
            loads,
        };
        if !terms.ids().any(|term| matches!(terms.op(term), Op::Unspecified { .. })) {
            return Ok(refinement);
        }

        let roots = |terms: &mut Terms, side: &Computation| -> Vec<_> {
            let bits = nan.map(|_| terms.nan_bits(side.value));
            side.effects.terms().chain([side.value]).chain(bits).collect()
        };
        // A NaN that only the claim makes is not chosen: the claim must hold whichever it is.
        let free = roots(terms, pattern);
        let fixed = [&roots(terms, replacement), guards].concat();
        let mut new = terms.nan_choices(&free, &fixed);
        for old in terms.reachable(&refinement.terms()) {
            let args: Vec<_> =
                terms.args(old).iter().map(|it| *new.get(it).unwrap_or(it)).collect();
            if args != terms.args(old) {
                new.insert(old, terms.build(terms.op(old).clone(), &args));
            }
        }
        Ok(refinement.map(|term| *new.get(&term).unwrap_or(&term)))
    }

    /// Every term that it names.
    pub fn terms(&self) -> Vec<TermId> {
        let mut all = Vec::new();
        _ = self.map(|term| {
            all.push(term);
            term
        });
        all
    }

    /// The same with each term replaced, as after [`Terms::pruned_to`].
    #[must_use]
    pub fn map(self, mut new: impl FnMut(TermId) -> TermId) -> Self {
        Self {
            holds: new(self.holds),
            value: new(self.value),
            traps: self.traps.map(&mut new),
            poison: self.poison.map(&mut new),
            accesses: self.accesses.map(&mut new),
            stores: self.stores.map(&mut new),
            loads: self.loads.map(&mut new),
            claim: self.claim.map(&mut new),
            endings: self.endings.map(|Ending { trap, poison }| Ending {
                trap: trap.map(|trap| trap.map(&mut new)),
                poison: poison.map(&mut new),
            }),
        }
    }
}

fn same_traps(terms: &mut Terms, pattern: &Effects, replacement: &Effects) -> Option<TermId> {
    let (own, theirs) = match (pattern.trap, replacement.trap) {
        (own, theirs) if own == theirs => return None,
        (Some(own), Some(theirs)) => (own, theirs),
        (own, theirs) => return Some(terms.build(Op::Not, &[own.or(theirs)?.when])),
    };
    let together = terms.build(Op::Eq, &[own.when, theirs.when]);
    let alike = (own.kind != theirs.kind).then(|| {
        let either =
            [terms.build(Op::Not, &[own.when]), terms.build(Op::Eq, &[own.kind, theirs.kind])];
        terms.build(Op::Or, &either)
    });
    joined(terms, Op::And, Some(together), alike)
}

fn same_stores(terms: &mut Terms, pattern: &Effects, replacement: &Effects) -> Option<TermId> {
    (!pattern.stores_as(replacement)).then(|| {
        let memories = [pattern, replacement].map(|side| side.final_memory(terms));
        terms.build(Op::Eq, &memories)
    })
}

fn covered(terms: &mut Terms, pattern: &Effects, replacement: &Effects) -> Option<TermId> {
    let mut all = None;
    for &Access { address, is_store, when } in &replacement.accesses {
        let allowed = || pattern.accesses.iter().filter(|own| own.is_store || !is_store);
        if allowed().any(|own| own.address == address && (own.when.is_none() || own.when == when)) {
            continue;
        }
        let mut any = when.map(|when| terms.build(Op::Not, &[when]));
        for own in allowed() {
            let same = terms.build(Op::Eq, &[own.address, address]);
            let touched = joined(terms, Op::And, own.when, Some(same));
            any = joined(terms, Op::Or, any, touched);
        }
        let any = any.unwrap_or_else(|| terms.boolean(false));
        all = joined(terms, Op::And, all, Some(any));
    }
    all
}
