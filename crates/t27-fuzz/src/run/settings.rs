//! What a run is asked to do, and what it tells while it does.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use t27_gen::Profile;

use crate::error::Result;
use crate::profile;
use crate::report::{Counts, Report};
use crate::selection::{Seed, Shard};

/// What a run is to do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// What the cases are drawn from.
    pub seed: Seed,
    /// The number of the first case.
    pub first: u64,
    /// How many cases all shards take together. With `None`, only `time` ends the run.
    pub cases: Option<u64>,
    /// The part of the cases that this run takes.
    pub shard: Shard,
    /// The time after which no batch is begun, whether of cases or of a reduction's candidates.
    /// The survey and the first batches always run, and no batch is stopped halfway.
    pub time: Option<Duration>,
    /// How many batches run at once. It changes no result.
    pub jobs: NonZeroUsize,
    /// A profile to use in place of the one that the probes and the fixtures give.
    pub profile: Option<Profile>,
    /// Whether to keep the triggers of failing fixtures out of the cases. If not, a disagreement
    /// fails the run even if it is known.
    pub avoid: bool,
    /// The time that reducing may take. With none, every disagreement is left unreduced.
    pub reduce_time: Duration,
    /// How many disagreements of one signature are reduced, not counting those that turn out
    /// not to fail the run.
    pub per_signature: NonZeroUsize,
    /// How many failing cases are saved whole.
    pub max_saved: usize,
    /// The folder for the results.
    pub out: PathBuf,
    /// Another file to store the report in, besides the folder's `latest.json`.
    pub json: Option<PathBuf>,
    /// The start of the command that repeats the run, as text for a shell. The run adds the flags
    /// that choose the cases: the seed, the range, the shard, the profile and `--no-avoid`.
    pub command: String,
    /// A profile that was loaded, and what a user should know of it.
    loaded: Option<(Profile, String)>,
}

impl Settings {
    /// Enough to meet most faults, in well under a minute.
    pub const DEFAULT_CASES: u64 = 1000;
    /// Enough for a dozen findings on two cores.
    pub const DEFAULT_REDUCE_TIME: Duration = Duration::from_secs(120);
    /// Every wrong value has the same signature, so one is too few; but most of the rest repeat.
    pub const DEFAULT_PER_SIGNATURE: NonZeroUsize = NonZeroUsize::new(3).unwrap();
    /// More than anybody reads, and under a megabyte.
    pub const DEFAULT_MAX_SAVED: usize = 100;

    /// The defaults, with a fresh seed and all cores, for a run that writes to `out`.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self {
            seed: Seed::fresh(),
            first: 0,
            cases: Some(Self::DEFAULT_CASES),
            shard: Shard::WHOLE,
            time: None,
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            profile: None,
            avoid: true,
            reduce_time: Self::DEFAULT_REDUCE_TIME,
            per_signature: Self::DEFAULT_PER_SIGNATURE,
            max_saved: Self::DEFAULT_MAX_SAVED,
            out: out.into(),
            json: None,
            command: "macroonz t27 fuzz".to_owned(),
            loaded: None,
        }
    }

    /// Sets the profile to one that a run saved. If that was for another version of the generator,
    /// the run's account says so.
    pub fn load_profile(&mut self, path: &Path) -> Result<()> {
        let (profile, warning) = profile::read(path)?;
        self.loaded = warning.map(|warning| (profile.clone(), warning));
        self.profile = Some(profile);
        Ok(())
    }

    pub(super) fn profile_warning(&self) -> Option<String> {
        let (loaded, warning) = self.loaded.as_ref()?;
        (self.profile.as_ref() == Some(loaded)).then(|| warning.clone())
    }

    /// How many cases this shard takes, unless only its time is bounded.
    pub fn cases_in_shard(&self) -> Option<u64> {
        Some(self.shard.count_of(self.first, self.cases?))
    }

    /// `target/t27-fuzz` in a Cargo package, whose version control ignores that; else `t27-fuzz`.
    pub fn default_out() -> PathBuf {
        if Path::new("Cargo.toml").is_file() { "target/t27-fuzz" } else { "t27-fuzz" }.into()
    }
}

/// How far a run is. Any of its threads may tell.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Another step of replaying the fixtures and probing the engines has begun.
    #[non_exhaustive]
    Surveying {
        /// The steps that are over.
        done: usize,
        /// All steps.
        total: usize,
    },
    /// So many cases have been generated. Each is judged when its batch is full.
    Generated(u64),
    /// The fixtures and the probes have run, and the profile is saved. The report has no case yet.
    Surveyed(&'a Report),
    /// Another batch was judged.
    Judged(&'a Counts),
    /// Reducing has begun, or another reduction is over.
    #[non_exhaustive]
    Reducing {
        /// Those that are over.
        done: usize,
        /// Those, and the ones that are sure to follow.
        total: usize,
    },
}
