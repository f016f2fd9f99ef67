//! The operators of typed terms, and the sorts that each takes and gives.

use crate::limits::MAX_WIDTH;
use crate::{Bits, Format, Sort};

/// What a term does with its arguments. Meanings are SMT-LIB's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// The variable at that place in [`Terms::variables`](crate::Terms::variables).
    Var(usize),
    /// A bitvector constant.
    Const(Bits),
    /// A truth value.
    Bool(bool),
    /// Negation of a truth value.
    Not,
    /// Conjunction of two truth values.
    And,
    /// Disjunction of two truth values.
    Or,
    /// The second argument if the first holds, else the third.
    Ite,
    /// Identity, at any sort: NaN is itself, and +0 is not -0.
    Eq,
    /// Two's complement.
    BvNeg,
    /// Every bit flipped.
    BvNot,
    /// Wrapping sum.
    BvAdd,
    /// Wrapping difference.
    BvSub,
    /// Wrapping product.
    BvMul,
    /// Bitwise and.
    BvAnd,
    /// Bitwise or.
    BvOr,
    /// Bitwise exclusive or.
    BvXor,
    /// Left shift; 0 if the count is the width or more.
    BvShl,
    /// Right shift that brings in zeros.
    BvLshr,
    /// Right shift that brings in copies of the sign.
    BvAshr,
    /// Unsigned quotient; all ones for a divisor of 0.
    BvUdiv,
    /// Signed quotient, rounded to zero; for a divisor of 0, 1 if the dividend is negative, else -1.
    BvSdiv,
    /// Unsigned remainder; the dividend for a divisor of 0.
    BvUrem,
    /// Remainder with the sign of the dividend; the dividend for a divisor of 0.
    BvSrem,
    /// Unsigned `<`.
    BvUlt,
    /// Unsigned `<=`.
    BvUle,
    /// Signed `<`.
    BvSlt,
    /// Signed `<=`.
    BvSle,
    /// A field of a bitvector.
    Extract {
        /// The highest bit taken.
        high: u32,
        /// The lowest bit taken.
        low: u32,
    },
    /// Extension with copies of the sign.
    SignExtend {
        /// The width of the result.
        to: u32,
    },
    /// Extension with zeros.
    ZeroExtend {
        /// The width of the result.
        to: u32,
    },
    /// Two bitvectors side by side, the first most significant.
    Concat,
    /// The initial memory.
    Mem,
    /// The byte of a memory at an address.
    Select,
    /// A memory with the byte at an address replaced.
    Store,
    /// Sum, rounded to nearest, ties to even, like all float arithmetic here.
    FpAdd,
    /// Difference.
    FpSub,
    /// Product.
    FpMul,
    /// Quotient.
    FpDiv,
    /// `a * b + c`, rounded once.
    FpFma,
    /// IEEE `==`.
    FpEq,
    /// IEEE `<`.
    FpLt,
    /// IEEE `<=`.
    FpLeq,
    /// Whether a float is NaN.
    FpIsNan,
    /// The float that a bitvector encodes.
    FloatFromBits(Format),
    /// The encoding of a float; unspecified for NaN.
    BitsFromFloat,
    /// The nearest float of another format.
    FloatFromFloat(Format),
    /// The float nearest to a signed bitvector.
    FloatFromSigned(Format),
    /// A float rounded to zero; unspecified for NaN, an infinity or a value out of range.
    SignedFromFloat {
        /// The width of the result.
        to: u32,
    },
}

/// An operator was given arguments that it does not take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("takes {expected}, but was given {}", list(.found))]
pub struct SortError {
    expected: String,
    found: Vec<Sort>,
}

fn list(sorts: &[Sort]) -> String {
    let names: Vec<String> = sorts.iter().map(Sort::to_string).collect();
    if names.is_empty() { "nothing".into() } else { names.join(", ") }
}

/// The widths of an address and of a byte.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryShape {
    pub(crate) address: u32,
    pub(crate) byte: u32,
}

impl Op {
    /// The sort of this operator's result, given those of its arguments.
    pub(crate) fn sort(
        &self,
        args: &[Sort],
        variable: impl FnOnce(usize) -> Option<Sort>,
        memory: MemoryShape,
    ) -> Result<Sort, SortError> {
        use Sort::{Bits, Bool, Float, Memory};
        let MemoryShape { address, byte } = memory;
        let bits = |width: u32| (1..=MAX_WIDTH).contains(&width).then_some(Bits(width));
        let encoded = |format: Format| format != Format::Extended;
        let sort = match (self, args) {
            (Self::Var(index), []) => variable(*index),
            (Self::Const(value), []) => bits(value.width()),
            (Self::Bool(_), []) | (Self::Not, [Bool]) | (Self::And | Self::Or, [Bool, Bool]) => {
                Some(Bool)
            }
            (Self::Ite, [Bool, a, b]) if a == b => Some(*a),
            (Self::Eq, [a, b]) if a == b => Some(Bool),
            (Self::BvNeg | Self::BvNot, [a @ Bits(_)]) => Some(*a),
            (_, [a @ Bits(_), b]) if a == b && self.is_arithmetic() => Some(*a),
            (_, [a @ Bits(_), b]) if a == b && self.is_comparison() => Some(Bool),
            (Self::Extract { high, low }, [Bits(n)]) if low <= high && high < n => {
                bits(high - low + 1)
            }
            (Self::SignExtend { to } | Self::ZeroExtend { to }, [Bits(n)]) if n <= to => bits(*to),
            (Self::Concat, [Bits(a), Bits(b)]) => bits(a + b),
            (Self::Mem, []) => Some(Memory),
            (Self::Select, [Memory, Bits(a)]) if *a == address => bits(byte),
            (Self::Store, [Memory, Bits(a), Bits(b)]) if (*a, *b) == (address, byte) => {
                Some(Memory)
            }
            (Self::FpAdd | Self::FpSub | Self::FpMul | Self::FpDiv, [a @ Float(_), b]) => {
                (a == b).then_some(*a)
            }
            (Self::FpFma, [a @ Float(_), b, c]) if a == b && a == c => Some(*a),
            (Self::FpEq | Self::FpLt | Self::FpLeq, [a @ Float(_), b]) if a == b => Some(Bool),
            (Self::FpIsNan, [Float(_)]) => Some(Bool),
            (Self::FloatFromBits(to), [Bits(n)]) if encoded(*to) && *n == to.bits() => {
                Some(Float(*to))
            }
            (Self::BitsFromFloat, [Float(from)]) if encoded(*from) => bits(from.bits()),
            (Self::FloatFromFloat(to), [Float(_)]) | (Self::FloatFromSigned(to), [Bits(_)]) => {
                Some(Float(*to))
            }
            (Self::SignedFromFloat { to }, [Float(_)]) => bits(*to),
            _ => None,
        };
        sort.ok_or_else(|| SortError { expected: self.expects(memory), found: args.to_vec() })
    }

    fn is_arithmetic(&self) -> bool {
        use Op::*;
        matches!(self, BvAdd | BvSub | BvMul | BvUdiv | BvSdiv | BvUrem | BvSrem)
            || matches!(self, BvAnd | BvOr | BvXor | BvShl | BvLshr | BvAshr)
    }

    fn is_comparison(&self) -> bool {
        matches!(self, Self::BvUlt | Self::BvUle | Self::BvSlt | Self::BvSle)
    }

    fn expects(&self, MemoryShape { address, byte }: MemoryShape) -> String {
        use Op::*;
        match self {
            Var(_) => "no argument and a declared variable".into(),
            Const(_) => format!("no argument and a width of 1 to {MAX_WIDTH} bits"),
            Bool(_) | Mem => "no argument".into(),
            Not => "one Bool".into(),
            And | Or => "Bools".into(),
            Ite => "a Bool and two terms of one sort".into(),
            Eq => "two terms of one sort".into(),
            BvNeg | BvNot | FloatFromSigned(_) => "one bitvector".into(),
            BvAdd | BvSub | BvMul | BvAnd | BvOr | BvXor | BvShl | BvLshr | BvAshr | BvUdiv
            | BvSdiv | BvUrem | BvSrem | BvUlt | BvUle | BvSlt | BvSle => {
                "two bitvectors of one width".into()
            }
            Extract { high, low } => format!("a bitvector that has bits {high} down to {low}"),
            SignExtend { to } | ZeroExtend { to } => format!("a bitvector of at most {to} bits"),
            Concat => format!("bitvectors of at most {MAX_WIDTH} bits in all"),
            Select => format!("Memory, i{address}"),
            Store => format!("Memory, i{address}, i{byte}"),
            FpAdd | FpSub | FpMul | FpDiv | FpEq | FpLt | FpLeq => {
                "two floats of one format".into()
            }
            FpFma => "three floats of one format".into(),
            FpIsNan | FloatFromFloat(_) | SignedFromFloat { .. } => "one float".into(),
            FloatFromBits(Format::Extended) | BitsFromFloat => "a format other than f80".into(),
            FloatFromBits(to) => format!("i{}", to.bits()),
        }
    }
}
