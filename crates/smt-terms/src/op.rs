//! The operators of terms, and the sorts that each takes and gives.
//!
//! [`Op::sort`] is the whole type checker. The arena calls it for each application, so the
//! evaluator and every encoding may take the sorts of a term's arguments for granted.

// A new operator must be given its sorts.
#![warn(clippy::wildcard_enum_match_arm)]

use crate::{Bits, Format, MAX_WIDTH, Sort};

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
    /// The encoding of a float; unspecified for NaN. [`Terms::float_bits`](crate::Terms::float_bits)
    /// keeps the bits of that too.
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
    /// A float with the other sign.
    FpNeg,
    /// A float without its sign.
    FpAbs,
    /// Square root.
    FpSqrt,
    /// The lesser float; of a number and NaN, the number. Unspecified for zeros of both signs.
    FpMin,
    /// The greater, likewise.
    FpMax,
    /// The float nearest to an unsigned bitvector.
    FloatFromUnsigned(Format),
    /// As [`SignedFromFloat`](Self::SignedFromFloat), for an unsigned result.
    UnsignedFromFloat {
        /// The width of the result.
        to: u32,
    },
    /// A bitvector of which nothing is known. [`Terms::float_bits`](crate::Terms::float_bits)
    /// makes one for each NaN, and names it by the index of a term.
    Unspecified {
        /// What tells it from others.
        name: u32,
        /// Its width.
        width: u32,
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
        use Op::*;
        use Sort::{Bits, Bool, Float, Memory};
        let MemoryShape { address, byte } = memory;
        let bits = |width: u32| (1..=MAX_WIDTH).contains(&width).then_some(Bits(width));
        let encoded = |format: Format| format != Format::Extended;
        let sort = match (self, args) {
            (Var(index), []) => variable(*index),
            (Const(value), []) => bits(value.width()),
            (Op::Bool(_), []) | (Not, [Bool]) | (And | Or, [Bool, Bool]) => Some(Bool),
            (Ite, [Bool, a, b]) if a == b => Some(*a),
            (Eq, [a, b]) if a == b => Some(Bool),
            (BvNeg | BvNot, [a @ Bits(_)]) => Some(*a),
            (
                BvAdd | BvSub | BvMul | BvUdiv | BvSdiv | BvUrem | BvSrem | BvAnd | BvOr | BvXor
                | BvShl | BvLshr | BvAshr,
                [a @ Bits(_), b],
            ) if a == b => Some(*a),
            (BvUlt | BvUle | BvSlt | BvSle, [a @ Bits(_), b]) if a == b => Some(Bool),
            (Extract { high, low }, [Bits(n)]) if low <= high && high < n => bits(high - low + 1),
            (SignExtend { to } | ZeroExtend { to }, [Bits(n)]) if n <= to => bits(*to),
            (Concat, [Bits(a), Bits(b)]) => bits(a + b),
            (Mem, []) => Some(Memory),
            (Select, [Memory, Bits(a)]) if *a == address => bits(byte),
            (Store, [Memory, Bits(a), Bits(b)]) if (*a, *b) == (address, byte) => Some(Memory),
            (FpAdd | FpSub | FpMul | FpDiv | FpMin | FpMax, [a @ Float(_), b]) => {
                (a == b).then_some(*a)
            }
            (FpNeg | FpAbs | FpSqrt, [a @ Float(_)]) => Some(*a),
            (FloatFromUnsigned(to), [Bits(_)]) => Some(Float(*to)),
            (Unspecified { width, .. }, []) => bits(*width),
            (FpFma, [a @ Float(_), b, c]) if a == b && a == c => Some(*a),
            (FpEq | FpLt | FpLeq, [a @ Float(_), b]) if a == b => Some(Bool),
            (FpIsNan, [Float(_)]) => Some(Bool),
            (FloatFromBits(to), [Bits(n)]) if encoded(*to) && *n == to.bits() => Some(Float(*to)),
            (BitsFromFloat, [Float(from)]) if encoded(*from) => bits(from.bits()),
            (FloatFromFloat(to), [Float(_)]) | (FloatFromSigned(to), [Bits(_)]) => Some(Float(*to)),
            (SignedFromFloat { to } | UnsignedFromFloat { to }, [Float(_)]) => bits(*to),
            // Spelled out, so that a new operator is not refused for want of a row above.
            (Var(_) | Const(_) | Op::Bool(_) | Not | And | Or | Ite | Eq, _)
            | (BvNeg | BvNot | BvAdd | BvSub | BvMul | BvUdiv | BvSdiv | BvUrem | BvSrem, _)
            | (BvAnd | BvOr | BvXor | BvShl | BvLshr | BvAshr | BvUlt | BvUle | BvSlt | BvSle, _)
            | (Extract { .. } | SignExtend { .. } | ZeroExtend { .. } | Concat, _)
            | (Mem | Select | Store, _)
            | (FpAdd | FpSub | FpMul | FpDiv | FpFma | FpEq | FpLt | FpLeq | FpIsNan, _)
            | (FloatFromBits(_) | BitsFromFloat | FloatFromFloat(_), _)
            | (FpNeg | FpAbs | FpSqrt | FpMin | FpMax | Unspecified { .. }, _)
            | (FloatFromUnsigned(_) | UnsignedFromFloat { .. }, _)
            | (FloatFromSigned(_) | SignedFromFloat { .. }, _) => None,
        };
        sort.ok_or_else(|| SortError { expected: self.expects(memory), found: args.to_vec() })
    }

    fn expects(&self, MemoryShape { address, byte }: MemoryShape) -> String {
        use Op::*;
        match self {
            Var(_) => "no argument and a declared variable".into(),
            Const(_) | Unspecified { .. } => {
                format!("no argument and a width of 1 to {MAX_WIDTH} bits")
            }
            Bool(_) | Mem => "no argument".into(),
            Not => "one Bool".into(),
            And | Or => "Bools".into(),
            Ite => "a Bool and two terms of one sort".into(),
            Eq => "two terms of one sort".into(),
            BvNeg | BvNot | FloatFromSigned(_) | FloatFromUnsigned(_) => "one bitvector".into(),
            BvAdd | BvSub | BvMul | BvAnd | BvOr | BvXor | BvShl | BvLshr | BvAshr | BvUdiv
            | BvSdiv | BvUrem | BvSrem | BvUlt | BvUle | BvSlt | BvSle => {
                "two bitvectors of one width".into()
            }
            Extract { high, low } => format!("a bitvector that has bits {high} down to {low}"),
            SignExtend { to } | ZeroExtend { to } => format!("a bitvector of at most {to} bits"),
            Concat => format!("bitvectors of at most {MAX_WIDTH} bits in all"),
            Select => format!("Memory, i{address}"),
            Store => format!("Memory, i{address}, i{byte}"),
            FpAdd | FpSub | FpMul | FpDiv | FpEq | FpLt | FpLeq | FpMin | FpMax => {
                "two floats of one format".into()
            }
            FpFma => "three floats of one format".into(),
            FpIsNan
            | FpNeg
            | FpAbs
            | FpSqrt
            | FloatFromFloat(_)
            | SignedFromFloat { .. }
            | UnsignedFromFloat { .. } => "one float".into(),
            FloatFromBits(Format::Extended) | BitsFromFloat => "a format other than f80".into(),
            FloatFromBits(to) => format!("i{}", to.bits()),
        }
    }
}
