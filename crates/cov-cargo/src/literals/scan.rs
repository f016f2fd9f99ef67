//! The literals and the named constants of one source file.

use std::ops::Range;

use litrs::Literal;
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};

use crate::sources::MAX_NESTING;

/// Nobody compares an input with a longer literal.
const MAX_TOKEN_BYTES: usize = 128;

/// The first string that these take is for people to read.
const MESSAGE_TAKERS: &[&str] = &[
    "anyhow",
    "bail",
    "debug_struct",
    "debug_tuple",
    "eprintln",
    "expect",
    "field",
    "format",
    "format_args",
    "format_err",
    "panic",
    "println",
    "todo",
    "unimplemented",
    "unreachable",
    "write",
    "writeln",
];

/// A line and a column, both from 1.
pub(crate) type Place = (u32, u32);

pub(super) enum Mention {
    Token(Vec<u8>),
    /// What may be the name of a constant.
    Name(String),
}

#[derive(Default)]
pub(super) struct Scanned {
    /// In the order of the source.
    pub(super) mentions: Vec<(Place, Mention)>,
    /// Each name, and the mentions in its value.
    pub(super) constants: Vec<(String, Range<usize>)>,
}

pub(super) fn scan(text: &str) -> Scanned {
    let mut scanned = Scanned::default();
    if let Ok(tokens) = text.parse() {
        scanned.walk(tokens, false, 0);
    }
    scanned
}

impl Scanned {
    fn walk(&mut self, stream: TokenStream, mut expects_message: bool, depth: usize) {
        let trees: Vec<TokenTree> = stream.into_iter().collect();
        let mut is_test = false;
        // The constant that is being defined, and where its value starts.
        let mut defining: Option<(String, usize)> = None;
        for (index, tree) in trees.iter().enumerate() {
            let before = &trees[..index];
            match tree {
                TokenTree::Group(group) if is_attribute(before, group) => {
                    let text = group.stream().to_string().replace(' ', "");
                    is_test |= text == "test" || text == "cfg(test)";
                }
                TokenTree::Group(group) if is_test => {
                    is_test = group.delimiter() != Delimiter::Brace
                }
                _ if is_test => is_test = !is_mark(tree, ';'),
                TokenTree::Group(group) if depth < MAX_NESTING => {
                    self.walk(group.stream(), takes_message(before), depth + 1);
                    self.add(group.span_close(), byte_array(group));
                }
                TokenTree::Group(_) => {}
                TokenTree::Ident(name) => {
                    let text = name.to_string();
                    if text.starts_with(char::is_uppercase) {
                        self.mentions.push((place(name.span()), Mention::Name(text)));
                    }
                }
                TokenTree::Literal(literal) => match Literal::parse(literal.to_string()) {
                    Ok(Literal::String(_)) if expects_message => expects_message = false,
                    Ok(value) => self.add(literal.span(), spellings(&value, is_negated(before))),
                    Err(_) => {}
                },
                _ if is_mark(tree, '=') && defining.is_none() => {
                    defining = defined_name(&trees, index).map(|name| (name, self.mentions.len()));
                }
                TokenTree::Punct(_) => {}
            }
            if (is_mark(tree, ';') || is_mark(tree, ',') || index + 1 == trees.len())
                && let Some((name, start)) = defining.take()
            {
                self.constants.push((name, start..self.mentions.len()));
            }
        }
    }

    fn add(&mut self, span: Span, tokens: impl IntoIterator<Item = Vec<u8>>) {
        let fit = tokens.into_iter().filter(|token| (1..=MAX_TOKEN_BYTES).contains(&token.len()));
        self.mentions.extend(fit.map(|token| (place(span), Mention::Token(token))));
    }
}

fn place(span: Span) -> Place {
    let start = span.start();
    (start.line as u32, start.column as u32 + 1)
}

fn is_mark(tree: &TokenTree, mark: char) -> bool {
    matches!(tree, TokenTree::Punct(punct) if punct.as_char() == mark)
}

/// Documentation is an attribute too, by now.
fn is_attribute(before: &[TokenTree], group: &Group) -> bool {
    let mut marks = before.iter().rev().skip_while(|tree| is_mark(tree, '!'));
    group.delimiter() == Delimiter::Bracket && marks.next().is_some_and(|tree| is_mark(tree, '#'))
}

fn takes_message(before: &[TokenTree]) -> bool {
    let name = before.iter().rev().find(|tree| !is_mark(tree, '!'));
    matches!(name, Some(TokenTree::Ident(name)) if MESSAGE_TAKERS.iter().any(|taker| name == taker))
}

fn is_negated(before: &[TokenTree]) -> bool {
    matches!(before, [.., TokenTree::Punct(_), minus] | [minus] if is_mark(minus, '-'))
}

/// The name in `const NAME: TYPE =`, `static NAME: TYPE =` or an enum's `Name =`.
fn defined_name(trees: &[TokenTree], equals: usize) -> Option<String> {
    /// A type of more tokens than this, not counting what is in brackets, is hardly a constant's.
    const REACH: usize = 16;
    if trees.get(equals + 1).is_some_and(|next| is_mark(next, '=') || is_mark(next, '>')) {
        return None;
    }
    let head =
        trees[equals.saturating_sub(REACH)..equals].rsplit(|tree| is_mark(tree, ';')).next()?;
    let declared = head.windows(3).rev().find_map(|window| match window {
        [TokenTree::Ident(word), TokenTree::Ident(name), colon]
            if (word == "const" || word == "static") && is_mark(colon, ':') =>
        {
            Some(name)
        }
        _ => None,
    });
    let variant = match head {
        [.., TokenTree::Group(_), TokenTree::Ident(name)] | [TokenTree::Ident(name)] => Some(name),
        [.., comma, TokenTree::Ident(name)] if is_mark(comma, ',') => Some(name),
        _ => None,
    };
    declared.or(variant).map(ToString::to_string)
}

fn spellings(literal: &Literal<String>, negated: bool) -> Vec<Vec<u8>> {
    match literal {
        Literal::String(text) => vec![text.value().into()],
        Literal::ByteString(bytes) => vec![bytes.value().into()],
        Literal::CString(text) => vec![text.value().to_bytes().into()],
        Literal::Char(character) => vec![character.value().to_string().into()],
        Literal::Byte(byte) => vec![vec![byte.value()]],
        Literal::Float(number) => vec![number.number_part().replace('_', "").into()],
        Literal::Integer(number) => {
            number.value().map(|value| integer(value, negated)).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// In the least width that holds it. The mutator tries the greater ones.
fn integer(magnitude: u128, negated: bool) -> Vec<Vec<u8>> {
    let bits = u128::BITS - magnitude.saturating_sub(negated.into()).leading_zeros();
    let width = (bits + u32::from(negated)).div_ceil(8).next_power_of_two().min(16) as usize;
    let value = if negated { magnitude.wrapping_neg() } else { magnitude };
    let little = value.to_le_bytes()[..width].to_vec();
    let big = little.iter().rev().copied().collect();
    let mut spellings =
        vec![little, big, format!("{}{magnitude}", if negated { "-" } else { "" }).into()];
    spellings.dedup();
    spellings
}

/// The bytes of `[0x89, b'P', 7]`.
fn byte_array(group: &Group) -> Option<Vec<u8>> {
    if group.delimiter() != Delimiter::Bracket {
        return None;
    }
    // A slice pattern may end in `..`.
    let elements =
        group.stream().into_iter().filter(|tree| !is_mark(tree, ',') && !is_mark(tree, '.'));
    let bytes = elements.map(|tree| match tree {
        TokenTree::Literal(literal) => match Literal::parse(literal.to_string()).ok()? {
            Literal::Byte(byte) => Some(byte.value()),
            Literal::Integer(number) => number.value(),
            _ => None,
        },
        _ => None,
    });
    bytes.collect::<Option<Vec<u8>>>().filter(|bytes| bytes.len() > 1)
}
