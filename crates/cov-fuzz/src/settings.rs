//! What a run is asked to do.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use cov_corpus::Dictionary;

/// The settings of a [`run`](crate::run()). With no limit it goes on until a budget of the
/// campaign is spent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// What every choice follows from.
    pub seed: u64,
    /// Stop after making this many inputs. Stored inputs do not count.
    pub runs: Option<u64>,
    /// Stop after searching for this long. Every stored input is run first, however long that takes.
    pub time: Option<Duration>,
    /// Stop after searching for this much CPU time, the subject's included.
    pub cpu_time: Option<Duration>,
    /// Stop at the first failure.
    pub stop_at_first: bool,
    /// How many workers search.
    pub jobs: NonZeroUsize,
    /// The folder of inputs, if not the target's own.
    pub corpus: Option<PathBuf>,
    /// More folders of inputs, which are only read.
    pub more_corpora: Vec<PathBuf>,
    /// The folder of failing inputs, if not the target's own.
    pub artifacts: Option<PathBuf>,
    /// Tokens to try, besides the literals of the source.
    pub dictionaries: Vec<Dictionary>,
    /// The longest input to make. By default 4,096 bytes, or the longest stored input up to 1 MiB.
    pub max_len: Option<usize>,
    /// Whether the inputs that it makes are all ASCII text.
    pub only_ascii: bool,
    /// Whether `llvm-cov` checks the corpus at the end.
    pub audit: bool,
    /// A second place for the report.
    pub json: Option<PathBuf>,
    /// How the user starts the commands that the report quotes.
    pub commands: Commands,
}

/// The starts of the commands that a report quotes, as text for a shell.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Commands {
    /// Repeats the run, once `--seed` and `--runs` are added.
    pub run: String,
    /// Replays an input, once its file is added.
    pub replay: String,
}

impl Default for Settings {
    /// One job, no limit, and a seed from the operating system.
    fn default() -> Self {
        Self {
            // Below 2^53, which any JSON reader keeps exact.
            seed: RandomState::new().hash_one(()) >> (u64::BITS - f64::MANTISSA_DIGITS),
            runs: None,
            time: None,
            cpu_time: None,
            stop_at_first: false,
            jobs: NonZeroUsize::MIN,
            corpus: None,
            more_corpora: Vec::new(),
            artifacts: None,
            dictionaries: Vec::new(),
            max_len: None,
            only_ascii: false,
            audit: true,
            json: None,
            commands: Commands::default(),
        }
    }
}
