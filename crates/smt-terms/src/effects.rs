//! What a computation does besides giving a value: it may trap, be poison, and touch memory.
//!
//! [`Effects`] are terms in the same arena, kept beside the value, so a prover needs to know
//! nothing of them. A computation without any adds no term, and its proof is that of equal values.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Bits, Op, SortError, TermId, Terms};

/// The widest kind of trap that a front end may give.
pub const TRAP_KIND_BITS: u32 = 8;

/// The kind of the trap that poison raises where it decides a trap, or is an address or is stored.
pub const TRAP_ON_POISON: u128 = 1 << TRAP_KIND_BITS;

/// A value, and the effects of computing it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Computation {
    /// The value. It means nothing after a trap, or if it is poison.
    pub value: TermId,
    /// The effects.
    pub effects: Effects,
}

/// When a computation traps, when its value is poison, and the bytes that it touches. The default
/// is none of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects {
    pub(crate) trap: Option<Trap>,
    pub(crate) poison: Option<TermId>,
    /// A set, as `loads` is. Slices keep this small, which a deep expansion needs of its stack.
    pub(crate) accesses: Box<[Access]>,
    /// Each store with its byte, in order. Of two that are the same, only the later is kept.
    stores: Box<[(Access, TermId)]>,
    loads: Box<[Load]>,
}

/// A byte that is loaded, and the memory that it ought to come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Load {
    access: Access,
    byte: TermId,
    /// What the stores before it leave, as [`Effects::final_memory`] builds it.
    current: TermId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Trap {
    pub(crate) when: TermId,
    pub(crate) kind: TermId,
}

/// One byte that is loaded or stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Access {
    pub(crate) address: TermId,
    pub(crate) is_store: bool,
    /// `None` for always.
    pub(crate) when: Option<TermId>,
}

impl From<TermId> for Computation {
    fn from(value: TermId) -> Self {
        Self { value, effects: Effects::default() }
    }
}

impl Computation {
    /// `op` applied to `args`, which are computed from left to right.
    ///
    /// The result is poison if an argument is. [`Op::Ite`] has the effects of its condition and
    /// of the branch that it takes, and traps if poison decides a trap or an access.
    /// [`Op::BitsFromFloat`] keeps the bits of a NaN. A nest of [`Op::Store`]s loads its
    /// addresses and bytes before it stores any.
    pub fn apply(terms: &mut Terms, op: Op, args: &[Computation]) -> Result<Self, SortError> {
        let values: Vec<_> = args.iter().map(|arg| arg.value).collect();
        let value = match (&op, &values[..]) {
            (Op::BitsFromFloat, &[float]) => terms.float_bits(float)?,
            _ => terms.apply(op.clone(), &values)?,
        };
        let mut effects = Effects::default();
        if let (Op::Ite, [condition, a, b]) = (&op, args) {
            let taken = Effects::either(terms, condition.value, &a.effects, &b.effects);
            let mut effects = condition.effects.clone();
            if let Some(poison) = effects.poison
                && let Some(decides) = Effects::choice_matters(terms, &a.effects, &b.effects)
            {
                let used = Effects::poison_if(terms.build(Op::And, &[poison, decides]));
                let trap = used.trapping_on_poison(terms);
                effects = effects.then(terms, &trap);
            }
            return Ok(Self { value, effects: effects.then(terms, &taken) });
        }
        for (at, arg) in args.iter().enumerate() {
            effects = match (&op, at) {
                (Op::Store, 1) => effects.beside(terms, &arg.effects, None),
                (Op::Store, 2) => {
                    let memory = args[1].effects.memory_for(terms, &arg.effects);
                    effects.beside(terms, &arg.effects, memory)
                }
                _ => effects.then(terms, &arg.effects),
            };
        }
        if matches!(op, Op::Select | Op::Store) {
            let access = Access { address: values[1], is_store: op == Op::Store, when: None };
            let stores = Box::from_iter(values.get(2).map(|&byte| (access, byte)));
            let load = || Load { access, byte: value, current: terms.build(Op::Mem, &[]) };
            let loads = (op == Op::Select).then(load).into_iter().collect();
            let own = Effects { accesses: [access].into(), stores, loads, ..Effects::default() };
            effects = effects.trapping_on_poison(terms).then(terms, &own);
        }
        Ok(Self { value, effects })
    }
}

impl Effects {
    /// Those of computing `condition`, a `Bool`, and if it holds, of computing `kind` and
    /// trapping. Two traps are the same if their kinds are, as unsigned numbers.
    ///
    /// # Panics
    /// Unless `kind` is a bitvector of at most [`TRAP_KIND_BITS`].
    pub fn trap_if(
        terms: &mut Terms,
        condition: &Computation,
        kind: impl Into<Computation>,
    ) -> Self {
        let Computation { value: kind, effects: of_kind } = kind.into();
        assert!(terms.sort(kind).width().is_some_and(|width| width <= TRAP_KIND_BITS));
        let kind = match terms.op(kind) {
            Op::Const(bits) => terms.constant(bits.resize(TRAP_KIND_BITS + 1)),
            _ => terms.resize(kind, TRAP_KIND_BITS + 1, false),
        };
        let own = Self { trap: Some(Trap { when: condition.value, kind }), ..Self::default() };
        let of_kind = of_kind.trapping_on_poison(terms);
        let of_kind = Self::either(terms, condition.value, &of_kind, &Self::default());
        condition.effects.clone().trapping_on_poison(terms).then(terms, &of_kind).then(terms, &own)
    }

    /// A value that is poison if `condition`, a `Bool`, holds.
    pub fn poison_if(condition: TermId) -> Self {
        Self { poison: Some(condition), ..Self::default() }
    }

    /// These effects, and then `later`, of which nothing happens after a trap.
    #[must_use]
    pub fn then(self, terms: &mut Terms, later: &Effects) -> Self {
        let memory = self.memory_for(terms, later);
        self.beside(terms, later, memory)
    }

    /// The memory that these stores leave, if there are any and `later` loads.
    fn memory_for(&self, terms: &mut Terms, later: &Effects) -> Option<TermId> {
        (!self.stores.is_empty() && !later.loads.is_empty()).then(|| self.final_memory(terms))
    }

    /// Like [`then`](Self::then), where `later` starts from `memory`. `None` is the initial one.
    fn beside(mut self, terms: &mut Terms, later: &Effects, memory: Option<TermId>) -> Self {
        let reached = self.trap.filter(|_| !later.accesses.is_empty());
        let reached = reached.map(|trap| terms.build(Op::Not, &[trap.when]));
        add_to_set(
            &mut self.accesses,
            later.accesses.iter().map(|access| access.only_if(terms, reached)),
        );
        let mut moved = FxHashMap::default();
        add_to_set(
            &mut self.loads,
            later.loads.iter().map(|&Load { access, byte, current }| Load {
                access: access.only_if(terms, reached),
                current: memory
                    .map_or(current, |start| restarted(terms, current, start, &mut moved)),
                byte,
            }),
        );
        let stores: Vec<_> = later.stores_only_if(terms, reached).collect();
        if !stores.is_empty() {
            let repeated: FxHashSet<_> = stores.iter().collect();
            let kept = self.stores.iter().filter(|store| !repeated.contains(store));
            self.stores = kept.chain(&stores).copied().collect();
        }
        self.trap = match (self.trap, later.trap) {
            (Some(first), Some(second)) if first != second => Some(Trap {
                when: terms.build(Op::Or, &[first.when, second.when]),
                kind: choice(terms, first.when, first.kind, second.kind),
            }),
            (first, second) => first.or(second),
        };
        self.poison = joined(terms, Op::Or, self.poison, later.poison);
        self
    }

    /// Parts these into what happens when an operand is computed, which is its traps and its
    /// accesses, and what stays with its value, which is poison.
    pub fn split(self) -> (Self, Self) {
        let poison = Self { poison: self.poison, ..Self::default() };
        (Self { poison: None, ..self }, poison)
    }

    /// When the value is poison, if it can be.
    pub fn poison(&self) -> Option<TermId> {
        self.poison
    }

    /// How many loads and stores of a byte there are.
    pub fn accesses(&self) -> usize {
        self.accesses.len().max(self.stores.len()).max(self.loads.len())
    }

    /// Every term that they are made of.
    pub fn terms(&self) -> impl Iterator<Item = TermId> {
        let trap = self.trap.iter().flat_map(|trap| [trap.when, trap.kind]);
        let accesses = self.accesses.iter().flat_map(|it| it.when.into_iter().chain([it.address]));
        trap.chain(self.poison).chain(accesses).chain(self.stores.iter().map(|store| store.1))
    }

    /// Whether the two make the very same stores.
    pub(crate) fn stores_as(&self, other: &Self) -> bool {
        self.stores == other.stores
    }

    /// The memory that the stores leave, whatever becomes of their values.
    pub fn final_memory(&self, terms: &mut Terms) -> TermId {
        let initial = terms.build(Op::Mem, &[]);
        self.stores.iter().fold(initial, |before, &(Access { address, when, .. }, byte)| {
            let after = terms.build(Op::Store, &[before, address, byte]);
            when.map_or(after, |when| terms.build(Op::Ite, &[when, after, before]))
        })
    }

    /// That no load misses what an earlier store has changed. `None` if none can.
    pub(crate) fn loads_are_current(&self, terms: &mut Terms) -> Option<TermId> {
        let mut all = None;
        for &Load { access, byte, current } in &self.loads {
            let stored = terms.build(Op::Select, &[current, access.address]);
            if stored != byte {
                let same = terms.build(Op::Eq, &[stored, byte]);
                let skipped = access.when.map(|when| terms.build(Op::Not, &[when]));
                let right = joined(terms, Op::Or, skipped, Some(same));
                all = joined(terms, Op::And, all, right);
            }
        }
        all
    }

    fn stores_only_if(
        &self,
        terms: &mut Terms,
        condition: Option<TermId>,
    ) -> impl Iterator<Item = (Access, TermId)> {
        self.stores.iter().map(move |&(access, byte)| (access.only_if(terms, condition), byte))
    }

    /// When one of two unlike branches would trap or touch memory. `None` is never.
    fn choice_matters(terms: &mut Terms, a: &Self, b: &Self) -> Option<TermId> {
        if a.trap == b.trap && a.accesses == b.accesses && a.stores_as(b) {
            return None;
        }
        let traps = [a.trap, b.trap].into_iter().flatten().map(|trap| trap.when);
        let accesses = a.accesses.iter().chain(&b.accesses);
        let accesses = accesses.map(|it| it.when.unwrap_or_else(|| terms.boolean(true)));
        let conditions: BTreeSet<_> = traps.chain(accesses).collect();
        conditions.into_iter().reduce(|any, when| terms.build(Op::Or, &[any, when]))
    }

    fn trapping_on_poison(mut self, terms: &mut Terms) -> Self {
        let Some(when) = self.poison.take() else { return self };
        let kind = terms.constant(Bits::new(TRAP_KIND_BITS + 1, TRAP_ON_POISON));
        self.then(terms, &Self { trap: Some(Trap { when, kind }), ..Self::default() })
    }

    fn either(terms: &mut Terms, condition: TermId, a: &Self, b: &Self) -> Self {
        if a == b {
            return a.clone();
        }
        let mut truth = |a: Option<TermId>, b: Option<TermId>| {
            a.or(b)?;
            let [a, b] = [a, b].map(|side| side.unwrap_or_else(|| terms.boolean(false)));
            Some(choice(terms, condition, a, b))
        };
        let poison = truth(a.poison, b.poison);
        let when = truth(a.trap.map(|it| it.when), b.trap.map(|it| it.when));
        let kind = match (a.trap, b.trap) {
            (Some(a), Some(b)) => Some(choice(terms, condition, a.kind, b.kind)),
            (a, b) => a.or(b).map(|only| only.kind),
        };
        let otherwise = terms.build(Op::Not, &[condition]);
        let sides = [(a, condition), (b, otherwise)].into_iter();
        let accesses =
            sides.flat_map(|(side, when)| side.accesses.iter().map(move |it| (it, when)));
        let accesses = accesses.map(|(access, when)| access.only_if(terms, Some(when)));
        let accesses = set_of(accesses);
        let mut stores: Vec<_> = a.stores_only_if(terms, Some(condition)).collect();
        stores.extend(b.stores_only_if(terms, Some(otherwise)));
        let trap = when.zip(kind).map(|(when, kind)| Trap { when, kind });
        let sides = [(a, condition), (b, otherwise)].into_iter();
        let loads = sides.flat_map(|(side, when)| side.loads.iter().map(move |it| (it, when)));
        let loads =
            loads.map(|(it, when)| Load { access: it.access.only_if(terms, Some(when)), ..*it });
        Self { trap, poison, accesses, stores: stores.into(), loads: set_of(loads) }
    }
}

impl Access {
    fn only_if(self, terms: &mut Terms, condition: Option<TermId>) -> Self {
        Self { when: joined(terms, Op::And, condition, self.when), ..self }
    }
}

/// `memory`, which [`Effects::final_memory`] built, with its stores made to `start` instead.
/// `moved` has the results so far for this `start`.
fn restarted(
    terms: &mut Terms,
    memory: TermId,
    start: TermId,
    moved: &mut FxHashMap<TermId, TermId>,
) -> TermId {
    let mut waiting = vec![memory];
    while let Some(&term) = waiting.last() {
        let (op, mut args) = (terms.op(term).clone(), terms.args(term).to_vec());
        let earlier = match op {
            Op::Store => &mut args[..1],
            Op::Ite => &mut args[1..],
            _ => &mut [],
        };
        if let Some(&first) = earlier.iter().find(|it| !moved.contains_key(*it)) {
            waiting.push(first);
            continue;
        }
        earlier.iter_mut().for_each(|it| *it = moved[&*it]);
        moved.insert(term, if op == Op::Mem { start } else { terms.build(op, &args) });
        waiting.pop();
    }
    moved[&memory]
}

/// `items` in order, each once.
fn set_of<T: Ord>(items: impl Iterator<Item = T>) -> Box<[T]> {
    BTreeSet::from_iter(items).into_iter().collect()
}

fn add_to_set<T: Ord + Copy>(set: &mut Box<[T]>, items: impl ExactSizeIterator<Item = T>) {
    if items.len() > 0 {
        *set = set_of(set.iter().copied().chain(items));
    }
}

fn choice(terms: &mut Terms, condition: TermId, a: TermId, b: TermId) -> TermId {
    if a == b { a } else { terms.build(Op::Ite, &[condition, a, b]) }
}

/// `And` or `Or` of two truths, where `None` is the one that changes nothing.
pub(crate) fn joined(
    terms: &mut Terms,
    op: Op,
    a: Option<TermId>,
    b: Option<TermId>,
) -> Option<TermId> {
    match (a, b) {
        (Some(a), Some(b)) if a != b => Some(terms.build(op, &[a, b])),
        _ => a.or(b),
    }
}
