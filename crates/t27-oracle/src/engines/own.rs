//! A user's own engine: a program that behaves as t27b does, described in a file of TOML.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use t27_lang::{Construct, TrapKind};
use toml::Spanned;
use toolbox::Toolbox;

use super::T27b;
use crate::case::Case;
use crate::engine::{Conventions, Engine, ToolBuild};
use crate::error::Error;
use crate::incident::Incident;
use crate::limits::Limits;
use crate::name::EngineName;
use crate::outcome::Outcome;

/// The value of `t27-engine` that this program reads.
const FORMAT: u32 = 1;

/// Far more than a description can need, so that a wrong path is not read whole.
const MAX_BYTES: u64 = 64 << 10;

/// A name is part of the names of findings' files, and heads a column of a table.
const MAX_NAME_CHARS: usize = 32;

/// Read first, so that a file of a later format is called that, and nothing else.
#[derive(Deserialize)]
struct Versioned {
    #[serde(rename = "t27-engine")]
    format: Spanned<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Description {
    #[serde(rename = "t27-engine")]
    _format: i64,
    name: Spanned<String>,
    program: Spanned<PathBuf>,
    runner: Option<Spanned<String>>,
    #[serde(default)]
    lacks: Vec<Construct>,
    #[serde(default)]
    unpromised_traps: Vec<TrapKind>,
    #[serde(default)]
    t27c_front_end: bool,
    #[serde(default)]
    float_bits: bool,
}

/// A program that takes t27b's command line and prints its report. `docs/t27-engines.md` has the
/// format of the file that describes it.
#[derive(Clone, Debug)]
pub struct OwnEngine {
    program: T27b,
    lacks: Vec<Construct>,
    unpromised_traps: Vec<TrapKind>,
}

impl OwnEngine {
    /// The engine that the file at `path` describes.
    pub fn read(toolbox: &Toolbox, path: &Path) -> Result<Self, Error> {
        let text = storage::read_text(path, MAX_BYTES).map_err(Error::file("read", path))?;
        let wrong = |span: Range<usize>, cause: String| Error::Description {
            path: path.to_owned(),
            line: text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1,
            cause,
        };
        let unread = |error: toml::de::Error| {
            wrong(error.span().unwrap_or_default(), error.message().to_owned())
        };
        let Versioned { format } = toml::from_str(&text).map_err(unread)?;
        storage::check_version(format.get_ref(), FORMAT)
            .map_err(|other| wrong(format.span(), other.to_string()))?;
        let Description {
            name,
            program,
            runner,
            lacks,
            unpromised_traps,
            t27c_front_end,
            float_bits,
            ..
        } = toml::from_str(&text).map_err(unread)?;
        let name = checked(name.get_ref()).map_err(|cause| wrong(name.span(), cause))?;

        // As in a shell, a bare name is looked up on the search path.
        let is_bare = program.get_ref().components().count() == 1;
        let folder = path.parent().filter(|_| !is_bare).unwrap_or(Path::new(""));
        let command = runner.as_ref().map(|runner| runner.get_ref().as_str());
        let found = T27b::new(toolbox, &folder.join(program.get_ref()), command);
        let found = found.map_err(|error| match (&error, &runner) {
            (Error::Runner(_), Some(runner)) => wrong(runner.span(), error.to_string()),
            (Error::Tool(_), _) => wrong(program.span(), error.to_string()),
            _ => error,
        })?;
        let conventions = Conventions {
            compiles_invariants: false,
            t27c_front_end,
            parser_lines: t27c_front_end,
            float_bits,
            can_wrap: true,
        };
        Ok(Self {
            program: found.named(name).with_conventions(conventions),
            lacks,
            unpromised_traps,
        })
    }
}

fn checked(name: &str) -> Result<EngineName, String> {
    let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if !(1..=MAX_NAME_CHARS).contains(&name.len()) || !name.chars().all(fits) {
        return Err(format!("a name is 1 to {MAX_NAME_CHARS} small letters, digits and hyphens"));
    }
    match EngineName::from(name).is_built_in() {
        true => Err(format!("`{name}` is the name of a built-in engine")),
        false => Ok(name.into()),
    }
}

impl Engine for OwnEngine {
    fn name(&self) -> EngineName {
        self.program.name()
    }

    fn tools(&self) -> Vec<ToolBuild> {
        self.program.tools()
    }

    fn unpromised_traps(&self) -> &[TrapKind] {
        &self.unpromised_traps
    }

    fn conventions(&self) -> Conventions {
        self.program.conventions()
    }

    /// One that it does not report is listed as skipped.
    fn unchecked_invariants(&self, _: &Case, _: Limits) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    fn take_incidents(&self) -> Vec<Incident> {
        self.program.take_incidents()
    }

    fn compiler_died(&self, outcome: &Outcome) -> bool {
        self.program.compiler_died(outcome)
    }

    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error> {
        let run = |case: &&Case| match case.lacking(&self.lacks) {
            Some(unsupported) => Ok(unsupported),
            None => Ok(self.program.run(&[case], limits)?.remove(0)),
        };
        cases.iter().map(run).collect()
    }
}
