//! A run: load what is stored, search until a limit, audit, and report.
//!
//! A [`Run`] holds what its workers share, with all that they change in one [`State`] behind a
//! lock. Each [`Worker`] takes candidates from a [`Source`] of its own, and has `judge` run each in
//! a fresh process: a pass is offered to the corpus, and a failure goes to `findings`, or to
//! `unconfirmed` if only a scout met it. When the workers have ended, `reductions` finishes the
//! findings, and `conclude` makes the account that the verdict is drawn from.

mod adaptive_timeout;
mod audit;
mod clock;
mod conclude;
mod findings;
mod hints;
mod judge;
mod mishaps;
mod one_path;
mod reductions;
mod state;
mod stored;
mod unconfirmed;
mod worker;

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cov_cargo::Plan;

use crate::error::{Error, Result};
use crate::folder;
use crate::progress::Listener;
use crate::report::{Ending, Report};
use crate::settings::Settings;
use crate::source::{Mutations, Scouting, Source};
use crate::target::Target;
use clock::Clock;
use hints::Hints;
use state::State;
use stored::Stored;
use worker::Worker;

/// libFuzzer's bounds on the default length of an input.
const DEFAULT_MAX_LEN: std::ops::RangeInclusive<u64> = 4096..=1 << 20;

/// Odd, with well-mixed bits: the workers of neighbouring seeds share no stream.
const SEED_STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Fuzzes `target`, adding to its corpus and artifacts folders, and stores the report in
/// its [report file](Target::report_file).
///
/// Whatever stops a search that has begun, Ctrl-C included, is told in the report and is no
/// error. With one job and a limit of runs, the same seed, stored inputs, hints and deterministic
/// target give the same corpus.
pub fn run(target: &Target, settings: &Settings, listener: Listener<'_>) -> Result<Report> {
    let run = Run::open(target, settings, listener)?;
    // A worker's error ends the run at once, and is in the report from then on.
    let on_panic = |_| run.state().end(ending(&Error::Internal));
    let started = supervisor::run_workers(settings.jobs.get(), on_panic, |worker| {
        run.work(worker.index()).map_err(|error| run.state().end(ending(&error)))
    });
    if started.len() < settings.jobs.get() {
        let cause = format!("only {} of the {} workers could start", started.len(), settings.jobs);
        run.state().end(Ending::Error(cause));
    }
    let hints = run.state().hints.take();
    hints.iter().for_each(|hints| run.hints.replace(hints, run.corpus));
    let mut report = run.report();
    for path in settings.json.iter().chain([&target.report_file()]) {
        // The findings must still reach the caller.
        if let Err(error) = report.save(path) {
            report.account.errors.push(error.to_string());
            report.conclude();
        }
    }
    Ok(report)
}

/// What the workers share.
struct Run<'a> {
    target: &'a Target,
    settings: &'a Settings,
    listener: Listener<'a>,
    corpus: &'a Path,
    artifacts: &'a Path,
    stored: Stored,
    hints: Hints,
    /// Present if the candidates come from scouts.
    plan: Option<Plan>,
    tokens: Vec<Vec<u8>>,
    max_len: usize,
    clock: Clock,
    state: Mutex<State>,
}

impl<'a> Run<'a> {
    fn open(target: &'a Target, settings: &'a Settings, listener: Listener<'a>) -> Result<Self> {
        let clock = Clock::start(settings)?;
        let corpus = settings.corpus.as_deref().unwrap_or(target.corpus_folder());
        let artifacts = settings.artifacts.as_deref().unwrap_or(target.artifacts_folder());
        let absent = Stored::absent(settings)?;
        check(target, settings, [corpus, artifacts])?;
        let mut stored = Stored::list(corpus, artifacts, settings.artifacts.is_none())?;
        stored.omissions.extend(absent);
        let longest = stored.longest().clamp(*DEFAULT_MAX_LEN.start(), *DEFAULT_MAX_LEN.end());

        let given = settings.dictionaries.iter().flat_map(|dictionary| dictionary.tokens());
        let mut tokens: Vec<_> = given.cloned().collect();
        // A scout harvests the literals itself, and knows which line each is on.
        let plan = target.is_fuzz_target().then(|| Plan::new(&target.subject));
        if plan.is_none() {
            tokens.extend(cov_cargo::literals(&target.subject));
        }
        Ok(Self {
            state: Mutex::new(State::new(target, stored.count())),
            max_len: settings.max_len.unwrap_or(longest as usize),
            target,
            settings,
            listener,
            corpus,
            artifacts,
            stored,
            hints: Hints::list(target.state_folder().join("hints")),
            plan,
            tokens,
            clock,
        })
    }

    /// What a worker left behind when it panicked is still worth reporting.
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, index: usize) -> Result<()> {
        let result = Worker::new(self, index, self.source(index)?).work();
        // Its scout has ended, and the system now counts that time as ours.
        self.clock.set_live(index, Default::default());
        result
    }

    fn source(&self, index: usize) -> Result<Box<dyn Source>> {
        let seed = self.settings.seed.wrapping_add(SEED_STRIDE.wrapping_mul(index as u64));
        Ok(match &self.plan {
            Some(plan) => {
                Box::new(Scouting::start(self.target, plan, seed, &self.tokens, self.max_len)?)
            }
            None => Box::new(Mutations::new(seed, &self.tokens, self.max_len)),
        })
    }
}

/// Refuses what would otherwise fail only after the search.
fn check(target: &Target, settings: &Settings, folders: [&Path; 2]) -> Result<()> {
    if settings.max_len.is_some_and(|len| len as u64 > folder::LONGEST) {
        return Err(Error::Settings(format!(
            "an input may have at most {} bytes",
            folder::LONGEST
        )));
    }
    // With no search, stored inputs can be checked where they are read-only.
    let is_written = |folder: &&Path| settings.runs != Some(0) || !folder.exists();
    folders.into_iter().filter(is_written).try_for_each(folder::check_writable)?;
    let own = target.report_file();
    settings.json.iter().chain([&own]).try_for_each(|path| folder::check_file_writable(path))
}

fn ending(error: &Error) -> Ending {
    match error {
        // It reaches us wrapped in the error of whichever crate was waiting.
        _ if supervisor::interrupted() => Ending::Interrupted,
        Error::Budget { .. } => Ending::Budget(error.to_string()),
        _ => Ending::Error(error.to_string()),
    }
}
