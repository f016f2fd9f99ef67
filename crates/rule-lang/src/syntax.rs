//! From forms to terms as they are written, with each name resolved to what binds it.
//!
//! A pattern binds its variables, and the nearest suffix around each gives its sort. Heads stay
//! names, since only expansion knows the model.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::{Diagnostics, quoted};
use crate::form::{Form, FormKind};
use crate::source::{Extent, Source};
use crate::{Diagnostic, Sort, suffix};

/// The words that introduce the parts of a rule, and so cannot head a term.
pub(crate) const KEYWORDS: [&str; 7] =
    ["rule", "simplify", "lower", "discharge", "if", "spec", "bounded"];

#[derive(Debug)]
pub(crate) struct Syntax {
    pub(crate) extent: Extent,
    pub(crate) node: Node,
}

#[derive(Debug)]
pub(crate) enum Node {
    Integer(i128),
    /// A variable of the rule or a parameter of the model entry, by its place among them.
    Bound(usize),
    Result,
    Apply {
        head: Extent,
        args: Box<[Syntax]>,
    },
}

impl Syntax {
    /// The head and the arguments of an application.
    pub(crate) fn split<'a>(&'a self, source: &'a Source) -> Option<(&'a str, &'a [Syntax])> {
        match &self.node {
            Node::Apply { head, args } => Some((source.slice(*head), args)),
            _ => None,
        }
    }

    /// One line with single spaces and decimal integers; `name` spells each variable.
    pub(crate) fn print(
        &self,
        source: &Source,
        name: &impl Fn(usize, &str) -> String,
        line: &mut String,
    ) {
        match &self.node {
            Node::Integer(value) => write!(line, "{value}").expect("a String takes any text"),
            Node::Bound(index) => line.push_str(&name(*index, source.slice(self.extent))),
            Node::Result => line.push_str("(result)"),
            Node::Apply { head, args } => {
                line.push('(');
                line.push_str(source.slice(*head));
                for arg in args {
                    line.push(' ');
                    arg.print(source, name, line);
                }
                line.push(')');
            }
        }
    }
}

/// Where a term stands, which decides what it may mention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clause {
    /// In a pattern, where a new name is a new variable of this sort.
    Pattern(Sort),
    GuardOrReplacement,
    Claim,
    Body,
}

/// A variable of a pattern.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Binder {
    pub(crate) name: Extent,
    pub(crate) sort: Sort,
}

/// Reads the terms of one rule or one model entry.
pub(crate) struct TermReader<'a> {
    source: &'a Arc<Source>,
    errors: &'a mut Diagnostics,
    names: FxHashMap<&'a str, usize>,
    pub(crate) binders: Vec<Binder>,
}

impl<'a> TermReader<'a> {
    pub(crate) fn new(source: &'a Arc<Source>, errors: &'a mut Diagnostics) -> Self {
        Self { source, errors, names: FxHashMap::default(), binders: Vec::new() }
    }

    /// Records an error. The `None` is for the caller to return.
    pub(crate) fn refuse<T>(&mut self, at: Extent, message: impl Into<String>) -> Option<T> {
        self.errors.push(Diagnostic::new(self.source.span(at), message));
        None
    }

    /// Declares the next parameter of a model entry.
    pub(crate) fn parameter(&mut self, form: &Form) -> Option<()> {
        let Some(name) = form.name(self.source) else {
            return self.refuse(form.extent, "a parameter is a plain name");
        };
        if self.names.contains_key(name) {
            return self.refuse(form.extent, format!("{} is a parameter twice", quoted(name)));
        }
        self.names.insert(name, self.names.len());
        Some(())
    }

    pub(crate) fn term(&mut self, form: &Form, clause: Clause) -> Option<Syntax> {
        let node = match &form.kind {
            FormKind::Integer(value) => Node::Integer(*value),
            FormKind::Name => Node::Bound(self.variable(form.extent, clause)?),
            FormKind::Text => return self.refuse(form.extent, "only `bounded` takes a string"),
            FormKind::List(items) => self.application(form, items, clause)?,
        };
        Some(Syntax { extent: form.extent, node })
    }

    fn application(&mut self, form: &Form, items: &[Form], clause: Clause) -> Option<Node> {
        let Some((head, args)) = form.split(self.source) else {
            return self.refuse(form.extent, "a term in parentheses begins with a name");
        };
        if KEYWORDS.contains(&head) {
            return self.refuse(form.extent, format!("`{head}` cannot head a term"));
        }
        if head == "result" {
            return match (clause, args) {
                (Clause::Claim, []) => Some(Node::Result),
                (Clause::Claim, _) => self.refuse(form.extent, "`result` takes no argument"),
                _ => self.refuse(form.extent, "`(result)` may appear only in a spec"),
            };
        }
        let head_extent = items[0].extent;
        let declared = suffix::declared(head).map_or_else(|e| self.refuse(head_extent, e), Some);
        let clause = match (clause, declared) {
            (Clause::Pattern(_), Some(Some(sort))) => Clause::Pattern(sort),
            _ => clause,
        };
        let args = all(args.iter().map(|arg| self.term(arg, clause)))?;
        declared.and(Some(Node::Apply { head: head_extent, args: args.into() }))
    }

    fn variable(&mut self, at: Extent, clause: Clause) -> Option<usize> {
        let name = self.source.slice(at);
        let message = match (self.names.get(name), clause) {
            (Some(&index), Clause::Pattern(sort)) if self.binders[index].sort != sort => {
                let first = self.binders[index].sort;
                format!("{} is {sort} here, but {first} earlier in the pattern", quoted(name))
            }
            (Some(&index), _) => return Some(index),
            (None, Clause::Pattern(sort)) => {
                self.names.insert(name, self.binders.len());
                self.binders.push(Binder { name: at, sort });
                return Some(self.binders.len() - 1);
            }
            (None, Clause::Body) => format!("{} is not a parameter of this entry", quoted(name)),
            (None, _) => format!("{} is not a variable of the pattern", quoted(name)),
        };
        self.refuse(at, message)
    }
}

/// Like `collect`, but goes on past a `None`, so that every item gets to record its error.
pub(crate) fn all<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    let mut complete = true;
    let items = items.inspect(|item| complete &= item.is_some()).flatten().collect();
    complete.then_some(items)
}
