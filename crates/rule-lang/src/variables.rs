//! What the model says of a pattern's variables: which may be poison, and which have a width only
//! by accident.

use smt_terms::{Computation, Effects, MAX_WIDTH};

use crate::error::quoted;
use crate::expand::{Expander, Operand, Scope};
use crate::scale::Scale;
use crate::syntax::{Node, Syntax};
use crate::{Diagnostic, Model, Rule, Sort, TermId, Terms};

/// The variables as operands. In a model that knows poison, each may be poison unless the pattern
/// gives it to a `defined` parameter, and a further variable says whether it is.
pub(crate) fn operands(
    rule: &Rule,
    model: &Model,
    variables: &[TermId],
    terms: &mut Terms,
) -> Vec<Operand> {
    let mut is_defined = vec![!model.has_poison(); variables.len()];
    let mut waiting = Vec::from_iter(model.has_poison().then_some(&rule.pattern));
    while let Some(term) = waiting.pop() {
        let Some((head, args)) = term.split(&rule.source) else { continue };
        let parameters = model.entry(head).into_iter().flat_map(|entry| &entry.parameters);
        for (arg, parameter) in args.iter().zip(parameters) {
            if let Node::Bound(index) = arg.node {
                is_defined[index] |= parameter.is_defined;
            }
        }
        waiting.extend(args);
    }
    let operand = |(index, &value): (usize, &TermId)| {
        if is_defined[index] {
            return Operand::Term(value.into());
        }
        let name = format!("{} is poison", rule.source.slice(rule.variables[index].name));
        let effects = Effects::poison_if(terms.variable(&name, Sort::Bool));
        Operand::Term(Computation { value, effects })
    };
    variables.iter().enumerate().map(operand).collect()
}

/// Refuses a variable that has its width only from the result of the operation around it, as in
/// `(less.i1 x y)`. A matcher would bind it at any width, and the proof would be for one.
///
/// That is so if the pattern is as well sorted with such variables twice as wide: all those of one
/// operation, or one alone.
pub(crate) fn accidental_width(rule: &Rule, model: &Model) -> Option<Diagnostic> {
    /// Each probe expands the pattern again, and a real one has a few operands.
    const MAX_PROBES: usize = 64;
    let mut groups = Vec::new();
    bare_operands(&rule.pattern, rule, model, &mut Vec::new(), &mut groups);
    let probes = groups.iter().flat_map(|(call, group)| {
        let alone = group.chunks(1).filter(|_| group.len() > 1);
        std::iter::once(&group[..]).chain(alone).map(move |widened| (*call, widened))
    });
    probes.take(MAX_PROBES).find_map(|(call, widened)| {
        let variable = rule.variables[probe(rule, model, call, widened)?];
        let (name, sort) = (quoted(rule.source.slice(variable.name)), variable.sort);
        let head = quoted(call.split(&rule.source)?.0);
        let message = format!(
            "{name} is {sort} only because the result of {head} is: put it under a head that \
             declares its own sort"
        );
        Some(Diagnostic::new(rule.source.span(variable.name), message))
    })
}

/// Adds to `around` the variables in `term` that take their sort from a head around it, and to
/// `groups` each operation in it with the variables that take theirs from that.
fn bare_operands<'a>(
    term: &'a Syntax,
    rule: &'a Rule,
    model: &Model,
    around: &mut Vec<usize>,
    groups: &mut Vec<(&'a Syntax, Vec<usize>)>,
) {
    let Some((head, args)) = term.split(&rule.source) else {
        if let Node::Bound(index) = term.node {
            around.push(index);
        }
        return;
    };
    let declaring = model.entry(head).filter(|entry| entry.declared.is_some());
    let mut own = Vec::new();
    for arg in args {
        bare_operands(
            arg,
            rule,
            model,
            if declaring.is_some() { &mut own } else { around },
            groups,
        );
    }
    if declaring.is_some_and(|entry| !entry.is_leaf()) && !own.is_empty() {
        groups.push((term, own));
    }
}

/// One of `widened` that the value of `call` depends on, if the pattern can be expanded with them
/// at another width.
fn probe(rule: &Rule, model: &Model, call: &Syntax, widened: &[usize]) -> Option<usize> {
    let mut expander = Expander::new(rule, model, Scale { asked: rule.width(), own: rule.width() });
    let variables = rule.variables.iter().enumerate().map(|(index, variable)| {
        let wider = variable.sort.width().filter(|_| widened.contains(&index));
        let other = |width| Sort::Bits(if 2 * width > MAX_WIDTH { width - 1 } else { 2 * width });
        expander.terms.variable("", wider.map_or(variable.sort, other))
    });
    let variables: Vec<_> = variables.collect();
    let bound = variables.iter().map(|&variable| Operand::Term(variable.into())).collect();
    let scope = Scope::new(&rule.source, bound);
    expander.term(&rule.pattern, &scope, rule.width())?;
    let value = expander.term(call, &scope, rule.width())?.value;
    // The suffix of a predicate or a store is not its result, and is there for its operands.
    if matches!(expander.terms.sort(value), Sort::Bool | Sort::Memory) {
        return None;
    }
    let used = expander.terms.reachable(&[value]);
    let matters = |index: &usize| {
        rule.variables[*index].sort.width().is_some() && used.contains(&variables[*index])
    };
    widened.iter().copied().find(matters)
}
