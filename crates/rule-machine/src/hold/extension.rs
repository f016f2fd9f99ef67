//! The zeros that `zero-extended` promises above a value in a register.
//!
//! The test of a form shows them for a result of the form's own sort. But a rule's proof compares
//! only the pattern's bits of a wider replacement, and a pseudo is never run.

use rule_lang::{Bits, Diagnostic, Elaborated, Evaluation, Op, Sort, Span, TermId, Terms, Value};

use crate::Description;
use crate::architecture::Register;
use crate::form::{Form, Output, bits_of};

/// That a replacement which is wider than its pattern has zeros above the pattern's bits.
#[derive(Clone, Debug)]
pub(super) struct Extension {
    pub(super) holds: TermId,
    value: TermId,
    span: Span,
    demand: String,
}

impl Extension {
    /// That of a rule, if it needs one. `terms` begin with the rule's. The error is that of a
    /// replacement which leaves some of those bits open.
    pub(super) fn of(
        description: &Description,
        rule: &Elaborated,
        span: &Span,
        terms: &mut Terms,
    ) -> Result<Option<Self>, Diagnostic> {
        let value = rule.replacement();
        let (Sort::Bits(own), Sort::Bits(wide)) = (terms.sort(rule.pattern()), terms.sort(value))
        else {
            return Ok(None);
        };
        let filled = |bits| description.zero_extended.get(&bits).copied().unwrap_or(bits);
        let to = filled(own);
        if wide == own || to == own {
            return Ok(None);
        }
        let demand = format!("an i{own} in a register has zeros up to {to} bits");
        if filled(wide) < to {
            let message =
                format!("{demand}, and this i{wide} may have anything above {} bits", filled(wide));
            return Err(Diagnostic::new(span.clone(), message));
        }
        let end = wide.min(to);
        let above = terms.build(Op::Extract { high: end - 1, low: own }, &[value]);
        let zero = terms.constant(Bits::new(end - own, 0));
        let is_zero = terms.build(Op::Eq, &[above, zero]);
        let ending = rule.refinement().endings[0];
        let undefined = ending.trap.map(|[when, _]| when).into_iter().chain(ending.poison);
        let holds = undefined.fold(is_zero, |holds, it| terms.build(Op::Or, &[it, holds]));
        Ok(Some(Self { holds, value, span: span.clone(), demand }))
    }

    /// Why it fails for `values`, if it does.
    pub(super) fn explain(&self, values: &Evaluation) -> Option<Diagnostic> {
        let bits = match values.value(self.value) {
            Some(Value::Bits(bits)) => bits.to_u128(),
            _ => None,
        };
        let value = bits.map_or("an unspecified value".into(), |it| format!("{it:#x}"));
        let message = format!("{}, and this can be {value}", self.demand);
        (values.truth(self.holds) != Some(true))
            .then(|| Diagnostic::new(self.span.clone(), message))
    }
}

impl Description {
    /// Whether `form` is a pseudo whose result must have zeros above it which an operand lacks.
    pub(super) fn leaves_upper_bits(&self, form: &Form) -> bool {
        let Output::Register(sort, Register::General(_)) = form.result else { return false };
        let (own, to) = (bits_of(sort), self.filled_bits(form.result));
        let mut registers = form.operands.iter().filter_map(|it| Some((it.sort, it.register()?)));
        let lacks_them = |(sort, register)| {
            bits_of(sort) > own || self.filled_bits(Output::Register(sort, register)) < to
        };
        !form.is_instruction() && to > own && registers.any(lacks_them)
    }
}
