//! The bits of a NaN, for which SMT-LIB's floats have no room.
//!
//! A float term has one NaN as its value, and its bits follow from how it was made. A bit cast
//! and a choice keep them, and negation and absolute value change the sign alone. A variable, and
//! each distinct arithmetic term, is some NaN of its own: an [`Op::Unspecified`] named after it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Bits, Format, Op, Sort, SortError, TermId, Terms};

impl Terms {
    /// The encoding of a float. Unlike [`Op::BitsFromFloat`], it keeps the bits of a NaN.
    ///
    /// NaNs are named by ids, so make all of them before the arena is [pruned](Self::pruned_to).
    pub fn float_bits(&mut self, float: TermId) -> Result<TermId, SortError> {
        if let (Op::FloatFromBits(_), &[bits]) = (self.op(float), self.args(float)) {
            return Ok(bits);
        }
        let number = self.apply(Op::BitsFromFloat, &[float])?;
        let (is_nan, nan) = (self.build(Op::FpIsNan, &[float]), self.nan_bits(float));
        Ok(self.build(Op::Ite, &[is_nan, nan, number]))
    }

    /// That a `replacement` of the same value is the very NaN that `pattern` must be, if any.
    ///
    /// A NaN whose bits `observers` depend on cannot be exchanged for another in the result alone.
    pub(crate) fn keeps_nan(
        &mut self,
        pattern: TermId,
        replacement: TermId,
        observers: &[TermId],
    ) -> Option<TermId> {
        if pattern == replacement || !matches!(self.sort(pattern), Sort::Float(_)) {
            return None;
        }
        let maker = |term| match *self.op(term) {
            Op::Unspecified { name, .. } => Some(name as usize),
            _ => None,
        };
        let observed = self.reachable(observers).into_iter().filter_map(maker).collect();
        let Nan { bits, is_any } = self.nan(pattern, &observed);
        if *self.op(is_any) == Op::Bool(true) {
            return None;
        }
        let sides = [bits, self.nan_bits(replacement)];
        let (same, is_nan) = (self.build(Op::Eq, &sides), self.build(Op::FpIsNan, &[pattern]));
        let is_number = self.build(Op::Not, &[is_nan]);
        let is_free = self.build(Op::Or, &[is_number, is_any]);
        Some(self.build(Op::Or, &[is_free, same]))
    }

    /// For each NaN that only arithmetic in `pattern` makes, one of `replacement` to stand for it.
    ///
    /// The pattern may give any NaN, so any choice is sound. They are paired in order, which
    /// suits a rewrite that moves operands about.
    pub(crate) fn nan_choices(
        &self,
        pattern: &[TermId],
        replacement: &[TermId],
    ) -> FxHashMap<TermId, TermId> {
        let nans = |roots| {
            let reached = self.reachable(roots).into_iter();
            reached.filter(|&term| matches!(self.op(term), Op::Unspecified { .. })).collect()
        };
        let [own, theirs]: [Vec<_>; 2] = [pattern, replacement].map(nans);
        let mut unpaired: Vec<_> = theirs.iter().filter(|nan| !own.contains(nan)).collect();
        let is_free = |nan: &&TermId| {
            let &Op::Unspecified { name, .. } = self.op(**nan) else { return false };
            let maker = self.ids().nth(name as usize);
            !theirs.contains(nan) && maker.is_some_and(|it| is_arithmetic(self.op(it)))
        };
        let choose = |&nan: &TermId| {
            let fits = |other: &&TermId| self.sort(**other) == self.sort(nan);
            let fresh = unpaired.iter().position(fits).map(|at| unpaired.remove(at));
            Some((nan, *fresh.or_else(|| theirs.iter().rfind(fits))?))
        };
        own.iter().filter(is_free).filter_map(choose).collect()
    }

    /// The bits of `float`, if it is a NaN.
    pub(crate) fn nan_bits(&mut self, float: TermId) -> TermId {
        self.nan(float, &FxHashSet::default()).bits
    }

    /// What `float` is, if it is a NaN. `observed` has the index of each term whose bits are read.
    fn nan(&mut self, float: TermId, observed: &FxHashSet<usize>) -> Nan {
        let Sort::Float(format) = self.sort(float) else { unreachable!("it is a float") };
        let width = format.exponent() + format.significand();
        let sign = 1 << (width - 1);
        let mut known: FxHashMap<TermId, Nan> = FxHashMap::default();
        let mut waiting = vec![float];
        while let Some(&term) = waiting.last() {
            let (op, args) = (self.op(term).clone(), self.args(term).to_vec());
            let sources = match op {
                Op::Ite => &args[1..],
                Op::FpNeg | Op::FpAbs => &args[..],
                _ => &[],
            };
            if let Some(source) = sources.iter().find(|source| !known.contains_key(source)) {
                waiting.push(*source);
                continue;
            }
            let mut masked = |op, mask| {
                let mask = self.constant(Bits::new(width, mask));
                self.build(op, &[known[&args[0]].bits, mask])
            };
            let (bits, is_any) = match op {
                Op::FloatFromBits(_) => (args[0], self.boolean(false)),
                Op::FpNeg => (masked(Op::BvXor, sign), known[&args[0]].is_any),
                Op::FpAbs => (masked(Op::BvAnd, !sign), self.boolean(false)),
                Op::Ite => {
                    let (a, b) = (known[&args[1]], known[&args[2]]);
                    let bits = self.build(Op::Ite, &[args[0], a.bits, b.bits]);
                    (bits, self.build(Op::Ite, &[args[0], a.is_any, b.is_any]))
                }
                _ => {
                    let is_any = is_arithmetic(&op) && !observed.contains(&term.index());
                    (self.some_nan(term, format), self.boolean(is_any))
                }
            };
            known.insert(term, Nan { bits, is_any });
            waiting.pop();
        }
        known[&float]
    }

    /// Bits that may be those of any NaN, and of nothing else.
    fn some_nan(&mut self, maker: TermId, format: Format) -> TermId {
        let (width, fraction) =
            (format.exponent() + format.significand(), format.significand() - 1);
        let free = self.build(Op::Unspecified { name: maker.index() as u32, width }, &[]);
        let exponent = ((1 << format.exponent()) - 1) << fraction;
        let [plain, quiet] = [exponent, exponent | 1 << (fraction - 1)].map(|ones| {
            let ones = self.constant(Bits::new(width, ones));
            self.build(Op::BvOr, &[free, ones])
        });
        let sides = [self.resize(free, fraction, false), self.constant(Bits::new(fraction, 0))];
        let would_be_infinite = self.build(Op::Eq, &sides);
        self.build(Op::Ite, &[would_be_infinite, quiet, plain])
    }
}

/// Whether an operator that makes a NaN of its own is free to choose it.
fn is_arithmetic(op: &Op) -> bool {
    !matches!(op, Op::Var(_))
}

#[derive(Clone, Copy)]
struct Nan {
    bits: TermId,
    /// Whether any other NaN would do as well.
    is_any: TermId,
}
