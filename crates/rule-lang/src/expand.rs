//! Expansion: from a term as it is written, through the model's macros, to a sorted term.
//!
//! A literal has no width of its own, so an [`Operand`] stays a number until a sibling, a head's
//! suffix or the context gives it one. A head is a builtin, which [`builtins`] expands, or a model
//! entry, whose body is expanded in a [`Scope`] of its arguments. Expansions are memoised, and
//! count against limits, since a few macros that each use the last twice would otherwise take for
//! ever. Each term comes with its effects: its traps, its poison, and the bytes that it touches.
//!
//! An error is recorded and expansion goes on, so that one run reports all that is wrong with a
//! rule.

mod builtins;

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smt_terms::{Computation, Effects, TRAP_KIND_BITS};

use crate::builtin::Builtin;
use crate::entry::{Effect, Entry};
use crate::error::{Diagnostics, quoted};
use crate::integer::Integer;
use crate::limits::{MAX_ACCESSES, MAX_EXPANSION_DEPTH, MAX_EXPANSION_STEPS};
use crate::loose::Loose;
use crate::scale::Scale;
use crate::source::{Extent, Source};
use crate::syntax::{Node, Place, Syntax, all};
use crate::{Bits, Diagnostic, Model, Rule, Sort, TermId, Terms, Usage};

/// The width of a byte in a rule that is not scaled.
const BYTE_BITS: u32 = 8;

/// A term, or a number that is still waiting for a width.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Term(Computation),
    Number(Number),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Number {
    /// An integer as written. Unless it `wraps`, it must fit the width it gets.
    Literal { value: i128, wraps: bool },
    /// The number that the compiler emits for one of [`Expander::computed`], which needs at
    /// least `width` bits, and is poison when an operand of it is.
    Computed { index: usize, width: u32, poison: Option<TermId> },
}

/// What the names of a rule, or of one expansion of a model entry, stand for.
pub(crate) struct Scope<'a> {
    source: &'a Arc<Source>,
    bound: Vec<Operand>,
    /// The width at which each number parameter has been used.
    widths: Vec<Cell<Option<u32>>>,
    /// What `(result)` is.
    pub(crate) result: Option<TermId>,
    /// Whether the literals written here are also read as exact integers, and so may be cut.
    pub(crate) wraps: bool,
    /// The subterms here that are read as the compiler computes them, each with its place in
    /// [`Expander::computed`].
    pub(crate) computed: FxHashMap<Place, (usize, OperandWidth)>,
}

/// The width that a computed operand gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OperandWidth {
    /// That of the subterm as a bitvector.
    Own,
    /// That of a literal passed to the same model entry.
    Literal,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(source: &'a Arc<Source>, bound: Vec<Operand>) -> Self {
        let widths = vec![Cell::new(None); bound.len()];
        Self { source, bound, widths, result: None, wraps: false, computed: FxHashMap::default() }
    }
}

/// An application of a builtin or of a model entry.
#[derive(Clone, Copy)]
struct Call<'a> {
    term: &'a Syntax,
    head: &'a str,
    args: &'a [Syntax],
}

/// Expands the terms of one rule. A method that returns `None` has recorded why in `errors`.
pub(crate) struct Expander<'a> {
    rule: &'a Rule,
    model: &'a Model,
    pub(crate) scale: Scale,
    pub(crate) terms: Terms,
    pub(crate) errors: Diagnostics,
    pub(crate) computed: Vec<Integer>,
    pub(crate) usage: Usage,
    /// Each expansion so far, by entry, context and arguments.
    expansions: FxHashMap<(usize, u32, Vec<Operand>), Option<Computation>>,
    /// The entries being expanded, outermost first, each with the term that called it.
    active: Vec<(usize, Extent)>,
    depth: usize,
    pub(crate) steps: usize,
    pub(crate) past_limit: bool,
    /// Only in a probe of a pattern's operation.
    pub(crate) loose: Option<Loose>,
}

impl<'a> Expander<'a> {
    pub(crate) fn new(rule: &'a Rule, model: &'a Model, scale: Scale) -> Self {
        Self {
            rule,
            model,
            scale,
            terms: Terms::new(scale.width(model.address_bits()), scale.width(BYTE_BITS)),
            errors: Diagnostics::default(),
            computed: Vec::new(),
            usage: Usage::default(),
            expansions: FxHashMap::default(),
            active: Vec::new(),
            depth: 0,
            steps: 0,
            past_limit: false,
            loose: None,
        }
    }

    /// Records an error at `term`, and for a term of the model, which part of the rule led there.
    pub(crate) fn refuse(&mut self, scope: &Scope, term: &Syntax, message: impl Into<String>) {
        let mut message = message.into();
        if let Some(instance) = self.rule.instance() {
            message += &format!(" (for {instance})");
        }
        if !self.scale.is_full() {
            message += &format!(" (with the rule scaled to {} bits)", self.scale.asked);
        }
        let error = Diagnostic::new(scope.source.span(term.extent), message);
        self.errors.push(match self.active.first() {
            Some((_, call)) => error.with_note(self.rule.source.span(*call), "in expanding this"),
            None => error,
        });
    }

    /// Expands `term` if it can be, and otherwise forgets the errors, except for a limit.
    pub(crate) fn try_term(&mut self, term: &'a Syntax, scope: &Scope<'a>) -> Option<Computation> {
        let before = std::mem::take(&mut self.errors);
        let expanded = self.term(term, scope, self.scale.asked);
        if !self.past_limit {
            self.errors = before;
            self.expansions.retain(|_, expansion| expansion.is_some());
        }
        expanded
    }

    /// `term` under the context width `context`.
    pub(crate) fn term(
        &mut self,
        term: &'a Syntax,
        scope: &Scope<'a>,
        context: u32,
    ) -> Option<Computation> {
        let operand = self.operand(term, scope, context)?;
        self.sized(operand, term, scope, context)
    }

    /// The same, but a number is left without a width.
    fn operand(&mut self, term: &'a Syntax, scope: &Scope<'a>, context: u32) -> Option<Operand> {
        self.charge(1, term, scope)?;
        let (head, args) = match &term.node {
            Node::Integer(value) => {
                return Some(Operand::Number(Number::Literal {
                    value: *value,
                    wraps: scope.wraps,
                }));
            }
            Node::Bound(index) => return Some(scope.bound[*index].clone()),
            Node::Result => return scope.result.map(|it| Operand::Term(it.into())),
            Node::Apply { .. } => term.split(scope.source)?,
        };
        self.depth += 1;
        let expanded = self.application(Call { term, head, args }, scope, context);
        self.depth -= 1;
        self.operand_of(expanded?, term, scope)
    }

    /// What `term` stands for, now that it is `expanded`.
    fn operand_of(
        &mut self,
        expanded: Computation,
        term: &'a Syntax,
        scope: &Scope<'a>,
    ) -> Option<Operand> {
        if expanded.effects.accesses() > MAX_ACCESSES {
            let limit = format!("the limit of {MAX_ACCESSES} loads and stores of a byte");
            self.refuse(scope, term, format!("this is past {limit}"));
            return None;
        }
        let Some(&(index, sizing)) = scope.computed.get(&term.place()) else {
            return Some(Operand::Term(expanded));
        };
        let Some(width) = self.terms.sort(expanded.value).width() else {
            self.refuse(scope, term, "the compiler computes a number here, but the model does not");
            return None;
        };
        Some(match sizing {
            OperandWidth::Own => {
                let value = self.computed[index].low_bits(width, &mut self.terms);
                Operand::Term(Computation { value, ..expanded })
            }
            OperandWidth::Literal => {
                let poison = expanded.effects.poison();
                Operand::Number(Number::Computed { index, width, poison })
            }
        })
    }

    /// Counts that many subterms against the limits.
    pub(crate) fn charge(&mut self, steps: usize, term: &Syntax, scope: &Scope) -> Option<()> {
        self.steps += steps;
        let limit = match (self.past_limit, self.steps, self.depth) {
            (true, ..) => return None,
            (_, ..=MAX_EXPANSION_STEPS, ..=MAX_EXPANSION_DEPTH) => return Some(()),
            (_, ..=MAX_EXPANSION_STEPS, _) => format!("{MAX_EXPANSION_DEPTH} levels"),
            _ => format!("{MAX_EXPANSION_STEPS} subterms"),
        };
        self.past_limit = true;
        self.refuse(scope, term, format!("the rule expands past the limit of {limit}"));
        None
    }

    /// `operand`, which is what `term` stands for, with `width` bits if it is a number.
    fn sized(
        &mut self,
        operand: Operand,
        term: &Syntax,
        scope: &Scope,
        width: u32,
    ) -> Option<Computation> {
        let number = match operand {
            Operand::Term(term) => return Some(term),
            Operand::Number(number) => number,
        };
        if let Some(loose) = &mut self.loose {
            return Some(loose.number(&mut self.terms, width).into());
        }
        let earlier = match term.node {
            Node::Bound(index) => scope.widths[index].replace(Some(width)),
            _ => None,
        };
        let message = match (number, earlier) {
            (_, Some(earlier)) if earlier != width => {
                format!("this number parameter is used at both {earlier} and {width} bits")
            }
            (Number::Literal { value, wraps }, _) => {
                if wraps || !self.scale.is_full() || fits(value, width) {
                    return Some(self.terms.constant(Bits::from_signed(width, value)).into());
                }
                format!("{value} does not fit in {width} bit{}", if width == 1 { "" } else { "s" })
            }
            (Number::Computed { index, width: needed, poison }, _) if width >= needed => {
                let value = self.computed[index].low_bits(width, &mut self.terms);
                let effects = poison.map(Effects::poison_if).unwrap_or_default();
                return Some(Computation { value, effects });
            }
            (Number::Computed { .. }, _) => format!("this operand does not fit in {width} bits"),
        };
        self.refuse(scope, term, message);
        None
    }

    fn application(
        &mut self,
        call: Call<'a>,
        scope: &Scope<'a>,
        context: u32,
    ) -> Option<Computation> {
        let given = call.args.len();
        let (takes, or_more) = if let Some(entry) = self.model.entry(call.head) {
            if given == entry.parameters.len() {
                return self.entry(entry, call, scope, context);
            }
            (entry.parameters.len(), "")
        } else if let Some(builtin) = Builtin::named(call.head) {
            let (takes, or_more) = builtin.arity();
            if given == takes || or_more && given > takes {
                return self.builtin(builtin, call, scope, context);
            }
            (takes, if or_more { " or more" } else { "" })
        } else {
            self.refuse(
                scope,
                call.term,
                format!(
                    "the model does not define {}{}",
                    quoted(call.head),
                    usual_entry(call.head)
                ),
            );
            for arg in call.args {
                // Their contexts are unknown, but a second undefined head is an error in any.
                if arg.split(scope.source).is_some_and(|(head, _)| !self.is_defined(head)) {
                    self.operand(arg, scope, context);
                }
            }
            return None;
        };
        let plural = if takes == 1 { "" } else { "s" };
        let head = quoted(call.head);
        self.refuse(
            scope,
            call.term,
            format!("{head} takes {takes} argument{plural}{or_more}, not {given}"),
        );
        None
    }

    fn is_defined(&self, head: &str) -> bool {
        Builtin::named(head).is_some() || self.model.entry(head).is_some()
    }

    fn entry(
        &mut self,
        entry: &'a Entry,
        call: Call<'a>,
        scope: &Scope<'a>,
        context: u32,
    ) -> Option<Computation> {
        let declared = entry.declared.map(|sort| self.scale.sort(sort));
        let context = declared.and_then(Sort::width).unwrap_or(context);
        let args = (0..call.args.len()).map(|at| self.argument(entry, at, call, scope, context));
        let mut args = all(args)?;
        // Expansion never branches, so an entry that reaches itself does so for ever.
        if self.active.iter().any(|(id, _)| *id == entry.id) {
            self.refuse(scope, call.term, format!("{} expands to itself", quoted(call.head)));
            return None;
        }
        let before = self.computed_first(entry, &mut args);
        let key = (entry.id, context, args);
        let expansion = match self.expansions.get(&key) {
            Some(known) => known.clone(),
            None => {
                self.active.push((entry.id, call.term.extent));
                let body = self.body(entry, &Scope::new(&entry.source, key.2.clone()), context);
                self.active.pop();
                self.expansions.insert(key, body.clone());
                body
            }
        }?;
        self.result(declared, before, expansion, call, scope)
    }

    /// Takes from `args` the effects of computing them, which come before the entry whether that
    /// uses them or not.
    fn computed_first(&mut self, entry: &Entry, args: &mut [Operand]) -> Effects {
        let mut before = Effects::default();
        for (arg, parameter) in args.iter_mut().zip(&entry.parameters) {
            if let Operand::Term(arg) = arg
                && !parameter.is_lazy
            {
                let (computing, poison) = std::mem::take(&mut arg.effects).split();
                (before, arg.effects) = (before.then(&mut self.terms, &computing), poison);
            }
        }
        before
    }

    /// An entry's expansion after the effects of its arguments, held to the sort of its suffix.
    fn result(
        &mut self,
        declared: Option<Sort>,
        before: Effects,
        Computation { value, effects }: Computation,
        call: Call<'a>,
        scope: &Scope<'a>,
    ) -> Option<Computation> {
        let body = Computation { value, effects: before.then(&mut self.terms, &effects) };
        match (declared, self.terms.sort(value)) {
            (None, _) | (_, Sort::Bool | Sort::Memory) => Some(body),
            (Some(declared), found) if declared == found => Some(self.pinned(body)),
            (Some(declared), found) => {
                let head = quoted(call.head);
                self.refuse(
                    scope,
                    call.term,
                    format!("{head} declares {declared}, but gives {found} here"),
                );
                None
            }
        }
    }

    /// `term`, whose sort the model has declared.
    fn pinned(&mut self, term: Computation) -> Computation {
        let pinned = self.loose.as_ref().map(|loose| loose.pin(&mut self.terms, term.value));
        Computation { value: pinned.unwrap_or(term.value), ..term }
    }

    /// The argument `at` of a call, held to the sort of its parameter if that has one.
    fn argument(
        &mut self,
        entry: &Entry,
        at: usize,
        call: Call<'a>,
        scope: &Scope<'a>,
        context: u32,
    ) -> Option<Operand> {
        let (arg, parameter) = (&call.args[at], entry.parameters[at]);
        if let Some(sort) = parameter.sort.map(|sort| self.scale.sort(sort)) {
            let given = self.term(arg, scope, sort.width().unwrap_or(context))?;
            let found = self.terms.sort(given.value);
            if found != sort {
                let head = quoted(call.head);
                self.refuse(scope, arg, format!("{head} takes {sort} here, and this is {found}"));
            }
            return (found == sort).then(|| Operand::Term(self.pinned(given)));
        }
        let given = match arg.node {
            // A number parameter that is passed on gets its width here.
            Node::Bound(_) => Operand::Term(self.term(arg, scope, context)?),
            _ => self.operand(arg, scope, context)?,
        };
        if let Operand::Term(term) = &given
            && self.active.is_empty()
            && !parameter.is_any
        {
            self.usage.arguments.push(((entry.id, at), self.terms.sort(term.value)));
        }
        Some(given)
    }

    /// What an entry does: its clauses in their order, and then its body.
    fn body(&mut self, entry: &'a Entry, scope: &Scope<'a>, context: u32) -> Option<Computation> {
        let clauses = all(entry.effects.iter().map(|effect| self.effect(effect, scope, context)));
        let Computation { value, effects } = self.term(&entry.body, scope, context)?;
        let in_order = clauses?.into_iter().chain([effects]);
        let effects = in_order.reduce(|first, later| first.then(&mut self.terms, &later))?;
        Some(Computation { value, effects })
    }

    fn effect(&mut self, effect: &'a Effect, scope: &Scope<'a>, context: u32) -> Option<Effects> {
        let (Effect::Traps { condition: term, .. } | Effect::Poison(term)) = effect;
        let condition = self.term(term, scope, context)?;
        let found = self.terms.sort(condition.value);
        if found != Sort::Bool {
            self.refuse(scope, term, format!("a condition must be a Bool, and this is {found}"));
            return None;
        }
        let kind = match effect {
            Effect::Poison(_) => {
                let own = Effects::poison_if(condition.value);
                return Some(condition.effects.then(&mut self.terms, &own));
            }
            Effect::Traps { kind: None, .. } => self.terms.constant(Bits::new(1, 0)).into(),
            Effect::Traps { kind: Some(term), .. } => {
                let kind = self.term(term, scope, TRAP_KIND_BITS)?;
                if self.terms.sort(kind.value).width().is_none_or(|width| width > TRAP_KIND_BITS) {
                    let message = format!("a kind of trap has at most {TRAP_KIND_BITS} bits");
                    self.refuse(scope, term, message);
                    return None;
                }
                kind
            }
        };
        Some(Effects::trap_if(&mut self.terms, &condition, kind))
    }
}

/// Whether `value` is a number of `width` bits, signed or unsigned.
fn fits(value: i128, width: u32) -> bool {
    width >= i128::BITS || matches!(value >> (width - 1), -1..=1)
}

/// The entry to add, for a test of a guard that means the same in any model.
fn usual_entry(head: &str) -> String {
    let body = match head.split_once('.') {
        None if head == "!=" => "a b) (not (= a b))",
        Some(("power_of_two", width)) if width.trim_start_matches('i').parse::<u8>().is_ok() => {
            "v) (= (popcount v) 1)"
        }
        _ => return String::new(),
    };
    format!("; add `(semantics ({head} {body})`")
}
