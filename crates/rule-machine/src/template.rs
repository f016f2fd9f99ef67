//! The assembly of a form, with holes for its immediates.
//!
//! The text goes into one file with the harness and with other forms, so it may hold only
//! instructions and labels of its own: no directive, no comment, and no name of the harness. That a
//! run does reach the end of its own text is seen by the harness.

use std::fmt::Write;

use rule_lang::Expression;

use crate::architecture::{Architecture, Register};
use crate::error::reason;
use crate::form::{Operand, Output, bits_of};

/// With these, assembly could write the harness's output itself.
const SYSTEM_CALLS: [&str; 4] = ["syscall", "sysenter", "int", "svc"];

#[derive(Debug)]
pub(crate) struct Template {
    pieces: Vec<Piece>,
    fields: Vec<Expression>,
}

#[derive(Debug)]
enum Piece {
    Text(String),
    /// The number of the operand at this place.
    Immediate(usize),
    /// The value of the term at this place among the fields.
    Field(usize),
}

impl Template {
    pub(crate) fn parse(
        text: &str,
        architecture: Architecture,
        operands: &[Operand],
        result: Option<Output>,
    ) -> Result<Self, String> {
        let mut template = Self { pieces: Vec::new(), fields: Vec::new() };
        let text = text.trim().lines().map(str::trim).collect::<Vec<_>>().join("; ");
        let mut rest = text.as_str();
        while let Some(at) = rest.find(['{', '}']) {
            let (before, brace, after) = (&rest[..at], &rest[at..=at], &rest[at + 1..]);
            template.pieces.push(Piece::Text(before.into()));
            let piece;
            (piece, rest) = match (after.strip_prefix(brace), after.split_once('}')) {
                (Some(after), _) => (Piece::Text(brace.into()), after),
                (None, Some((hole, after))) if brace == "{" => {
                    (template.hole(hole, architecture, operands, result)?, after)
                }
                _ => return Err(format!("a `{brace}` stands alone; for a brace, write it twice")),
            };
            template.pieces.push(piece);
        }
        template.pieces.push(Piece::Text(rest.into()));
        let sample = template.render(&vec![0; operands.len()], &vec![0; template.fields.len()]);
        check(&sample, architecture)?;
        Ok(template)
    }

    fn hole(
        &mut self,
        hole: &str,
        architecture: Architecture,
        operands: &[Operand],
        result: Option<Output>,
    ) -> Result<Piece, String> {
        if hole.starts_with('(') {
            let field = Expression::parse(hole, &Operand::immediates(operands));
            let not_of_immediates =
                |it| format!("`{hole}` is no term of immediates: {}", reason(it));
            self.fields.push(field.map_err(not_of_immediates)?);
            return Ok(Piece::Field(self.fields.len() - 1));
        }
        let (name, size) = hole.split_once(':').map_or((hole, None), |(a, b)| (a, Some(b)));
        let (sort, register) = match (operands.iter().position(|it| it.name == name), result) {
            (Some(at), _) => match operands[at].register() {
                Some(register) => (operands[at].sort, register),
                None if size.is_none() => return Ok(Piece::Immediate(at)),
                None => return Err(format!("the immediate `{name}` takes no size")),
            },
            (None, Some(Output::Register(sort, register))) if name == "out" => (sort, register),
            (None, _) => return Err(format!("`{name}` is neither an operand nor a result")),
        };
        let named = match (size, register) {
            (None, _) => architecture.register(register, Some(bits_of(sort))),
            (Some("v"), Register::Vector(_)) => architecture.register(register, None),
            (Some(size), _) => {
                size.parse().ok().and_then(|it| architecture.register(register, Some(it)))
            }
        };
        named.map(Piece::Text).ok_or_else(|| format!("`{{{hole}}}` names no register"))
    }

    /// The terms of immediates that it holds.
    pub(crate) fn fields(&self) -> &[Expression] {
        &self.fields
    }

    /// One line, given a value for each operand and for each of the fields.
    pub(crate) fn render(&self, operands: &[u128], fields: &[u128]) -> String {
        let mut line = String::new();
        for piece in &self.pieces {
            let written = match piece {
                Piece::Text(text) => line.write_str(text),
                Piece::Immediate(at) => write!(line, "{}", operands[*at] as i128),
                Piece::Field(at) => write!(line, "{}", fields[*at]),
            };
            written.expect("a String takes any text");
        }
        line
    }
}

/// Refuses all but instructions, and numbered labels that stay within `line`.
fn check(line: &str, architecture: Architecture) -> Result<(), String> {
    let is_allowed = |c: char| {
        c.is_ascii_alphanumeric()
            || " \t,.;:[]{}()+-*!_".contains(c)
            || c == '#' && architecture == Architecture::AArch64
    };
    if let Some(other) = line.chars().find(|c| !is_allowed(*c)) {
        return Err(format!("`asm` holds only instructions, and cannot have {other:?}"));
    }
    let (mut defined, mut awaited, mut instructions) = (Vec::new(), Vec::new(), 0);
    for statement in line.split(';') {
        let mut statement = statement.trim();
        while let Some((label, rest)) = statement.split_once(':') {
            let label: u8 = label.parse().map_err(|_| "a label is a number, as in `1:`")?;
            awaited.retain(|it| *it != label);
            defined.push(label);
            statement = rest.trim();
        }
        if statement.is_empty() {
            continue;
        }
        if !statement.starts_with(|c: char| c.is_ascii_alphabetic() || c == '{') {
            return Err(format!("`{statement}` is no instruction"));
        }
        instructions += 1;
        for word in statement.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c)) {
            let word = word.to_ascii_lowercase();
            let label = |direction| word.strip_suffix(direction)?.parse::<u64>().ok();
            if word.starts_with(['.', '_']) || SYSTEM_CALLS.contains(&word.as_str()) {
                return Err(format!("`{word}` would leave the instruction that is tested"));
            }
            if label('b').is_some_and(|it| !defined.iter().any(|own| u64::from(*own) == it)) {
                return Err(format!("`{word}` has no label before it"));
            }
            if let Some(label) = label('f') {
                awaited.push(u8::try_from(label).map_err(|_| "a label is at most 255")?);
            }
        }
    }
    match (awaited.first(), instructions) {
        (Some(label), _) => Err(format!("`{label}f` has no label after it")),
        (None, 0) => Err("there is no instruction here".into()),
        _ => Ok(()),
    }
}
