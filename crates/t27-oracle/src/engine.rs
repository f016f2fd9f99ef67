//! What every engine offers.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};
use t27_lang::TrapKind;
use toolbox::Found;

use crate::case::Case;
use crate::error::Error;
use crate::incident::Incident;
use crate::limits::Limits;
use crate::name::{EngineName, Role};
use crate::outcome::Outcome;
use crate::{process, stored};

/// A way to run t27 modules. Several threads may run batches on one engine at once.
pub trait Engine: Send + Sync {
    /// What it is called in flags, findings and reports.
    fn name(&self) -> EngineName;

    /// Which classes its faults get.
    fn role(&self) -> Role {
        Role::Other
    }

    /// The outside programs that it runs. A merge refuses shards in which they differ.
    fn tools(&self) -> Vec<ToolBuild> {
        Vec::new()
    }

    /// The number of cases in a batch beyond which a case gets little cheaper.
    fn batch_size(&self) -> usize {
        1
    }

    /// The kinds of trap that it does not always check for. To miss one is a semantics gap.
    fn unpromised_traps(&self) -> &[TrapKind] {
        &[]
    }

    /// What it has in common with t27c and with t27b.
    fn conventions(&self) -> Conventions {
        Conventions::default()
    }

    /// Gives one outcome a case, in order. No outcome may depend on the other cases.
    ///
    /// What goes wrong with one case is that case's outcome. An error means that the engine
    /// cannot run any case, or that the user asked to stop.
    fn run(&self, cases: &[&Case], limits: Limits) -> Result<Vec<Outcome>, Error>;

    /// What it adds to [the self-check](crate::Oracle::self_check), for a fault that its own way of
    /// running a test would hide.
    fn self_check(&self) -> Result<(), Error> {
        Ok(())
    }

    /// The invariants of a case that it may leave unchecked, with no sign of that in the outcome.
    /// One that holds is not listed there, so by default this is all of them.
    fn unchecked_invariants(&self, case: &Case, _limits: Limits) -> Result<Vec<String>, Error> {
        Ok(case.invariants().into_iter().map(str::to_owned).collect())
    }

    /// The code that it makes of a case on the way to running it, if it makes any.
    fn emitted(&self, _case: &Case, _limits: Limits) -> Result<Option<Emitted>, Error> {
        Ok(None)
    }

    /// What has gone wrong, since this was last called, that the outcomes need not show.
    fn take_incidents(&self) -> Vec<Incident> {
        Vec::new()
    }

    /// Whether one of its own outcomes says that a compiler panicked, or died of its own signal.
    fn compiler_died(&self, outcome: &Outcome) -> bool {
        let Outcome::Rejected { stage, message } = outcome else { return false };
        [stored::THREAD_PANICS, stored::ALARM].contains(&message.as_str())
            || stored::read_exit(stage.as_str(), message).is_some_and(process::crashed)
    }
}

impl fmt::Debug for dyn Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Engine").field(&self.name().as_str()).finish()
    }
}

/// What must be known of an engine to read its outcomes. By default, none of it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conventions {
    /// It runs t27c's parser and type checker, and so has their defects.
    pub t27c_front_end: bool,
    /// It takes the line of a trap from the tree of t27c's parser.
    pub parser_lines: bool,
    /// It prints a float as the integer of its bits.
    pub float_bits: bool,
    /// It has a mode in which overflow wraps, and heeds [`Limits::overflow`].
    pub can_wrap: bool,
    /// It checks invariants while it compiles, so one that fails has no line and no values.
    pub compiles_invariants: bool,
}

impl Conventions {
    /// Those of t27c's own back ends.
    pub const T27C: Self = Self {
        t27c_front_end: true,
        parser_lines: false,
        float_bits: false,
        can_wrap: false,
        compiles_invariants: true,
    };
    /// Those of t27b.
    pub const T27B: Self = Self {
        t27c_front_end: true,
        parser_lines: true,
        float_bits: true,
        can_wrap: true,
        compiles_invariants: false,
    };
}

/// What an engine's first stage printed for a case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Emitted {
    /// Its language, as Markdown names it.
    pub language: String,
    /// The code.
    pub code: String,
    /// The errors that the next stage prints for it, in full. It is empty if there are none.
    pub errors: String,
}

/// Which build of an outside program an engine runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolBuild {
    /// The program, such as `t27c`.
    pub name: String,
    /// Where it is. Bytes that are not UTF-8 are stored as U+FFFD.
    #[serde(serialize_with = "as_text")]
    pub path: PathBuf,
    /// The version that it reports, or `unknown`.
    pub version: String,
    /// The BLAKE3 hash of its file, in hex.
    pub hash: String,
}

impl ToolBuild {
    /// The program `name`, as the toolbox found it.
    pub fn new(name: &str, found: &Found) -> Result<Self, Error> {
        Ok(Self {
            name: name.to_owned(),
            path: found.path().to_owned(),
            version: found.version().to_owned(),
            hash: found.hash()?.to_owned(),
        })
    }
}

fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
