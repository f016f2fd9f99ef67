//! The arena of sorted terms.
//!
//! Terms are hash-consed: equal ones are one node, so comparing two is comparing their ids, and a
//! macro that uses its argument twice doubles nothing. A node comes after its arguments, so each
//! pass is a loop over the ids, with a vector on the side, and no depth of term can overflow the
//! stack.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use crate::op::MemoryShape;
use crate::{Bits, Op, Sort, SortError};

/// A term of one [`Terms`] and its clones. Equal terms have equal ids, and a term's id is
/// greater than those of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(u32);

impl TermId {
    /// The term's place in its arena, for tables on the side.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A free constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    name: String,
    sort: Sort,
    term: TermId,
}

impl Variable {
    /// The name as written, which may not be a legal symbol of SMT-LIB.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The sort.
    pub fn sort(&self) -> Sort {
        self.sort
    }

    /// The term that stands for the variable.
    pub fn term(&self) -> TermId {
        self.term
    }
}

/// No operator takes more arguments than this.
const MAX_ARITY: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Node {
    op: Op,
    args: [TermId; MAX_ARITY],
    arity: u8,
}

/// Well-sorted terms, each stored once and after its arguments, so a walk is a loop.
///
/// Nothing is simplified: a term is what it was built as. A method that takes a [`TermId`] of
/// another arena may panic.
#[derive(Clone, Debug)]
pub struct Terms {
    nodes: Vec<(Node, Sort)>,
    ids: FxHashMap<Node, TermId>,
    variables: Vec<Variable>,
    memory: MemoryShape,
}

impl Terms {
    /// An empty arena whose memory has addresses and bytes of these widths.
    ///
    /// # Panics
    /// Unless an address has 1 to 64 bits and a byte 1 to 8.
    pub fn new(address_bits: u32, byte_bits: u32) -> Self {
        assert!((1..=64).contains(&address_bits) && (1..=8).contains(&byte_bits));
        let memory = MemoryShape { address: address_bits, byte: byte_bits };
        Self { nodes: Vec::new(), ids: FxHashMap::default(), variables: Vec::new(), memory }
    }

    /// The width of an address.
    pub fn address_bits(&self) -> u32 {
        self.memory.address
    }

    /// The width of a byte: 8, except in a rule scaled to a narrow width.
    pub fn byte_bits(&self) -> u32 {
        self.memory.byte
    }

    /// A new variable, distinct from all others whatever its name.
    pub fn variable(&mut self, name: &str, sort: Sort) -> TermId {
        let term = self.intern(Op::Var(self.variables.len()), &[], sort);
        self.variables.push(Variable { name: name.to_owned(), sort, term });
        term
    }

    /// A bitvector constant.
    pub fn constant(&mut self, value: Bits) -> TermId {
        let sort = Sort::Bits(value.width());
        self.intern(Op::Const(value), &[], sort)
    }

    /// A truth value.
    pub fn boolean(&mut self, value: bool) -> TermId {
        self.intern(Op::Bool(value), &[], Sort::Bool)
    }

    /// `op` applied to `args`, if it takes that many of those sorts.
    pub fn apply(&mut self, op: Op, args: &[TermId]) -> Result<TermId, SortError> {
        let sorts: Vec<Sort> = args.iter().map(|arg| self.sort(*arg)).collect();
        let variable = |index: usize| self.variables.get(index).map(Variable::sort);
        let sort = op.sort(&sorts, variable, self.memory)?;
        Ok(self.intern(op, args, sort))
    }

    /// [`apply`](Self::apply), for arguments that the caller has made to fit.
    ///
    /// # Panics
    /// If they do not.
    pub fn build(&mut self, op: Op, args: &[TermId]) -> TermId {
        self.apply(op, args).expect("the arguments were made to fit")
    }

    /// A bitvector truncated or extended to `to` bits.
    ///
    /// # Panics
    /// Unless `term` is a bitvector, and `to` is from 1 to [`MAX_WIDTH`](crate::MAX_WIDTH).
    pub fn resize(&mut self, term: TermId, to: u32, signed: bool) -> TermId {
        match self.sort(term).width().cmp(&Some(to)) {
            Ordering::Equal => term,
            Ordering::Greater => self.build(Op::Extract { high: to - 1, low: 0 }, &[term]),
            Ordering::Less if signed => self.build(Op::SignExtend { to }, &[term]),
            Ordering::Less => self.build(Op::ZeroExtend { to }, &[term]),
        }
    }

    /// An arena of the variables and what `roots` reach, and where in it each of those went.
    pub fn pruned_to(&self, roots: &[TermId]) -> (Self, impl Fn(TermId) -> TermId + use<>) {
        let mut kept = Self::new(self.memory.address, self.memory.byte);
        let mut moved = vec![TermId(u32::MAX); self.nodes.len()];
        for variable in &self.variables {
            kept.variable(&variable.name, variable.sort);
        }
        for term in self.reachable(roots) {
            let args: Vec<TermId> = self.args(term).iter().map(|arg| moved[arg.index()]).collect();
            moved[term.index()] = kept.intern(self.op(term).clone(), &args, self.sort(term));
        }
        (kept, move |term: TermId| moved[term.index()])
    }

    fn intern(&mut self, op: Op, args: &[TermId], sort: Sort) -> TermId {
        let mut node = Node { op, args: [TermId(0); MAX_ARITY], arity: args.len() as u8 };
        node.args[..args.len()].copy_from_slice(args);
        *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push((node.clone(), sort));
            TermId(self.nodes.len() as u32 - 1)
        })
    }

    /// The operator of a term.
    pub fn op(&self, term: TermId) -> &Op {
        &self.nodes[term.index()].0.op
    }

    /// The arguments of a term.
    pub fn args(&self, term: TermId) -> &[TermId] {
        let node = &self.nodes[term.index()].0;
        &node.args[..node.arity.into()]
    }

    /// The sort of a term.
    pub fn sort(&self, term: TermId) -> Sort {
        self.nodes[term.index()].1
    }

    /// The variables, in the order they were made.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Every term, arguments first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = TermId> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(TermId)
    }

    /// `roots` and all their subterms, each once, arguments first.
    pub fn reachable(&self, roots: &[TermId]) -> Vec<TermId> {
        let mut reached = vec![false; self.nodes.len()];
        for root in roots {
            reached[root.index()] = true;
        }
        for term in self.ids().rev() {
            if reached[term.index()] {
                for arg in self.args(term) {
                    reached[arg.index()] = true;
                }
            }
        }
        self.ids().filter(|term| reached[term.index()]).collect()
    }
}
