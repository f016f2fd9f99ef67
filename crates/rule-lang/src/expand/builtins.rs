//! The expansion of a builtin: its numbers get their widths, and it becomes an operator of terms.
//!
//! [`Builtin`] says how each takes its arguments. Most are sort-checked by the operator that they
//! become. `extract` and the conversions also have sizes, which are scaled with the rule.

use smt_terms::{Computation, MAX_WIDTH};

use super::{BYTE_BITS, Call, Expander, Operand, Scope};
use crate::builtin::{Builtin, Conversion, Order};
use crate::syntax::{Node, Syntax, all};
use crate::{Format, Op, Sort, suffix};

/// Which argument of `store` is the byte.
const STORED_BYTE: usize = 2;

/// Passing this many accesses on costs about as much as expanding one subterm.
const ACCESSES_A_STEP: usize = 32;

impl<'a> Expander<'a> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        call: Call<'a>,
        scope: &Scope<'a>,
        context: u32,
    ) -> Option<Computation> {
        match builtin {
            Builtin::Extract => return self.extract(call, scope, context),
            Builtin::Convert(conversion) => return self.convert(conversion, call, scope),
            _ => {}
        }
        let operands = all(call.args.iter().map(|arg| self.operand(arg, scope, context)))?;
        self.operator(&builtin, operands, call, scope, context)
    }

    /// Apart from [`Self::builtin`], so that its large frame is no part of the recursion.
    fn operator(
        &mut self,
        builtin: &Builtin,
        operands: Vec<Operand>,
        call: Call<'a>,
        scope: &Scope<'a>,
        context: u32,
    ) -> Option<Computation> {
        // A rotation and a count take what a shift and a complement do, and have their effects.
        let (op, order, number_width) = match builtin {
            Builtin::Extract | Builtin::Convert(_) => unreachable!("these take sizes too"),
            Builtin::Sibling(op, order) => (op, *order, None),
            Builtin::Rotate(_) => (&Op::BvShl, Order::Written, None),
            Builtin::Count(_) => (&Op::BvNot, Order::Written, Some(context)),
            Builtin::Plain(op, _, order) => (op, *order, Some(context)),
            Builtin::Chain(op, _) => (op, Order::Written, Some(context)),
            Builtin::Access(op, _) => (op, Order::Written, Some(self.terms.address_bits())),
        };
        let sibling = operands.iter().find_map(|operand| match operand {
            Operand::Term(term) => self.terms.sort(term.value).width(),
            Operand::Number(_) => None,
        });
        let width = number_width.or(sibling).unwrap_or(context);
        let byte = self.scale.width(BYTE_BITS);
        let width = |at| if *op == Op::Store && at == STORED_BYTE { byte } else { width };
        let sized = (call.args.iter().zip(operands).enumerate())
            .map(|(at, (arg, it))| self.sized(it, arg, scope, width(at)));
        let mut args = all(sized)?;
        let has_one_width = !matches!(builtin, Builtin::Access(..)) && *op != Op::Concat;
        let loose = self.loose.as_mut().filter(|_| has_one_width);
        let stays_loose = loose.is_some_and(|it| it.fit(&mut self.terms, &mut args, context));
        let mut apply = |args: &[Computation]| self.apply(op.clone(), args, call, scope);
        let mut applied = match (builtin, &args[..]) {
            // `(and x)` is `x`, which still has to be a Bool.
            (Builtin::Chain(..), [only]) => {
                apply(&[only.clone(), only.clone()]).map(|_| only.clone())
            }
            (Builtin::Chain(..), [first, rest @ ..]) => {
                rest.iter().try_fold(first.clone(), |left, right| apply(&[left, right.clone()]))
            }
            _ => apply(&args),
        }?;
        let (terms, known) = (&mut self.terms, applied.value);
        applied.value = match (builtin.clone(), order) {
            (Builtin::Rotate(rotate), _) => rotate(terms, args[0].value, args[1].value),
            (Builtin::Count(count), _) => count(terms, args[0].value),
            (_, Order::Swapped) => terms.build(op.clone(), &[args[1].value, args[0].value]),
            (_, Order::Written) => known,
        };
        if matches!(builtin, Builtin::Count(_)) {
            self.charge(self.terms.sort(known).width()? as usize, call.term, scope)?;
        }
        if let Some(loose) = self.loose.as_mut().filter(|_| stays_loose) {
            loose.add(applied.value);
        }
        Some(applied)
    }

    fn apply(
        &mut self,
        op: Op,
        args: &[Computation],
        call: Call,
        scope: &Scope,
    ) -> Option<Computation> {
        let accesses: usize = args.iter().map(|arg| arg.effects.accesses()).sum();
        self.charge(accesses / ACCESSES_A_STEP, call.term, scope)?;
        let term = Computation::apply(&mut self.terms, op, args);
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

    fn extract(&mut self, call: Call<'a>, scope: &Scope<'a>, context: u32) -> Option<Computation> {
        let bounds = all(call.args[..2].iter().map(|bound| self.index(bound, 0, scope)));
        let arg = self.term(&call.args[2], scope, context)?;
        let &[high, low] = &bounds?[..] else { return None };
        if high < low {
            self.refuse(scope, call.term, "`extract` takes the high bit first, then the low one");
            return None;
        }
        let (high, low) = self.scale.field(high, low);
        self.apply(Op::Extract { high, low }, &[arg], call, scope)
    }

    fn format(&mut self, size: u32, call: Call, scope: &Scope) -> Option<Format> {
        let format = Format::named(size);
        if format.is_none() {
            let message = format!("a float has 16, 32, 64, 80 or 128 bits, not {size}");
            self.refuse(scope, call.term, message);
        }
        format
    }

    fn convert(
        &mut self,
        how: Conversion,
        call: Call<'a>,
        scope: &Scope<'a>,
    ) -> Option<Computation> {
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
            Conversion::FloatFromUnsigned => {
                (Sort::Bits(narrow_from), Op::FloatFromUnsigned(format(to)?))
            }
            Conversion::UnsignedFromFloat => {
                (Sort::Float(format(from)?), Op::UnsignedFromFloat { to: narrow_to })
            }
            Conversion::SignedFromFloat => {
                (Sort::Float(format(from)?), Op::SignedFromFloat { to: narrow_to })
            }
        };
        let arg = self.term(arg, scope, takes.width().unwrap_or(from))?;
        let found = self.terms.sort(arg.value);
        if found != takes {
            let message = format!("this `{}` takes {takes}, but was given {found}", call.head);
            self.refuse(scope, call.term, message);
            return None;
        }
        match op {
            Op::SignExtend { to } | Op::ZeroExtend { to } if to == narrow_from => Some(arg),
            _ => self.apply(op, &[arg], call, scope),
        }
    }
}
