//! From forms to terms as they are written, with each name resolved to what binds it.
//!
//! A pattern binds its variables, and the nearest suffix around each gives its sort. Heads stay
//! names, since only expansion knows the model. A name that `let` binds becomes the term that it
//! stands for, shared and not copied, so no later stage knows of `let`.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::{Diagnostics, quoted};
use crate::form::{Form, FormKind};
use crate::limits::{MAX_EXPANSION_STEPS, MAX_NESTING};
use crate::source::{Extent, Source};
use crate::{DEFAULT_WIDTH, Diagnostic, Sort, suffix};

/// The words that introduce the parts of a rule, and so cannot head a term.
pub(crate) const KEYWORDS: [&str; 7] =
    ["rule", "simplify", "lower", "discharge", "if", "spec", "bounded"];

#[derive(Clone, Debug)]
pub(crate) struct Syntax {
    pub(crate) extent: Extent,
    pub(crate) node: Node,
    /// Its subterms and its levels, with each name of a `let` written out.
    size: u32,
    depth: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Integer(i128),
    /// A variable of the rule or a parameter of the model entry, by its place among them.
    Bound(usize),
    Result,
    Apply {
        head: Extent,
        /// The head, if it is not spelled as in the source.
        spelling: Option<Arc<str>>,
        args: Arc<[Syntax]>,
    },
}

/// Tells one subterm of a tree from the others, as an extent does not: the uses of a `let` share
/// theirs. Its subterms share their places too, unless the tree is [`Syntax::unshared`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place(usize);

impl Syntax {
    pub(crate) fn place(&self) -> Place {
        Place(std::ptr::from_ref(self).addr())
    }

    /// A copy with each name of a `let` written out.
    pub(crate) fn unshared(&self) -> Self {
        self.map_args(Self::unshared)
    }

    /// A copy with each argument replaced by one of the same shape.
    pub(crate) fn map_args(&self, new: impl FnMut(&Self) -> Self) -> Self {
        let mut copy = self.clone();
        if let Node::Apply { args, .. } = &mut copy.node {
            *args = args.iter().map(new).collect();
        }
        copy
    }

    /// The head and the arguments of an application.
    pub(crate) fn split<'a>(&'a self, source: &'a Source) -> Option<(&'a str, &'a [Syntax])> {
        match &self.node {
            Node::Apply { head, spelling, args } => {
                Some((spelling.as_deref().unwrap_or(source.slice(*head)), args))
            }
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
            Node::Apply { head, spelling, args } => {
                line.push('(');
                line.push_str(spelling.as_deref().unwrap_or(source.slice(*head)));
                for arg in args.iter() {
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
    /// In a pattern, where a new name is a new variable, of the sort that a head declares.
    Pattern(Option<Sort>),
    GuardOrReplacement,
    Claim,
    Body,
}

/// A variable of a pattern.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Binder {
    pub(crate) name: Extent,
    pub(crate) sort: Sort,
    /// Whether no head declares its sort.
    pub(crate) is_assumed: bool,
}

/// Reads the terms of one rule or one model entry.
pub(crate) struct TermReader<'a> {
    source: &'a Arc<Source>,
    errors: &'a mut Diagnostics,
    names: FxHashMap<&'a str, usize>,
    pub(crate) binders: Vec<Binder>,
    /// What each name of a `let` stands for, innermost last, and whether it has been used.
    lets: FxHashMap<&'a str, Vec<(Option<Syntax>, bool)>>,
}

impl<'a> TermReader<'a> {
    pub(crate) fn new(source: &'a Arc<Source>, errors: &'a mut Diagnostics) -> Self {
        Self {
            source,
            errors,
            names: FxHashMap::default(),
            binders: Vec::new(),
            lets: FxHashMap::default(),
        }
    }

    /// Records an error. The `None` is for the caller to return.
    pub(crate) fn refuse<T>(&mut self, at: Extent, message: impl Into<String>) -> Option<T> {
        self.errors.push(Diagnostic::new(self.source.span(at), message));
        None
    }

    /// Declares the next parameter of a model entry.
    pub(crate) fn parameter(&mut self, form: &Form) -> Option<()> {
        if form.name(self.source).is_none() {
            return self.refuse(form.extent, "a parameter is a plain name, or `(NAME SORT)`");
        }
        let name = self.source.slice(form.extent);
        if self.names.contains_key(name) {
            return self.refuse(form.extent, format!("{} is a parameter twice", quoted(name)));
        }
        self.names.insert(name, self.names.len());
        Some(())
    }

    pub(crate) fn term(&mut self, form: &Form, clause: Clause) -> Option<Syntax> {
        let node = match &form.kind {
            FormKind::Integer(value) => Node::Integer(*value),
            FormKind::Name(_) => {
                let bound = self.lets.get_mut(self.source.slice(form.extent));
                if let Some((term, is_used)) = bound.and_then(|terms| terms.last_mut()) {
                    *is_used = true;
                    return term.clone();
                }
                Node::Bound(self.variable(form.extent, clause)?)
            }
            FormKind::Text => return self.refuse(form.extent, "only `bounded` takes a string"),
            // No term begins with a list, so a model is free to define a head named `let`.
            FormKind::List(items) => match form.split(self.source) {
                Some(("let", [Form { kind: FormKind::List(bindings), .. }, rest @ ..]))
                    if bindings.first().is_none_or(|it| matches!(it.kind, FormKind::List(_))) =>
                {
                    return self.bind(form, bindings, rest, clause);
                }
                _ => self.application(form, items, clause)?,
            },
        };
        let args = if let Node::Apply { args, .. } = &node { &args[..] } else { &[] };
        let size = args.iter().fold(1, |size: u32, arg| size.saturating_add(arg.size));
        let depth = args.iter().map(|arg| arg.depth + 1).max().unwrap_or(0);
        Some(Syntax { extent: form.extent, node, size, depth })
            .and_then(|it| self.within_limits(it))
    }

    /// Without a `let`, the limits on the text and on expansion see to this.
    fn within_limits(&mut self, term: Syntax) -> Option<Syntax> {
        let limit = if term.depth as usize > MAX_NESTING {
            format!("{MAX_NESTING} levels")
        } else if term.size as usize > MAX_EXPANSION_STEPS && !self.lets.is_empty() {
            format!("{MAX_EXPANSION_STEPS} subterms")
        } else {
            return Some(term);
        };
        self.refuse(
            term.extent,
            format!("with `let` written out, this is past the limit of {limit}"),
        )
    }

    /// `(let ((NAME TERM)...) BODY)`. Each term may use the names before it.
    fn bind(
        &mut self,
        form: &Form,
        list: &[Form],
        rest: &[Form],
        clause: Clause,
    ) -> Option<Syntax> {
        let bindings = list.iter().map(|binding| match &binding.kind {
            FormKind::List(pair) if pair.len() == 2 && pair[0].name(self.source).is_some() => {
                Some((pair[0].extent, &pair[1]))
            }
            _ => None,
        });
        let (Some(bindings), [body]) = (bindings.collect::<Option<Vec<_>>>(), rest) else {
            return self.refuse(form.extent, "expected `(let ((NAME TERM)...) BODY)`");
        };
        if matches!(clause, Clause::Pattern(_)) {
            return self.refuse(form.extent, "a pattern cannot hold a `let`");
        }
        for (name, term) in &bindings {
            let term = self.term(term, clause);
            self.lets.entry(self.source.slice(*name)).or_default().push((term, false));
        }
        let mut body = self.term(body, clause);
        for (at, _) in bindings.into_iter().rev() {
            let name = self.source.slice(at);
            // Its term would be neither checked nor computed.
            if let Some((_, false)) = self.lets.get_mut(name).and_then(Vec::pop)
                && body.is_some()
            {
                body = self.refuse(at, format!("{} is never used", quoted(name)));
            }
        }
        body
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
            (Clause::Pattern(_), Some(Some(sort))) => Clause::Pattern(Some(sort)),
            _ => clause,
        };
        let args = all(args.iter().map(|arg| self.term(arg, clause)))?;
        let spelling = if let FormKind::Name(it) = &items[0].kind { it.clone() } else { None };
        declared.and(Some(Node::Apply { head: head_extent, spelling, args: args.into() }))
    }

    fn variable(&mut self, at: Extent, clause: Clause) -> Option<usize> {
        let name = self.source.slice(at);
        let declared = if let Clause::Pattern(sort) = clause { sort } else { None };
        let sort = declared.unwrap_or(Sort::Bits(DEFAULT_WIDTH));
        let message = match (self.names.get(name), clause) {
            (Some(&index), Clause::Pattern(_)) if self.binders[index].sort != sort => {
                let first = self.binders[index].sort;
                format!("{} is {sort} here, but {first} earlier in the pattern", quoted(name))
            }
            (Some(&index), _) => return Some(index),
            (None, Clause::Pattern(_)) => {
                self.names.insert(name, self.binders.len());
                self.binders.push(Binder { name: at, sort, is_assumed: declared.is_none() });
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
    // A plain loop, since adapters would each add a frame to every level of an expansion.
    let (mut found, mut complete) = (Vec::new(), true);
    for item in items {
        complete &= item.is_some();
        found.extend(item);
    }
    complete.then_some(found)
}
