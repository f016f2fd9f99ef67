//! Reading numbers, characters and strings.

use std::sync::Arc;

use super::lex::Token;
use crate::ast::{Expr, ExprKind, Note};
use crate::construct::{Construct, Constructs};
use crate::error::{Error, Result};
use crate::quad::Quad;
use crate::spelling::{ESCAPES, STRING_ESCAPES, is_letter};
use crate::types::{IntType, Type};

/// Whether each `_` stands between two digits, and no zero leads: C would read `010` as 8.
fn is_well_formed(number: &str) -> bool {
    let bytes = number.as_bytes();
    let radix = if number.starts_with("0x") { 16 } else { 10 };
    let is_digit = |at: usize| bytes.get(at).is_some_and(|byte| char::from(*byte).is_digit(radix));
    !matches!(bytes, [b'0', b'0'..=b'9' | b'_', ..])
        && (1..bytes.len()).all(|at| bytes[at] != b'_' || is_digit(at - 1) && is_digit(at + 1))
}

/// What stands between the quotes of a token, with its escapes replaced.
fn unquoted(token: Token<'_>, escapes: &[(char, char)]) -> Result<String> {
    let (mut text, mut rest) = (String::new(), token.text[1..token.text.len() - 1].chars());
    while let Some(character) = rest.next() {
        text.push(match character {
            '\\' => {
                let letter = rest.next();
                let escape = escapes.iter().find(|escape| Some(escape.1) == letter);
                escape
                    .ok_or_else(|| Error::unsupported(token.position, "an escape such as `\\x41`"))?
                    .0
            }
            '\n' | '\r' => {
                return Err(Error::unsupported(token.position, "a string of several lines"));
            }
            plain => plain,
        });
    }
    Ok(text)
}

pub(super) fn string(token: Token<'_>) -> Result<Arc<str>> {
    unquoted(token, &STRING_ESCAPES).map(Arc::from)
}

fn character(token: Token<'_>) -> Result<Expr> {
    let [byte] = *unquoted(token, &ESCAPES)?.as_bytes() else {
        return Err(Error::unsupported(token.position, "a string in single quotes"));
    };
    let spelling =
        if is_letter(byte.into()) { Construct::CharLiteral } else { Construct::CharEscape };
    Ok(Expr { spelling: spelling.into(), ..Expr::int(byte.into()) })
}

pub(super) fn number(token: Token<'_>) -> Result<Expr> {
    if token.text.starts_with('\'') {
        return character(token);
    }
    // In a hexadecimal number, `f32` is three more digits.
    let starts: &[char] = if token.text.starts_with("0x") { &['u', 'i'] } else { &['u', 'i', 'f'] };
    let (digits, suffix) = token.text.split_at(token.text.find(starts).unwrap_or(token.text.len()));
    let ty = Type::primitive(suffix)
        .filter(|ty| ty.as_int().is_none_or(|int| IntType::ALL.contains(&int)));
    let Some(ty) = ty else { return unsuffixed(token, false) };
    let text = digits.strip_suffix('_').unwrap_or(digits);
    let literal =
        Expr { position: token.position, ..unsuffixed(Token { text, ..token }, ty.is_float())? };
    Ok(ExprKind::Suffixed(Box::new(literal), ty).into())
}

fn unsuffixed(token: Token<'_>, is_float: bool) -> Result<Expr> {
    let refuse =
        |cause: &str| Error::syntax(token.position, format!("`{:.40}` {cause}", token.text));
    if !is_well_formed(token.text) {
        return Err(refuse("has a leading zero or a stray `_`"));
    }
    let digits = token.text.replace('_', "");
    let (radix, rest) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0b", rest)) => (2, rest),
        _ if is_float || digits.contains(['.', 'e', 'E']) => {
            let value = digits.parse().ok().filter(|float: &f64| float.is_finite());
            let mut literal =
                Expr::from(ExprKind::Float(value.ok_or_else(|| refuse("is not a finite f64"))?));
            // So few digits are those that the `f64` is printed with.
            if digits.len() > f64::DIGITS as usize {
                literal.facts.note =
                    Quad::of_decimal(&digits).map(|exact| Arc::new(Note::Exact(exact)));
            }
            return Ok(literal);
        }
        _ => (10, &*digits),
    };
    let value = i128::from_str_radix(rest, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => {
            Error::unsupported(token.position, "an integer literal of 2^127 or more")
        }
        _ => refuse("is not an integer"),
    })?;
    let spelling = (Constructs::default().with(Construct::HexLiteral, radix == 16))
        .with(Construct::BinaryLiteral, radix == 2)
        .with(Construct::DigitGroups, digits != token.text);
    Ok(Expr { spelling, ..Expr::int(value) })
}
