//! Reading a trigger's text.

use super::pattern::{Pattern, Relation};
use super::tag::Tags;

/// Bytes in a trigger. It is one line of a fixture's header.
const MAX_LENGTH: usize = 4096;

/// Parentheses inside each other. Matching recurses on them.
const MAX_NESTING: usize = 16;

const RELATIONS: &[(&str, Relation)] = &[
    ("all", Relation::All),
    ("any", Relation::Any),
    ("none", Relation::None),
    ("child", Relation::Child),
    ("has", Relation::Has),
    ("operand", Relation::Operand),
];

/// Why a text is not a trigger.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column} of the trigger: {message}")]
pub struct TriggerError {
    column: usize,
    message: String,
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

pub(super) fn pattern(text: &str) -> Result<Pattern, TriggerError> {
    let mut reader = Reader { text, rest: text };
    if text.len() > MAX_LENGTH {
        return Err(reader.error(format!("it is longer than {MAX_LENGTH} bytes, the limit")));
    }
    let pattern = reader.pattern(0)?;
    reader.rest = reader.rest.trim_start();
    if !reader.rest.is_empty() {
        return Err(reader.error("expected its end; `(any ...)` joins several patterns".into()));
    }
    Ok(pattern)
}

impl Reader<'_> {
    fn error(&self, message: String) -> TriggerError {
        let read = &self.text[..self.text.len() - self.rest.len()];
        TriggerError { column: read.chars().count() + 1, message }
    }

    fn eat(&mut self, bracket: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(bracket).inspect(|rest| self.rest = rest).is_some()
    }

    fn pattern(&mut self, depth: usize) -> Result<Pattern, TriggerError> {
        if depth > MAX_NESTING {
            return Err(self.error(format!("it nests deeper than {MAX_NESTING}, the limit")));
        }
        let has_parts = self.eat('(');
        let mut pattern = self.head(has_parts)?;
        while has_parts && !self.eat(')') {
            pattern.parts.push(self.pattern(depth + 1)?);
        }
        if pattern.relation != Relation::Children && pattern.parts.is_empty() {
            return Err(self.error("a relation needs at least one pattern".into()));
        }
        pattern.hoist_tags();
        Ok(pattern)
    }

    /// Reads words joined by colons: tags, tags after `!`, and at the head of a list a relation.
    fn head(&mut self, has_parts: bool) -> Result<Pattern, TriggerError> {
        self.rest = self.rest.trim_start();
        let mut pattern = Pattern::default();
        loop {
            let end = self.rest.find(|c: char| c.is_whitespace() || "():".contains(c));
            let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
            let relation = RELATIONS.iter().find(|(name, _)| *name == word && has_parts);
            match (relation, Tags::named(word), word.strip_prefix('!').and_then(Tags::named)) {
                (Some((_, relation)), ..) if pattern.relation == Relation::Children => {
                    pattern.relation = *relation;
                }
                (_, Some(tag), _) => pattern.with |= tag,
                (_, _, Some(tag)) => pattern.without |= tag,
                _ if word == "_" => {}
                _ if word.is_empty() => {
                    return Err(self.error("expected a tag, or `)` to end a list".into()));
                }
                _ => return Err(self.error(format!("`{word}` is not a tag"))),
            }
            self.rest = rest.strip_prefix(':').unwrap_or(rest);
            if !rest.starts_with(':') {
                return Ok(pattern);
            }
        }
    }
}
