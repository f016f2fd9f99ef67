//! Operations that SMT-LIB lacks, built from those that it has.
//!
//! They add no operator, so the evaluator and every encoding have them for free. Each panics
//! unless it is given bitvectors, of one width where it takes two.

use crate::{Bits, Op, TermId, Terms};

impl Terms {
    /// `value` rotated left by `count`, which is unsigned and taken modulo the width.
    pub fn rotate_left(&mut self, value: TermId, count: TermId) -> TermId {
        let [count, rest] = self.count_and_rest(count);
        self.rotation(value, count, rest)
    }

    /// The same to the right.
    pub fn rotate_right(&mut self, value: TermId, count: TermId) -> TermId {
        let [count, rest] = self.count_and_rest(count);
        self.rotation(value, rest, count)
    }

    /// The zeros above the highest one, at the width of `value`; all of them for 0.
    pub fn leading_zeros(&mut self, value: TermId) -> TermId {
        self.counted(value, Count::LeadingZeros)
    }

    /// The zeros below the lowest one, likewise.
    pub fn trailing_zeros(&mut self, value: TermId) -> TermId {
        self.counted(value, Count::TrailingZeros)
    }

    /// The bits that are set, likewise.
    pub fn count_ones(&mut self, value: TermId) -> TermId {
        self.counted(value, Count::Ones)
    }

    fn width(&self, term: TermId) -> u32 {
        self.sort(term).width().expect("the operation takes bitvectors")
    }

    /// `count` modulo its width, and the width less that.
    fn count_and_rest(&mut self, count: TermId) -> [TermId; 2] {
        let width = self.width(count);
        let [whole, mask] = [width, width - 1].map(|n| self.constant(Bits::new(width, n.into())));
        let count = match width.is_power_of_two() {
            true => self.build(Op::BvAnd, &[count, mask]),
            false => self.build(Op::BvUrem, &[count, whole]),
        };
        [count, self.build(Op::BvSub, &[whole, count])]
    }

    fn rotation(&mut self, value: TermId, left: TermId, right: TermId) -> TermId {
        let high = self.build(Op::BvShl, &[value, left]);
        let low = self.build(Op::BvLshr, &[value, right]);
        self.build(Op::BvOr, &[high, low])
    }

    fn counted(&mut self, value: TermId, count: Count) -> TermId {
        let width = self.width(value);
        let narrow = self.count_in(value, 0, width, count);
        self.resize(narrow, width, false)
    }

    /// The count in `size` bits from `low` up, by halves, in just the bits that hold `size`.
    fn count_in(&mut self, value: TermId, low: u32, size: u32, count: Count) -> TermId {
        let field = |terms: &mut Terms, (low, size): (u32, u32)| {
            terms.build(Op::Extract { high: low + size - 1, low }, &[value])
        };
        if size == 1 {
            let bit = field(self, (low, 1));
            return if count == Count::Ones { bit } else { self.build(Op::BvNot, &[bit]) };
        }
        let mut halves = [(low, size / 2), (low + size / 2, size - size / 2)];
        if count == Count::LeadingZeros {
            halves.reverse();
        }
        let width = size.ilog2() + 1;
        let [first, second] = halves.map(|(low, size)| {
            let part = self.count_in(value, low, size, count);
            self.resize(part, width, false)
        });
        if count == Count::Ones {
            return self.build(Op::BvAdd, &[first, second]);
        }
        let passed = halves[0].1;
        let sides = [field(self, halves[0]), self.constant(Bits::new(passed, 0))];
        let is_empty = self.build(Op::Eq, &sides);
        let passed = self.constant(Bits::new(width, passed.into()));
        let further = self.build(Op::BvAdd, &[passed, second]);
        self.build(Op::Ite, &[is_empty, further, first])
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    LeadingZeros,
    TrailingZeros,
    Ones,
}
