//! From tokens to forms: the parenthesised lists that both kinds of file are made of.

use std::sync::Arc;

use crate::Diagnostic;
use crate::error::Diagnostics;
use crate::lex::{Lexer, Token};
use crate::limits::MAX_NESTING;
use crate::source::{Extent, Source};

#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub(crate) extent: Extent,
    pub(crate) kind: FormKind,
}

#[derive(Clone, Debug)]
pub(crate) enum FormKind {
    Integer(i128),
    /// With its spelling, if that is not the one in the source.
    Name(Option<Arc<str>>),
    Text,
    List(Vec<Form>),
}

impl Form {
    /// The name that a list begins with, and the forms after it.
    pub(crate) fn split<'a>(&'a self, source: &'a Source) -> Option<(&'a str, &'a [Form])> {
        let FormKind::List(items) = &self.kind else { return None };
        let (head, rest) = items.split_first()?;
        Some((head.name(source)?, rest))
    }

    pub(crate) fn name<'a>(&'a self, source: &'a Source) -> Option<&'a str> {
        let FormKind::Name(spelling) = &self.kind else { return None };
        Some(spelling.as_deref().unwrap_or(source.slice(self.extent)))
    }
}

/// Hands each top-level form to `take`, except those that hold a bad token.
pub(crate) fn read_forms(
    source: &Arc<Source>,
    errors: &mut Diagnostics,
    mut take: impl FnMut(&Form, &mut Diagnostics),
) {
    let mut open: Vec<(Extent, Vec<Form>)> = Vec::new();
    let mut damaged = false;
    for (extent, token) in Lexer::new(source) {
        if errors.is_full() {
            return;
        }
        let atom = |kind| Form { extent, kind };
        let form = match errors.keep(token) {
            // The error is recorded, so the file is refused.
            None => {
                damaged = !open.is_empty();
                continue;
            }
            Some(Token::Open) if open.len() == MAX_NESTING => {
                let message = format!("parentheses nest deeper than the limit of {MAX_NESTING}");
                return errors.push(Diagnostic::new(source.span(extent), message));
            }
            Some(Token::Open) => {
                open.push((extent, Vec::new()));
                continue;
            }
            Some(Token::Close) => {
                let Some((first, items)) = open.pop() else {
                    errors.push(Diagnostic::new(source.span(extent), "this `)` closes nothing"));
                    continue;
                };
                Form { extent: Extent { end: extent.end, ..first }, kind: FormKind::List(items) }
            }
            Some(Token::Integer(value)) => atom(FormKind::Integer(value)),
            Some(Token::Name) => atom(FormKind::Name(None)),
            Some(Token::Text) => atom(FormKind::Text),
        };
        match open.last_mut() {
            Some((_, items)) => items.push(form),
            None if damaged => damaged = false,
            None => take(&form, errors),
        }
    }
    if let Some((first, _)) = open.first() {
        errors.push(Diagnostic::new(source.span(*first), "this `(` is never closed"));
    }
}
