//! What a coverage map does not say of a source file: where the arms of a `match` start, and which
//! names are called. Tokens show both well enough, and source that does not lex has neither.

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};

/// A line and a column, both from 1.
pub(super) type Position = (u32, u32);

#[derive(Default)]
pub(super) struct Outline {
    /// In order: where each arm starts, and where the block of its `match` does.
    pub(super) arms: Vec<(Position, Position)>,
    /// In order.
    pub(super) calls: Vec<Call>,
}

pub(super) struct Call {
    pub(super) at: Position,
    pub(super) name: String,
    pub(super) callee: Callee,
}

/// What stands before the name.
#[derive(Debug, PartialEq)]
pub(super) enum Callee {
    Bare,
    /// `Self::name` or `self.name`.
    Own,
    /// `Qualifier::name`.
    In(String),
    /// `value.name`.
    Method,
}

impl Outline {
    /// The lexer keeps all that it has read until its thread ends.
    pub(super) fn of(code: &str) -> Self {
        let mut outline = Self::default();
        let mut pending = vec![(code.parse::<TokenStream>().unwrap_or_default(), (0, 0))];
        while let Some((stream, opening)) = pending.pop() {
            let tokens: Vec<_> = stream.into_iter().collect();
            outline.arms.extend(arm_starts(&tokens).into_iter().map(|start| (start, opening)));
            outline.calls.extend((0..tokens.len()).filter_map(|at| call(&tokens, at)));
            pending.extend(tokens.iter().filter_map(|token| match token {
                TokenTree::Group(group) => Some((group.stream(), position(group.span()))),
                _ => None,
            }));
        }
        outline.arms.sort_unstable();
        outline.calls.sort_by_key(|call| call.at);
        outline
    }
}

fn position(span: Span) -> Position {
    (span.start().line as u32, span.start().column as u32 + 1)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == mark)
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(it) if it.delimiter() == delimiter)
}

/// An arm starts after the comma, or the block, that ends the one before it.
fn arm_starts(tokens: &[TokenTree]) -> Vec<Position> {
    let (mut starts, mut start, mut arrow) = (Vec::new(), 0, None);
    for (at, token) in tokens.iter().enumerate() {
        let is_joint = matches!(token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
        if is_joint && is_mark(token, '=') && tokens.get(at + 1).is_some_and(|it| is_mark(it, '>'))
        {
            starts.push(position(tokens[start].span()));
            (start, arrow) = (at, Some(at));
        } else if is_mark(token, ',')
            || is_group(token, Delimiter::Brace) && arrow.is_some_and(|arrow| at == arrow + 2)
        {
            start = at + 1;
        }
    }
    starts
}

/// A name before parentheses, or the end of a path that is passed on as a function.
fn call(tokens: &[TokenTree], at: usize) -> Option<Call> {
    let TokenTree::Ident(name) = &tokens[at] else { return None };
    let (before, after) = (&tokens[..at], &tokens[at + 1..]);
    let is_called = match after {
        [next, ..] if is_group(next, Delimiter::Parenthesis) => true,
        [_, colon, angle, ..] => is_mark(colon, ':') && is_mark(angle, '<'),
        _ => false,
    };
    let callee = match before {
        [.., TokenTree::Ident(word)] if word == "fn" => return None,
        [.., TokenTree::Ident(path), first, second]
            if is_mark(first, ':') && is_mark(second, ':') =>
        {
            if path == "Self" {
                Callee::Own
            } else {
                Callee::In(path.to_string())
            }
        }
        _ if !is_called => return None,
        [.., TokenTree::Ident(value), dot] if is_mark(dot, '.') && value == "self" => Callee::Own,
        [.., mark] if is_mark(mark, '.') || is_mark(mark, ':') => Callee::Method,
        _ => Callee::Bare,
    };
    Some(Call { at: position(name.span()), name: name.to_string(), callee })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arms_and_calls_are_found_and_text_is_neither() {
        let outline = Outline::of(
            "fn f() { match x {\n A | B if y >= 1 => { g(\"h() =>\") }\n C { .. } => self.i(),\n \
             _ => z.j::<u8>().map(T::k), // l()\n} }",
        );
        assert_eq!(outline.arms, [2, 3, 4].map(|line| ((line, 2), (1, 18))));
        let calls: Vec<_> = outline.calls.iter().map(|it| (&*it.name, &it.callee)).collect();
        let in_t = Callee::In("T".into());
        let method = &Callee::Method;
        assert_eq!(
            calls,
            [
                ("g", &Callee::Bare),
                ("i", &Callee::Own),
                ("j", method),
                ("map", method),
                ("k", &in_t)
            ]
        );
    }
}
