//! The evaluator: what terms are worth, given their variables and the initial memory.

use std::cmp::Ordering;

use crate::{Bits, Error, Float, Memory, Op, TermId, Terms, Value};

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
        match self.value(term)? {
            Value::Bool(truth) => Some(*truth),
            _ => None,
        }
    }
}

/// Evaluates all of `terms`, given a value for each of [`Terms::variables`] and one for `(mem)`.
pub fn evaluate(terms: &Terms, variables: &[Value], memory: &Memory) -> Result<Evaluation, Error> {
    if !terms.variables().iter().map(|v| v.sort()).eq(variables.iter().map(Value::sort)) {
        return Err(Error::Assignment);
    }
    let mut done = Evaluation { values: Vec::with_capacity(terms.ids().len()) };
    for term in terms.ids() {
        let value = match (terms.op(term), terms.args(term)) {
            (Op::Var(index), _) => Some(variables[*index].clone()),
            (Op::Mem, _) => Some(Value::Memory(memory.narrowed(terms.byte_bits()))),
            (Op::And, &[a, b]) => connective(false, done.truth(a), done.truth(b)),
            (Op::Or, &[a, b]) => connective(true, done.truth(a), done.truth(b)),
            (Op::Ite, &[condition, then, otherwise]) => done
                .truth(condition)
                .and_then(|holds| done.value(if holds { then } else { otherwise }).cloned()),
            // What is unspecified is still a function of its argument.
            (Op::Eq, [a, b]) if a == b => Some(Value::Bool(true)),
            (op, args) => strict(op, args, &done, terms.byte_bits()),
        };
        done.values.push(value);
    }
    Ok(done)
}

/// `and` or `or`: one argument of value `decisive` settles it, whatever the other is.
fn connective(decisive: bool, a: Option<bool>, b: Option<bool>) -> Option<Value> {
    if [a, b].contains(&Some(decisive)) { Some(decisive) } else { a.and(b) }.map(Value::Bool)
}

/// An operator that needs the values of all its arguments.
fn strict(op: &Op, args: &[TermId], done: &Evaluation, byte_bits: u32) -> Option<Value> {
    use Value as V;
    let arg = |index: usize| done.value(args[index]);
    let low = |bits: &Bits| bits.to_u128().map(|value| value as u64);
    Some(match args.len() {
        0 => match op {
            Op::Const(bits) => V::Bits(bits.clone()),
            Op::Bool(truth) => V::Bool(*truth),
            _ => ill_sorted(op),
        },
        1 => unary(op, arg(0)?)?,
        2 => match (op, arg(0)?, arg(1)?) {
            (Op::Eq, a, b) => V::Bool(a == b),
            (Op::Select, V::Memory(memory), V::Bits(address)) => {
                V::Bits(Bits::new(byte_bits, memory.get(low(address)?).into()))
            }
            (_, V::Bits(a), V::Bits(b)) => on_bits(op, a, b),
            (_, V::Float(a), V::Float(b)) => on_floats(op, *a, *b),
            _ => ill_sorted(op),
        },
        _ => match (op, arg(0)?, arg(1)?, arg(2)?) {
            (Op::FpFma, V::Float(a), V::Float(b), V::Float(c)) => V::Float(a.fma(*b, *c)),
            (Op::Store, V::Memory(memory), V::Bits(address), V::Bits(byte)) => {
                let mut memory = memory.clone();
                memory.set(low(address)?, low(byte)? as u8);
                V::Memory(memory)
            }
            _ => ill_sorted(op),
        },
    })
}

fn unary(op: &Op, arg: &Value) -> Option<Value> {
    use Value as V;
    Some(match (op, arg) {
        (Op::Not, V::Bool(a)) => V::Bool(!a),
        (Op::BvNeg, V::Bits(a)) => V::Bits(a.neg()),
        (Op::BvNot, V::Bits(a)) => V::Bits(a.not()),
        (Op::Extract { high, low }, V::Bits(a)) => V::Bits(a.extract(*high, *low)),
        (Op::SignExtend { to }, V::Bits(a)) => V::Bits(a.sign_extend(*to)),
        (Op::ZeroExtend { to }, V::Bits(a)) => V::Bits(a.resize(*to)),
        (Op::FloatFromBits(to), V::Bits(a)) => V::Float(Float::from_bits(*to, a.to_u128()?)),
        (Op::FloatFromSigned(to), V::Bits(a)) => V::Float(Float::from_signed(*to, a)),
        (Op::FloatFromFloat(to), V::Float(a)) => V::Float(a.convert(*to)),
        (Op::FpIsNan, V::Float(a)) => V::Bool(a.is_nan()),
        (Op::BitsFromFloat, V::Float(a)) if a.is_nan() => return None,
        (Op::BitsFromFloat, V::Float(a)) => V::Bits(Bits::new(a.format().bits(), a.to_bits())),
        (Op::SignedFromFloat { to }, V::Float(a)) => V::Bits(a.to_signed(*to)?),
        _ => ill_sorted(op),
    })
}

fn on_bits(op: &Op, a: &Bits, b: &Bits) -> Value {
    Value::Bits(match op {
        Op::BvAdd => a.add(b),
        Op::BvSub => a.sub(b),
        Op::BvMul => a.mul(b),
        Op::BvAnd => a.and(b),
        Op::BvOr => a.or(b),
        Op::BvXor => a.xor(b),
        Op::BvShl => a.shl(b),
        Op::BvLshr => a.lshr(b),
        Op::BvAshr => a.ashr(b),
        Op::BvUdiv => a.udiv(b),
        Op::BvSdiv => a.sdiv(b),
        Op::BvUrem => a.urem(b),
        Op::BvSrem => a.srem(b),
        Op::Concat => a.concat(b),
        Op::BvUlt => return Value::Bool(a.unsigned_cmp(b).is_lt()),
        Op::BvUle => return Value::Bool(a.unsigned_cmp(b).is_le()),
        Op::BvSlt => return Value::Bool(a.signed_cmp(b).is_lt()),
        Op::BvSle => return Value::Bool(a.signed_cmp(b).is_le()),
        _ => ill_sorted(op),
    })
}

fn on_floats(op: &Op, a: Float, b: Float) -> Value {
    let compared = |test: fn(Ordering) -> bool| Value::Bool(a.compare(b).is_some_and(test));
    match op {
        Op::FpAdd => Value::Float(a.add(b)),
        Op::FpSub => Value::Float(a.sub(b)),
        Op::FpMul => Value::Float(a.mul(b)),
        Op::FpDiv => Value::Float(a.div(b)),
        Op::FpEq => compared(Ordering::is_eq),
        Op::FpLt => compared(Ordering::is_lt),
        Op::FpLeq => compared(Ordering::is_le),
        _ => ill_sorted(op),
    }
}

fn ill_sorted(op: &Op) -> ! {
    unreachable!("`Terms::apply` let {op:?} have arguments that it does not take")
}
