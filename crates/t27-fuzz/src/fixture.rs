//! A finding as a file: a header of comments, and the module that shows the defect.
//!
//! The header records what a run saw, so a replay can tell whether the defect is still there, is
//! gone, or has changed. Its triggers keep the defect out of generated cases, and with its
//! fingerprint they say whether a reduced disagreement is this one. The header's text is kept as it
//! was written, since people edit it.

mod describe;
mod header;
mod markdown;
mod set;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use t27_gen::Trigger;
use t27_gen::shrink::{self, Fingerprint};
use t27_lang::{Gap, Overflow, Program, Rule};
use t27_oracle::{Class, EngineName, Opinion, Outcome, Signature, Verdict};

pub(crate) use describe::{Confirmed, Notes, saved_case};
use header::{Entry, Fault};
pub use set::Fixtures;

use crate::error::{Error, Result};
use crate::files;

/// The value of a header's first key.
const FORMAT: u32 = 1;

/// Every key that a header may have, in the order in which they are written.
const KEYS: &[&str] = &[
    "t27-fixture",
    "title",
    "class",
    "engine",
    "stage",
    "overflow",
    "version",
    "status",
    "fixed-in",
    "rule",
    "expected",
    "observed",
    "symptom",
    "seed",
    "case",
    "probe",
    "profile",
    "trigger",
    "cause",
];

/// The one value of the key `stage`.
const FRONT_END: &str = "front-end";

/// The one value of the key `overflow`.
const WRAP: &str = "wrap";

/// Starts the symptom of a module that t27c's parser or type checker refuses.
const REFUSED_BY_T27C: &str = "runs -> rejected by t27c: ";

/// Ends an `observed` value that is not the same in every run, as when memory is undefined.
const VARIES: &str = "(varies)";

/// A recorded finding. It displays as the text of its file.
#[derive(Clone, Debug)]
pub struct Fixture {
    name: String,
    path: Option<PathBuf>,
    header: String,
    title: String,
    class: Class,
    engine: EngineName,
    status: Status,
    triggers: Vec<Trigger>,
    program: Program,
    fingerprint: Fingerprint,
    /// Whether it is another engine's fixture, for a front end that this one shares.
    shared: bool,
}

/// Whether a fixture is expected to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// The engine has the defect.
    Open,
    /// The engine had it, and must not have it again.
    Fixed,
}

impl Fixture {
    /// Reads a file. The fixture's name is the file's, without `.t27`.
    pub fn read(path: &Path) -> Result<Self> {
        let fixture = Self::parse(path, &files::read(path, files::MAX_TEXT_BYTES)?)?;
        Ok(Self { path: Some(path.to_owned()), ..fixture })
    }

    /// Reads a text that has no file of its own. `path` gives its name, and its place in errors.
    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::from_text(&name, &storage::clean(text)).map_err(|fault| Error::content(path, fault))
    }

    fn from_text(name: &str, text: &str) -> Result<Self, Fault> {
        t27_lang::check_line_ends(text).map_err(|error| Fault {
            line: error.line().0 as usize,
            cause: error.message().to_owned(),
        })?;
        let (header, body) = header::split(text);
        let entries = checked_entries(header)?;
        let entry = |key: &str| {
            let missing =
                || Fault { line: 1, cause: format!("the header has no `// {key}:` line") };
            entries.iter().find(|entry| entry.key == key).ok_or_else(missing)
        };
        for key in ["version", "expected", "observed", "symptom"] {
            entry(key)?;
        }
        let rule = entry("rule")?;
        if !is_rule_or_gap(&rule.value) {
            return Err(rule.fault(format!("no rule or gap is called `{}`", rule.value)));
        }
        for (key, only) in [("stage", FRONT_END), ("overflow", WRAP)] {
            if let Some(other) = entry(key).ok().filter(|entry| entry.value != only) {
                return Err(other.fault(format!("expected `{only}`")));
            }
        }
        for number in ["seed", "case"].into_iter().flat_map(entry) {
            number.parse::<u64>()?;
        }
        let program = Program::parse(body).map_err(|error| Fault {
            line: header.lines().count() + error.line().0 as usize,
            cause: error.message().to_owned(),
        })?;
        let triggers = entries.iter().filter(|entry| entry.key == "trigger").map(Entry::parse);
        Ok(Self {
            name: name.to_owned(),
            path: None,
            header: header.to_owned(),
            title: entry("title")?.value.clone(),
            class: class(entry("class")?)?,
            engine: entry("engine")?.value.as_str().into(),
            status: entry("status")?.parse()?,
            triggers: triggers.collect::<Result<_, _>>()?,
            fingerprint: shrink::fingerprint(&program),
            program,
            shared: false,
        })
    }

    /// Writes it to a file, in one step.
    pub fn write(&self, path: &Path) -> Result<()> {
        files::write(path, &self.to_string())
    }

    /// What it is called in reports. A user's fixture overrides a shipped one of the same name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The defect, in one line.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The class of the disagreement.
    pub fn class(&self) -> Class {
        self.class
    }

    /// The engine that has the defect.
    pub fn engine(&self) -> &EngineName {
        &self.engine
    }

    /// Whether it is expected to fail.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The module, without the header. Recorded line numbers are lines of this.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The patterns that wake the defect. There may be none.
    pub fn triggers(&self) -> &[Trigger] {
        &self.triggers
    }

    /// Whether any of its triggers matches `program`.
    pub fn is_triggered_by(&self, program: &Program) -> bool {
        Trigger::any_matches(&self.triggers, program)
    }

    /// The value of the first header line with this key, such as `cause` or `rule`.
    pub fn get(&self, key: &str) -> Option<String> {
        // The header was read before, so this cannot fail.
        let entries = header::entries(&self.header).ok()?;
        entries.into_iter().find(|entry| entry.key == key).map(|entry| entry.value)
    }

    /// Its file, unless it is shipped or new.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn header(&self) -> &str {
        &self.header
    }

    /// Its place in a folder of fixtures: `reference-bugs/NAME.t27`.
    pub(crate) fn place(&self) -> String {
        format!("{}/{}.t27", folder_of(self.class), self.name)
    }

    /// The mode in which it was recorded, and is replayed.
    pub(crate) fn overflow(&self) -> Overflow {
        if self.get("overflow").is_some() { Overflow::Wrap } else { Overflow::Trap }
    }

    /// Whether its engine gives another value each time.
    pub(crate) fn varies(&self) -> bool {
        self.get("observed").is_some_and(|observed| observed.ends_with(VARIES))
    }

    /// Whether the defect is in t27c's parser or type checker.
    pub(crate) fn is_of_front_end(&self) -> bool {
        let is_refused = self.get("symptom").is_some_and(|it| it.starts_with(REFUSED_BY_T27C));
        // Not every engine could replay one that wraps.
        (is_refused || self.get("stage").is_some()) && self.overflow() == Overflow::Trap
    }

    /// The same defect in another engine, under the name `NAME@ENGINE`.
    pub(crate) fn shared_with(&self, engine: &EngineName) -> Self {
        let name = format!("{}@{engine}", self.name);
        Self { name, engine: engine.clone(), path: None, shared: true, ..self.clone() }
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.shared
    }

    /// Whether a disagreement could be this one. The class is left out, since it depends on which
    /// other engines ran.
    pub(crate) fn has_signature(&self, signature: &Signature) -> bool {
        signature.engine == self.engine && self.get("symptom") == Some(describe::symptom(signature))
    }

    /// Whether a reduced disagreement is this one.
    pub(crate) fn explains(&self, signature: &Signature, reduced: &Program) -> bool {
        self.has_signature(signature) && (signature.names_its_cause() || self.covers(reduced))
    }

    /// Whether a module has its trigger or its shape.
    pub(crate) fn covers(&self, program: &Program) -> bool {
        self.is_triggered_by(program) || self.has_shape_of(program)
    }

    /// Whether a module is its own, names and incidental constants aside.
    pub(crate) fn has_shape_of(&self, program: &Program) -> bool {
        shrink::fingerprint(program) == self.fingerprint
    }

    /// A refusal need only be of the same kind, since its wording holds lines of generated code.
    /// So need a shared defect, whose outcome was recorded in another engine's words.
    pub(crate) fn fails_as_recorded(&self, opinion: &Opinion) -> bool {
        let Verdict::Differs(signature) = &opinion.verdict else { return false };
        let recorded = self.get("observed").unwrap_or_default();
        self.has_signature(signature)
            && (!matches!(opinion.outcome, Outcome::Ran(_))
                || self.shared
                || recorded.ends_with(VARIES)
                || recorded == describe::outcome(&opinion.outcome))
    }

    /// The same file, but for its status and the version that fixed it.
    pub(crate) fn fixed_in(&self, version: &str) -> Self {
        let header = header::set(&self.header, "status", Status::Fixed);
        let header = header::set(&header, "fixed-in", version);
        Self { header, status: Status::Fixed, ..self.clone() }
    }
}

/// A rejected valid program counts with that engine's bugs.
pub(crate) fn folder_of(class: Class) -> &'static str {
    match class {
        Class::ReferenceBug | Class::ReferenceRejected => "reference-bugs",
        Class::T27bBug | Class::T27bRejected => "t27b-bugs",
        Class::SemanticsGap => "semantics-gaps",
        Class::Split => "splits",
        _ => "engine-bugs",
    }
}

fn checked_entries(header: &str) -> Result<Vec<Entry<'_>>, Fault> {
    check_format(header)?;
    let entries = header::entries(header)?;
    check_keys(&entries)?;
    Ok(entries)
}

/// Comes first, so that a file of another kind or a later format is called that, and nothing else.
fn check_format(header: &str) -> Result<(), Fault> {
    let key = KEYS[0];
    match header::find(header, key) {
        Some(format) => storage::check_version(format.parse::<u32>()?, FORMAT)
            .map_err(|other| format.fault(other)),
        None => {
            let cause = format!(
                "not a fixture: the header has no `// {key}: {FORMAT}` line; `t27 reduce` makes one"
            );
            Err(Fault { line: 1, cause })
        }
    }
}

fn check_keys(entries: &[Entry<'_>]) -> Result<(), Fault> {
    for (index, entry) in entries.iter().enumerate() {
        if !KEYS.contains(&entry.key) {
            return Err(entry.fault(format!("no such key; the keys are {}", KEYS.join(", "))));
        }
        if entry.value.is_empty() {
            return Err(entry.fault("it has no value"));
        }
        let earlier = entries[..index].iter().find(|earlier| earlier.key == entry.key);
        if let Some(earlier) = earlier.filter(|_| entry.key != "trigger") {
            return Err(entry.fault(format!("line {} has it already", earlier.lines.start + 1)));
        }
    }
    Ok(())
}

fn is_rule_or_gap(id: &str) -> bool {
    id.parse::<Rule>().is_ok() || id.parse::<Gap>().is_ok()
}

fn class(entry: &Entry<'_>) -> Result<Class, Fault> {
    Class::from_name(&entry.value).filter(|class| class.is_finding()).ok_or_else(|| {
        let names = Class::ALL.iter().filter(|class| class.is_finding()).map(|class| class.name());
        entry.fault(format!("expected one of {}", names.collect::<Vec<_>>().join(", ")))
    })
}

impl fmt::Display for Fixture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.header, self.program.source())
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Open => "open",
            Self::Fixed => "fixed",
        })
    }
}

impl FromStr for Status {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "open" => Ok(Self::Open),
            "fixed" => Ok(Self::Fixed),
            _ => Err("expected `open` or `fixed`"),
        }
    }
}
