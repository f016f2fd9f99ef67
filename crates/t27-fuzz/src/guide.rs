//! Steering a run from outside, and what the steering reports.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use t27_gen::{Choices, Generated, Profile};

use crate::error::Result;
use crate::selection::CaseId;

/// Decides the cases of a run, in place of their seed and number alone. Every case still goes to
/// every engine of its lane.
pub trait Guide: Sync {
    /// Called once before any case, while the run holds its folder.
    fn begin(&mut self, profile: &Profile) -> Result<()>;

    /// The choices of this case. Threads call this and [`Guide::learn`] at once.
    fn choose(&self, case: CaseId) -> Choices;

    /// Shows what the choices gave, before the same thread asks for the next.
    fn learn(&self, choices: &Choices, generated: &Generated) -> Result<()>;

    /// Called once after the last case, also when the run was cut short.
    fn end(&self) -> Result<Guidance>;
}

/// What guided a run, and how far into the compiler that led.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Guidance {
    /// The compiler whose coverage was followed, and how it was called.
    pub compiler: String,
    /// The seed pack that the next run resumes.
    pub corpus: PathBuf,
    /// The inputs that the pack had when this run began.
    pub resumed: u64,
    /// The inputs that it has now.
    pub kept: u64,
    /// The programs on which the compiler did not succeed, and which so earned no coverage.
    pub failed: u64,
    /// How the compiler ended on those where it panicked or died of its own signal. Each fails the run.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub crashes: BTreeSet<String>,
    /// The points that the resumed inputs reach.
    pub resumed_points: u64,
    /// The points that all inputs reach.
    pub points: u64,
    /// What a user should know, one sentence each.
    pub notes: Vec<String>,
    /// Each moment at which more lines were reached, and the end.
    pub growth: Vec<Growth>,
    /// What was reached in the end. An interrupted run does not wait for this.
    pub reach: Option<Reach>,
}

/// A moment of a guided run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Growth {
    /// The cases so far.
    pub cases: u64,
    /// The time since the compiler was built.
    pub seconds: f64,
    /// The CPU time since then, children included.
    pub cpu_seconds: f64,
    /// The lines of the compiler that had been reached.
    pub lines: u64,
}

/// How much of a compiler's source some programs reach.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reach {
    /// The lines with code.
    pub lines: u64,
    /// Those of them that ran.
    pub reached: u64,
    /// The parts of which anything ran, those with the most lines reached first.
    pub parts: Vec<Part>,
    /// How many parts nothing entered, such as the back ends of other targets.
    pub parts_not_entered: u64,
}

/// The methods of one type, or the free functions of one module.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The path of the type or the module.
    pub name: String,
    /// Its lines with code.
    pub lines: u64,
    /// Those of them that ran.
    pub reached: u64,
    /// Its functions that never ran, the longest first.
    pub unreached: Vec<Unreached>,
}

/// A function that no program reached.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unreached {
    /// Its name within its part.
    pub name: String,
    /// Its file, from the top of the compiler's package.
    pub file: String,
    /// Its first line.
    pub line: u32,
    /// Its lines with code.
    pub lines: u64,
}
