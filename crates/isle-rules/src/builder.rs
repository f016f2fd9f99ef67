//! Makes terms, and simplifies them as it does.
//!
//! Cranelift keeps each constant in 64 bits and masks it, and a vector is put together and taken
//! apart again. These identities undo that: they fold constants, and do an operation on extended
//! operands at the narrow width. So the two sides of many a rule become one term, and the lanes of
//! a vector become the scalar's goal. Each identity keeps a term's value for all operands.

#[cfg(test)]
mod tests;

use smt_terms::{Bits, Op, Sort, SortError, TermId, Terms, Value};

/// One identity leads to another. Past this many, a term stays as it is and the stack is safe.
const MAX_DEPTH: u32 = 48;

#[derive(Debug)]
pub(crate) struct Builder {
    pub(crate) terms: Terms,
    /// What each term was simplified to, by its index.
    simplified: Vec<Option<TermId>>,
    depth: u32,
}

impl Builder {
    pub(crate) fn new() -> Builder {
        Builder { terms: Terms::new(64, 8), simplified: Vec::new(), depth: 0 }
    }

    pub(crate) fn apply(&mut self, op: Op, args: &[TermId]) -> Result<TermId, SortError> {
        let plain = self.terms.apply(op.clone(), args)?;
        if let Some(&Some(known)) = self.simplified.get(plain.index()) {
            return Ok(known);
        }
        if self.depth == MAX_DEPTH {
            return Ok(plain);
        }
        self.depth += 1;
        let simple = self.folded(plain).or_else(|| self.simplify(op, args)).unwrap_or(plain);
        self.depth -= 1;
        self.simplified.resize(self.terms.ids().len(), None);
        self.simplified[plain.index()] = Some(simple);
        Ok(simple)
    }

    /// For arguments that the caller has made to fit.
    pub(crate) fn build(&mut self, op: Op, args: &[TermId]) -> TermId {
        self.apply(op, args).expect("the arguments were made to fit")
    }

    pub(crate) fn number(&mut self, width: u32, value: u128) -> TermId {
        self.terms.constant(Bits::new(width, value))
    }

    pub(crate) fn not(&mut self, a: TermId) -> TermId {
        self.build(Op::Not, &[a])
    }

    pub(crate) fn and(&mut self, a: TermId, b: TermId) -> TermId {
        self.build(Op::And, &[a, b])
    }

    pub(crate) fn or(&mut self, a: TermId, b: TermId) -> TermId {
        self.build(Op::Or, &[a, b])
    }

    pub(crate) fn equal(&mut self, a: TermId, b: TermId) -> TermId {
        self.build(Op::Eq, &[a, b])
    }

    pub(crate) fn equals(&mut self, a: TermId, value: u128) -> TermId {
        let value = self.number(self.width(a), value);
        self.equal(a, value)
    }

    pub(crate) fn ite(&mut self, condition: TermId, a: TermId, b: TermId) -> TermId {
        self.build(Op::Ite, &[condition, a, b])
    }

    pub(crate) fn extract(&mut self, a: TermId, high: u32, low: u32) -> TermId {
        self.build(Op::Extract { high, low }, &[a])
    }

    /// A bitvector truncated or extended to `to` bits.
    pub(crate) fn resize(&mut self, a: TermId, to: u32, signed: bool) -> TermId {
        match signed {
            _ if to <= self.width(a) => self.extract(a, to - 1, 0),
            true => self.build(Op::SignExtend { to }, &[a]),
            false => self.build(Op::ZeroExtend { to }, &[a]),
        }
    }

    /// The width of a bitvector, and 0 for any other term.
    pub(crate) fn width(&self, a: TermId) -> u32 {
        self.terms.sort(a).width().unwrap_or(0)
    }

    pub(crate) fn truth(&self, a: TermId) -> Option<bool> {
        let Op::Bool(truth) = self.terms.op(a) else { return None };
        Some(*truth)
    }

    /// The value of a constant of at most 128 bits.
    pub(crate) fn value(&self, a: TermId) -> Option<u128> {
        let Op::Const(bits) = self.terms.op(a) else { return None };
        bits.to_u128().filter(|_| bits.width() <= 128)
    }

    fn folded(&mut self, term: TermId) -> Option<TermId> {
        match self.terms.constant_value(term)? {
            Value::Bool(truth) => Some(self.terms.boolean(truth)),
            Value::Bits(bits) => Some(self.terms.constant(bits)),
            _ => None,
        }
    }

    fn simplify(&mut self, op: Op, args: &[TermId]) -> Option<TermId> {
        use Op::*;
        match (op, args) {
            (op @ (Not | BvNot | BvNeg), &[a]) => {
                (*self.terms.op(a) == op).then(|| self.terms.args(a)[0])
            }
            (Ite, &[condition, a, b]) => self.choice(condition, a, b),
            (Extract { high, low }, &[a]) => self.field(a, high, low),
            (ZeroExtend { to } | SignExtend { to }, &[a]) if to == self.width(a) => Some(a),
            (op @ (ZeroExtend { to } | SignExtend { to }), &[a]) => match self.parts(a) {
                (ZeroExtend { .. }, inner) => Some(self.resize(inner[0], to, false)),
                (SignExtend { .. }, inner) if op == (SignExtend { to }) => {
                    Some(self.resize(inner[0], to, true))
                }
                _ => None,
            },
            (Concat, &[high, low]) if self.value(high) == Some(0) => {
                Some(self.resize(low, self.width(high) + self.width(low), false))
            }
            (op @ (BvUle | BvSle), &[a, b]) => {
                let greater = self.build(if op == BvUle { BvUlt } else { BvSlt }, &[b, a]);
                Some(self.not(greater))
            }
            (op @ (And | Or | Eq | BvAdd | BvMul | BvAnd | BvOr | BvXor), &[a, b])
                if self.rank(a) > self.rank(b) =>
            {
                Some(self.build(op, &[b, a]))
            }
            (op, &[a, b]) if self.terms.sort(a) == Sort::Bool => self.logic(op, a, b),
            (Eq, &[a, b]) if a == b => Some(self.terms.boolean(true)),
            (op, &[a, b]) if self.width(a) > 0 && op != Concat => {
                self.with_constant(&op, a, b).or_else(|| self.narrowed(op, a, b))
            }
            _ => None,
        }
    }

    /// The order of operands that commute: constants last.
    fn rank(&self, a: TermId) -> (bool, TermId) {
        (matches!(self.terms.op(a), Op::Const(_) | Op::Bool(_)), a)
    }

    fn parts(&self, a: TermId) -> (Op, Vec<TermId>) {
        (self.terms.op(a).clone(), self.terms.args(a).to_vec())
    }

    fn logic(&mut self, op: Op, a: TermId, b: TermId) -> Option<TermId> {
        let negates = |x, y| *self.terms.op(x) == Op::Not && self.terms.args(x) == [y];
        match (&op, self.truth(b)) {
            (Op::Eq, _) if a == b => Some(self.terms.boolean(true)),
            _ if a == b => Some(a),
            _ if negates(b, a) => Some(self.terms.boolean(op == Op::Or)),
            (Op::And | Op::Eq, Some(true)) | (Op::Or, Some(false)) => Some(a),
            (Op::And, Some(false)) | (Op::Or, Some(true)) => Some(b),
            (Op::Eq, Some(false)) => Some(self.not(a)),
            _ => None,
        }
    }

    fn choice(&mut self, condition: TermId, a: TermId, b: TermId) -> Option<TermId> {
        match (self.truth(condition), self.truth(a), self.truth(b)) {
            (Some(truth), ..) => Some(if truth { a } else { b }),
            _ if a == b => Some(a),
            _ if *self.terms.op(condition) == Op::Not => {
                Some(self.ite(self.terms.args(condition)[0], b, a))
            }
            (_, Some(true), _) => Some(self.or(condition, b)),
            (_, _, Some(false)) => Some(self.and(condition, a)),
            (_, Some(false), Some(true)) => Some(self.not(condition)),
            _ => None,
        }
    }

    fn with_constant(&mut self, op: &Op, a: TermId, b: TermId) -> Option<TermId> {
        use Op::*;
        let width = self.width(a);
        let ones = u128::MAX >> 128_u32.checked_sub(width)?;
        if *op == BvUlt && self.value(a) == Some(ones) {
            return Some(self.terms.boolean(false));
        }
        let constant = self.value(b)?;
        let count = constant.min(width.into()) as u32;
        Some(match (op, constant) {
            (BvAdd | BvSub | BvOr | BvXor | BvShl | BvLshr | BvAshr, 0) | (BvMul, 1) => a,
            (BvAnd | BvMul, 0) => b,
            (BvMul, _) if constant == ones => self.build(BvNeg, &[a]),
            (BvUlt, 0) => self.terms.boolean(false),
            (BvAnd, mask) if mask & mask.wrapping_add(1) == 0 => {
                let low = self.extract(a, mask.count_ones() - 1, 0);
                self.resize(low, width, false)
            }
            (BvShl, _) if count < width => {
                let halves = [self.extract(a, width - count - 1, 0), self.number(count, 0)];
                self.build(Concat, &halves)
            }
            (BvLshr | BvAshr, _) if count < width => {
                let high = self.extract(a, width - 1, count);
                self.resize(high, width, *op == BvAshr)
            }
            (Eq, _) if *self.terms.op(a) == Ite => {
                let &[condition, x, y] = self.terms.args(a) else { return None };
                let [x, y] = [self.value(x)?, self.value(y)?];
                let [x, y] = [x, y].map(|it| self.terms.boolean(it == constant));
                self.ite(condition, x, y)
            }
            _ => return None,
        })
    }

    /// An operation on two extended operands, or on one and a constant that fits, done at the
    /// width that they were extended from.
    fn narrowed(&mut self, op: Op, a: TermId, b: TermId) -> Option<TermId> {
        use Op::*;
        let width = self.width(a);
        let signs: &[[bool; 2]] = match op {
            Eq => &[[false; 2], [true; 2]],
            BvUlt | BvUrem | BvUdiv | BvAnd | BvOr | BvXor | BvLshr => &[[false; 2]],
            BvSlt => &[[true; 2]],
            BvAshr => &[[true, false]],
            _ => return None,
        };
        signs.iter().find_map(|&[first, second]| {
            let sides = [(a, first), (b, second)];
            let to =
                sides.iter().filter_map(|&(it, signed)| self.extended_from(it, signed)).max()?;
            let [x, y] = sides.map(|(it, signed)| {
                let low = self.extract(it, to - 1, 0);
                (self.resize(low, width, signed) == it).then_some(low)
            });
            let result = self.build(op.clone(), &[x?, y?]);
            if self.width(result) == 0 {
                return Some(result);
            }
            let result = self.resize(result, width, first);
            if op != BvUdiv {
                return Some(result);
            }
            let (by_zero, ones) = (self.equals(b, 0), Bits::from_signed(width, -1));
            let ones = self.terms.constant(ones);
            Some(self.ite(by_zero, ones, result))
        })
    }

    fn extended_from(&self, a: TermId, signed: bool) -> Option<u32> {
        let is_extended = match self.terms.op(a) {
            Op::ZeroExtend { .. } => !signed,
            Op::SignExtend { .. } => signed,
            _ => false,
        };
        let from = is_extended.then(|| self.width(self.terms.args(a)[0]));
        from.filter(|from| *from < self.width(a))
    }

    /// Bits `high` down to `low` of `a`, from the operands that they come from.
    fn field(&mut self, a: TermId, high: u32, low: u32) -> Option<TermId> {
        use Op::*;
        let size = high - low + 1;
        if size == self.width(a) {
            return Some(a);
        }
        let (op, args) = self.parts(a);
        let (&last, lower) = args.last().map(|last| (last, self.width(*last)))?;
        Some(match op {
            Extract { low: base, .. } => self.extract(last, high + base, low + base),
            ZeroExtend { .. } | SignExtend { .. } | Concat if high < lower => {
                self.extract(last, high, low)
            }
            ZeroExtend { .. } if low >= lower => self.number(size, 0),
            ZeroExtend { .. } | SignExtend { .. } => {
                let top = self.extract(last, lower - 1, low.min(lower - 1));
                self.resize(top, size, matches!(op, SignExtend { .. }))
            }
            Concat if low >= lower => self.extract(args[0], high - lower, low - lower),
            Concat => {
                let halves =
                    [self.extract(args[0], high - lower, 0), self.extract(last, lower - 1, low)];
                self.build(Concat, &halves)
            }
            Ite => {
                let [x, y] = [args[1], last].map(|it| self.extract(it, high, low));
                self.ite(args[0], x, y)
            }
            BvAdd | BvSub | BvMul | BvNeg | BvShl if low > 0 => return None,
            BvShl if self.extended_from(last, false)? > size => return None,
            BvAdd | BvSub | BvMul | BvNeg | BvShl | BvNot | BvAnd | BvOr | BvXor => {
                let fields: Vec<_> = args.iter().map(|it| self.extract(*it, high, low)).collect();
                self.build(op, &fields)
            }
            _ => return None,
        })
    }
}
