//! The evaluator: the value of each term, given the variables and the initial memory.
//!
//! It is one pass over the arena, with a row for each operator. Where SMT-LIB leaves a result
//! unspecified it gives none, and so does each term that depends on that result. So whatever value
//! it does give is the one that a solver must find, and it can be trusted to check a
//! counterexample.

// A new operator must be given its value.
#![warn(clippy::wildcard_enum_match_arm)]

use std::cmp::Ordering;

use crate::{Bits, Float, Memory, Op, TermId, Terms, Value};

/// The value of every term of an arena.
#[derive(Clone, Debug)]
pub struct Evaluation {
    values: Vec<Option<Value>>,
}

impl Evaluation {
    /// The value of `term`, or `None` if it depends on something that SMT-LIB leaves
    /// unspecified: the bits of a NaN, or a float converted to an integer that cannot hold it.
    pub fn value(&self, term: TermId) -> Option<&Value> {
        self.values.get(term.index())?.as_ref()
    }

    /// The value of a `Bool` term, or `None` if it is unspecified.
    pub fn truth(&self, term: TermId) -> Option<bool> {
        let Value::Bool(truth) = self.value(term)? else { return None };
        Some(*truth)
    }
}

/// The values given to [`evaluate`] do not have the number and sorts of the variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the values do not match the variables")]
#[non_exhaustive]
pub struct AssignmentError;

/// Evaluates all of `terms`, given a value for each of [`Terms::variables`] and for [`Op::Mem`].
pub fn evaluate(
    terms: &Terms,
    variables: &[Value],
    memory: &Memory,
) -> Result<Evaluation, AssignmentError> {
    if !terms.variables().iter().map(|v| v.sort()).eq(variables.iter().map(Value::sort)) {
        return Err(AssignmentError);
    }
    let mut done = Evaluation { values: Vec::with_capacity(terms.ids().len()) };
    for term in terms.ids() {
        let args = Arguments { ids: terms.args(term), done: &done };
        let value = apply(terms.op(term), args, variables, memory, terms.byte_bits());
        done.values.push(value);
    }
    Ok(done)
}

impl Terms {
    /// The value of `term`, if it applies an operator to constants and nothing is unspecified.
    pub fn constant_value(&self, term: TermId) -> Option<Value> {
        let constant = |arg: &TermId| {
            if let Op::Const(bits) = self.op(*arg) {
                return Some(Some(Value::Bits(bits.clone())));
            }
            let Op::Bool(truth) = self.op(*arg) else { return None };
            Some(Some(Value::Bool(*truth)))
        };
        let values: Vec<_> = self.args(term).iter().map(constant).collect::<Option<_>>()?;
        // The first ids of the arena serve as the places of those values.
        let ids: Vec<TermId> = self.ids().take(values.len()).collect();
        let args = Arguments { ids: &ids, done: &Evaluation { values } };
        let value = || apply(self.op(term), args, &[], &Memory::filled(0), self.byte_bits());
        (!ids.is_empty() && ids.len() == self.args(term).len()).then(value)?
    }
}

/// The value of one application, or `None` if it is unspecified.
fn apply(
    op: &Op,
    args: Arguments,
    variables: &[Value],
    memory: &Memory,
    byte_bits: u32,
) -> Option<Value> {
    use Value as V;
    Some(match op {
        Op::Var(index) => variables[*index].clone(),
        Op::Const(bits) => V::Bits(bits.clone()),
        Op::Bool(truth) => V::Bool(*truth),
        Op::Not => V::Bool(!args.truth(0)?),
        Op::And => args.connective(false)?,
        Op::Or => args.connective(true)?,
        Op::Ite => args.value(if args.truth(0)? { 1 } else { 2 })?.clone(),
        // What is unspecified is still a function of its argument.
        Op::Eq => V::Bool(args.ids[0] == args.ids[1] || args.value(0)? == args.value(1)?),

        Op::BvNeg => V::Bits(args.bits(0)?.neg()),
        Op::BvNot => V::Bits(args.bits(0)?.not()),
        Op::BvAdd => args.on_bits(Bits::add)?,
        Op::BvSub => args.on_bits(Bits::sub)?,
        Op::BvMul => args.on_bits(Bits::mul)?,
        Op::BvAnd => args.on_bits(Bits::and)?,
        Op::BvOr => args.on_bits(Bits::or)?,
        Op::BvXor => args.on_bits(Bits::xor)?,
        Op::BvShl => args.on_bits(Bits::shl)?,
        Op::BvLshr => args.on_bits(Bits::lshr)?,
        Op::BvAshr => args.on_bits(Bits::ashr)?,
        Op::BvUdiv => args.on_bits(Bits::udiv)?,
        Op::BvSdiv => args.on_bits(Bits::sdiv)?,
        Op::BvUrem => args.on_bits(Bits::urem)?,
        Op::BvSrem => args.on_bits(Bits::srem)?,
        Op::BvUlt => V::Bool(args.bits(0)?.unsigned_cmp(args.bits(1)?).is_lt()),
        Op::BvUle => V::Bool(args.bits(0)?.unsigned_cmp(args.bits(1)?).is_le()),
        Op::BvSlt => V::Bool(args.bits(0)?.signed_cmp(args.bits(1)?).is_lt()),
        Op::BvSle => V::Bool(args.bits(0)?.signed_cmp(args.bits(1)?).is_le()),
        Op::Extract { high, low } => V::Bits(args.bits(0)?.extract(*high, *low)),
        Op::SignExtend { to } => V::Bits(args.bits(0)?.sign_extend(*to)),
        Op::ZeroExtend { to } => V::Bits(args.bits(0)?.resize(*to)),
        Op::Concat => args.on_bits(Bits::concat)?,

        Op::Mem => V::Memory(memory.narrowed(byte_bits)),
        Op::Select => V::Bits(Bits::new(byte_bits, args.memory(0)?.get(args.word(1)?).into())),
        Op::Store => {
            let mut memory = args.memory(0)?.clone();
            memory.set(args.word(1)?, args.word(2)? as u8);
            V::Memory(memory)
        }

        Op::FpAdd => V::Float(args.float(0)?.add(args.float(1)?)),
        Op::FpSub => V::Float(args.float(0)?.sub(args.float(1)?)),
        Op::FpMul => V::Float(args.float(0)?.mul(args.float(1)?)),
        Op::FpDiv => V::Float(args.float(0)?.div(args.float(1)?)),
        Op::FpFma => V::Float(args.float(0)?.fma(args.float(1)?, args.float(2)?)),
        Op::FpEq => args.compare_floats(Ordering::is_eq)?,
        Op::FpLt => args.compare_floats(Ordering::is_lt)?,
        Op::FpLeq => args.compare_floats(Ordering::is_le)?,
        Op::FpIsNan => V::Bool(args.float(0)?.is_nan()),
        Op::FloatFromBits(to) => V::Float(Float::from_bits(*to, args.bits(0)?.to_u128()?)),
        Op::BitsFromFloat => {
            let float = args.float(0).filter(|float| !float.is_nan())?;
            V::Bits(Bits::new(float.format().bits(), float.to_bits()))
        }
        Op::FloatFromFloat(to) => V::Float(args.float(0)?.convert(*to)),
        Op::FloatFromSigned(to) => V::Float(Float::from_signed(*to, args.bits(0)?)),
        Op::SignedFromFloat { to } => V::Bits(args.float(0)?.to_signed(*to)?),
        Op::FpNeg => V::Float(args.float(0)?.neg()),
        Op::FpAbs => V::Float(args.float(0)?.abs()),
        Op::FpSqrt => V::Float(args.float(0)?.sqrt()),
        Op::FpMin => V::Float(args.float(0)?.extreme(args.float(1)?, Ordering::Less)?),
        Op::FpMax => V::Float(args.float(0)?.extreme(args.float(1)?, Ordering::Greater)?),
        Op::FloatFromUnsigned(to) => {
            let bits = args.bits(0)?;
            V::Float(Float::from_signed(*to, &bits.resize(bits.width() + 1)))
        }
        Op::UnsignedFromFloat { to } => {
            V::Bits(args.float(0)?.to_signed(to + 1).filter(|it| !it.is_negative())?.resize(*to))
        }
        Op::Unspecified { .. } => return None,
    })
}

/// The values of one term's arguments, by position. Each is `None` if it is unspecified.
#[derive(Clone, Copy)]
struct Arguments<'a> {
    ids: &'a [TermId],
    done: &'a Evaluation,
}

impl<'a> Arguments<'a> {
    fn value(self, index: usize) -> Option<&'a Value> {
        self.done.value(self.ids[index])
    }

    fn truth(self, index: usize) -> Option<bool> {
        self.done.truth(self.ids[index])
    }

    fn bits(self, index: usize) -> Option<&'a Bits> {
        let Value::Bits(bits) = self.value(index)? else { ill_sorted() };
        Some(bits)
    }

    /// An address or a byte, which has at most 64 bits.
    fn word(self, index: usize) -> Option<u64> {
        self.bits(index)?.to_u128().map(|value| value as u64)
    }

    fn float(self, index: usize) -> Option<Float> {
        let Value::Float(float) = self.value(index)? else { ill_sorted() };
        Some(*float)
    }

    fn memory(self, index: usize) -> Option<&'a Memory> {
        let Value::Memory(memory) = self.value(index)? else { ill_sorted() };
        Some(memory)
    }

    /// `and` or `or`: one argument of value `decisive` settles it, whatever the other is.
    fn connective(self, decisive: bool) -> Option<Value> {
        let (a, b) = (self.truth(0), self.truth(1));
        if [a, b].contains(&Some(decisive)) { Some(decisive) } else { a.and(b) }.map(Value::Bool)
    }

    fn on_bits(self, operation: fn(&Bits, &Bits) -> Bits) -> Option<Value> {
        Some(Value::Bits(operation(self.bits(0)?, self.bits(1)?)))
    }

    fn compare_floats(self, test: fn(Ordering) -> bool) -> Option<Value> {
        Some(Value::Bool(self.float(0)?.compare(self.float(1)?).is_some_and(test)))
    }
}

fn ill_sorted() -> ! {
    unreachable!("`Terms::apply` let an operator have arguments that it does not take")
}
