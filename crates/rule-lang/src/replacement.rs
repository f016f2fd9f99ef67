//! A rule's replacement part by part: the entries that it applies, and what each is given.
//!
//! [`elaborate`] expands the entries away. Who wants to know whether an instruction can take its
//! operands needs them as they are written, with their sorts and the numbers that the compiler emits.

use crate::expand::{Expander, Operand, Scope};
use crate::integer::ExactReader;
use crate::scale::Scale;
use crate::syntax::{Node, Syntax};
use crate::{Error, Model, Rule, Sort, Span, TermId, Terms, elaborate};

/// The parts of a replacement, and the guard under which it is emitted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replacement {
    /// The terms of the guard and of the numbers, over the variables of the elaborated rule.
    pub terms: Terms,
    /// The guard, as the compiler reads it.
    pub guard: Option<TermId>,
    /// Each part after its arguments, so that the last is the whole.
    pub parts: Vec<Part>,
}

/// One subterm of a replacement.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// Where it is written.
    pub span: Span,
    /// Its sort. A literal has none of its own.
    pub sort: Option<Sort>,
    /// What it is.
    pub kind: PartKind,
}

/// What a [`Part`] is.
#[derive(Clone, Debug)]
pub enum PartKind {
    /// A variable that is no constant.
    Variable,
    /// A literal, a constant or a computed operand, as the compiler's integer of 128 bits.
    Number(TermId),
    /// Any other application: its head and, for an entry of the model, where its arguments are
    /// among the parts.
    Apply(String, Vec<usize>),
}

impl Replacement {
    /// That of `rule`. It is refused if the rule is.
    ///
    /// Its constants are the variables that the pattern gives to a head which begins with one of
    /// `constant_heads`. Without those, they are what [`Rule::constants`] takes for constants.
    pub fn of(
        rule: &Rule,
        model: &Model,
        constant_heads: Option<&[String]>,
    ) -> Result<Self, Error> {
        let elaborated = elaborate(rule, model)?;
        let scale = Scale { asked: rule.width(), own: rule.width() };
        let mut expander = Expander::new(rule, model, scale);
        expander.terms = elaborated.terms().clone();
        let variables: Vec<_> = expander.terms.variables().iter().map(|it| it.term()).collect();
        let bound = variables.iter().map(|&it| Operand::Term(it.into())).collect();
        let mut reader = PartReader {
            model,
            constants: match constant_heads {
                Some(heads) => bound_under(rule, heads),
                None => rule.constants().into_iter().map(|(name, _)| name).collect(),
            },
            exact: ExactReader { rule, scale, variables: &variables },
            scope: Scope::new(&rule.source, bound),
            expander,
            parts: Vec::new(),
        };
        reader.part(&rule.replacement, rule.width());
        let Expander { terms, errors, .. } = reader.expander;
        errors.finish()?;
        Ok(Self { terms, guard: elaborated.guard(), parts: reader.parts })
    }
}

/// The names of the variables that the pattern gives to a head which begins with one of `heads`.
fn bound_under<'a>(rule: &'a Rule, heads: &[String]) -> Vec<&'a str> {
    let (mut names, mut waiting) = (Vec::new(), vec![&rule.pattern]);
    while let Some(term) = waiting.pop() {
        let Some((head, args)) = term.split(&rule.source) else { continue };
        if heads.iter().any(|start| head.starts_with(start)) {
            let variables = args.iter().filter(|arg| matches!(arg.node, Node::Bound(_)));
            names.extend(variables.map(|arg| rule.source.slice(arg.extent)));
        }
        waiting.extend(args);
    }
    names
}

struct PartReader<'a> {
    model: &'a Model,
    constants: Vec<&'a str>,
    exact: ExactReader<'a>,
    scope: Scope<'a>,
    expander: Expander<'a>,
    parts: Vec<Part>,
}

impl<'a> PartReader<'a> {
    /// Adds `term`, which stands under the context width `context`, and gives its place.
    fn part(&mut self, term: &'a Syntax, context: u32) -> usize {
        let source = &self.exact.rule.source;
        let number = self.exact.integer(term).filter(|_| self.is_constant(term));
        let kind = match (number, term.split(source)) {
            (Some(number), _) => PartKind::Number(number.low_bits(128, &mut self.expander.terms)),
            (None, None) => PartKind::Variable,
            (None, Some((head, args))) => {
                let entry = self.model.entry(head);
                let context = entry.and_then(|it| it.declared?.width()).unwrap_or(context);
                let parameters = entry.into_iter().flat_map(|it| &it.parameters);
                let args = args.iter().zip(parameters).map(|(arg, parameter)| {
                    self.part(arg, parameter.sort.and_then(Sort::width).unwrap_or(context))
                });
                PartKind::Apply(head.into(), args.collect())
            }
        };
        // The whole was within the limit, and a part is expanded again for each part around it.
        self.expander.steps = 0;
        let expanded = match term.node {
            Node::Integer(_) => None,
            _ => self.expander.term(term, &self.scope, context),
        };
        let sort = expanded.map(|it| self.expander.terms.sort(it.value));
        self.parts.push(Part { span: source.span(term.extent), sort, kind });
        self.parts.len() - 1
    }

    fn is_constant(&self, term: &Syntax) -> bool {
        let rule = self.exact.rule;
        match &term.node {
            Node::Bound(at) => {
                self.constants.contains(&rule.source.slice(rule.variables[*at].name))
            }
            Node::Apply { args, .. } => args.iter().all(|arg| self.is_constant(arg)),
            Node::Integer(_) | Node::Result => true,
        }
    }
}
