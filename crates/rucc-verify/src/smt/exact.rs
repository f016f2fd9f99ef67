//! Each operator as the SMT-LIB operator that it is.

// The enums are of another crate, so only this lint names a sort or an operator that has no row.
#![warn(clippy::wildcard_enum_match_arm)]

use easy_smt::SExpr;
use smt_terms::{Format, Op, Sort, TermId, Terms};

use super::writer::{Encoding, Writer};
use crate::goal::width;
use crate::numbers::unsigned;

/// The encoding that changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exact {
    /// Standard SMT-LIB, which has no operator for the bits of a float.
    Portable,
    /// With z3's `fp.to_ieee_bv`.
    Z3,
}

impl Encoding for Exact {
    fn logic(&self, terms: &Terms, used: &[TermId]) -> &'static str {
        let (mut arrays, mut floats) = (false, false);
        for &term in used {
            match terms.sort(term) {
                Sort::Bool | Sort::Bits(_) => {}
                Sort::Float(_) => floats = true,
                Sort::Memory => arrays = true,
                other => unreachable!("{other} has no theory"),
            }
        }
        let functions = *self == Exact::Portable
            && used.iter().any(|&term| *terms.op(term) == Op::BitsFromFloat);
        match (arrays, floats) {
            (false, false) => "QF_BV",
            (true, false) => "QF_ABV",
            (false, true) if !functions => "QF_BVFP",
            // Solvers disagree on the names of the larger logics.
            _ => "ALL",
        }
    }

    fn sort(&self, terms: &Terms, sort: Sort) -> String {
        match sort {
            Sort::Bool => "Bool".into(),
            Sort::Bits(width) => format!("(_ BitVec {width})"),
            Sort::Float(format) => {
                format!("(_ FloatingPoint {} {})", format.exponent(), format.significand())
            }
            Sort::Memory => {
                let (address, byte) = (terms.address_bits(), terms.byte_bits());
                format!("(Array (_ BitVec {address}) (_ BitVec {byte}))")
            }
            _ => unreachable!("{sort} has no encoding"),
        }
    }

    fn term(&self, writer: &mut Writer, term: TermId) -> SExpr {
        let terms = writer.terms;
        let args = terms.args(term);
        let grown = |to: u32| to - width(terms, args[0]);
        let head: &str = match terms.op(term) {
            Op::Var(_) | Op::Mem | Op::Unspecified { .. } => return writer.inline(term),
            Op::Bool(truth) => return writer.smt.atom(truth.to_string()),
            Op::Const(bits) => {
                return writer.smt.atom(format!("(_ bv{} {})", unsigned(bits), bits.width()));
            }
            Op::BitsFromFloat if *self == Exact::Portable => return bits_of_float(writer, term),
            Op::BitsFromFloat => "fp.to_ieee_bv",
            Op::Not => "not",
            Op::And => "and",
            Op::Or => "or",
            Op::Ite => "ite",
            Op::Eq => "=",
            Op::BvNeg => "bvneg",
            Op::BvNot => "bvnot",
            Op::BvAdd => "bvadd",
            Op::BvSub => "bvsub",
            Op::BvMul => "bvmul",
            Op::BvAnd => "bvand",
            Op::BvOr => "bvor",
            Op::BvXor => "bvxor",
            Op::BvShl => "bvshl",
            Op::BvLshr => "bvlshr",
            Op::BvAshr => "bvashr",
            Op::BvUdiv => "bvudiv",
            Op::BvSdiv => "bvsdiv",
            Op::BvUrem => "bvurem",
            Op::BvSrem => "bvsrem",
            Op::BvUlt => "bvult",
            Op::BvUle => "bvule",
            Op::BvSlt => "bvslt",
            Op::BvSle => "bvsle",
            Op::Extract { high, low } => &format!("(_ extract {high} {low})"),
            Op::SignExtend { to } => &format!("(_ sign_extend {})", grown(*to)),
            Op::ZeroExtend { to } => &format!("(_ zero_extend {})", grown(*to)),
            Op::Concat => "concat",
            Op::Select => "select",
            Op::Store => "store",
            Op::FpAdd => "fp.add RNE",
            Op::FpSub => "fp.sub RNE",
            Op::FpMul => "fp.mul RNE",
            Op::FpDiv => "fp.div RNE",
            Op::FpFma => "fp.fma RNE",
            Op::FpEq => "fp.eq",
            Op::FpLt => "fp.lt",
            Op::FpLeq => "fp.leq",
            Op::FpIsNan => "fp.isNaN",
            Op::FloatFromBits(to) => &to_fp(*to),
            Op::FloatFromFloat(to) | Op::FloatFromSigned(to) => &format!("{} RNE", to_fp(*to)),
            Op::SignedFromFloat { to } => &format!("(_ fp.to_sbv {to}) RTZ"),
            Op::FpNeg => "fp.neg",
            Op::FpAbs => "fp.abs",
            Op::FpSqrt => "fp.sqrt RNE",
            Op::FpMin => "fp.min",
            Op::FpMax => "fp.max",
            Op::FloatFromUnsigned(to) => {
                &format!("(_ to_fp_unsigned {} {}) RNE", to.exponent(), to.significand())
            }
            Op::UnsignedFromFloat { to } => &format!("(_ fp.to_ubv {to}) RTZ"),
            other => unreachable!("{other:?} has no encoding"),
        };
        let args: Vec<_> = args.iter().map(|&arg| writer.inline(arg)).collect();
        writer.call(head, &args)
    }
}

/// A function of which all that is known is that decoding undoes it. That fixes its value for
/// every float but NaN, for which it is one of the encodings, and always the same one.
fn bits_of_float(writer: &mut Writer, term: TermId) -> SExpr {
    let float = writer.terms.args(term)[0];
    let Sort::Float(format) = writer.terms.sort(float) else { unreachable!("it takes a float") };
    let name = format!("bits_of_f{}", format.bits());
    writer.declare_function(&name, term);
    let float = writer.named(float);
    let bits = writer.call(&name, &[float]);
    writer.assert(writer.smt.eq(writer.call(&to_fp(format), &[bits]), float));
    bits
}

fn to_fp(format: Format) -> String {
    format!("(_ to_fp {} {})", format.exponent(), format.significand())
}
