//! One `semantics` form of a model: its parameters, its body, and when it traps or is poison.

use std::sync::Arc;

use crate::builtin::Builtin;
use crate::error::Diagnostics;
use crate::form::{Form, FormKind};
use crate::source::{Extent, Source};
use crate::syntax::{Clause, KEYWORDS, Node, Syntax, TermReader, all};
use crate::{Sort, suffix};

#[derive(Debug)]
pub(crate) struct Entry {
    /// Tells the entries of one model apart.
    pub(crate) id: usize,
    pub(crate) source: Arc<Source>,
    pub(crate) name: Arc<str>,
    pub(crate) head: Extent,
    pub(crate) declared: Option<Sort>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) body: Syntax,
    pub(crate) effects: Vec<Effect>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Parameter {
    pub(crate) sort: Option<Sort>,
    /// Whether it is meant to take several sorts.
    pub(crate) is_any: bool,
    /// Whether its argument is computed only where the entry uses it, and not before.
    pub(crate) is_lazy: bool,
    /// Whether a variable of a pattern that it is given is never poison.
    pub(crate) is_defined: bool,
}

#[derive(Debug)]
pub(crate) enum Effect {
    Traps { condition: Syntax, kind: Option<Syntax> },
    Poison(Syntax),
}

impl Entry {
    pub(crate) fn read(
        id: usize,
        source: &Arc<Source>,
        [signature, body]: [&Form; 2],
        clauses: &[Form],
        errors: &mut Diagnostics,
    ) -> Option<Entry> {
        let reader = &mut TermReader::new(source, errors);
        let (Some((name, parameters)), FormKind::List(items)) =
            (signature.split(source), &signature.kind)
        else {
            return reader.refuse(signature.extent, "expected `(HEAD PARAMETER...)`");
        };
        let head = items[0].extent;
        if Builtin::is_reserved(name) || KEYWORDS.contains(&name) || name == "result" {
            let message = format!("`{name}` is built in, and a model cannot define it");
            return reader.refuse(head, message);
        }
        let declared = suffix::declared(name).map_or_else(|it| reader.refuse(head, it), Some);
        let parameters = all(parameters.iter().map(|form| parameter(form, source, reader)));
        let body = reader.term(body, Clause::Body);
        let effects = all(clauses.iter().map(|form| effect(form, source, reader)));
        Some(Entry {
            id,
            source: Arc::clone(source),
            name: name.into(),
            head,
            declared: declared?,
            parameters: parameters?,
            body: body?,
            effects: effects?,
        })
    }

    /// Whether it only passes its one argument on, as those that give a variable its sort do.
    pub(crate) fn is_leaf(&self) -> bool {
        self.parameters.len() == 1 && matches!(self.body.node, Node::Bound(_))
    }
}

/// `NAME`, or `(NAME WORD...)`.
fn parameter(form: &Form, source: &Source, reader: &mut TermReader) -> Option<Parameter> {
    let (name, words) = match &form.kind {
        FormKind::List(items) if items.len() > 1 => (&items[0], &items[1..]),
        _ => (form, &[][..]),
    };
    reader.parameter(name)?;
    let mut parameter = Parameter::default();
    for form in words {
        let has_sort = parameter.sort.is_some() || parameter.is_any;
        match form.name(source) {
            Some("lazy") => parameter.is_lazy = true,
            Some("defined") => parameter.is_defined = true,
            Some("any") if !has_sort => parameter.is_any = true,
            Some(word) if !has_sort && let Some(sort) = suffix::sort(word) => {
                parameter.sort = Some(sort);
            }
            _ => {
                let message = "a parameter may have one sort, such as `i32`, `f64`, `Bool`, \
                               `Memory` or `any`, and the words `lazy` and `defined`";
                return reader.refuse(form.extent, message);
            }
        }
    }
    Some(parameter)
}

fn effect(form: &Form, source: &Source, reader: &mut TermReader) -> Option<Effect> {
    let mut term = |form| reader.term(form, Clause::Body);
    match form.split(source) {
        Some(("traps", [condition])) => {
            Some(Effect::Traps { condition: term(condition)?, kind: None })
        }
        Some(("traps", [condition, kind])) => {
            Some(Effect::Traps { condition: term(condition)?, kind: Some(term(kind)?) })
        }
        Some(("poison", [condition])) => Some(Effect::Poison(term(condition)?)),
        _ => {
            let expected = "`(traps CONDITION)`, `(traps CONDITION KIND)` or `(poison CONDITION)`";
            reader.refuse(form.extent, format!("after an entry's body, expected {expected}"))
        }
    }
}
