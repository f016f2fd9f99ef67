//! The TOML file that describes a machine.
//!
//! Each row stands for a family of [`Form`]s, one for each choice of its `for` columns. All that
//! needs no model is checked as the file is read, and the rest by [`Description::check`].

mod family;
mod row;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rule_lang::{Model, Sort, Terms};
use serde::Deserialize;
use toml::Spanned;

use self::family::Columns;
use self::row::Row;
pub(crate) use self::row::{register, tokens};
use crate::architecture::Architecture;
use crate::form::{Condition, Form};
use crate::harness::SIGNALS;
use crate::template::Template;
use crate::{Error, Place};

/// Raised when a key changes its meaning or goes.
const VERSION: u32 = 1;

/// Fifty times the description of rucc's x86-64 model.
const MAX_BYTES: u64 = 1 << 20;

/// More than any architecture has instructions, and read in a second or two.
const MAX_FORMS: usize = 20_000;

/// The most bytes in a term or in assembly, with its family's values written in.
const MAX_TEXT: usize = 2048;

type Text = Spanned<String>;

#[derive(Deserialize)]
struct Versioned {
    machine: Spanned<toml::Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    #[serde(rename = "machine")]
    _version: u32,
    architecture: Architecture,
    prefix: Text,
    constants: Option<Vec<Text>>,
    #[serde(default)]
    zero_extended: BTreeMap<String, Spanned<u32>>,
    #[serde(default)]
    traps: BTreeMap<String, Text>,
    #[serde(default)]
    encodings: BTreeMap<String, Text>,
    #[serde(default)]
    features: BTreeMap<String, Text>,
    #[serde(default)]
    families: BTreeMap<String, Spanned<Columns>>,
    #[serde(default)]
    instruction: Vec<Row>,
    #[serde(default)]
    pseudo: Vec<Row>,
}

/// How the entries of a model are instructions of one machine.
#[derive(Debug)]
pub struct Description {
    pub(crate) architecture: Architecture,
    /// How the names of the machine's entries begin.
    pub(crate) prefix: String,
    /// How the heads begin under which a pattern binds a constant, if it says.
    pub(crate) constants: Option<Vec<String>>,
    /// Where each of those is written.
    constant_places: Vec<Place>,
    /// For a width, the bits of a general register that such a value fills out with zeros.
    pub(crate) zero_extended: BTreeMap<u32, u32>,
    /// The signal of each kind of trap that has one.
    pub(crate) traps: BTreeMap<u128, u64>,
    /// For each feature, assembly that traps on a CPU that lacks it.
    pub(crate) features: BTreeMap<String, (Place, String)>,
    forms: Vec<Form>,
    /// For each entry in the term of any form, the forms that it heads.
    heads: BTreeMap<String, Vec<usize>>,
}

/// The text of the file, to turn offsets into places.
struct Source<'a> {
    path: Arc<Path>,
    text: &'a str,
    line_starts: Vec<usize>,
}

impl Source<'_> {
    fn place(&self, span: Range<usize>) -> Place {
        let line = self.line_starts.partition_point(|start| *start <= span.start);
        let before = self.text.get(self.line_starts[line - 1]..span.start).unwrap_or_default();
        Place::new(&self.path, line, before.chars().count() + 1)
    }

    fn error<T>(&self, at: &Spanned<T>, cause: impl Into<String>) -> Error {
        self.place(at.span()).error(cause)
    }
}

impl Description {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = storage::read_text(path, MAX_BYTES);
        Self::parse(path, &text.map_err(|cause| Error::Unreadable { path: path.into(), cause })?)
    }

    /// Reads `text`, which `path` names in errors.
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let starts = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(starts).collect();
        let source = &Source { path: path.into(), text, line_starts };
        let not_toml = |error: toml::de::Error| {
            source.place(error.span().unwrap_or_default()).error(error.message())
        };
        let Versioned { machine } = toml::from_str(text).map_err(not_toml)?;
        storage::check_version(machine.get_ref(), VERSION)
            .map_err(|other| source.error(&machine, other.to_string()))?;
        let file: File = toml::from_str(text).map_err(not_toml)?;
        if file.instruction.is_empty() {
            return Err(source.place(0..0).error("there is no `[[instruction]]`"));
        }
        let mut description = Self {
            architecture: file.architecture,
            prefix: file.prefix.get_ref().clone(),
            constants: (file.constants.as_ref())
                .map(|all| all.iter().map(|it| it.get_ref().clone()).collect()),
            constant_places: (file.constants.iter().flatten())
                .map(|it| source.place(it.span()))
                .collect(),
            zero_extended: each(source, &file.zero_extended, |sort, &to| {
                let width = row::sort(sort).and_then(Sort::width).filter(|it| *it < to && to <= 64);
                Ok((width.ok_or("expected a sort `iN`, and a width above N of at most 64")?, to))
            })?,
            traps: each(source, &file.traps, |kind, name| {
                let kind = kind.parse::<u8>().map_err(|_| "a kind of trap is from 0 to 255")?;
                let signal = SIGNALS.iter().find(|signal| signal.1 == name);
                let names = || format!("expected one of {}", SIGNALS.map(|it| it.1).join(", "));
                Ok((kind.into(), signal.ok_or_else(names)?.0))
            })?,
            features: BTreeMap::new(),
            forms: Vec::new(),
            heads: BTreeMap::new(),
        };
        for (name, probe) in &file.features {
            let template = Template::parse(probe.get_ref(), file.architecture, &[], None);
            let template = template.map_err(|cause| source.error(probe, cause))?;
            let probe = (source.place(probe.span()), template.render(&[], &[]));
            description.features.insert(name.clone(), probe);
        }
        let encodings = each(source, &file.encodings, |name, text| {
            Ok((name.to_owned(), Arc::new(Condition::parse(format!("`{name}`"), text, &["n"])?)))
        })?;
        let rows = file.instruction.iter().map(|row| (row, true));
        for (row, is_instruction) in rows.chain(file.pseudo.iter().map(|row| (row, false))) {
            let room = MAX_FORMS - description.forms.len();
            for form in row.forms(source, &file, &encodings, is_instruction, room)? {
                description.add(form)?;
            }
        }
        // Otherwise the entries that lack a form would pass for those of the IR.
        let prefix = &description.prefix;
        if !description.forms.iter().any(|it| it.is_instruction() && it.head().starts_with(prefix))
        {
            return Err(
                source.error(&file.prefix, format!("no instruction begins with `{prefix}`"))
            );
        }
        Ok(description)
    }

    fn add(&mut self, form: Form) -> Result<(), Error> {
        for head in form.heads() {
            self.heads.entry(head.into()).or_default();
        }
        // A rule could use the row that is not run, while the entry counts as tested.
        if self
            .headed_by(form.head())
            .next()
            .is_some_and(|it| it.is_instruction() != form.is_instruction())
        {
            return Err(form.error(format!("`{}` is an instruction in another row", form.head())));
        }
        self.heads.entry(form.head().into()).or_default().push(self.forms.len());
        self.forms.push(form);
        Ok(())
    }

    /// All its forms, instructions first.
    pub fn forms(&self) -> &[Form] {
        &self.forms
    }

    pub(crate) fn headed_by(&self, head: &str) -> impl Iterator<Item = &Form> {
        self.heads.get(head).into_iter().flatten().map(|&at| &self.forms[at])
    }

    /// Whether the term of any form has this entry.
    pub(crate) fn names(&self, head: &str) -> bool {
        self.heads.contains_key(head)
    }

    pub(crate) fn is_instruction(&self, head: &str) -> bool {
        self.headed_by(head).next().is_some_and(Form::is_instruction)
    }

    /// Whether it is an instruction, or may be one that has no row.
    pub(crate) fn may_be_instruction(&self, head: &str) -> bool {
        self.headed_by(head).next().map_or(head.starts_with(&self.prefix), Form::is_instruction)
    }

    /// Whether `model` defines any of its instructions.
    pub fn is_about(&self, model: &Model) -> bool {
        model.heads().any(|(head, _)| self.is_instruction(head))
    }

    /// Refuses a form that `model` lacks an entry of, or gives another sort, and `constants` that
    /// begin none of its entries.
    pub fn check(&self, model: &Model) -> Result<(), Error> {
        let defined: BTreeSet<&str> = model.heads().map(|(head, _)| head).collect();
        for form in &self.forms {
            if let Some(head) = form.heads().into_iter().find(|head| !defined.contains(head)) {
                return Err(form.error(format!("the model has no entry `{head}`")));
            }
            form.meaning(model, &mut Terms::new(model.address_bits(), 8))?;
        }
        for (start, place) in self.constants.iter().flatten().zip(&self.constant_places) {
            if !defined.iter().any(|head| head.starts_with(start)) {
                return Err(place.error(format!("no entry of the model begins with `{start}`")));
            }
        }
        Ok(())
    }
}

/// What `read` makes of each key and value of a table.
fn each<T, K: Ord, V>(
    source: &Source,
    table: &BTreeMap<String, Spanned<T>>,
    read: impl Fn(&str, &T) -> Result<(K, V), String>,
) -> Result<BTreeMap<K, V>, Error> {
    let pairs = table
        .iter()
        .map(|(key, value)| read(key, value.get_ref()).map_err(|cause| source.error(value, cause)));
    pairs.collect()
}
