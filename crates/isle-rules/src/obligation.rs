//! A guard and a claim, cut out of a case and put in a standard form.
//!
//! Terms and variables are numbered as a walk from the roots meets them, and a variable loses the
//! high bits that nothing reads. So the lanes of a vector, the types of a shift's count, and rules
//! that differ only in their names mostly have one obligation.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use smt_terms::{Op, Sort, TermId, Terms};

/// A claim that must hold for all values that a guard admits.
#[derive(Clone, Debug)]
pub struct Obligation {
    terms: Terms,
    guard: TermId,
    claim: TermId,
    key: String,
    /// For each variable, its place among those of the case.
    pub(crate) origins: Vec<usize>,
}

impl Obligation {
    pub(crate) fn new(all: &Terms, guard: TermId, claim: TermId) -> Obligation {
        let (order, bits_read) = walk(all, [claim, guard]);
        let (mut terms, mut key, mut origins) = (Terms::new(64, 8), String::new(), Vec::new());
        let mut new: FxHashMap<TermId, TermId> = FxHashMap::default();
        for old in order {
            let args: Vec<_> = all.args(old).iter().map(|arg| new[arg]).collect();
            let term = match *all.op(old) {
                Op::Var(index) => {
                    origins.push(index);
                    let sort = all.sort(old);
                    terms.variable("v", sort.width().map_or(sort, |_| Sort::Bits(bits_read[&old])))
                }
                Op::Extract { low: 0, .. } if terms.sort(args[0]) == all.sort(old) => args[0],
                ref op => terms.build(op.clone(), &args),
            };
            new.insert(old, term);
        }
        let (guard, claim) = (new[&guard], new[&claim]);
        for term in terms.ids() {
            _ = match terms.op(term) {
                Op::Var(_) => write!(key, "{}", terms.sort(term)),
                Op::Const(bits) => write!(key, "{}:{:?}", bits.width(), bits.to_le_bytes()),
                op => write!(key, "{op:?}"),
            };
            terms.args(term).iter().for_each(|arg| _ = write!(key, " {}", arg.index()));
            key.push(';');
        }
        _ = write!(key, "{} {}", guard.index(), claim.index());
        Obligation { terms, guard, claim, key, origins }
    }

    /// The arena of the guard and the claim.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// When the rule goes this way.
    pub fn guard(&self) -> TermId {
        self.guard
    }

    /// What must then hold.
    pub fn claim(&self) -> TermId {
        self.claim
    }

    /// A text that two obligations share only if they are the same.
    pub fn key(&self) -> &str {
        &self.key
    }
}

/// What the roots reach, arguments first, and how many low bits are read of each argument.
fn walk(terms: &Terms, roots: [TermId; 2]) -> (Vec<TermId>, FxHashMap<TermId, u32>) {
    let (mut order, mut bits_read) = (Vec::new(), FxHashMap::<TermId, u32>::default());
    let mut is_met = vec![false; terms.ids().len()];
    let mut waiting = roots.map(|root| (root, false)).to_vec();
    while let Some((term, is_ready)) = waiting.pop() {
        if is_ready {
            order.push(term);
        } else if !std::mem::replace(&mut is_met[term.index()], true) {
            waiting.push((term, true));
            for &arg in terms.args(term).iter().rev() {
                let read = match terms.op(term) {
                    Op::Extract { high, .. } => high + 1,
                    _ => terms.sort(arg).width().unwrap_or(0),
                };
                bits_read.entry(arg).and_modify(|most| *most = read.max(*most)).or_insert(read);
                waiting.push((arg, false));
            }
        }
    }
    (order, bits_read)
}
