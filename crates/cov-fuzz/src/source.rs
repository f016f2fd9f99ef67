//! Where candidates come from. A source only proposes: what a candidate is worth is decided by a
//! fresh process, elsewhere.

mod mutations;
mod scouting;
mod walk;

use std::time::{Duration, Instant};

use cov_cargo::Suspect;
use cov_exec::PointSet;

use crate::error::Result;
pub(crate) use mutations::Mutations;
pub(crate) use scouting::Scouting;

/// One worker's supply of candidates. Given the same seed and the same calls, it gives the same
/// answers.
pub(crate) trait Source {
    /// Picks, from the first of these stored inputs, those that deserve a fresh process.
    fn triage(&mut self, inputs: &[Vec<u8>], allowance: Allowance) -> Result<Batch>;

    /// Makes new inputs.
    fn propose(&mut self, allowance: Allowance) -> Result<Batch>;

    /// Takes in the first of these inputs, which other workers found.
    fn share(&mut self, inputs: &[Vec<u8>], allowance: Allowance) -> Result<Batch>;

    /// Ends its work, and gives the failures that it has not told of yet.
    fn finish(&mut self) -> Result<Batch> {
        Ok(Batch::default())
    }

    /// Hears that a candidate of its last batch was admitted.
    fn admitted(&mut self, _input: &[u8]) {}

    /// Hears what is confirmed so far, and how long an input may now take.
    fn settle(&mut self, _frontier: &PointSet, _timeout: Duration) {}

    /// The inputs that guide it and add no point, for a later run to [triage](Source::triage).
    fn hints(&self) -> Vec<Vec<u8>> {
        Vec::new()
    }

    /// The CPU time of a child that is still alive, which the system does not count as ours yet.
    fn live_cpu_time(&self) -> Duration {
        Duration::ZERO
    }
}

/// What the inputs that a source makes are like.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) max_len: usize,
    pub(crate) only_ascii: bool,
}

/// The most that a source may spend on one batch.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub(crate) executions: u64,
    pub(crate) bytes: u64,
    pub(crate) until: Option<Instant>,
}

/// What a source has to show for one step.
#[derive(Default)]
pub(crate) struct Batch {
    /// How many inputs it got through: of those it was given, or else of those it made.
    pub(crate) inputs: u64,
    /// How often it ran the subject itself.
    pub(crate) executions: u64,
    /// The bytes of those executions.
    pub(crate) bytes: u64,
    pub(crate) candidates: Vec<(Claim, Vec<u8>)>,
}

/// What a source says of a candidate.
#[derive(PartialEq, Eq)]
pub(crate) enum Claim {
    /// It has not been run.
    Untried,
    /// It reached something new.
    Novel,
    /// It failed, in this way.
    Suspect(Suspect),
}
