//! Splits ISLE text into its top-level forms, and parses each alone.
//!
//! A position in a syntax tree then names its form, where the parser expects a file. So an error
//! of the type checker leads to the one rule that has it. The split also holds the text to a limit
//! of nesting, before the parser recurses.

use std::ops::Range;

use cranelift_isle::ast::Def;
use cranelift_isle::error::Error as IsleError;
use cranelift_isle::lexer::{Lexer, Pos, Token};
use cranelift_isle::parser;

/// Parentheses that are open, and `@`s so far, in one form. Cranelift's deepest has some 25.
const MAX_NESTING: usize = 100;

/// An offset in the text, and what is wrong there.
pub(crate) type Flaw = (usize, String);

#[derive(Debug)]
pub(crate) struct Form {
    pub(crate) range: Range<usize>,
    /// Its first word, such as `rule`.
    pub(crate) head: String,
    /// Its tokens on one line, without comments.
    pub(crate) words: String,
}

pub(crate) fn split(text: &str) -> Result<Vec<Form>, Flaw> {
    let flaw = |error| place_of(&error).map_or((0, String::new()), |(at, why)| (at.offset, why));
    let mut lexer = Lexer::new(0, text).map_err(flaw)?;
    let (mut forms, mut open, mut bindings) = (Vec::<Form>::new(), 0, 0);
    while let Some((Pos { offset, .. }, token)) = lexer.next().map_err(flaw)? {
        if open == 0 && token == Token::LParen {
            forms.push(Form { range: offset..offset, head: String::new(), words: String::new() });
            bindings = 0;
        }
        let is_inside = open > 0 || token == Token::LParen;
        let Some(form) = forms.last_mut().filter(|_| is_inside) else {
            return Err((offset, "expected `(`".into()));
        };
        if token != Token::RParen && !form.words.is_empty() && !form.words.ends_with('(') {
            form.words.push(' ');
        }
        match token {
            Token::LParen => (open, _) = (open + 1, form.words.push('(')),
            Token::RParen => (open, _) = (open - 1, form.words.push(')')),
            Token::At => (bindings, _) = (bindings + 1, form.words.push('@')),
            Token::Int(number) => form.words += &number.to_string(),
            Token::Symbol(word) => {
                if form.words == "(" {
                    form.head.clone_from(&word);
                }
                form.words += &word;
            }
        }
        form.range.end = offset + 1;
        if open + bindings > MAX_NESTING {
            return Err((offset, format!("this is nested more than {MAX_NESTING} deep")));
        }
    }
    match forms.last() {
        Some(last) if open > 0 => Err((last.range.start, "this `(` is never closed".into())),
        _ => Ok(forms),
    }
}

impl Form {
    /// Its syntax tree, in which each position has `number` for a file, and an offset in the form.
    pub(crate) fn parse(&self, text: &str, number: usize) -> Result<Vec<Def>, Flaw> {
        let parsed = Lexer::new(number, &text[self.range.clone()]).and_then(parser::parse);
        parsed.map_err(|error| {
            let (at, why) = place_of(&error).unwrap_or_default();
            (self.range.start + at.offset, why)
        })
    }

    /// Whether it is for a verifier, and no part of the compiler.
    pub(crate) fn is_for_proofs(&self) -> bool {
        ["spec", "macro", "model", "state", "form", "instantiate", "attr"].contains(&&*self.head)
    }
}

/// The lexer, the parser and the type checker give no other kinds of error.
pub(crate) fn place_of(error: &IsleError) -> Option<(Pos, String)> {
    match error {
        IsleError::ParseError { msg, span } | IsleError::TypeError { msg, span } => {
            Some((span.from, msg.clone()))
        }
        IsleError::OverlapError { msg, rules } => Some((rules.first()?.from, msg.clone())),
        _ => None,
    }
}

/// The line and the column of an offset, from 1.
pub(crate) fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let last = before.rsplit('\n').next().unwrap_or(before);
    (before.matches('\n').count() + 1, last.chars().count() + 1)
}
