//! From a rule and its model to the sorted terms that are to be proved.
//!
//! Each clause is expanded through the model, which gives the rule as a solver reads it, wrapping.
//! The guard and the computed operands are then read again as the compiler reads them, in exact
//! integers. Both readings are built in one arena, so that equal ids show when they are the same,
//! as they mostly are; otherwise the result carries both.

use crate::builtin::Builtin;
use crate::expand::{Expander, Operand, OperandWidth, Scope};
use crate::integer::ExactReader;
use crate::limits::MAX_WRITTEN_OUT;
use crate::scale::Scale;
use crate::source::Extent;
use crate::syntax::{Syntax, all};
use crate::{Diagnostic, Error, Model, Op, Rule, Sort, TermId, Terms};

/// A rule as typed terms. It holds if nothing satisfies
/// `guard and not (agreement and claim)`, here and in [`bitvector_reading`](Self::bitvector_reading).
///
/// The guard and the computed operands are read as the compiler reads them, in exact integers.
#[derive(Clone, Debug)]
pub struct Elaborated {
    terms: Terms,
    width: u32,
    roots: Roots,
    bitvector_reading: Option<Box<Elaborated>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Roots {
    guard: Option<TermId>,
    pattern: TermId,
    replacement: TermId,
    agreement: TermId,
    claim: TermId,
}

impl Elaborated {
    /// Copies `roots` into an arena that holds nothing else.
    fn new(terms: &Terms, roots: Roots, width: u32, bitvector_reading: Option<Self>) -> Self {
        let Roots { guard, pattern, replacement, agreement, claim } = roots;
        let (terms, moved) =
            terms.pruned_to(&[guard.unwrap_or(claim), agreement, replacement, claim]);
        let roots = Roots {
            guard: guard.map(&moved),
            pattern: moved(pattern),
            replacement: moved(replacement),
            agreement: moved(agreement),
            claim: moved(claim),
        };
        Self { terms, width, roots, bitvector_reading: bitvector_reading.map(Box::new) }
    }

    /// The terms. Their variables are the pattern's, in order of first appearance.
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

    /// The first obligation: the replacement has the pattern's value, in the pattern's bits.
    pub fn agreement(&self) -> TermId {
        self.roots.agreement
    }

    /// The second obligation: the `spec` clause.
    pub fn claim(&self) -> TermId {
        self.roots.claim
    }

    /// The same rule with its guard and computed operands read as any other term, wrapping and
    /// through the model, if that gives other terms. It must hold too, but its guard may be empty.
    pub fn bitvector_reading(&self) -> Option<&Self> {
        self.bitvector_reading.as_deref()
    }
}

/// Gives `rule` its meaning under `model`, at its own width.
pub fn elaborate(rule: &Rule, model: &Model) -> Result<Elaborated, Error> {
    scaled(rule, model, rule.width())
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
    let mut expander = Expander::new(rule, model, scale);
    let variables: Vec<TermId> = (rule.variables.iter())
        .map(|it| expander.terms.variable(rule.source.slice(it.name), scale.sort(it.sort)))
        .collect();
    let mut elaborator = Elaborator {
        rule,
        exact: ExactReader { rule, scale, variables: &variables },
        scope: Scope::new(&rule.source, variables.iter().copied().map(Operand::Term).collect()),
        expander,
    };
    let readings = elaborator.readings();
    let Expander { terms, errors, .. } = elaborator.expander;
    errors.finish()?;
    let Readings { exact, wrapping } = readings.expect("a failure records its reason");
    let other = (wrapping != exact).then(|| Elaborated::new(&terms, wrapping, width, None));
    Ok(Elaborated::new(&terms, exact, width, other))
}

/// Something as the compiler reads it, and as bitvectors.
#[derive(Clone, Copy)]
struct Readings<T> {
    exact: T,
    wrapping: T,
}

struct Elaborator<'a> {
    rule: &'a Rule,
    exact: ExactReader<'a>,
    scope: Scope<'a>,
    expander: Expander<'a>,
}

impl<'a> Elaborator<'a> {
    fn readings(&mut self) -> Option<Readings<Roots>> {
        let rule = self.rule;
        let pattern = self.term(&rule.pattern);
        let guard = rule.guard.as_ref().map(|guard| self.guard(guard));
        let replacement = self.term(&rule.replacement);
        let wrapping = self.obligations(pattern, replacement)?;
        let guard = guard.map_or(Some(None), |guard| guard.map(Some))?;
        let wrapping = Roots { guard: guard.map(|it| it.wrapping), ..wrapping };
        self.check_size(wrapping)?;

        let computed = self.compiled_replacement(wrapping.replacement)?;
        let exact = match computed == wrapping.replacement {
            true => wrapping,
            false => self.obligations(pattern, Some(computed))?,
        };
        Some(Readings { exact: Roots { guard: guard.map(|it| it.exact), ..exact }, wrapping })
    }

    fn term(&mut self, term: &'a Syntax) -> Option<TermId> {
        self.expander.term(term, &self.scope, self.expander.scale.asked)
    }

    fn refuse<T>(&mut self, term: &Syntax, message: String) -> Option<T> {
        self.expander.refuse(&self.scope, term, message);
        None
    }

    fn truth(&mut self, term: &'a Syntax, what: &str) -> Option<TermId> {
        let truth = self.term(term)?;
        match self.expander.terms.sort(truth) {
            Sort::Bool => Some(truth),
            other => self.refuse(term, format!("{what} must be a Bool, and this is {other}")),
        }
    }

    /// All but the guard. What can be checked without a missing part still is.
    fn obligations(
        &mut self,
        pattern: Option<TermId>,
        replacement: Option<TermId>,
    ) -> Option<Roots> {
        self.scope.result = replacement;
        let claim = self.truth(&self.rule.claim, "a spec");
        let (pattern, replacement) = (pattern?, replacement?);
        let terms = &mut self.expander.terms;
        let compared = match (terms.sort(pattern), terms.sort(replacement)) {
            (Sort::Bits(p), Sort::Bits(r)) if r > p => terms.resize(replacement, p, false),
            (p, r) if p == r => replacement,
            (p, r) => {
                let message = format!("the replacement is {r}, but the pattern is {p}");
                return self.refuse(&self.rule.replacement, message);
            }
        };
        let agreement = terms.build(Op::Eq, &[pattern, compared]);
        Some(Roots { guard: None, pattern, replacement, agreement, claim: claim? })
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
    fn compiled_replacement(&mut self, wrapping: TermId) -> Option<TermId> {
        let mut passed = Vec::new();
        self.find_computed(&self.rule.replacement, false, &mut passed);
        if self.scope.computed.is_empty() {
            return Some(wrapping);
        }
        let cost = self.exact.cost(&self.rule.replacement);
        self.expander.charge(cost, &self.rule.replacement, &self.scope)?;
        let mut replacement = self.term(&self.rule.replacement)?;
        let sort = self.expander.terms.sort(wrapping);
        for (operand, index) in passed {
            self.scope.computed.insert(operand, (index, OperandWidth::Literal));
            match self.expander.try_term(&self.rule.replacement, &self.scope) {
                Some(wider) if self.expander.terms.sort(wider) == sort => replacement = wider,
                _ => drop(self.scope.computed.insert(operand, (index, OperandWidth::Own))),
            }
            self.expander.charge(1, &self.rule.replacement, &self.scope)?;
        }
        Some(replacement)
    }

    /// Notes each computed operand in `term`, and in `passed` those given to a model entry.
    fn find_computed(&mut self, term: &Syntax, is_passed: bool, passed: &mut Vec<(Extent, usize)>) {
        let Some((head, args)) = term.split(&self.rule.source) else { return };
        if let Some(integer) = self.exact.integer(term) {
            let index = self.expander.computed.len();
            self.expander.computed.push(integer);
            self.scope.computed.insert(term.extent, (index, OperandWidth::Own));
            passed.extend(is_passed.then_some((term.extent, index)));
        } else {
            let is_entry = Builtin::named(head).is_none();
            args.iter().for_each(|arg| self.find_computed(arg, is_entry, passed));
        }
    }

    fn check_size(&mut self, roots: Roots) -> Option<()> {
        let terms = &self.expander.terms;
        let mut sizes: Vec<u64> = Vec::with_capacity(terms.ids().len());
        for term in terms.ids() {
            let args = terms.args(term).iter().map(|arg| sizes[arg.index()]);
            sizes.push(args.fold(1, u64::saturating_add));
        }
        let rule = self.rule;
        let clauses = [
            Some((roots.pattern, &rule.pattern)),
            roots.guard.zip(rule.guard.as_ref()),
            Some((roots.replacement, &rule.replacement)),
            Some((roots.claim, &rule.claim)),
        ];
        let too_large =
            clauses.into_iter().flatten().find(|(t, _)| sizes[t.index()] > MAX_WRITTEN_OUT);
        too_large.map_or(Some(()), |(_, clause)| {
            let limit = format!("the limit of {MAX_WRITTEN_OUT} operations");
            self.refuse(clause, format!("written out in full, this expands past {limit}"))
        })
    }
}
