//! Model files: the macros that give a rule's operators their meaning.
//!
//! A [`Model`] is the entries of one file and of all that it includes, each file once, in one
//! namespace. An entry's body is kept as syntax and has no sort yet, since that depends on the
//! widths at which a rule uses it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::entry::{Effect, Entry};
use crate::error::{Diagnostics, quoted};
use crate::form::{Form, FormKind};
use crate::limits::{MAX_FILE_BYTES, MAX_MODEL_BYTES, MAX_MODEL_FILES};
use crate::source::{Extent, Source};
use crate::widths::read_instances;
use crate::{Diagnostic, Error, Span, input};

/// The width of an address in a model that does not state one.
const DEFAULT_ADDRESS_BITS: u32 = 64;

/// The entries of a model file and of all that it includes.
#[derive(Debug, Default)]
pub struct Model {
    entries: FxHashMap<Arc<str>, Entry>,
    has_poison: bool,
    address: Option<(u32, Span)>,
    files: Vec<PathBuf>,
}

impl Model {
    /// Where the model of the rule file `rules` is.
    pub fn path_for(rules: impl AsRef<Path>) -> PathBuf {
        rules.as_ref().with_extension("model")
    }

    /// Reads the file at `path` and those it includes. A missing one is [`Error::Refused`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_noting(path, &mut Vec::new())
    }

    /// The same, and adds to `inputs` each file that it reads or looks for, even if it fails.
    pub fn load_noting(path: impl AsRef<Path>, inputs: &mut Vec<PathBuf>) -> Result<Self, Error> {
        let path = path.as_ref();
        inputs.push(path.into());
        Loader::new(inputs).load(input::read(path).map_err(|error| {
            let message = "there is no such file, and a rule file needs its model beside it";
            missing(error, || input::whole_file_error(path, message))
        })?)
    }

    /// Reads `text` as if it were the file at `path`, and the files that it includes.
    pub fn parse(path: impl AsRef<Path>, text: &str) -> Result<Self, Error> {
        Loader::new(&mut Vec::new()).load(input::from_text(path.as_ref(), text)?)
    }

    /// The width of an address.
    pub fn address_bits(&self) -> u32 {
        self.address.as_ref().map_or(DEFAULT_ADDRESS_BITS, |(bits, _)| *bits)
    }

    /// Its own file and all that it includes, sorted, with symbolic links resolved.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The head of each entry, and where it is defined, in no order.
    pub fn heads(&self) -> impl Iterator<Item = (&str, Span)> {
        self.entries().map(|entry| (&*entry.name, entry.source.span(entry.head)))
    }

    pub(crate) fn entry(&self, head: &str) -> Option<&Entry> {
        self.entries.get(head)
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    /// Whether any entry has a `poison` clause.
    pub(crate) fn has_poison(&self) -> bool {
        self.has_poison
    }
}

/// A file that is not there is the input's fault; any other failure to read it is not.
fn missing(error: Error, refusal: impl FnOnce() -> Diagnostic) -> Error {
    use io::ErrorKind::{IsADirectory, NotADirectory, NotFound};
    match &error {
        Error::Io { cause, .. }
            if matches!(cause.kind(), NotFound | IsADirectory | NotADirectory) =>
        {
            refusal().into()
        }
        _ => error,
    }
}

/// `path` with symbolic links resolved, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into())
}

/// The nearest folder above `file` whose `Cargo.toml` has the table `workspace`.
fn repository_root(file: &Path, inputs: &mut Vec<PathBuf>) -> Result<Option<PathBuf>, Error> {
    for folder in resolved(file).ancestors().skip(1) {
        let path = folder.join("Cargo.toml");
        // A link to nowhere is one that cannot be read.
        if !path.is_file() && (path.exists() || !path.is_symlink()) {
            continue;
        }
        inputs.push(path.clone());
        // To pass over one that cannot be read would take the model from another repository.
        let manifest = storage::read_text(&path, MAX_FILE_BYTES as u64).and_then(|text| {
            let not_toml = |error: toml::de::Error| format!("it is not TOML: {}", error.message());
            text.parse::<toml::Table>().map_err(|error| io::Error::other(not_toml(error)))
        });
        let manifest = manifest.map_err(|cause| Error::Io { path, cause })?;
        if manifest.get("workspace").is_some_and(toml::Value::is_table) {
            return Ok(Some(folder.to_owned()));
        }
    }
    Ok(None)
}

struct Loader<'a> {
    model: Model,
    seen: FxHashSet<PathBuf>,
    bytes: usize,
    inputs: &'a mut Vec<PathBuf>,
}

impl<'a> Loader<'a> {
    fn new(inputs: &'a mut Vec<PathBuf>) -> Self {
        Loader { model: Model::default(), seen: FxHashSet::default(), bytes: 0, inputs }
    }

    fn load(mut self, first: Arc<Source>) -> Result<Model, Error> {
        let mut errors = Diagnostics::default();
        self.seen.insert(resolved(first.path()));
        self.bytes = first.text().len();
        let mut waiting = VecDeque::from([first]);
        while let Some(source) = waiting.pop_front() {
            let includes = self.file(&source, &mut errors);
            let root = if includes.is_empty() {
                None
            } else {
                repository_root(source.path(), self.inputs)?
            };
            for name in includes {
                match self.include(root.as_deref(), &source.span(name)) {
                    Ok(included) => waiting.extend(included),
                    Err(Error::Refused(reasons)) => {
                        reasons.into_iter().for_each(|r| errors.push(r))
                    }
                    Err(other) => return Err(other),
                }
                if errors.is_full() {
                    break;
                }
            }
        }
        self.model.files = self.seen.into_iter().collect();
        self.model.files.sort();
        errors.finish().map(|()| self.model)
    }

    /// Takes in the entries of one file, and returns the names that it includes.
    fn file(&mut self, source: &Arc<Source>, errors: &mut Diagnostics) -> Vec<Extent> {
        let mut includes = Vec::new();
        let mut named = FxHashSet::default();
        let mut states_address = false;
        read_instances(source, errors, |form, instance, errors| {
            let usage = match form.split(source) {
                Some(("semantics", [signature, body, clauses @ ..])) => {
                    let id = self.model.entries.len();
                    let entry = Entry::read(id, source, [signature, body], clauses, errors);
                    return entry.into_iter().for_each(|entry| self.define(entry, errors));
                }
                _ if instance.is_some() => "in a model, `widths` holds only `semantics` forms",
                Some(("include", [Form { kind: FormKind::Name(_), extent }])) => {
                    return includes.extend(named.insert(source.slice(*extent)).then_some(*extent));
                }
                Some(("address", _)) if states_address => "`address` may appear once in a file",
                Some(("address", [Form { kind: FormKind::Integer(bits @ (32 | 64)), .. }])) => {
                    states_address = true;
                    return self.address(*bits as u32, source.span(form.extent), errors);
                }
                Some(("semantics", _)) => "expected `(semantics (HEAD PARAMETER...) BODY)`",
                Some(("include", _)) => "`include` takes one path, without quotes",
                Some(("address", _)) => "expected `(address 32)` or `(address 64)`",
                _ => "a model holds only `semantics`, `widths`, `include` and `address` forms",
            };
            errors.push(Diagnostic::new(source.span(form.extent), usage));
        });
        includes
    }

    /// The file that `name` names, unless it is loaded already.
    fn include(&mut self, root: Option<&Path>, name: &Span) -> Result<Option<Arc<Source>>, Error> {
        let refusal = |message: String| Diagnostic::new(name.clone(), message);
        let named = root.map(|root| root.join(name.text())).ok_or_else(|| {
            let cause = "no folder above this file has a Cargo.toml with `[workspace]`";
            refusal(format!("`include` starts from the repository root, and {cause}"))
        })?;
        let path = resolved(&named);
        self.inputs.push(named);
        if !self.seen.insert(path.clone()) {
            return Ok(None);
        }
        if self.seen.len() > MAX_MODEL_FILES || self.bytes > MAX_MODEL_BYTES {
            let limit = format!("{MAX_MODEL_FILES} files or {} MiB", MAX_MODEL_BYTES >> 20);
            return Err(refusal(format!("the model is past the limit of {limit}")).into());
        }
        // A pipe would be waited on for ever.
        if path.exists() && !path.is_file() && !path.is_dir() {
            return Err(Error::Io { path, cause: io::Error::other("it is not a regular file") });
        }
        let source = input::read(&path).map_err(|error| {
            missing(error, || refusal(format!("there is no file `{}`", path.display())))
        })?;
        self.bytes += source.text().len();
        Ok(Some(source))
    }

    fn address(&mut self, bits: u32, here: Span, errors: &mut Diagnostics) {
        let (agreed, there) = self.model.address.get_or_insert_with(|| (bits, here.clone()));
        if *agreed != bits {
            let message = format!("addresses have {bits} bits here, but {agreed} in another file");
            errors.push(Diagnostic::new(here, message).with_note(there.clone(), "the other file"));
        }
    }

    fn define(&mut self, entry: Entry, errors: &mut Diagnostics) {
        if let Some(first) = self.model.entries.get(&entry.name) {
            let message = format!("{} is defined twice", quoted(&entry.name));
            let error = Diagnostic::new(entry.source.span(entry.head), message);
            errors.push(error.with_note(first.source.span(first.head), "the other definition"));
        } else {
            self.model.has_poison |= entry.effects.iter().any(|it| matches!(it, Effect::Poison(_)));
            self.model.entries.insert(Arc::clone(&entry.name), entry);
        }
    }
}
