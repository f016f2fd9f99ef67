//! What a scout is asked, and what it answers.

use std::time::{Duration, Instant};

use super::Suspect;
use crate::wire::Work;

/// As under libFuzzer.
const DEFAULT_MAX_LEN: usize = 4096;
/// As under libFuzzer.
const DEFAULT_MEMORY_LIMIT: u64 = 2 << 30;
/// Thousands of times what a parser needs for an input of that length.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// How a [`Scout`](crate::Scout) searches.
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings {
    pub(super) seed: u64,
    pub(super) max_len: usize,
    pub(super) only_ascii: bool,
    pub(super) timeout: Duration,
    pub(super) memory_limit: u64,
    pub(super) dictionary: Vec<Vec<u8>>,
    pub(super) expected: Vec<Vec<Vec<u8>>>,
}

impl Settings {
    /// Inputs of up to 4,096 bytes, 10 seconds for each, and 2 GiB.
    pub fn new(seed: u64) -> Settings {
        Settings {
            seed,
            max_len: DEFAULT_MAX_LEN,
            only_ascii: false,
            timeout: DEFAULT_TIMEOUT,
            memory_limit: DEFAULT_MEMORY_LIMIT,
            dictionary: Vec::new(),
            expected: Vec::new(),
        }
    }

    /// The longest input that the scout makes. It triages longer ones too.
    pub fn max_len(self, bytes: usize) -> Settings {
        Settings { max_len: bytes, ..self }
    }

    /// Whether the inputs that the scout makes are all ASCII text.
    pub fn only_ascii(self, only_ascii: bool) -> Settings {
        Settings { only_ascii, ..self }
    }

    /// How long one input may run or sleep before it is a suspect.
    pub fn timeout(self, timeout: Duration) -> Settings {
        Settings { timeout, ..self }
    }

    /// How much memory the target may hold before the running input is a suspect.
    pub fn memory_limit(self, bytes: u64) -> Settings {
        Settings { memory_limit: bytes, ..self }
    }

    /// The user's tokens. They are drawn as often as all the harvested ones together.
    pub fn dictionary(self, tokens: Vec<Vec<u8>>) -> Settings {
        Settings { dictionary: tokens, ..self }
    }

    /// Adds a panic that the caller may excuse. Its message holds these `pieces` in order, once
    /// each run of white space is one space. A panic whose message does so is sampled apart from
    /// one whose message does not, and the later panics of an input are reported too.
    pub fn expecting(mut self, pieces: &[String]) -> Settings {
        self.expected.push(pieces.iter().map(|piece| piece.as_bytes().into()).collect());
        self
    }
}

/// The most that one call may spend.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Allowance {
    runs: u64,
    bytes: u64,
    pub(super) until: Option<Instant>,
}

impl Allowance {
    /// So many executions of the target. Those that bisect a batch or shorten a find count too.
    pub fn new(runs: u64) -> Allowance {
        Allowance { runs, bytes: u64::MAX, until: None }
    }

    /// So many bytes of input, over all of those executions.
    pub fn bytes(self, bytes: u64) -> Allowance {
        Allowance { bytes, ..self }
    }

    /// At this time the scout's process is ended, once the input under way has passed or timed
    /// out. Later calls start another, and no longer repeat with the seed.
    pub fn until(self, deadline: Instant) -> Allowance {
        Allowance { until: Some(deadline), ..self }
    }

    pub(super) fn left_after(&self, report: &Report) -> Work {
        Work {
            runs: self.runs.saturating_sub(report.executions),
            bytes: self.bytes.saturating_sub(report.bytes),
        }
    }
}

/// What came of one call. Nothing in it is established until a fresh process agrees.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub(super) executions: u64,
    pub(super) bytes: u64,
    pub(super) consumed: usize,
    pub(super) proposals: Vec<Vec<u8>>,
    pub(super) suspects: Vec<Suspect>,
}

impl Report {
    /// How often the target was called.
    pub fn executions(&self) -> u64 {
        self.executions
    }

    /// The lengths of those inputs, together.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// How many inputs a triage got through, from the first. It is all of them, unless the
    /// allowance ran out.
    pub fn consumed(&self) -> usize {
        self.consumed
    }

    /// Inputs that passed, and seemed to reach a point beyond the frontier.
    pub fn proposals(&self) -> &[Vec<u8>] {
        &self.proposals
    }

    /// Inputs that failed. Of the panics at one place, only the 1st, 2nd, 4th and so on are here,
    /// and those that ran new code. Of frequent faults in a search, there is a sample.
    pub fn suspects(&self) -> &[Suspect] {
        &self.suspects
    }
}
