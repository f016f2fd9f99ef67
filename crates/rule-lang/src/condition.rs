//! The compiler's reading of the tests that a guard is made of.

use crate::integer::{Compiler, Integer};
use crate::syntax::Syntax;
use crate::{Bits, Op, TermId, Terms};

/// The widest `power_of_two.iN` that compiles: that of the compiler's integers.
const WIDEST_POWER: u32 = 128;

/// The widest `logical_immediate.iN` that compiles: that of an AArch64 register.
const WIDEST_IMMEDIATE: u32 = 64;

impl Compiler<'_> {
    /// What the compiler makes of `test`, if it is made only of forms that compile.
    ///
    /// The model's definitions of `!=` and of the predicates play no part in it.
    pub(crate) fn condition(self, test: &Syntax, terms: &mut Terms) -> Option<TermId> {
        match test.split(&self.rule.source)? {
            (head, [a, b]) => compare(head, &self.integer(a)?, &self.integer(b)?, terms),
            (head, [value]) => {
                if let Some(width) = self.sized_head(head, "power_of_two.i", WIDEST_POWER) {
                    let value = self.integer(value)?.low_bits(width, terms);
                    return Some(power_of_two(value, width, terms));
                }
                let width = self.sized_head(head, "logical_immediate.i", WIDEST_IMMEDIATE)?;
                let value = self.integer(value)?.low_bits(width, terms);
                Some(logical_immediate(value, width, terms))
            }
            _ => None,
        }
    }
}

fn compare(head: &str, a: &Integer, b: &Integer, terms: &mut Terms) -> Option<TermId> {
    let range = a.range.union(&b.range);
    let (less, at_most) =
        if range.is_signed() { (Op::BvSlt, Op::BvSle) } else { (Op::BvUlt, Op::BvUle) };
    let (op, sides) = match head {
        "=" | "!=" => (Op::Eq, [a, b]),
        "<" => (less, [a, b]),
        "<=" => (at_most, [a, b]),
        ">" => (less, [b, a]),
        ">=" => (at_most, [b, a]),
        _ => return None,
    };
    let sides = sides.map(|side| side.low_bits(range.width(), terms));
    let holds = terms.build(op, &sides);
    Some(if head == "!=" { terms.build(Op::Not, &[holds]) } else { holds })
}

fn is_zero(value: TermId, width: u32, terms: &mut Terms) -> TermId {
    let zero = terms.constant(Bits::new(width, 0));
    terms.build(Op::Eq, &[value, zero])
}

fn is_not_zero(value: TermId, width: u32, terms: &mut Terms) -> TermId {
    let zero = is_zero(value, width, terms);
    terms.build(Op::Not, &[zero])
}

fn without_lowest_one(value: TermId, width: u32, terms: &mut Terms) -> TermId {
    let one = terms.constant(Bits::new(width, 1));
    let below = terms.build(Op::BvSub, &[value, one]);
    terms.build(Op::BvAnd, &[value, below])
}

fn power_of_two(value: TermId, width: u32, terms: &mut Terms) -> TermId {
    let some = is_not_zero(value, width, terms);
    let rest = without_lowest_one(value, width, terms);
    let no_more = is_zero(rest, width, terms);
    terms.build(Op::And, &[some, no_more])
}

fn rotate_right(value: TermId, width: u32, by: u32, terms: &mut Terms) -> TermId {
    if by == width {
        return value;
    }
    let low = terms.resize(value, by, false);
    let high = terms.build(Op::Extract { high: width - 1, low: by }, &[value]);
    terms.build(Op::Concat, &[low, high])
}

/// Going once round a rotated run of ones, the bits change twice; round all zeros or all ones,
/// never.
fn logical_immediate(value: TermId, width: u32, terms: &mut Terms) -> TermId {
    let neighbours = rotate_right(value, width, 1, terms);
    let changes = terms.build(Op::BvXor, &[value, neighbours]);
    let changes_twice_in = |size: u32, terms: &mut Terms| {
        let changes = terms.resize(changes, size, false);
        let but_one = without_lowest_one(changes, size, terms);
        power_of_two(but_one, size, terms)
    };
    let whole = changes_twice_in(width, terms);
    let sizes = (2..width).filter(|size| size.is_power_of_two() && width.is_multiple_of(*size));
    sizes.fold(whole, |larger, size| {
        let rotated = rotate_right(value, width, size, terms);
        let repeats = terms.build(Op::Eq, &[value, rotated]);
        let one_run = changes_twice_in(size, terms);
        let element = terms.build(Op::And, &[repeats, one_run]);
        terms.build(Op::Or, &[larger, element])
    })
}
