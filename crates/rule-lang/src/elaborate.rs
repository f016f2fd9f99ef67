//! From a rule and its model to the sorted terms that are to be proved.
//!
//! Each clause is expanded through the model, which gives the rule as a solver reads it, wrapping.
//! The guard and the computed operands are then read again as the compiler reads them, in exact
//! integers. Both readings are built in one arena, so that equal ids show when they are the same,
//! as they mostly are; otherwise the result carries both.

use smt_terms::Computation;

use crate::expand::{Expander, OperandWidth, Scope};
use crate::integer::ExactReader;
use crate::limits::MAX_WRITTEN_OUT;
use crate::scale::Scale;
use crate::syntax::{Place, Syntax, all};
use crate::{Diagnostic, Error, Kind, Model, Op, Refinement, Rule, Sort, TermId, Terms};
use crate::{Usage, variables};

/// A rule as typed terms. It holds if nothing satisfies
/// `guard and not (agreement and claim)`, here and in [`bitvector_reading`](Self::bitvector_reading).
///
/// The guard and the computed operands are read as the compiler reads them, in exact integers.
#[derive(Clone, Debug)]
pub struct Elaborated {
    terms: Terms,
    width: u32,
    roots: Roots,
    usage: Usage,
    bitvector_reading: Option<Box<Elaborated>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Roots {
    guard: Option<TermId>,
    pattern: TermId,
    replacement: TermId,
    refinement: Refinement,
}

impl Elaborated {
    /// Copies `roots` into an arena that holds nothing else.
    fn new(terms: &Terms, roots: Roots, width: u32, bitvector_reading: Option<Self>) -> Self {
        let Roots { guard, pattern, replacement, refinement } = roots;
        let kept = [refinement.terms(), vec![pattern, replacement], Vec::from_iter(guard)].concat();
        let (terms, moved) = terms.pruned_to(&kept);
        let roots = Roots {
            guard: guard.map(&moved),
            pattern: moved(pattern),
            replacement: moved(replacement),
            refinement: refinement.map(moved),
        };
        let bitvector_reading = bitvector_reading.map(Box::new);
        Self { terms, width, roots, usage: Usage::default(), bitvector_reading }
    }

    /// The terms. Their variables are the pattern's, in order of first appearance; then, for
    /// each that may be poison, a `Bool` that says whether it is.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// The width that the rule was elaborated at.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The assumption. A rule whose guard nothing satisfies never applies.
    pub fn guard(&self) -> Option<TermId> {
        self.roots.guard
    }

    /// What the pattern computes.
    pub fn pattern(&self) -> TermId {
        self.roots.pattern
    }

    /// What the replacement computes: the pattern's sort, or a wider bitvector.
    pub fn replacement(&self) -> TermId {
        self.roots.replacement
    }

    /// The first obligation: the replacement has the pattern's value, in the pattern's bits, and
    /// its traps and stores, and adds no poison and no access to memory.
    pub fn agreement(&self) -> TermId {
        self.roots.refinement.holds
    }

    /// The second obligation: the `spec` clause, unless the pattern traps or is poison.
    pub fn claim(&self) -> TermId {
        self.roots.refinement.claim.expect("a rule has a spec")
    }

    /// The parts of both obligations.
    pub fn refinement(&self) -> &Refinement {
        &self.roots.refinement
    }

    /// What [`warnings`](crate::warnings) needs to know of the rule.
    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    /// The same rule with its guard and computed operands read as any other term, wrapping and
    /// through the model, if that gives other terms. It must hold too, but its guard may be empty.
    pub fn bitvector_reading(&self) -> Option<&Self> {
        self.bitvector_reading.as_deref()
    }
}

/// Gives `rule` its meaning under `model`, at its own width.
pub fn elaborate(rule: &Rule, model: &Model) -> Result<Elaborated, Error> {
    let mut elaborated = scaled(rule, model, rule.width())?;
    elaborated.usage.unchecked_widths = variables::check_widths(rule, model)?;
    Ok(elaborated)
}

/// The same with every bitvector scaled by `width` over the rule's own width, which `width` may
/// not exceed. A rule that is refused at its own width is refused at any.
pub fn elaborate_at(rule: &Rule, model: &Model, width: u32) -> Result<Elaborated, Error> {
    let full = elaborate(rule, model)?;
    if width == full.width {
        return Ok(full);
    }
    if width == 0 || width > full.width {
        let message = format!("a rule of {} bits cannot be narrowed to {width}", full.width);
        return Err(Diagnostic::new(rule.span(), message).into());
    }
    scaled(rule, model, width)
}

fn scaled(rule: &Rule, model: &Model, width: u32) -> Result<Elaborated, Error> {
    let scale = Scale { asked: width, own: rule.width() };
    let replacement = rule.replacement.unshared();
    let mut expander = Expander::new(rule, model, scale);
    let variables: Vec<TermId> = (rule.variables.iter())
        .map(|it| expander.terms.variable(rule.source.slice(it.name), scale.sort(it.sort)))
        .collect();
    let bound = variables::operands(rule, model, &variables, &mut expander.terms);
    let mut elaborator = Elaborator {
        rule,
        model,
        replacement: &replacement,
        exact: ExactReader { rule, scale, variables: &variables },
        scope: Scope::new(&rule.source, bound),
        expander,
    };
    let readings = elaborator.readings();
    let Expander { terms, errors, usage, .. } = elaborator.expander;
    errors.finish()?;
    let Readings { exact, wrapping } = readings.expect("a failure records its reason");
    let other = (wrapping != exact).then(|| Elaborated::new(&terms, wrapping, width, None));
    Ok(Elaborated { usage, ..Elaborated::new(&terms, exact, width, other) })
}

/// Something as the compiler reads it, and as bitvectors.
#[derive(Clone, Copy)]
struct Readings<T> {
    exact: T,
    wrapping: T,
}

struct Elaborator<'a> {
    rule: &'a Rule,
    model: &'a Model,
    /// The rule's, in which each use of a computed operand can get a width of its own.
    replacement: &'a Syntax,
    exact: ExactReader<'a>,
    scope: Scope<'a>,
    expander: Expander<'a>,
}

impl<'a> Elaborator<'a> {
    fn readings(&mut self) -> Option<Readings<Roots>> {
        let rule = self.rule;
        let pattern = self.term(&rule.pattern);
        let guard = rule.guard.as_ref().map(|guard| self.guard(guard));
        let replacement = self.term(self.replacement);
        let guards: Vec<_> =
            guard.flatten().iter().flat_map(|it| [it.exact, it.wrapping]).collect();
        let wrapping = self.obligations(&guards, pattern.as_ref(), replacement.as_ref())?;
        let guard = guard.map_or(Some(None), |guard| guard.map(Some))?;
        let wrapping = Roots { guard: guard.map(|it| it.wrapping), ..wrapping };
        let (pattern, replacement) = (pattern?, replacement?);
        self.check_size(wrapping, [&pattern, &replacement])?;

        let computed = self.compiled_replacement(&replacement)?;
        let exact = match computed == replacement {
            true => wrapping,
            false => self.obligations(&guards, Some(&pattern), Some(&computed))?,
        };
        Some(Readings { exact: Roots { guard: guard.map(|it| it.exact), ..exact }, wrapping })
    }

    fn term(&mut self, term: &'a Syntax) -> Option<Computation> {
        self.expander.term(term, &self.scope, self.expander.scale.asked)
    }

    fn refuse<T>(&mut self, term: &Syntax, message: String) -> Option<T> {
        self.expander.refuse(&self.scope, term, message);
        None
    }

    /// A guard and a spec are never run, so their effects play no part.
    fn truth(&mut self, term: &'a Syntax, what: &str) -> Option<TermId> {
        let truth = self.term(term)?.value;
        match self.expander.terms.sort(truth) {
            Sort::Bool => Some(truth),
            other => self.refuse(term, format!("{what} must be a Bool, and this is {other}")),
        }
    }

    /// All but the guard. What can be checked without a missing part still is.
    fn obligations(
        &mut self,
        guards: &[TermId],
        pattern: Option<&Computation>,
        replacement: Option<&Computation>,
    ) -> Option<Roots> {
        self.scope.result = replacement.map(|it| it.value);
        let claim = self.truth(&self.rule.claim, "a spec");
        let (pattern, replacement) = (pattern?, replacement?);
        let terms = &mut self.expander.terms;
        let may_widen = self.rule.kind() != Kind::Simplify;
        let value = match (terms.sort(pattern.value), terms.sort(replacement.value)) {
            (Sort::Bits(p), Sort::Bits(r)) if r > p && may_widen => {
                terms.resize(replacement.value, p, false)
            }
            (p, r) if p == r => replacement.value,
            (p, r) => {
                let message = format!("the replacement is {r}, but the pattern is {p}");
                return self.refuse(self.replacement, message);
            }
        };
        let compared = Computation { value, ..replacement.clone() };
        let refinement = Refinement::under(terms, guards, pattern, &compared, Some(claim?));
        let refinement = refinement.expect("the sorts were checked");
        Some(Roots {
            guard: None,
            pattern: pattern.value,
            replacement: replacement.value,
            refinement,
        })
    }

    /// A test that does not compile has only its bitvector meaning, which both readings take.
    fn guard(&mut self, guard: &'a Syntax) -> Option<Readings<TermId>> {
        let (op, parts) = match guard.split(&self.rule.source) {
            Some(("and", parts @ [_, ..])) => (Op::And, parts),
            Some(("or", parts @ [_, ..])) => (Op::Or, parts),
            Some(("not", parts @ [_])) => (Op::Not, parts),
            _ => {
                self.expander.charge(self.exact.cost(guard), guard, &self.scope)?;
                let exact = self.exact.condition(guard, &mut self.expander.terms);
                self.scope.wraps = exact.is_some();
                let wrapping = self.truth(guard, "a guard");
                self.scope.wraps = false;
                return Some(Readings { exact: exact.or(wrapping)?, wrapping: wrapping? });
            }
        };
        let parts = all(parts.iter().map(|part| self.guard(part)))?;
        let terms = &mut self.expander.terms;
        let mut join = |reading: fn(&Readings<TermId>) -> TermId| match op {
            Op::Not => Some(terms.build(Op::Not, &[reading(&parts[0])])),
            _ => parts.iter().map(reading).reduce(|a, b| terms.build(op.clone(), &[a, b])),
        };
        Some(Readings { exact: join(|it| it.exact)?, wrapping: join(|it| it.wrapping)? })
    }

    /// The replacement with the numbers that the compiler emits for its computed operands.
    ///
    /// Given such a number, an instruction does what it does for that literal. So an operand is
    /// as wide as a literal would be in its place, unless that is narrower or ill sorted.
    fn compiled_replacement(&mut self, wrapping: &Computation) -> Option<Computation> {
        let mut passed = Vec::new();
        self.find_computed(self.replacement, false, &mut passed);
        if self.scope.computed.is_empty() {
            return Some(wrapping.clone());
        }
        let cost = self.exact.cost(self.replacement);
        self.expander.charge(cost, self.replacement, &self.scope)?;
        let mut replacement = self.term(self.replacement)?;
        let sort = self.expander.terms.sort(wrapping.value);
        for (operand, index) in passed {
            self.scope.computed.insert(operand, (index, OperandWidth::Literal));
            match self.expander.try_term(self.replacement, &self.scope) {
                Some(wider) if self.expander.terms.sort(wider.value) == sort => replacement = wider,
                _ => drop(self.scope.computed.insert(operand, (index, OperandWidth::Own))),
            }
            self.expander.charge(1, self.replacement, &self.scope)?;
        }
        Some(replacement)
    }

    /// Notes each computed operand in `term`, and in `passed` those given to a model entry.
    fn find_computed(&mut self, term: &Syntax, is_passed: bool, passed: &mut Vec<(Place, usize)>) {
        let Some((head, args)) = term.split(&self.rule.source) else { return };
        if let Some(integer) = self.exact.integer(term) {
            let index = self.expander.computed.len();
            self.expander.computed.push(integer);
            self.scope.computed.insert(term.place(), (index, OperandWidth::Own));
            passed.extend(is_passed.then_some((term.place(), index)));
        } else {
            let is_entry = self.model.entry(head).is_some();
            args.iter().for_each(|arg| self.find_computed(arg, is_entry, passed));
        }
    }

    fn check_size(&mut self, roots: Roots, sides: [&Computation; 2]) -> Option<()> {
        let terms = &self.expander.terms;
        let mut sizes: Vec<u64> = Vec::with_capacity(terms.ids().len());
        for term in terms.ids() {
            let args = terms.args(term).iter().map(|arg| sizes[arg.index()]);
            sizes.push(args.fold(1, u64::saturating_add));
        }
        let rule = self.rule;
        let largest = |side: &Computation| {
            side.effects.terms().chain([side.value]).max_by_key(|term| sizes[term.index()])
        };
        let clauses = [
            largest(sides[0]).zip(Some(&rule.pattern)),
            roots.guard.zip(rule.guard.as_ref()),
            largest(sides[1]).zip(Some(&rule.replacement)),
            roots.refinement.claim.zip(Some(&rule.claim)),
        ];
        let too_large =
            clauses.into_iter().flatten().find(|(t, _)| sizes[t.index()] > MAX_WRITTEN_OUT);
        too_large.map_or(Some(()), |(_, clause)| {
            let limit = format!("the limit of {MAX_WRITTEN_OUT} operations");
            self.refuse(clause, format!("written out in full, this expands past {limit}"))
        })
    }
}
