//! What the model says of a pattern's variables: which may be poison, and which have a width only
//! by accident.

use std::collections::{BTreeMap, BTreeSet};

use smt_terms::{Computation, Effects, MAX_WIDTH};

use crate::entry::Entry;
use crate::error::quoted;
use crate::expand::{Expander, Operand, Scope};
use crate::limits::MAX_PROBED_SUBTERMS;
use crate::loose::Loose;
use crate::scale::Scale;
use crate::syntax::{Node, Syntax};
use crate::{Diagnostic, Format, Model, Rule, Sort, TermId, Terms};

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
/// Each operation is probed with each set of its bare operands at another width. A variable's
/// width is fixed if some operation takes it at no other, or only together with one that is fixed.
///
/// Gives a warning if an operation has too many such operands to try every set.
pub(crate) fn check_widths(rule: &Rule, model: &Model) -> Result<Option<Diagnostic>, Diagnostic> {
    let (mut operations, mut fixed) = (Vec::new(), BTreeSet::new());
    bare_operands(&rule.pattern, rule, model, &mut BTreeSet::new(), &mut operations);
    for (_, operands) in operations.iter().filter(|it| it.0.entry.is_leaf()) {
        fixed.extend(operands);
    }
    let (mut steps, mut probed, mut warning) = (0, Vec::new(), None);
    for (call, operands) in &operations {
        let open: Vec<usize> = operands.difference(&fixed).copied().collect();
        let mut widenings = Vec::new();
        for set in subsets(&open) {
            if steps > MAX_PROBED_SUBTERMS {
                let message = "too many variables take their sort from an operation to check \
                               that each has no other: put them under heads that declare their own";
                warning.get_or_insert(Diagnostic::new(rule.source.span(call.term.extent), message));
                break;
            }
            widenings.extend(probe(rule, model, call, set, &mut steps));
        }
        probed.push((call, open, widenings));
    }
    let mut known = None;
    while known.replace(fixed.len()) != Some(fixed.len()) {
        for (_, open, widenings) in &mut probed {
            widenings.retain(|it| it.variables.is_disjoint(&fixed));
            let is_fixed =
                |index: &&usize| !widenings.iter().any(|it| it.variables.contains(index));
            fixed.extend(open.iter().filter(is_fixed));
        }
    }
    let accidental = probed
        .iter()
        .find_map(|(call, _, widenings)| Some((call, widenings.iter().find_map(|it| it.used)?)));
    let Some((call, index)) = accidental else { return Ok(warning) };
    let variable = rule.variables[index];
    let (name, sort) = (quoted(rule.source.slice(variable.name)), variable.sort);
    let head = quoted(&call.entry.name);
    let message = format!(
        "{name} is {sort} only because the result of {head} is: put it under a head that \
         declares its own sort"
    );
    Err(Diagnostic::new(rule.source.span(variable.name), message))
}

/// Each nonempty subset once. The likeliest come first, since not all may be tried: the single
/// members, and then the whole.
fn subsets(members: &[usize]) -> impl Iterator<Item = BTreeSet<usize>> {
    let singles = members.iter().map(|&member| BTreeSet::from([member]));
    let whole = (members.len() > 1).then(|| members.iter().copied().collect());
    let masks = 1..2_u128.saturating_pow(members.len() as u32) - 1;
    let others = masks.filter(|mask| mask.count_ones() > 1).map(move |mask| {
        let chosen = (0..u128::BITS).zip(members).filter(|(at, _)| mask >> at & 1 == 1);
        chosen.map(|(_, &member)| member).collect()
    });
    singles.chain(whole).chain(others)
}

/// A part of a pattern whose head declares a sort.
struct Operation<'a> {
    term: &'a Syntax,
    entry: &'a Entry,
}

impl<'a> Operation<'a> {
    fn of(term: &'a Syntax, rule: &Rule, model: &'a Model) -> Option<Self> {
        let entry = model.entry(term.split(&rule.source)?.0)?;
        entry.declared.map(|_| Self { term, entry })
    }
}

/// Variables that an operation takes at another width, all at once.
struct Widening {
    variables: BTreeSet<usize>,
    /// One that its value or its effects depend on.
    used: Option<usize>,
}

/// Adds to `around` the variables in `term` that take their sort from a head around it, and to
/// `operations` each one in it with the variables that take theirs from that.
fn bare_operands<'a>(
    term: &'a Syntax,
    rule: &'a Rule,
    model: &'a Model,
    around: &mut BTreeSet<usize>,
    operations: &mut Vec<(Operation<'a>, BTreeSet<usize>)>,
) {
    if let Node::Bound(index) = term.node {
        around.insert(index);
    }
    let (operation, mut own) = (Operation::of(term, rule, model), BTreeSet::new());
    let found = if operation.is_some() { &mut own } else { around };
    for arg in term.split(&rule.source).into_iter().flat_map(|(_, args)| args) {
        bare_operands(arg, rule, model, found, operations);
    }
    operations.extend(operation.map(|operation| (operation, own)));
}

/// `term` with other variables for some of those that take their sort from a head around it.
fn renamed(term: &Syntax, rule: &Rule, model: &Model, new: &BTreeMap<usize, usize>) -> Syntax {
    if Operation::of(term, rule, model).is_some() {
        return term.clone();
    }
    let mut copy = term.map_args(|arg| renamed(arg, rule, model, new));
    if let Node::Bound(index) = &mut copy.node {
        *index = *new.get(index).unwrap_or(index);
    }
    copy
}

/// Expands `operation` with `variables` at another width where they are its own bare operands, and
/// adds its cost to `steps`.
fn probe(
    rule: &Rule,
    model: &Model,
    operation: &Operation,
    variables: BTreeSet<usize>,
    steps: &mut usize,
) -> Option<Widening> {
    let new: BTreeMap<_, _> = variables.iter().copied().zip(rule.variables.len()..).collect();
    let call = operation.term.map_args(|arg| renamed(arg, rule, model, &new));
    let mut expander = Expander::new(rule, model, Scale { asked: rule.width(), own: rule.width() });
    expander.loose = Some(Loose::default());
    let others = variables.iter().map(|&index| at_another_width(rule.variables[index].sort));
    let sorts = rule.variables.iter().map(|variable| variable.sort).chain(others);
    let terms: Vec<_> = sorts.map(|sort| expander.terms.variable("", sort)).collect();
    let bound = terms.iter().map(|&term| Operand::Term(term.into())).collect();
    let expanded = expander.term(&call, &Scope::new(&rule.source, bound), rule.width());
    *steps += expander.steps + terms.len();
    let Some(expanded) = expanded else {
        // A limit does not show that the operation refuses them.
        let used = variables.first().copied();
        return expander.past_limit.then_some(Widening { variables, used });
    };
    // The suffix of a store, or of a predicate unless it is `i1`, is its operands' sort.
    let is_bit = operation.entry.declared == Some(Sort::Bits(1));
    match expander.terms.sort(expanded.value) {
        Sort::Memory => return None,
        Sort::Bool if !is_bit => return None,
        _ => {}
    }
    let roots: Vec<_> = expanded.effects.terms().chain([expanded.value]).collect();
    let reached = expander.terms.reachable(&roots);
    let used = variables.iter().copied().find(|index| reached.contains(&terms[new[index]]));
    Some(Widening { variables, used })
}

fn at_another_width(sort: Sort) -> Sort {
    match sort {
        Sort::Bits(width) => Sort::Bits(if 2 * width > MAX_WIDTH { width - 1 } else { 2 * width }),
        Sort::Float(format) => {
            let other = Format::named(if format.bits() == 64 { 32 } else { 64 });
            Sort::Float(other.expect("both are formats"))
        }
        _ => unreachable!("a suffix declares a bitvector or a float"),
    }
}
