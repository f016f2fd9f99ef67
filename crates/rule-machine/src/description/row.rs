//! From one row of a description to its forms.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::sync::Arc;

use rule_lang::{Expression, Format, Sort};
use serde::Deserialize;
use toml::Spanned;

use super::family::{self, Family, Instance};
use super::{File, Source, Text};
use crate::Error;
use crate::architecture::{Register, SLOTS};
use crate::error::reason;
use crate::form::{Condition, Form, KnownDifference, Operand, Output, Shape, Storage};
use crate::template::Template;

/// An instruction with its addressing mode has two levels.
const MAX_NESTING: usize = 16;

type Encodings = BTreeMap<String, Arc<Condition>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Row {
    #[serde(default, rename = "for")]
    families: Vec<Spanned<Family>>,
    term: Text,
    result: Text,
    encodable: Option<Text>,
    asm: Option<Text>,
    needs: Option<Text>,
    known_difference: Option<Known>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    when: Text,
    why: Text,
}

impl Row {
    /// Its forms, if there are no more than `room`.
    pub(super) fn forms(
        &self,
        source: &Source,
        file: &File,
        encodings: &Encodings,
        is_instruction: bool,
        room: usize,
    ) -> Result<Vec<Form>, Error> {
        let known = self.known_difference.as_ref().map(|it| &it.when);
        match (is_instruction, self.asm.as_ref().or(self.needs.as_ref()).or(known)) {
            _ if room == 0 => return Err(source.error(&self.term, family::too_many_forms())),
            (true, _) if self.asm.is_none() => {
                let cause = "this has no `asm`; what stands for no instruction is a `[[pseudo]]`";
                return Err(source.error(&self.term, cause));
            }
            (false, Some(key)) => return Err(source.error(key, "a `[[pseudo]]` is never run")),
            _ => {}
        }
        let instances = family::instances(source, &self.families, &file.families, room)?;
        let read = |instance| self.form(&Filler { source, instance }, file, encodings);
        instances.iter().map(read).collect()
    }

    fn form(&self, filler: &Filler, file: &File, encodings: &Encodings) -> Result<Form, Error> {
        let mut reader = TermReader { encodings, operands: Vec::new(), registers: 0 };
        let (written, shape) =
            filler.read(&self.term, |it| Ok((it.to_owned(), reader.term(it)?)))?;
        let operands = reader.operands;
        let names: Vec<&str> = operands.iter().map(|it| it.name.as_str()).collect();
        let expression = |text: &str| Expression::parse(&bare(text), &names).map_err(reason);
        let term = filler.read(&self.term, expression)?;
        let result = filler.read(&self.result, |text| output(text, &operands))?;
        let encodable = filler.optional(&self.encodable, |text| {
            Condition::parse("the row's `encodable`".into(), text, &Operand::immediates(&operands))
        })?;
        let assembly = filler.optional(&self.asm, |text| {
            Template::parse(text, file.architecture, &operands, Some(result))
        })?;
        let needs =
            filler.optional(&self.needs, |name| match file.features.contains_key(name) {
                true => Ok(name.to_owned()),
                false => Err(format!("`[features]` has no `{name}`")),
            })?;
        let known = self.known_difference.as_ref().map(|Known { when, why }| {
            let why = filler.read(why, |why| match why.trim() {
                "" => Err("a known difference needs a reason".into()),
                why => Ok(why.to_owned()),
            })?;
            Ok::<_, Error>(KnownDifference { when: filler.read(when, expression)?, why })
        });
        let (place, known) = (filler.source.place(self.term.span()), known.transpose()?);
        Ok(Form {
            place,
            written,
            shape,
            term,
            operands,
            result,
            encodable,
            assembly,
            needs,
            known,
        })
    }
}

/// Reads the strings of a row for one choice of its families.
struct Filler<'a> {
    source: &'a Source<'a>,
    instance: &'a Instance<'a>,
}

impl Filler<'_> {
    fn read<T>(&self, at: &Text, read: impl FnOnce(&str) -> Result<T, String>) -> Result<T, Error> {
        let text = self.instance.fill(at.get_ref()).map_err(|it| self.source.error(at, it))?;
        read(&text).map_err(|cause| match text == *at.get_ref() {
            true => self.source.error(at, cause),
            false => self.source.error(at, format!("in `{text}`: {cause}")),
        })
    }

    fn optional<T>(
        &self,
        at: &Option<Text>,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, Error> {
        at.as_ref().map(|at| self.read(at, read)).transpose()
    }
}

pub(crate) fn tokens(text: &str) -> Vec<String> {
    text.replace('(', " ( ").replace(')', " ) ").split_whitespace().map(Into::into).collect()
}

/// A term without what follows the names of its operands.
fn bare(text: &str) -> String {
    let tokens = tokens(text);
    Vec::from_iter(tokens.iter().filter_map(|it| it.split(':').next())).join(" ")
}

struct TermReader<'a> {
    encodings: &'a Encodings,
    operands: Vec<Operand>,
    registers: usize,
}

impl TermReader<'_> {
    fn term(&mut self, text: &str) -> Result<Shape, String> {
        let mut tokens = tokens(text).into_iter().peekable();
        match (self.shape(&mut tokens, 0)?, tokens.next()) {
            (shape @ Shape::Apply(..), None) => Ok(shape),
            _ => Err("expected one term, as in `(HEAD OPERAND...)`".into()),
        }
    }

    fn shape(
        &mut self,
        tokens: &mut Peekable<impl Iterator<Item = String>>,
        depth: usize,
    ) -> Result<Shape, String> {
        let token = tokens.next().ok_or("the term ends too soon")?;
        if token != "(" {
            return token.parse().map(Shape::Integer).or_else(|_| self.operand(&token));
        }
        if depth == MAX_NESTING {
            return Err(format!("this is past the limit of {MAX_NESTING} levels"));
        }
        let head = tokens.next().filter(|head| !head.contains(['(', ')', ':', ';']));
        let (head, mut args) =
            (head.ok_or("a term in parentheses begins with a name")?, Vec::new());
        while tokens.next_if_eq(")").is_none() {
            args.push(self.shape(tokens, depth + 1)?);
        }
        Ok(Shape::Apply(head, args))
    }

    fn operand(&mut self, token: &str) -> Result<Shape, String> {
        let (name, sort, encoding) = match token.split(':').collect::<Vec<_>>()[..] {
            [name, sort] => (name, sort, None),
            [name, sort, encoding] => (name, sort, Some(encoding)),
            _ => return Err(format!("`{token}` is neither NAME:SORT nor NAME:SORT:ENCODING")),
        };
        let is_name = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        if !is_name || name == "out" || self.operands.iter().any(|it| it.name == name) {
            return Err(format!("`{name}` is no new name in small letters, or is `out`"));
        }
        let (sort, register) = register(sort, self.registers + 1)?;
        let storage = match (encoding, register) {
            (Some(name), Register::General(_)) => {
                let missing = || format!("`[encodings]` has no `{name}`");
                Storage::Immediate(Arc::clone(self.encodings.get(name).ok_or_else(missing)?))
            }
            (Some(_), _) => return Err(format!("the immediate `{name}` is no `i1` to `i64`")),
            (None, Register::Flags)
                if self.operands.iter().any(|it| it.register() == Some(register)) =>
            {
                return Err("only one operand can be in the flags".into());
            }
            (None, Register::Flags) => Storage::Register(register),
            (None, _) if self.registers + 1 == SLOTS => {
                return Err(format!("a form has at most {} operands in registers", SLOTS - 1));
            }
            (None, _) => {
                self.registers += 1;
                Storage::Register(register)
            }
        };
        self.operands.push(Operand { name: name.into(), sort, storage });
        Ok(Shape::Operand(self.operands.len() - 1))
    }
}

/// The sort of that name, if a register can hold it.
pub(super) fn sort(name: &str) -> Option<Sort> {
    let size =
        |text: &str| text.parse::<u8>().ok().filter(|_| !text.starts_with('+')).map(u32::from);
    if let Some(bits) = name.strip_prefix('f') {
        return Format::named(size(bits)?).filter(|it| *it != Format::Extended).map(Sort::Float);
    }
    let bits = name.strip_prefix('i')?;
    let (lane, lanes) = bits.split_once('x').unwrap_or((bits, "1"));
    Some(size(lane)? * size(lanes)?).filter(|bits| (1..=128).contains(bits)).map(Sort::Bits)
}

/// The sort of that name, and the register of `slot` that is for it.
pub(crate) fn register(name: &str, slot: usize) -> Result<(Sort, Register), String> {
    match sort(name) {
        Some(sort @ Sort::Bits(..=64)) if !name.contains('x') => {
            Ok((sort, Register::General(slot)))
        }
        Some(sort) => Ok((sort, Register::Vector(slot))),
        None if name == "flags" => Ok((Sort::Bits(4), Register::Flags)),
        None => Err(format!(
            "`{name}` is none of `iN` and `iNxM` of up to 128 bits, `f16`, `f32`, `f64`, `f128` \
             and `flags`"
        )),
    }
}

/// `memory`, `SORT`, `NAME` or `NAME:SORT`.
fn output(text: &str, operands: &[Operand]) -> Result<Output, String> {
    let (name, sort) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
    let operand = operands.iter().find(|it| it.name == name);
    match (operand.and_then(|it| Some((it.sort, it.register()?))), sort) {
        (None, None) if text == "memory" => Ok(Output::Memory),
        (None, None) => register(text, 0)
            .map(|(sort, at)| Output::Register(sort, at))
            .map_err(|it| format!("{it}; nor is it `memory`, or an operand in a register")),
        (None, Some(_)) => Err(format!("`{name}` is no operand in a register")),
        (Some((sort, at)), None) => Ok(Output::Register(sort, at)),
        (Some((_, at)), Some(sort)) => match (at, register(sort, 0)?) {
            (Register::General(_), (sort, Register::General(_)))
            | (Register::Vector(_), (sort, Register::Vector(_))) => Ok(Output::Register(sort, at)),
            _ => Err(format!("the register of `{name}` does not hold {sort}")),
        },
    }
}
