//! Decides a goal of bitvectors without a solver: each bit of each term becomes a decision diagram.
//!
//! With the variables' bits interleaved, sums, comparisons and bitwise operations stay small at any
//! width. So do shifts, if their counts are tested first. Products do not, and are left to the
//! other routes unless the guard leaves a factor few values.

use rustc_hash::{FxHashMap, FxHashSet};
use smt_terms::{Op, Sort, TermId};

use super::bdd::{Bit, Diagrams, FALSE, TRUE};
use crate::goal::Goal;

/// The bits of all variables. Each is a level of recursion.
const MAX_LEVELS: u32 = 2048;

/// A product or a quotient is done for each value of one operand, if it has at most this many.
const MAX_VALUES: usize = 256;

/// The least significant bit first. A truth is one bit.
type Word = Vec<Bit>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decided {
    Holds,
    Fails,
    /// Nothing satisfies the guard.
    Vacuous,
}

/// `None` if the goal has another sort or an unspecified value, or its diagrams grow too large.
pub(crate) fn decide(goal: &Goal) -> Option<Decided> {
    let terms = &goal.terms;
    let mut circuit =
        Circuit { goal, all: Diagrams::new(), words: FxHashMap::default(), care: TRUE };
    circuit.variables()?;
    let guard = circuit.word(goal.guard)?[0];
    if guard == FALSE {
        return Some(Decided::Vacuous);
    }
    circuit.care = guard;
    // An equation is checked a bit at a time, since outside the guard it may be far larger.
    let (ours, theirs) = match (terms.op(goal.claim), terms.args(goal.claim)) {
        (Op::Eq, &[a, b]) => (circuit.word(a)?, circuit.word(b)?),
        _ => (circuit.word(goal.claim)?, vec![TRUE]),
    };
    for (a, b) in ours.into_iter().zip(theirs) {
        if a != b && circuit.all.and(guard, a)? != circuit.all.and(guard, b)? {
            return Some(Decided::Fails);
        }
    }
    Some(Decided::Holds)
}

fn is_product(op: &Op) -> bool {
    matches!(op, Op::BvMul | Op::BvUdiv | Op::BvSdiv | Op::BvUrem | Op::BvSrem)
}

struct Circuit<'a> {
    goal: &'a Goal,
    all: Diagrams,
    words: FxHashMap<TermId, Word>,
    /// Where this is false, a word may have any value.
    care: Bit,
}

impl Circuit<'_> {
    /// Gives each variable its bits, in an order that suits the goal.
    fn variables(&mut self) -> Option<()> {
        let terms = &self.goal.terms;
        let variables_of = |root| -> FxHashSet<TermId> {
            let reached = terms.reachable(&[root]).into_iter();
            reached.filter(|it| matches!(terms.op(*it), Op::Var(_))).collect()
        };
        let (guarded, mut first) = (variables_of(self.goal.guard), FxHashSet::default());
        let mut widths = Vec::new();
        for term in self.goal.subterms() {
            let width = match terms.sort(term) {
                Sort::Bool => 1,
                sort => sort.width()?,
            };
            match (terms.op(term), terms.args(term)) {
                (Op::Var(_), _) => widths.push((term, width)),
                (Op::BvShl | Op::BvLshr | Op::BvAshr, &[_, count]) => {
                    first.extend(variables_of(count))
                }
                (op, &[a, b]) if is_product(op) => {
                    first.extend(
                        [a, b].into_iter().flat_map(variables_of).filter(|it| guarded.contains(it)),
                    );
                }
                _ => {}
            }
        }
        // The guard may relate its variables, so they stay together.
        if !first.is_disjoint(&guarded) {
            first.extend(guarded);
        }
        let bits = widths.iter().flat_map(|&(term, width)| (0..width).map(move |bit| (term, bit)));
        let mut bits: Vec<_> = bits.take(MAX_LEVELS as usize + 1).collect();
        if bits.len() > MAX_LEVELS as usize {
            return None;
        }
        // The low bits come last, so that a carry is a part of the next one.
        bits.sort_by_key(|&(term, bit)| (first.contains(&term), bit));
        for (below, (term, _)) in (0..).zip(bits) {
            self.words.entry(term).or_default().push(self.all.variable(MAX_LEVELS - below));
        }
        Some(())
    }

    fn word(&mut self, root: TermId) -> Option<Word> {
        let terms = &self.goal.terms;
        for term in terms.reachable(&[root]) {
            if !self.words.contains_key(&term) {
                let args: Vec<Word> =
                    terms.args(term).iter().map(|it| self.words[it].clone()).collect();
                let word = self.apply(terms.op(term), &args)?;
                self.words.insert(term, word);
            }
        }
        Some(self.words[&root].clone())
    }

    fn apply(&mut self, op: &Op, args: &[Word]) -> Option<Word> {
        let sign = |a: &Word| a[a.len() - 1];
        let extended = |a: &Word, to: u32, fill| {
            a.iter().copied().chain(std::iter::repeat(fill)).take(to as usize).collect()
        };
        Some(match (op, args) {
            (Op::Bool(truth), []) => vec![Bit::from(*truth)],
            (Op::Const(bits), []) => {
                let bytes = bits.to_le_bytes();
                let bit = |it: usize| bytes.get(it / 8).map_or(0, |byte| byte >> (it % 8) & 1);
                (0..bits.width() as usize).map(|it| bit(it).into()).collect()
            }
            (Op::Not | Op::BvNot, [a]) => self.flipped(a)?,
            (Op::And | Op::BvAnd, [a, b]) => self.each(a, b, Diagrams::and)?,
            (Op::Or | Op::BvOr, [a, b]) => self.each(a, b, Diagrams::or)?,
            (Op::BvXor, [a, b]) => self.each(a, b, Diagrams::xor)?,
            (Op::Ite, [condition, a, b]) => self.chosen(condition[0], a, b)?,
            (Op::Eq, [a, b]) => {
                let differences = self.each(a, b, Diagrams::xor)?;
                vec![
                    differences
                        .into_iter()
                        .try_fold(TRUE, |rest, it| self.all.ite(it, FALSE, rest))?,
                ]
            }
            (Op::BvUlt | Op::BvUle | Op::BvSlt | Op::BvSle, [a, b]) => {
                let (mut a, mut b, top) = (a.clone(), b.clone(), a.len() - 1);
                // A sign bit counts the other way.
                if matches!(op, Op::BvSlt | Op::BvSle) {
                    std::mem::swap(&mut a[top], &mut b[top]);
                }
                vec![self.less(&a, &b, Bit::from(matches!(op, Op::BvUle | Op::BvSle)))?]
            }
            (Op::BvAdd, [a, b]) => self.sum(a, b, FALSE)?,
            (Op::BvSub, [a, b]) => self.difference(a, b)?,
            (Op::BvNeg, [a]) => self.negated_if(TRUE, a)?,
            (Op::BvShl, [a, count]) => {
                let reversed = a.iter().rev().copied().collect();
                self.shifted_right(reversed, count, FALSE)?.into_iter().rev().collect()
            }
            (Op::BvLshr, [a, count]) => self.shifted_right(a.clone(), count, FALSE)?,
            (Op::BvAshr, [a, count]) => self.shifted_right(a.clone(), count, sign(a))?,
            (Op::Extract { high, low }, [a]) => a[*low as usize..=*high as usize].into(),
            (Op::ZeroExtend { to }, [a]) => extended(a, *to, FALSE),
            (Op::SignExtend { to }, [a]) => extended(a, *to, sign(a)),
            (Op::Concat, [high, low]) => [&low[..], high].concat(),
            (op, [a, b]) if is_product(op) => match self.values(b) {
                Some(values) => self.by_values(op, a, values)?,
                None if *op == Op::BvMul => {
                    self.values(a).and_then(|it| self.by_values(op, b, it))?
                }
                None => return None,
            },
            _ => return None,
        })
    }

    /// Each constant that `word` can be where it matters, and when it is.
    fn values(&mut self, word: &[Bit]) -> Option<Vec<(Bit, Word)>> {
        let mut values = vec![(self.care, Vec::new())];
        for &bit in word {
            let mut longer = Vec::new();
            for (when, low) in values {
                let ways = [self.all.ite(bit, FALSE, when)?, self.all.and(bit, when)?];
                let ways = ways.into_iter().zip([FALSE, TRUE]).filter(|(when, _)| *when != FALSE);
                longer.extend(ways.map(|(when, bit)| (when, [&low[..], &[bit]].concat())));
            }
            values = Some(longer).filter(|it| it.len() <= MAX_VALUES)?;
        }
        Some(values)
    }

    fn by_values(&mut self, op: &Op, a: &[Bit], values: Vec<(Bit, Word)>) -> Option<Word> {
        let (mut result, top) = (vec![FALSE; a.len()], a.len() - 1);
        let is_signed = matches!(op, Op::BvSdiv | Op::BvSrem);
        let sign = |word: &[Bit]| if is_signed { word[top] } else { FALSE };
        let size = self.negated_if(sign(a), a)?;
        for (when, b) in values {
            let word = if *op == Op::BvMul {
                self.product(a, &b)?
            } else {
                let divisor = self.negated_if(sign(&b), &b)?;
                let (quotient, remainder) = self.divided(&size, &divisor)?;
                let signs_differ = self.all.xor(sign(a), sign(&b))?;
                match op {
                    Op::BvUdiv | Op::BvSdiv => self.negated_if(signs_differ, &quotient)?,
                    _ => self.negated_if(sign(a), &remainder)?,
                }
            };
            result = self.chosen(when, &word, &result)?;
        }
        Some(result)
    }

    fn each(
        &mut self,
        a: &[Bit],
        b: &[Bit],
        op: impl Fn(&mut Diagrams, Bit, Bit) -> Option<Bit>,
    ) -> Option<Word> {
        a.iter().zip(b).map(|(a, b)| op(&mut self.all, *a, *b)).collect()
    }

    fn flipped(&mut self, a: &[Bit]) -> Option<Word> {
        a.iter().map(|it| self.all.not(*it)).collect()
    }

    fn chosen(&mut self, condition: Bit, a: &[Bit], b: &[Bit]) -> Option<Word> {
        self.each(a, b, |all, a, b| all.ite(condition, a, b))
    }

    /// The highest bit in which they differ decides, and `if_equal` if there is none.
    fn less(&mut self, a: &[Bit], b: &[Bit], if_equal: Bit) -> Option<Bit> {
        a.iter().zip(b).try_fold(if_equal, |below, (&a, &b)| {
            let differ = self.all.xor(a, b)?;
            self.all.ite(differ, b, below)
        })
    }

    fn sum(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Option<Word> {
        let add = |(&a, &b): (&Bit, &Bit)| {
            let differ = self.all.xor(a, b)?;
            let bit = self.all.xor(differ, carry)?;
            carry = self.all.ite(differ, carry, a)?;
            Some(bit)
        };
        a.iter().zip(b).map(add).collect()
    }

    fn difference(&mut self, a: &[Bit], b: &[Bit]) -> Option<Word> {
        let flipped = self.flipped(b)?;
        self.sum(a, &flipped, TRUE)
    }

    fn negated_if(&mut self, condition: Bit, a: &[Bit]) -> Option<Word> {
        if condition == FALSE {
            return Some(a.into());
        }
        let negated = self.difference(&vec![FALSE; a.len()], a)?;
        self.chosen(condition, &negated, a)
    }

    fn shifted_right(&mut self, mut a: Word, count: &[Bit], fill: Bit) -> Option<Word> {
        for (power, &bit) in (0..).zip(count) {
            let by = 1_usize.checked_shl(power).unwrap_or(usize::MAX);
            let moved = a.iter().copied().skip(by).chain(std::iter::repeat(fill));
            a = self.chosen(bit, &moved.take(a.len()).collect::<Word>(), &a)?;
        }
        Some(a)
    }

    fn product(&mut self, a: &[Bit], b: &[Bit]) -> Option<Word> {
        let mut total = vec![FALSE; a.len()];
        for (place, &bit) in b.iter().enumerate() {
            let row = self.chosen(bit, a, &vec![FALSE; a.len() - place])?;
            let high = self.sum(&total[place..], &row, FALSE)?;
            total[place..].copy_from_slice(&high);
        }
        Some(total)
    }

    /// Long division. A divisor of 0 goes into everything, and so gives what SMT-LIB says.
    fn divided(&mut self, a: &[Bit], b: &[Bit]) -> Option<(Word, Word)> {
        let (mut quotient, mut rest) = (vec![FALSE; a.len()], vec![FALSE; a.len()]);
        for place in (0..a.len()).rev() {
            // The rest is no more than the bits that were brought down, so its top one is clear.
            rest.pop();
            rest.insert(0, a[place]);
            quotient[place] = self.less(b, &rest, TRUE)?;
            let taken = self.chosen(quotient[place], b, &vec![FALSE; b.len()])?;
            rest = self.difference(&rest, &taken)?;
        }
        Some((quotient, rest))
    }
}
