//! The table of builtins: what each is called, and how it sizes and takes its arguments.

use crate::{Op, TermId, Terms};

#[derive(Clone, Debug)]
pub(crate) enum Builtin {
    /// Two arguments, of which a number takes the width of the other.
    Sibling(Op, Order),
    /// That many arguments, under the context.
    Plain(Op, usize, Order),
    /// At least that many arguments, under the context, joined from the left.
    Chain(Op, usize),
    /// That many arguments, of which a number is an address.
    Access(Op, usize),
    /// A bitvector and a count, sized as siblings are.
    Rotate(fn(&mut Terms, TermId, TermId) -> TermId),
    /// One bitvector, of whose bits some are counted.
    Count(fn(&mut Terms, TermId) -> TermId),
    Extract,
    Convert(Conversion),
}

/// `a > b` is `b < a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Written,
    Swapped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conversion {
    SignExtend,
    ZeroExtend,
    FloatFromBits,
    BitsFromFloat,
    FloatFromFloat,
    FloatFromSigned,
    SignedFromFloat,
    FloatFromUnsigned,
    UnsignedFromFloat,
}

impl Builtin {
    /// The builtin of that name. A model's own entry goes before one that is not reserved.
    pub(crate) fn named(head: &str) -> Option<Self> {
        Self::reserved(head).or_else(|| Self::unreserved(head))
    }

    pub(crate) fn is_reserved(head: &str) -> bool {
        Self::reserved(head).is_some()
    }

    /// Those that rucc's own language lacks, so that its models may define the same names.
    fn unreserved(head: &str) -> Option<Self> {
        let plain = |op, arity| Self::Plain(op, arity, Order::Written);
        Some(match head {
            "rotl" => Self::Rotate(Terms::rotate_left),
            "rotr" => Self::Rotate(Terms::rotate_right),
            "clz" => Self::Count(Terms::leading_zeros),
            "ctz" => Self::Count(Terms::trailing_zeros),
            "popcount" => Self::Count(Terms::count_ones),
            "fp.neg" => plain(Op::FpNeg, 1),
            "fp.abs" => plain(Op::FpAbs, 1),
            "fp.sqrt" => plain(Op::FpSqrt, 1),
            "fp.min" => plain(Op::FpMin, 2),
            "fp.max" => plain(Op::FpMax, 2),
            "float_from_unsigned" => Self::Convert(Conversion::FloatFromUnsigned),
            "unsigned_from_float" => Self::Convert(Conversion::UnsignedFromFloat),
            _ => return None,
        })
    }

    fn reserved(head: &str) -> Option<Self> {
        use Builtin::{Access, Chain, Convert, Plain, Sibling};
        use Order::{Swapped, Written};
        Some(match head {
            "bvadd" | "+" => Sibling(Op::BvAdd, Written),
            "bvsub" | "-" => Sibling(Op::BvSub, Written),
            "bvmul" => Sibling(Op::BvMul, Written),
            "bvand" => Sibling(Op::BvAnd, Written),
            "bvor" => Sibling(Op::BvOr, Written),
            "bvxor" => Sibling(Op::BvXor, Written),
            "bvshl" => Sibling(Op::BvShl, Written),
            "bvlshr" => Sibling(Op::BvLshr, Written),
            "bvashr" => Sibling(Op::BvAshr, Written),
            "bvudiv" => Sibling(Op::BvUdiv, Written),
            "bvsdiv" => Sibling(Op::BvSdiv, Written),
            "bvurem" => Sibling(Op::BvUrem, Written),
            "bvsrem" => Sibling(Op::BvSrem, Written),
            "bvult" => Sibling(Op::BvUlt, Written),
            "bvule" => Sibling(Op::BvUle, Written),
            "bvugt" => Sibling(Op::BvUlt, Swapped),
            "bvuge" => Sibling(Op::BvUle, Swapped),
            "bvslt" | "<" => Sibling(Op::BvSlt, Written),
            "bvsle" | "<=" => Sibling(Op::BvSle, Written),
            "bvsgt" | ">" => Sibling(Op::BvSlt, Swapped),
            "bvsge" | ">=" => Sibling(Op::BvSle, Swapped),
            "=" => Sibling(Op::Eq, Written),
            "bvneg" => Plain(Op::BvNeg, 1, Written),
            "bvnot" => Plain(Op::BvNot, 1, Written),
            "not" => Plain(Op::Not, 1, Written),
            "ite" => Plain(Op::Ite, 3, Written),
            "and" => Chain(Op::And, 1),
            "or" => Chain(Op::Or, 1),
            "concat" => Chain(Op::Concat, 2),
            "mem" => Plain(Op::Mem, 0, Written),
            "select" => Access(Op::Select, 2),
            "store" => Access(Op::Store, 3),
            "fp.add" => Plain(Op::FpAdd, 2, Written),
            "fp.sub" => Plain(Op::FpSub, 2, Written),
            "fp.mul" => Plain(Op::FpMul, 2, Written),
            "fp.div" => Plain(Op::FpDiv, 2, Written),
            "fp.fma" => Plain(Op::FpFma, 3, Written),
            "fp.eq" => Plain(Op::FpEq, 2, Written),
            "fp.lt" => Plain(Op::FpLt, 2, Written),
            "fp.leq" => Plain(Op::FpLeq, 2, Written),
            "fp.gt" => Plain(Op::FpLt, 2, Swapped),
            "fp.geq" => Plain(Op::FpLeq, 2, Swapped),
            "fp.isNaN" => Plain(Op::FpIsNan, 1, Written),
            "extract" => Self::Extract,
            "sign_extend" => Convert(Conversion::SignExtend),
            "zero_extend" => Convert(Conversion::ZeroExtend),
            "float_from_bits" => Convert(Conversion::FloatFromBits),
            "bits_from_float" => Convert(Conversion::BitsFromFloat),
            "float_from_float" => Convert(Conversion::FloatFromFloat),
            "float_from_signed" => Convert(Conversion::FloatFromSigned),
            "signed_from_float" => Convert(Conversion::SignedFromFloat),
            _ => return None,
        })
    }

    /// The fewest arguments that it takes, and whether it takes more.
    pub(crate) fn arity(&self) -> (usize, bool) {
        match self {
            Self::Chain(_, fewest) => (*fewest, true),
            Self::Plain(_, arity, _) | Self::Access(_, arity) => (*arity, false),
            Self::Count(_) => (1, false),
            Self::Sibling(..)
            | Self::Rotate(_)
            | Self::Convert(Conversion::FloatFromBits | Conversion::BitsFromFloat) => (2, false),
            Self::Extract | Self::Convert(_) => (3, false),
        }
    }
}
