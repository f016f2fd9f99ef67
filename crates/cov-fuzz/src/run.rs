//! A run: load what is stored, search until a limit, audit, and report.
//!
//! A [`Run`] holds what its workers share, with all that they change in one [`State`] behind a
//! lock. Each [`Worker`] takes candidates from a [`Source`] of its own, and has `judge` run each in
//! a fresh process: a pass is offered to the corpus, and a failure goes to `findings`, or to
//! `unconfirmed` if only a scout met it. When the workers have ended, `reductions` finishes the
//! findings, and `conclude` makes the account that the verdict is drawn from.
//!
//! A run that shares its time with others searches in several turns. Each has new workers, which
//! take up the corpus and the hints that the last ones left.

mod adaptive_timeout;
mod audit;
mod clock;
mod conclude;
mod findings;
mod hints;
mod judge;
mod mishaps;
mod one_path;
mod passes;
mod reductions;
mod state;
mod stored;
mod unconfirmed;
mod worker;

use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cov_cargo::Plan;

use crate::error::{Error, Result};
use crate::folder;
use crate::progress::Listener;
use crate::reach::Reach;
use crate::report::{Ending, Report};
use crate::settings::Settings;
use crate::source::{Mutations, Scouting, Shape, Source};
use crate::target::Target;
use clock::Clock;
pub(crate) use clock::{Spent, Turn};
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
    let mut run = Run::open(target, settings, listener)?;
    run.take_turn(Turn::whole(settings));
    Ok(run.finish(None))
}

/// What the workers share.
pub(crate) struct Run<'a> {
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
    /// The turns that have ended.
    turns: usize,
    /// Its seconds from the start of its first search to the end of its last turn.
    searched: Range<f64>,
    state: Mutex<State>,
}

impl<'a> Run<'a> {
    pub(crate) fn open(
        target: &'a Target,
        settings: &'a Settings,
        listener: Listener<'a>,
    ) -> Result<Self> {
        crate::discard_report(&target.report_file())?;
        let mut clock = Clock::start(settings)?;
        let corpus = settings.corpus.as_deref().unwrap_or(target.corpus_folder());
        let artifacts = settings.artifacts.as_deref().unwrap_or(target.artifacts_folder());
        let absent = Stored::absent(settings)?;
        check(target, settings, [corpus, artifacts])?;
        let mut stored = Stored::list(corpus, artifacts, settings)?;
        stored.omissions.extend(absent);
        let longest = stored.longest().clamp(*DEFAULT_MAX_LEN.start(), *DEFAULT_MAX_LEN.end());

        let given = settings.dictionaries.iter().flat_map(|dictionary| dictionary.tokens());
        let mut tokens: Vec<_> = given.cloned().collect();
        // A scout harvests the literals itself, and knows which line each is on.
        let plan = if target.expected.is_empty() { Plan::new } else { Plan::expecting_panics };
        let plan = target.has_scouts().then(|| plan(&target.subject));
        if plan.is_none() {
            tokens.extend(cov_cargo::literals(&target.subject));
        }
        clock.stop();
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
            turns: 0,
            searched: 0.0..0.0,
        })
    }

    /// Searches for this long, and gives the time that it took. The first turn runs the stored
    /// inputs before that, which is not counted.
    pub(crate) fn take_turn(&mut self, turn: Turn) -> Spent {
        let resumed = self.clock.resume(turn);
        self.state().ending.take_if(|ending| *ending == Ending::Time);
        let (run, jobs) = (&*self, self.settings.jobs.get());
        // A worker's error ends the run at once, and is in the report from then on.
        let on_panic = |_| run.state().end(ending(&Error::Internal));
        let started = supervisor::run_workers(jobs, on_panic, |worker| {
            let index = run.turns * jobs + worker.index();
            run.work(index).map_err(|error| run.state().end(ending(&error)))
        });
        if started.len() < jobs {
            let cause = format!("only {} of the {jobs} workers could start", started.len());
            self.state().end(Ending::Error(cause));
        }
        let hints = self.state().hints.take();
        hints.iter().for_each(|hints| self.hints.replace(hints, self.corpus));

        let began = if self.turns == 0 { self.clock.search_began() } else { resumed };
        let ended = self.clock.stop();
        let first = if self.turns == 0 { began.seconds } else { self.searched.start };
        (self.turns, self.searched) = (self.turns + 1, first..ended.seconds);
        ended - began
    }

    pub(crate) fn turns(&self) -> usize {
        self.turns
    }

    /// Its new inputs and failures per second, in the later half of its search so far: any search
    /// finds much at first. There is none if more than its turn has ended.
    pub(crate) fn rate_of_finds(&self) -> Option<f64> {
        let (state, Range { start, end }) = (self.state(), self.searched.clone());
        let is_open = state.ending == Some(Ending::Time) && !self.has_found_enough(&state);
        let since = start.midpoint(end);
        let rate = || state.finds_since(since) as f64 / (end - since).max(f64::EPSILON);
        is_open.then(rate)
    }

    /// Reduces, audits, and stores the report. What the corpus reaches is added to `reach`.
    pub(crate) fn finish(mut self, reach: Option<&mut Reach>) -> Report {
        self.clock.resume(Turn::default());
        let mut report = self.report(reach);
        for path in self.settings.json.iter().chain([&self.target.report_file()]) {
            // The findings must still reach the caller.
            if let Err(error) = report.save(path) {
                report.account.errors.push(error.to_string());
                report.conclude();
            }
        }
        report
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
        let (tokens, shape) =
            (&self.tokens, Shape { max_len: self.max_len, only_ascii: self.settings.only_ascii });
        Ok(match &self.plan {
            Some(plan) => Box::new(Scouting::start(self.target, plan, seed, tokens, shape)?),
            None => Box::new(Mutations::new(seed, tokens, shape)),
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
