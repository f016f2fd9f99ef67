//! Bitvectors as integers, with each wrap written out only where it shows.
//!
//! A term of `n` bits becomes any integer that is congruent to it modulo `2^n`. Sums and products
//! keep that, and only an order, an extension or a quotient needs the one that is in range. It
//! pays for sums that are compared, for quotients by constants and for high products, which take
//! a SAT solver hours at 64 bits.

use num_bigint::{BigInt, Sign};
use smt_terms::{Op, Sort, TermId, Terms};

use super::polynomials::{Atoms, Integer, power};
use crate::goal::{Goal, width};
use crate::numbers::signed;
use crate::smt::{Query, ValueRequest};

/// Past these, the numbers and the polynomials take longer to make than they are likely to save.
const MAX_WIDTH: u32 = 512;
const MAX_TERMS: usize = 2000;

/// A constant with more runs of ones is no field, and each run costs two quotients.
const MAX_RUNS: u64 = 4;

pub(super) struct Translation {
    pub(super) query: Query,
    /// Whether the query has just the solutions of the goal's own. Otherwise it has more.
    pub(super) is_exact: bool,
    shape: Shape,
}

/// What the translation met.
#[derive(Clone, Copy, Default)]
struct Shape {
    /// A quotient or remainder by a constant, or high bits of a product with one.
    divides: bool,
    multiplies: bool,
    multiplies_unknowns: bool,
    orders: bool,
    orders_a_sum: bool,
    has_bit_operations: bool,
    /// An operation that became an unknown number.
    has_unknowns: bool,
}

/// Where the route stands among those that suit a goal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    First,
    /// After those that are made for products of unknowns.
    Later,
}

/// The translation of a goal that it suits.
pub(super) fn suited(goal: &Goal) -> Option<(Turn, Translation)> {
    use Op::*;
    let terms = &goal.terms;
    let may_suit = |term| {
        matches!(terms.op(term), BvMul | BvUdiv | BvSdiv | BvUrem | BvSrem)
            || orders_a_sum(terms, term)
    };
    goal.subterms().into_iter().find(|&term| may_suit(term))?;
    let translation = translate(goal)?;
    let turn = match translation.shape {
        Shape { divides: true, .. } => Turn::First,
        Shape { has_unknowns: true, .. } => return None,
        Shape { multiplies_unknowns: true, .. } => Turn::Later,
        Shape { multiplies: true, orders: true, .. } => Turn::First,
        Shape { orders_a_sum: true, has_bit_operations: false, .. } => Turn::First,
        _ => return None,
    };
    Some((turn, translation))
}

fn orders_a_sum(terms: &Terms, term: TermId) -> bool {
    matches!(terms.op(term), Op::BvUlt | Op::BvUle | Op::BvSlt | Op::BvSle)
        && terms.args(term).iter().any(|&arg| matches!(terms.op(arg), Op::BvAdd | Op::BvSub))
}

/// `None` for a goal that is too large, or has floats or memory.
pub(super) fn translate(goal: &Goal) -> Option<Translation> {
    let (terms, used) = (&goal.terms, goal.subterms());
    let fits = |&term: &TermId| matches!(terms.sort(term), Sort::Bool | Sort::Bits(..=MAX_WIDTH));
    if used.len() > MAX_TERMS || !used.iter().all(fits) {
        return None;
    }
    let mut translator = Translator {
        terms,
        atoms: Atoms::default(),
        numbers: vec![Integer::constant(0); terms.ids().len()],
        truths: vec![String::new(); terms.ids().len()],
        values: ValueRequest::default(),
        shape: Shape::default(),
    };
    for term in used {
        match terms.sort(term).width() {
            Some(bits) => translator.numbers[term.index()] = translator.tamed(term, bits),
            None => translator.truths[term.index()] = translator.truth(term),
        }
    }
    let Translator { atoms: Atoms { mut body, is_loose, .. }, truths, values, shape, .. } =
        translator;
    let [guard, claim] = [goal.guard, goal.claim].map(|root| &truths[root.index()]);
    body += &format!("(assert {guard})\n(assert (not {claim}))\n");
    Some(Translation { query: Query { logic: "QF_LIA", body, values }, is_exact: !is_loose, shape })
}

struct Translator<'a> {
    terms: &'a Terms,
    atoms: Atoms,
    /// For each bitvector, an integer that is congruent to it.
    numbers: Vec<Integer>,
    /// The text of each `Bool`.
    truths: Vec<String>,
    values: ValueRequest,
    shape: Shape,
}

impl Translator<'_> {
    fn truth(&mut self, term: TermId) -> String {
        let (op, args) = (self.terms.op(term), self.terms.args(term));
        let call = |head: &str| {
            let args: Vec<_> = args.iter().map(|arg| &*self.truths[arg.index()]).collect();
            format!("({head} {})", args.join(" "))
        };
        let text = match op {
            Op::Bool(truth) => truth.to_string(),
            Op::Var(index) => {
                self.atoms.body += &format!("(declare-const v{index} Bool)\n");
                self.values.variable(*index, format!("v{index}"));
                return format!("v{index}");
            }
            Op::Not => call("not"),
            Op::And => call("and"),
            Op::Or => call("or"),
            Op::Ite => call("ite"),
            Op::Eq if self.terms.sort(args[0]) == Sort::Bool => call("="),
            Op::Eq => self.equal(args[0], args[1]),
            Op::BvUlt | Op::BvUle | Op::BvSlt | Op::BvSle => {
                self.shape.orders = true;
                self.shape.orders_a_sum |= orders_a_sum(self.terms, term);
                let is_signed = matches!(op, Op::BvSlt | Op::BvSle);
                let [a, b] = [args[0], args[1]].map(|arg| self.read(arg, is_signed));
                let gap = u8::from(matches!(op, Op::BvUlt | Op::BvSlt));
                self.atoms.is_at_least(&b.minus(&a), &gap.into())
            }
            _ => unreachable!("{op:?} makes no Bool of bitvectors"),
        };
        if text.starts_with('(') { self.atoms.define("Bool", &text) } else { text }
    }

    fn equal(&mut self, a: TermId, b: TermId) -> String {
        let modulus = power(width(self.terms, a));
        let mut difference = self.numbers[a.index()].minus(&self.numbers[b.index()]);
        if difference.low <= -&modulus || difference.high >= modulus {
            difference = self.atoms.remainder(&difference, &modulus);
        }
        match difference.as_constant() {
            Some(constant) => (*constant == BigInt::ZERO).to_string(),
            None => format!("(= {} 0)", self.atoms.text(&difference)),
        }
    }

    /// The number that `term` is, as a signed or an unsigned bitvector.
    fn read(&mut self, term: TermId, is_signed: bool) -> Integer {
        let bits = width(self.terms, term);
        let offset = Integer::constant(if is_signed { power(bits - 1) } else { BigInt::ZERO });
        self.atoms.remainder(&self.numbers[term.index()].plus(&offset), &power(bits)).minus(&offset)
    }

    /// [`number`](Self::number), kept from growing without end along a chain of operations.
    fn tamed(&mut self, term: TermId, bits: u32) -> Integer {
        let mut number = self.number(term).unwrap_or_else(|| {
            self.shape.has_unknowns = true;
            self.atoms.unknown([BigInt::ZERO, power(bits) - 1])
        });
        if number.low.bits().max(number.high.bits()) > 4 * u64::from(bits) {
            number = self.atoms.remainder(&number, &power(bits));
        }
        self.atoms.shortened(number)
    }

    /// `None` for an operation that has no meaning as a polynomial.
    fn number(&mut self, term: TermId) -> Option<Integer> {
        use Op::*;
        let terms = self.terms;
        let (op, args, bits) = (terms.op(term), terms.args(term), width(terms, term));
        let [a, b] = [0, 1].map(|at| args.get(at).map(|arg| self.numbers[arg.index()].clone()));
        self.shape.has_bit_operations |=
            matches!(op, BvAnd | BvOr | BvXor | BvShl | BvLshr | BvAshr);
        if matches!(op, Extract { low: 1.., .. } | BvLshr | BvAshr) && *terms.op(args[0]) == BvMul {
            let is_constant =
                |factor: &TermId| self.numbers[factor.index()].as_constant().is_some();
            self.shape.divides |= terms.args(args[0]).iter().any(is_constant);
        }
        Some(match op {
            Var(index) => {
                self.values.variable(*index, format!("v{index}"));
                self.atoms.variable(format!("v{index}"), [BigInt::ZERO, power(bits) - 1])
            }
            Const(constant) => Integer::constant(signed(constant)),
            Ite => self.atoms.choice(
                &self.truths[args[0].index()],
                &b?,
                &self.numbers[args[2].index()],
            ),
            BvAdd => a?.plus(&b?),
            BvSub => a?.minus(&b?),
            BvNeg => Integer::constant(0).minus(&a?),
            BvNot => Integer::constant(-1).minus(&a?),
            BvMul => {
                let (a, b) = (a?, b?);
                self.shape.multiplies = true;
                self.shape.multiplies_unknowns |= a.as_constant().or(b.as_constant()).is_none();
                self.atoms.product(&a, &b)
            }
            BvAnd => self.common_bits(args[0], args[1])?,
            BvOr => a?.plus(&b?).minus(&self.common_bits(args[0], args[1])?),
            BvXor => a?.plus(&b?).minus(&self.common_bits(args[0], args[1])?.scaled(&2.into())),
            BvShl | BvLshr | BvAshr => {
                let count = self.read(args[1], false).as_constant()?.clone().min(bits.into());
                let factor = power(count.try_into().ok()?);
                if *op == BvShl {
                    return Some(a?.scaled(&factor));
                }
                let whole = self.read(args[0], *op == BvAshr);
                self.atoms.quotient(&whole, &factor)
            }
            BvUdiv | BvSdiv | BvUrem | BvSrem => {
                let is_signed = matches!(op, BvSdiv | BvSrem);
                let divisor = self.read(args[1], is_signed).as_constant()?.clone();
                self.shape.divides |= a?.as_constant().is_none();
                let dividend = self.read(args[0], is_signed);
                let quotient = self.truncated(&dividend, &divisor, bits);
                match op {
                    BvUdiv | BvSdiv => quotient,
                    BvUrem if divisor != BigInt::ZERO => self.atoms.remainder(&dividend, &divisor),
                    _ => dividend.minus(&quotient.scaled(&divisor)),
                }
            }
            ZeroExtend { .. } => self.read(args[0], false),
            SignExtend { .. } => self.read(args[0], true),
            Extract { low, .. } => self.atoms.quotient(&a?, &power(*low)),
            Concat => a?.scaled(&power(width(terms, args[1]))).plus(&self.read(args[1], false)),
            _ => return None,
        })
    }

    /// The quotient of a number that fits in `bits`, rounded to zero.
    fn truncated(&mut self, dividend: &Integer, divisor: &BigInt, bits: u32) -> Integer {
        let is_negative = self.atoms.quotient(dividend, &power(bits)).scaled(&(-1).into());
        if *divisor == BigInt::ZERO {
            return is_negative.scaled(&2.into()).minus(&Integer::constant(1));
        }
        let magnitude = BigInt::from(divisor.magnitude().clone());
        let raised = dividend.plus(&is_negative.scaled(&(&magnitude - 1)));
        let quotient = self.atoms.quotient(&raised, &magnitude);
        if divisor.sign() == Sign::Minus { quotient.scaled(&(-1).into()) } else { quotient }
    }

    /// `a & b`, if one is a constant or has all its bits alike, or both have one bit.
    fn common_bits(&mut self, a: TermId, b: TermId) -> Option<Integer> {
        let bits = width(self.terms, a);
        for (mask, other) in [(a, b), (b, a)] {
            let [number, other] = [mask, other].map(|term| self.numbers[term.index()].clone());
            if let (Some(a), Some(b)) = (number.as_constant(), other.as_constant()) {
                return Some(Integer::constant(a & b));
            }
            if number.is_within(-1, 0) {
                return Some(self.atoms.product(&number, &other).scaled(&(-1).into()));
            }
            if bits == 1 || number.is_within(0, 1) && other.is_within(0, 1) {
                let [a, b] = [a, b].map(|term| self.read(term, false));
                return Some(self.atoms.product(&a, &b));
            }
            let Some(mask) = number.as_constant().map(|it| it & (power(bits) - 1_u8)) else {
                continue;
            };
            // Each run of ones is the bits below its end, less those below its start.
            let edges: BigInt = &mask ^ (&mask << 1);
            if edges.magnitude().count_ones() <= 2 * MAX_RUNS {
                let edges = (0..=bits).filter(|&at| edges.bit(at.into()));
                return Some(edges.fold(Integer::constant(0), |lower, at| {
                    let below = if at == bits {
                        other.clone()
                    } else {
                        self.atoms.remainder(&other, &power(at))
                    };
                    if mask.bit(at.into()) { lower.minus(&below) } else { lower.plus(&below) }
                }));
            }
        }
        None
    }
}
