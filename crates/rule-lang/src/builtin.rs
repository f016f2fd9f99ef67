//! The builtins: what each is called, and how it sizes and takes its arguments.

use crate::expand::{Expander, Operand, Scope};
use crate::limits::MAX_WIDTH;
use crate::syntax::{Node, Syntax, all};
use crate::{Format, Op, Sort, TermId, suffix};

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
}

impl Builtin {
    pub(crate) fn named(head: &str) -> Option<Self> {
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
            Self::Sibling(..)
            | Self::Convert(Conversion::FloatFromBits | Conversion::BitsFromFloat) => (2, false),
            Self::Extract | Self::Convert(_) => (3, false),
        }
    }
}

/// An application of a builtin, with as many arguments as it takes.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) term: &'a Syntax,
    pub(crate) head: &'a str,
    pub(crate) args: &'a [Syntax],
}

impl<'a> Expander<'a> {
    pub(crate) fn builtin(
        &mut self,
        builtin: Builtin,
        call: Call<'a>,
        scope: &Scope<'a>,
        context: u32,
    ) -> Option<TermId> {
        let (op, order, number_width) = match &builtin {
            Builtin::Extract => return self.extract(call, scope, context),
            Builtin::Convert(conversion) => return self.convert(*conversion, call, scope),
            Builtin::Sibling(op, order) => (op, *order, None),
            Builtin::Plain(op, _, order) => (op, *order, Some(context)),
            Builtin::Chain(op, _) => (op, Order::Written, Some(context)),
            Builtin::Access(op, _) => (op, Order::Written, Some(self.terms.address_bits())),
        };
        let operands = all(call.args.iter().map(|arg| self.operand(arg, scope, context)))?;
        let sibling = operands.iter().find_map(|operand| match operand {
            Operand::Term(term) => self.terms.sort(*term).width(),
            Operand::Number(_) => None,
        });
        let width = number_width.or(sibling).unwrap_or(context);
        let sized =
            call.args.iter().zip(operands).map(|(arg, it)| self.sized(it, arg, scope, width));
        let mut args = all(sized)?;
        let checked = match (&builtin, &args[..]) {
            // `(and x)` is `x`, which still has to be a Bool.
            (Builtin::Chain(..), &[only]) => self.terms.apply(op.clone(), &[only; 2]).map(|_| only),
            (Builtin::Chain(..), [first, rest @ ..]) => rest
                .iter()
                .try_fold(*first, |left, right| self.terms.apply(op.clone(), &[left, *right])),
            _ => self.terms.apply(op.clone(), &args),
        };
        let term =
            checked.map_err(|e| self.refuse(scope, call.term, format!("`{}` {e}", call.head)));
        if order == Order::Written {
            return term.ok();
        }
        args.reverse();
        term.ok().and(self.terms.apply(op.clone(), &args).ok())
    }

    fn apply(&mut self, op: Op, arg: TermId, call: Call, scope: &Scope) -> Option<TermId> {
        let term = self.terms.apply(op, &[arg]);
        term.map_err(|e| self.refuse(scope, call.term, format!("`{}` {e}", call.head))).ok()
    }

    /// A bit position or a size, which must be written in place.
    fn index(&mut self, term: &Syntax, lowest: u32, scope: &Scope) -> Option<u32> {
        let message = match term.node {
            Node::Integer(n) if (lowest.into()..=MAX_WIDTH.into()).contains(&n) => {
                return Some(n as u32);
            }
            Node::Integer(0..) => suffix::width_out_of_range(),
            _ => "a size or a bit position is a non-negative integer, written in place".to_owned(),
        };
        self.refuse(scope, term, message);
        None
    }

    fn extract(&mut self, call: Call<'a>, scope: &Scope<'a>, context: u32) -> Option<TermId> {
        let bounds = all(call.args[..2].iter().map(|bound| self.index(bound, 0, scope)));
        let arg = self.term(&call.args[2], scope, context)?;
        let &[high, low] = &bounds?[..] else { return None };
        if high < low {
            self.refuse(scope, call.term, "`extract` takes the high bit first, then the low one");
            return None;
        }
        let (high, low) = self.scale.field(high, low);
        self.apply(Op::Extract { high, low }, arg, call, scope)
    }

    fn format(&mut self, size: u32, call: Call, scope: &Scope) -> Option<Format> {
        let format = Format::named(size);
        if format.is_none() {
            let message = format!("a float has 16, 32, 64, 80 or 128 bits, not {size}");
            self.refuse(scope, call.term, message);
        }
        format
    }

    fn convert(&mut self, how: Conversion, call: Call<'a>, scope: &Scope<'a>) -> Option<TermId> {
        let (arg, sizes) = call.args.split_last()?;
        let sizes = all(sizes.iter().map(|size| self.index(size, 1, scope)))?;
        let (from, to) = (*sizes.first()?, *sizes.last()?);
        let (narrow_from, narrow_to) = (self.scale.width(from), self.scale.width(to));
        let mut format = |size| self.format(size, call, scope);
        let (takes, op) = match how {
            Conversion::SignExtend => (Sort::Bits(narrow_from), Op::SignExtend { to: narrow_to }),
            Conversion::ZeroExtend => (Sort::Bits(narrow_from), Op::ZeroExtend { to: narrow_to }),
            Conversion::FloatFromBits => (Sort::Bits(from), Op::FloatFromBits(format(to)?)),
            Conversion::BitsFromFloat => (Sort::Float(format(from)?), Op::BitsFromFloat),
            Conversion::FloatFromFloat => {
                (Sort::Float(format(from)?), Op::FloatFromFloat(format(to)?))
            }
            Conversion::FloatFromSigned => {
                (Sort::Bits(narrow_from), Op::FloatFromSigned(format(to)?))
            }
            Conversion::SignedFromFloat => {
                (Sort::Float(format(from)?), Op::SignedFromFloat { to: narrow_to })
            }
        };
        let arg = self.term(arg, scope, takes.width().unwrap_or(from))?;
        let found = self.terms.sort(arg);
        if found != takes {
            let message = format!("this `{}` takes {takes}, but was given {found}", call.head);
            self.refuse(scope, call.term, message);
            return None;
        }
        match op {
            Op::SignExtend { to } | Op::ZeroExtend { to } if to == narrow_from => Some(arg),
            _ => self.apply(op, arg, call, scope),
        }
    }
}
