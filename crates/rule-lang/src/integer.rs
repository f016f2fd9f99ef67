//! The compiler's reading of guards and computed operands: exact integers, as bitvector terms.
//!
//! [`ExactReader`] turns the forms that compile into an [`Integer`]. Each integer knows a range
//! that holds all its values, and can give its value modulo 2^n for any n. An n that covers the
//! range loses nothing, so a guard compares at that width; a smaller one is what an operand keeps.
//! That way no solver needs a theory of integers.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};
use smt_terms::MAX_WIDTH;

use crate::scale::Scale;
use crate::syntax::{Node, Syntax};
use crate::{Bits, Op, Rule, Sort, TermId, Terms, suffix};

/// The compiler computes in signed integers of this many bits.
const COMPILER_BITS: u32 = 128;

/// The widest `power_of_two.iN` that compiles: that of the compiler's integers.
const WIDEST_POWER: u32 = 128;

/// The widest `logical_immediate.iN` that compiles: that of an AArch64 register.
const WIDEST_IMMEDIATE: u32 = 64;

/// The least and the greatest value of an integer.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Range {
    low: BigInt,
    high: BigInt,
}

impl Range {
    fn of_width(width: u32, signed: bool) -> Self {
        let end = BigInt::from(1) << (width - u32::from(signed));
        Self { low: if signed { -&end } else { BigInt::zero() }, high: end - 1 }
    }

    fn union(&self, other: &Self) -> Self {
        Self {
            low: (&self.low).min(&other.low).clone(),
            high: (&self.high).max(&other.high).clone(),
        }
    }

    fn is_signed(&self) -> bool {
        self.low.is_negative()
    }

    /// The fewest bits that hold every value, read as signed only if one is negative.
    fn width(&self) -> u32 {
        if self.is_signed() { self.signed_width() } else { (self.high.bits() as u32).max(1) }
    }

    fn signed_width(&self) -> u32 {
        let bits = |n: &BigInt| if n.is_negative() { (!n).bits() } else { n.bits() };
        bits(&self.low).max(bits(&self.high)) as u32 + 1
    }
}

/// An integer that the compiler computes from the matched constants.
#[derive(Debug)]
pub(crate) struct Integer {
    range: Range,
    formula: Formula,
}

#[derive(Debug)]
enum Formula {
    Literal(i128),
    Variable {
        term: TermId,
        signed: bool,
    },
    /// A sum or a difference that stays within the compiler's integers.
    Exact(Op, Box<[Integer; 2]>),
    /// One that may not, with the bits that it would need.
    Saturating(Op, Box<[Integer; 2]>, u32),
    Shift(Box<[Integer; 2]>),
    Field {
        of: Box<Integer>,
        high: u32,
        low: u32,
        signed: bool,
    },
    TrailingZeros {
        of: Box<Integer>,
        width: u32,
    },
}

/// Reads the terms of a rule as the compiler does.
#[derive(Clone, Copy)]
pub(crate) struct ExactReader<'a> {
    pub(crate) rule: &'a Rule,
    pub(crate) scale: Scale,
    /// The term of each variable of the rule.
    pub(crate) variables: &'a [TermId],
}

impl ExactReader<'_> {
    /// What the compiler makes of `test`, if it is made only of forms that compile.
    ///
    /// The model's definitions of `!=` and of the predicates play no part in it.
    pub(crate) fn condition(self, test: &Syntax, terms: &mut Terms) -> Option<TermId> {
        match test.split(&self.rule.source)? {
            (head, [a, b]) => compare(head, &self.integer(a)?, &self.integer(b)?, terms),
            (head, [value]) => {
                if let Some(width) = self.sized_head(head, "power_of_two.i", WIDEST_POWER) {
                    let value = self.integer(value)?.low_bits(width, terms);
                    let one_bit = power_of_two(value, width, terms);
                    if suffix::declared(head) != Ok(Some(Sort::Bits(COMPILER_BITS))) {
                        return Some(one_bit);
                    }
                    // The highest bit alone is a negative number, and so no power.
                    let zero = terms.constant(Bits::new(width, 0));
                    let is_positive = terms.build(Op::BvSlt, &[zero, value]);
                    return Some(terms.build(Op::And, &[one_bit, is_positive]));
                }
                let width = self.sized_head(head, "logical_immediate.i", WIDEST_IMMEDIATE)?;
                let value = self.integer(value)?.low_bits(width, terms);
                Some(logical_immediate(value, width, terms))
            }
            _ => None,
        }
    }

    /// `term` as an integer, if it is made only of forms that compile.
    pub(crate) fn integer(self, term: &Syntax) -> Option<Integer> {
        let (head, args) = match term.node {
            Node::Integer(value) => {
                let range = Range { low: value.into(), high: value.into() };
                return Some(Integer { range, formula: Formula::Literal(value) });
            }
            Node::Bound(index) => {
                let width =
                    self.rule.variables[index].sort.width().filter(|n| *n <= COMPILER_BITS)?;
                let signed = width > 1;
                let formula = Formula::Variable { term: self.variables[index], signed };
                return Some(Integer {
                    range: Range::of_width(self.scale.width(width), signed),
                    formula,
                });
            }
            _ => term.split(&self.rule.source)?,
        };
        let index = |term: &Syntax| match term.node {
            Node::Integer(n) => n.to_u32().filter(|n| *n <= MAX_WIDTH),
            _ => None,
        };
        Some(match (head, args) {
            ("+", [a, b]) => Integer::sum(Op::BvAdd, self.integer(a)?, self.integer(b)?),
            ("-", [a, b]) => Integer::sum(Op::BvSub, self.integer(a)?, self.integer(b)?),
            ("bvshl", [a, b]) => Integer::shift(self.integer(a)?, self.integer(b)?),
            ("extract", [high, low, of]) => {
                let (high, low) = (index(high)?, index(low)?);
                // A field that fills the compiler's integer has its sign.
                let signed = (high, low) == (COMPILER_BITS - 1, 0);
                let (high, low) =
                    (low <= high && high < COMPILER_BITS).then(|| self.scale.field(high, low))?;
                self.integer(of)?.field(high, low, signed)
            }
            ("sign_extend" | "zero_extend", [from, _, of]) => {
                let from = index(from).filter(|n| (1..=COMPILER_BITS).contains(n))?;
                let signed = head == "sign_extend" || from == COMPILER_BITS;
                self.integer(of)?.field(self.scale.width(from) - 1, 0, signed)
            }
            (_, [of]) => {
                let width = self.sized_head(head, "ctz.i", COMPILER_BITS)?;
                let formula = Formula::TrailingZeros { of: Box::new(self.integer(of)?), width };
                Integer { range: Range { low: BigInt::zero(), high: width.into() }, formula }
            }
            _ => return None,
        })
    }

    /// About how many terms it takes to read `term`, known before any is built.
    pub(crate) fn cost(self, term: &Syntax) -> usize {
        let Some((head, args)) = term.split(&self.rule.source) else { return 1 };
        let bit_by_bit = ["ctz.i", "logical_immediate.i"].into_iter();
        let bits =
            bit_by_bit.filter_map(|stem| self.sized_head(head, stem, COMPILER_BITS)).sum::<u32>();
        1 + 4 * bits as usize + args.iter().map(|arg| self.cost(arg)).sum::<usize>()
    }

    /// The N of a head that is `stem` followed by N, scaled.
    fn sized_head(self, head: &str, stem: &str, widest: u32) -> Option<u32> {
        let width = suffix::number(head.strip_prefix(stem)?)?;
        (1..=widest).contains(&width).then(|| self.scale.width(width))
    }
}

impl Integer {
    fn sum(op: Op, a: Self, b: Self) -> Self {
        let (x, y) = (&a.range, &b.range);
        let exact = match op {
            Op::BvAdd => Range { low: &x.low + &y.low, high: &x.high + &y.high },
            _ => Range { low: &x.low - &y.high, high: &x.high - &y.low },
        };
        let needs = exact.signed_width();
        if needs <= COMPILER_BITS {
            return Self { range: exact, formula: Formula::Exact(op, Box::new([a, b])) };
        }
        let clamp = |n: BigInt| n.clamp(i128::MIN.into(), i128::MAX.into());
        let range = Range { low: clamp(exact.low), high: clamp(exact.high) };
        Self { range, formula: Formula::Saturating(op, Box::new([a, b]), needs) }
    }

    fn shift(value: Self, count: Self) -> Self {
        let most = count.range.high.clone().clamp(BigInt::zero(), (COMPILER_BITS - 1).into());
        let most = most.to_u32().expect("the count was clamped");
        // A count out of range gives 0, and a smaller count gives something nearer to 0.
        let Range { low, high } = value.range.union(&Range { low: 0.into(), high: 0.into() });
        let exact = Range { low: low << most, high: high << most };
        let wraps = exact.signed_width() > COMPILER_BITS;
        let range = if wraps { Range::of_width(COMPILER_BITS, true) } else { exact };
        Self { range, formula: Formula::Shift(Box::new([value, count])) }
    }

    fn field(self, high: u32, low: u32, signed: bool) -> Self {
        let formula = Formula::Field { of: Box::new(self), high, low, signed };
        Self { range: Range::of_width(high - low + 1, signed), formula }
    }

    /// The value modulo 2^width.
    ///
    /// Where wrapping makes no difference this is the very term that the bitvector reading
    /// builds, so that the two readings are mostly one question.
    pub(crate) fn low_bits(&self, width: u32, terms: &mut Terms) -> TermId {
        let (term, signed) = match &self.formula {
            Formula::Literal(value) => return terms.constant(Bits::from_signed(width, *value)),
            Formula::Variable { term, signed } => (*term, *signed),
            Formula::Exact(op, both) => return both_at(op, both, width, terms),
            Formula::Saturating(op, both, needs) => {
                (saturate(both_at(op, both, *needs, terms), *needs, terms), true)
            }
            Formula::Shift(both) => {
                // The count must be exact. Read as unsigned, a negative one is then at least the
                // width, and so gives 0 as it should.
                let kept = width.min(COMPILER_BITS);
                let shifted = both_at(&Op::BvShl, both, kept.max(both[1].range.width()), terms);
                (terms.resize(shifted, kept, true), true)
            }
            Formula::Field { of, high, low: 0, signed } => (of.low_bits(high + 1, terms), *signed),
            Formula::Field { of, high, low, signed } => {
                let whole = of.low_bits(of.range.width().max(high + 1), terms);
                (terms.build(Op::Extract { high: *high, low: *low }, &[whole]), *signed)
            }
            Formula::TrailingZeros { of, width: counted } => {
                let value = of.low_bits(*counted, terms);
                (trailing_zeros(value, *counted, self.range.width(), terms), false)
            }
        };
        terms.resize(term, width, signed)
    }
}

fn both_at(op: &Op, both: &[Integer; 2], width: u32, terms: &mut Terms) -> TermId {
    let args = both.each_ref().map(|integer| integer.low_bits(width, terms));
    terms.build(op.clone(), &args)
}

/// The compiler's integer that is nearest to `exact`, a signed term of `width` bits.
fn saturate(exact: TermId, width: u32, terms: &mut Terms) -> TermId {
    let [least, greatest] =
        [i128::MIN, i128::MAX].map(|limit| terms.constant(Bits::from_signed(width, limit)));
    let below = terms.build(Op::BvSlt, &[exact, least]);
    let above = terms.build(Op::BvSlt, &[greatest, exact]);
    let capped = terms.build(Op::Ite, &[above, greatest, exact]);
    terms.build(Op::Ite, &[below, least, capped])
}

/// The trailing zeros of `value`, which has `counted` bits, as a term of `width` bits.
fn trailing_zeros(value: TermId, counted: u32, width: u32, terms: &mut Terms) -> TermId {
    let one = terms.constant(Bits::new(1, 1));
    let none_set = terms.constant(Bits::new(width, counted.into()));
    (0..counted).rev().fold(none_set, |higher, at| {
        let bit = terms.build(Op::Extract { high: at, low: at }, &[value]);
        let is_set = terms.build(Op::Eq, &[bit, one]);
        let count = terms.constant(Bits::new(width, at.into()));
        terms.build(Op::Ite, &[is_set, count, higher])
    })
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
