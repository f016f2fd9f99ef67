//! The operators of the spec language, on operands that have their values.

use cranelift_isle::ast::SpecOp;
use smt_terms::{Bits, Op, Sort, TermId};

use super::expression::{Evaluated, Evaluator, unsupported};
use crate::builder::Builder;
use crate::floats::{Floats, Rounding};
use crate::value::Val;

/// Twice the product of the widest lanes.
const MAX_WIDTH: i128 = 512;

impl Evaluator<'_, '_> {
    pub(super) fn operator(&mut self, op: &SpecOp, args: &[Val]) -> Evaluated {
        let builder = &mut self.path.builder;
        let found = match (terms_of(args), args) {
            (Some(terms), _) => match on_terms(builder, op, &terms)? {
                Some(term) => Some(term),
                None => on_floats(self, op, &terms),
            },
            (_, &[Val::Int(a), Val::Int(b)]) => return on_integers(builder, op, a, b),
            (_, [a @ (Val::Type(_) | Val::Variant(..)), b]) if *op == SpecOp::Eq => {
                let is_plain =
                    |it: &Val| !matches!(it, Val::Variant(_, fields) if !fields.is_empty());
                let is_alike = std::mem::discriminant(a) == std::mem::discriminant(b);
                (is_alike && is_plain(a) && is_plain(b)).then(|| builder.terms.boolean(a == b))
            }
            (_, &[Val::Int(high @ 0..MAX_WIDTH), Val::Int(low @ 0..MAX_WIDTH), Val::Term(x)])
                if *op == SpecOp::Extract =>
            {
                Some(builder.apply(Op::Extract { high: high as u32, low: low as u32 }, &[x])?)
            }
            (_, &[Val::Int(width @ 1..=MAX_WIDTH), ref rest @ ..]) => {
                at_width(builder, op, width as u32, rest)?
            }
            _ => None,
        };
        found.map_or_else(|| lacking(op), |term| Ok(Val::Term(term)))
    }

    /// What our own specs need and the language lacks. They are written as macros are.
    pub(super) fn built_in(&mut self, name: &str, args: &[Val]) -> Evaluated {
        let builder = &mut self.path.builder;
        let found = match (name, args) {
            ("fma", _) => terms_of(args)
                .filter(|it| it.len() == 3)
                .and_then(|terms| Some(floats_of(builder, &terms)?.arithmetic(Op::FpFma, &terms))),
            ("ctz", &[Val::Term(x)]) if builder.width(x) > 0 => {
                Some(builder.terms.trailing_zeros(x))
            }
            ("bswap", &[Val::Term(x)]) => reversed(builder, x, 8),
            ("unknown", &[Val::Variant(ref name, _), Val::Int(width @ 1..=128), ref rest @ ..]) => {
                terms_of(rest).map(|terms| self.path.unknown(name, &terms, width as u32))
            }
            _ => None,
        };
        let missing = || unsupported(format!("has no macro `{name}` for these arguments"));
        found.map_or_else(missing, |term| Ok(Val::Term(term)))
    }
}

fn lacking<T>(op: &SpecOp) -> Evaluated<T> {
    unsupported(format!("uses `{op:?}`, which we lack for these operands"))
}

fn terms_of(args: &[Val]) -> Option<Vec<TermId>> {
    args.iter().map(|arg| if let Val::Term(term) = arg { Some(*term) } else { None }).collect()
}

fn on_integers(builder: &mut Builder, op: &SpecOp, a: i128, b: i128) -> Evaluated {
    let mut truth = |truth| Some(Val::Term(builder.terms.boolean(truth)));
    let found = match op {
        SpecOp::Add => a.checked_add(b).map(Val::Int),
        SpecOp::Sub => a.checked_sub(b).map(Val::Int),
        SpecOp::Mul => a.checked_mul(b).map(Val::Int),
        SpecOp::Eq => truth(a == b),
        SpecOp::Lt => truth(a < b),
        SpecOp::Lte => truth(a <= b),
        SpecOp::Gt => truth(a > b),
        SpecOp::Gte => truth(a >= b),
        SpecOp::Int2BV if (1..=MAX_WIDTH).contains(&a) => {
            Some(Val::Term(builder.terms.constant(Bits::from_signed(a as u32, b))))
        }
        _ => None,
    };
    found.map_or_else(|| lacking(op), Ok)
}

/// The operators whose first operand is the width of their result.
fn at_width(b: &mut Builder, op: &SpecOp, to: u32, rest: &[Val]) -> Evaluated<Option<TermId>> {
    use SpecOp::*;
    Ok(match (op, rest) {
        (ZeroExt, &[Val::Term(x)]) => Some(b.apply(Op::ZeroExtend { to }, &[x])?),
        (SignExt, &[Val::Term(x)]) => Some(b.apply(Op::SignExtend { to }, &[x])?),
        (ConvTo, &[Val::Term(x)]) if to <= b.width(x) => Some(b.extract(x, to - 1, 0)),
        // The new bits may be any.
        (ConvTo, &[Val::Term(x)]) => {
            let high = b.terms.variable("v", Sort::Bits(to - b.width(x)));
            Some(b.apply(Op::Concat, &[high, x])?)
        }
        (ToFP | ToFPUnsigned, &[Val::Term(x)]) if b.width(x) > 0 => {
            Floats::of(b, to).map(|mut floats| floats.nearest_to(x, *op == ToFP))
        }
        (FPNaN, []) => Floats::of(b, to).map(|mut floats| floats.canonical_nan()),
        (FPPositiveZero | FPNegativeZero | FPPositiveInfinity | FPNegativeInfinity, []) => {
            let is_infinite = matches!(op, FPPositiveInfinity | FPNegativeInfinity);
            let is_negative = matches!(op, FPNegativeZero | FPNegativeInfinity);
            Floats::of(b, to).map(|mut floats| floats.extreme(is_infinite, is_negative))
        }
        _ => None,
    })
}

fn on_terms(b: &mut Builder, op: &SpecOp, args: &[TermId]) -> Evaluated<Option<TermId>> {
    use SpecOp::*;
    let joined = match op {
        And => Some(Op::And),
        Or => Some(Op::Or),
        BVAnd => Some(Op::BvAnd),
        BVOr => Some(Op::BvOr),
        BVXor => Some(Op::BvXor),
        BVAdd => Some(Op::BvAdd),
        BVMul => Some(Op::BvMul),
        Concat => Some(Op::Concat),
        _ => None,
    };
    if let (Some(op), [first, rest @ ..]) = (joined, args) {
        return Ok(Some(rest.iter().try_fold(*first, |all, it| b.apply(op.clone(), &[all, *it]))?));
    }
    let is_bits = args.iter().all(|it| b.width(*it) > 0 && b.width(*it) == b.width(args[0]));
    let plain = match (op, args) {
        (Imp, &[x, y]) => {
            let unless = b.apply(Op::Not, &[x])?;
            return Ok(Some(b.apply(Op::Or, &[unless, y])?));
        }
        (BVUgt | BVUge | BVSgt | BVSge, &[x, y]) => {
            let turned = [(BVUgt, BVUlt), (BVUge, BVUle), (BVSgt, BVSlt), (BVSge, BVSle)];
            let turned = turned.iter().find(|(from, _)| from == op).map_or(op, |(_, to)| to);
            return on_terms(b, turned, &[y, x]);
        }
        (Rotl | Rotr, &[x, count]) if is_bits => return Ok(rotated(b, x, count, *op == Rotl)),
        (Rev, &[x]) => return Ok(reversed(b, x, 1)),
        (Popcnt, &[x]) if is_bits => return Ok(Some(b.terms.count_ones(x))),
        (Clz, &[x]) if is_bits => return Ok(Some(b.terms.leading_zeros(x))),
        (Cls, &[x]) if is_bits => {
            let one = b.number(b.width(x), 1);
            let shifted = b.build(Op::BvAshr, &[x, one]);
            let changes = b.build(Op::BvXor, &[x, shifted]);
            let zeros = b.terms.leading_zeros(changes);
            return Ok(Some(b.build(Op::BvSub, &[zeros, one])));
        }
        (Eq, _) => Op::Eq,
        (Not, _) => Op::Not,
        (BVNot, _) => Op::BvNot,
        (BVNeg, _) => Op::BvNeg,
        (BVSub, _) => Op::BvSub,
        (BVUdiv, _) => Op::BvUdiv,
        (BVUrem, _) => Op::BvUrem,
        (BVSdiv, _) => Op::BvSdiv,
        (BVSrem, _) => Op::BvSrem,
        (BVShl, _) => Op::BvShl,
        (BVLshr, _) => Op::BvLshr,
        (BVAshr, _) => Op::BvAshr,
        (BVUlt, _) => Op::BvUlt,
        (BVUle, _) => Op::BvUle,
        (BVSlt, _) => Op::BvSlt,
        (BVSle, _) => Op::BvSle,
        _ => return Ok(None),
    };
    Ok(Some(b.apply(plain, args)?))
}

fn rotated(b: &mut Builder, x: TermId, count: TermId, is_left: bool) -> Option<TermId> {
    let width = Some(b.width(x)).filter(|width| width.is_power_of_two())?;
    let [whole, mask] = [width, width - 1].map(|it| b.number(width, it.into()));
    let count = b.build(Op::BvAnd, &[count, mask]);
    let rest = b.build(Op::BvSub, &[whole, count]);
    let [left, right] = if is_left { [count, rest] } else { [rest, count] };
    let halves = [b.build(Op::BvShl, &[x, left]), b.build(Op::BvLshr, &[x, right])];
    Some(b.build(Op::BvOr, &halves))
}

/// `x` with its fields of `size` bits in the other order.
fn reversed(b: &mut Builder, x: TermId, size: u32) -> Option<TermId> {
    let width = b.width(x);
    if width <= size || !width.is_multiple_of(size) {
        return (width == size).then_some(x);
    }
    let middle = width / size / 2 * size;
    let [low, high] = [b.extract(x, middle - 1, 0), b.extract(x, width - 1, middle)];
    let halves = [reversed(b, low, size)?, reversed(b, high, size)?];
    Some(b.build(Op::Concat, &halves))
}

fn floats_of<'b>(builder: &'b mut Builder, args: &[TermId]) -> Option<Floats<'b>> {
    let width = builder.width(*args.first()?);
    args.iter().all(|it| builder.width(*it) == width).then(|| Floats::of(builder, width))?
}

fn on_floats(evaluator: &mut Evaluator, op: &SpecOp, args: &[TermId]) -> Option<TermId> {
    use SpecOp::*;
    let mut floats = floats_of(&mut evaluator.path.builder, args)?;
    Some(match (op, args) {
        (FPIsNaN, &[x]) => floats.is_nan(x),
        (FPIsZero, &[x]) => floats.is_zero(x),
        (FPIsInfinite, &[x]) => floats.is_infinite(x),
        (FPIsNegative | FPIsPositive, &[x]) => {
            let (is_nan, sign, b) =
                (floats.is_nan(x), floats.has_sign(x), &mut evaluator.path.builder);
            let (is_number, sign) =
                (b.not(is_nan), if *op == FPIsNegative { sign } else { b.not(sign) });
            b.and(is_number, sign)
        }
        (FPEq, &[x, y]) => floats.equal(x, y),
        (FPLt, &[x, y]) | (FPGt, &[y, x]) => floats.less(x, y),
        (FPNe, &[x, y]) => {
            let equal = floats.equal(x, y);
            evaluator.path.builder.not(equal)
        }
        (FPLe, &[x, y]) | (FPGe, &[y, x]) => {
            let (less, equal) = (floats.less(x, y), floats.equal(x, y));
            evaluator.path.builder.or(less, equal)
        }
        // Of a number and a NaN they give the number, and of two zeros either.
        (FPMin | FPMax, &[x, y]) => {
            let first = if *op == FPMin { floats.less(x, y) } else { floats.less(y, x) };
            let (tie, no_second) = (floats.equal(x, y), floats.is_nan(y));
            let either = evaluator.path.unknown(&format!("{op:?}"), args, 1);
            let b = &mut evaluator.path.builder;
            let (either, first) = (b.equals(either, 1), b.or(first, no_second));
            let first = b.ite(tie, either, first);
            b.ite(first, x, y)
        }
        (FPNeg, &[x]) => floats.negated(x),
        (FPCeil, &[x]) => floats.round(x, Rounding::Up),
        (FPFloor, &[x]) => floats.round(x, Rounding::Down),
        (FPTrunc, &[x]) => floats.round(x, Rounding::ToZero),
        (FPNearest, &[x]) => floats.round(x, Rounding::Nearest),
        (FPSqrt, [_]) => floats.arithmetic(Op::FpSqrt, args),
        (FPAdd, [_, _]) => floats.arithmetic(Op::FpAdd, args),
        (FPSub, [_, _]) => floats.arithmetic(Op::FpSub, args),
        (FPMul, [_, _]) => floats.arithmetic(Op::FpMul, args),
        (FPDiv, [_, _]) => floats.arithmetic(Op::FpDiv, args),
        _ => return None,
    })
}
