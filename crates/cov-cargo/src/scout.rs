//! The host's handle on a scout. It outlives the processes that the target takes down.
//!
//! A [`Scout`] sends one command at a time to its `process`, and turns the events that come back
//! into a [`Report`] of proposals and suspects. When the process dies, the input that was running
//! becomes a suspect, and the next command starts another. The handle also remembers which of the
//! scout's claims a fresh process did not confirm, so that every later process seeks those again.

mod deaths;
mod hints;
mod process;
mod repeats;
mod request;
mod stints;
mod suspect;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::time::{Duration, Instant};

use cov_exec::{Class, DefaultSupervisor, PointSet};
use signal_hook::consts::SIGABRT;
use supervisor::{Exit, Scratch};

use crate::wire::{self, Command, Event, Unconfirmed};
use crate::{Error, Plan};
use deaths::Deaths;
use hints::Hints;
use process::{Ended, News, Process};
use repeats::Repeats;
pub use request::{Allowance, Report, Settings};
use stints::Stints;
pub use suspect::Suspect;

/// The most of the user's inputs in one batch. Most of a mature corpus adds nothing.
const TRIAGE_BATCH: usize = 256;
/// And the most bytes, unless one input alone is longer.
const TRIAGE_BYTES: u64 = 1 << 20;
/// If this many processes in a row end before any input, the inputs are not the cause.
const MAX_IDLE_ENDS: u32 = 8;

/// For running a batch again, an input a process, to find the one that needs too much memory.
const SPIKE_SEARCH_TIME: Duration = Duration::from_secs(20);
/// How long a scout whose time is up may take to finish its batch.
const LAST_BATCH_TIME: Duration = Duration::from_secs(1);

/// A mutation loop inside a target, which proposes inputs. The same seed and calls give the same
/// reports, if the target is deterministic and no input meets a limit of time or memory.
pub struct Scout {
    plan: Plan,
    settings: Settings,
    /// Started when it is needed.
    process: Option<Process>,
    folder: Scratch,
    starts: u64,
    idle_ends: u32,
    deaths: Deaths,
    stints: Stints,
    /// Those of the copy whose stint it is not.
    other_deaths: Deaths,
    repeats: Repeats,
    hints: Hints,
    frontier: PointSet,
    /// The expressions that the scout takes for reached, and that the frontier has not been asked
    /// about.
    claimed: Vec<u32>,
    /// How often each expression was claimed in vain.
    misses: BTreeMap<u32, u32>,
    /// The expressions that are sought again, though the scout's journal has them.
    sought_again: BTreeSet<u32>,
    /// Batches that reached expressions once and never again, with those expressions.
    vanished: Vec<(Vec<Vec<u8>>, Vec<u32>)>,
    /// The expressions for whose sake such a batch has been run again.
    retried: BTreeSet<u32>,
    /// The inputs of such batches, and those that panicked in a poisoned process. They are run one
    /// by one in a new process.
    retries: VecDeque<Vec<u8>>,
}

/// How a command ended.
#[derive(PartialEq)]
enum Ending {
    Done,
    Spent,
    /// The process is gone; this input was running.
    Broken(Option<Vec<u8>>),
}

impl Scout {
    /// Starts the target as a scout.
    pub fn start(plan: &Plan, settings: Settings) -> Result<Scout, Error> {
        let subject = &plan.0.subject;
        let campaign = subject.ready().campaign();
        if campaign.encoder().is_some() || !campaign.arguments().is_empty() {
            let cause = "a fuzz target takes its input as it is, with no encoder and no arguments";
            return Err(process::failure(subject.origin(), cause));
        }
        let folder = Scratch::new_in(subject.scratch_root())?;
        let path = folder.path().join(wire::PLAN_FILE);
        fs::write(&path, &plan.0.encoded).map_err(Error::io("write", &path))?;
        let mut scout = Scout {
            frontier: subject.no_points(),
            plan: plan.clone(),
            settings,
            process: None,
            folder,
            starts: 0,
            idle_ends: 0,
            deaths: Deaths::default(),
            stints: Stints::default(),
            other_deaths: Deaths::default(),
            repeats: Repeats::default(),
            hints: Hints::default(),
            claimed: Vec::new(),
            misses: BTreeMap::new(),
            sought_again: BTreeSet::new(),
            vanished: Vec::new(),
            retried: BTreeSet::new(),
            retries: VecDeque::new(),
        };
        scout.process = Some(scout.start_process()?);
        Ok(scout)
    }

    /// Mutates until there is something to report, or for some tenths of a second. A report of no
    /// executions means that the allowance is too small for any.
    pub fn search(&mut self, allowance: Allowance) -> Result<Report, Error> {
        let mut report = Report::default();
        if self.stints.advance() {
            std::mem::swap(&mut self.deaths, &mut self.other_deaths);
            self.retire(&mut report)?;
        }
        self.retry_vanished(&mut report)?;
        while let Some(input) = self.retries.front().cloned() {
            let examine =
                Command::Examine { allowed: allowance.left_after(&report), inputs: vec![input] };
            if self.converse(&examine, allowance, &mut report)? == Ending::Spent {
                break;
            }
            self.retries.pop_front();
        }
        loop {
            let search = Command::Search { allowed: allowance.left_after(&report) };
            let ending = self.converse(&search, allowance, &mut report)?;
            if report.executions > 0 || ending == Ending::Spent {
                self.stints.ran(report.executions);
                return Ok(report);
            }
        }
    }

    /// Runs these inputs, takes those that reach something new as parents, and proposes those among
    /// them that go beyond the frontier. Of two that reach the same, it takes the earlier.
    ///
    /// This is how a corpus is loaded, and how other scouts' finds are shared.
    pub fn triage(&mut self, inputs: &[Vec<u8>], allowance: Allowance) -> Result<Report, Error> {
        let mut report = Report::default();
        while report.consumed < inputs.len() {
            let (rest, left) = (&inputs[report.consumed..], allowance.left_after(&report));
            let most = (left.runs / wire::BISECTION_FACTOR).min(TRIAGE_BATCH as u64) as usize;
            let mut bytes = 0;
            let fitting = rest.iter().take(most).take_while(|input| {
                bytes += input.len() as u64;
                bytes <= TRIAGE_BYTES.min(left.bytes / wire::BISECTION_FACTOR)
            });
            let batch = &rest[..fitting.count().max(1)];
            if !self.examine(batch.to_vec(), allowance, &mut report)? {
                break;
            }
            report.consumed += batch.len();
        }
        Ok(report)
    }

    /// Ends the scout's process, and reports what a thread of the target's has done to it since its
    /// last input. To drop the scout without this loses that.
    pub fn finish(&mut self) -> Result<Report, Error> {
        let mut report = Report::default();
        self.retire(&mut report)?;
        Ok(report)
    }

    /// Tells the scout what fresh processes have confirmed. It proposes nothing within `frontier`
    /// from now on, and looks again for the points that it claimed and that are missing.
    pub fn settle(&mut self, frontier: &PointSet) {
        self.frontier = frontier.clone();
        let mut unconfirmed = Vec::new();
        for expr in std::mem::take(&mut self.claimed) {
            if self.is_beyond_frontier(expr) {
                let misses = self.misses.entry(expr).or_default();
                *misses += 1;
                self.sought_again.insert(expr);
                unconfirmed.push(Unconfirmed { expr, misses: *misses });
            }
        }
        if let Some(process) = self.process.as_mut().filter(|_| !unconfirmed.is_empty()) {
            process.send(&Command::Unconfirmed { unconfirmed });
        }
    }

    /// The inputs that it mutates and has not proposed, since they add no point: each was the first
    /// to take an edge, or has gone furthest in a loop. Another scout resumes from them if it is
    /// given them to [triage](Scout::triage), one at a time.
    pub fn hints(&self) -> Vec<Vec<u8>> {
        self.hints.inputs()
    }

    /// Changes how long one input may run. Once a hang is known, a shorter time keeps its repeats
    /// from stalling the search.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.settings.timeout = timeout;
    }

    /// The CPU time of the process that is running, which the system does not yet count among that
    /// of this program's children.
    pub fn cpu_time(&self) -> Result<Duration, Error> {
        self.process.as_ref().map_or(Ok(Duration::ZERO), Process::cpu_time)
    }

    /// Says whether it got through the inputs.
    fn examine(
        &mut self,
        inputs: Vec<Vec<u8>>,
        allowance: Allowance,
        report: &mut Report,
    ) -> Result<bool, Error> {
        let mut batches = vec![inputs];
        while let Some(mut inputs) = batches.pop() {
            let allowed = allowance.left_after(report);
            match self.converse(
                &Command::Examine { allowed, inputs: inputs.clone() },
                allowance,
                report,
            )? {
                Ending::Done => {}
                Ending::Spent => return Ok(false),
                Ending::Broken(_) if inputs.len() == 1 => {}
                Ending::Broken(culprit) => {
                    let culprit = inputs.iter().position(|input| Some(input) == culprit.as_ref());
                    let later = inputs.split_off(culprit.unwrap_or(inputs.len() / 2));
                    let later = later.into_iter().skip(culprit.is_some().into()).collect();
                    batches.extend([later, inputs].into_iter().filter(|batch| !batch.is_empty()));
                }
            }
        }
        Ok(true)
    }

    fn converse(
        &mut self,
        command: &Command,
        allowance: Allowance,
        report: &mut Report,
    ) -> Result<Ending, Error> {
        if allowance.until.is_some_and(|until| Instant::now() >= until) {
            return Ok(Ending::Spent);
        }
        let mut process = self.process.take().map_or_else(|| self.start_process(), Ok)?;
        process.send(command);
        let mut until = allowance.until;
        loop {
            let (total, ending) = match process.listen(self.settings.timeout, until)? {
                News::Event(Event::Done { total }) => (total, Ending::Done),
                News::Event(Event::Spent { total }) => (total, Ending::Spent),
                News::Event(Event::Poisoned {}) => {
                    // Those after the first may be its echoes, so they run again in a new process,
                    // as the inputs of any other command do anyway. Only what is known to be an
                    // echo is dropped: the state that fails them may have built up over many inputs.
                    if matches!(command, Command::Search { .. }) {
                        let later = process.met.iter().filter(|it| it.doubt().is_some());
                        self.retries.extend(later.map(|it| it.input().to_vec()));
                    }
                    process.met.retain(|it| !it.is_echo());
                    return self.reap(process, report).map(|_| Ending::Broken(None));
                }
                News::Event(Event::Panicked { input, location, message }) => {
                    report.suspects.push(process.panicked(input, &location, &message));
                    continue;
                }
                News::Event(Event::Met { input, location, message }) => {
                    let suspect = process.panicked(input, &location, &message);
                    process.met.push(suspect);
                    continue;
                }
                News::Event(event) => {
                    self.note(event, report)?;
                    continue;
                }
                // A process that is killed runs no destructors, so it may finish its batch.
                News::TimeIsUp if until == allowance.until => {
                    let path = self.folder.path().join(wire::PAUSE_FILE);
                    fs::write(&path, "").map_err(Error::io("write", &path))?;
                    until = Some(Instant::now() + LAST_BATCH_TIME);
                    continue;
                }
                News::TimeIsUp => return self.reap(process, report).map(|_| Ending::Spent),
                News::Failed => {
                    let follows_panic = process.has_panicked;
                    let Ended { last_input: culprit, survivors, exit, runs, counters, .. } =
                        self.reap(process, report)?;
                    // An input that the caller has given is always answered for.
                    if let (Command::Search { .. }, Some(signal)) = (command, suspect::fault(exit))
                        && !self.repeats.is_reported(signal, runs, &counters)
                    {
                        report.suspects.pop();
                    }
                    let may_be_expected =
                        exit == Exit::Signal(SIGABRT) && !self.settings.expected.is_empty();
                    if self.plan.aborts_at_panics() && may_be_expected {
                        self.stints.aborted();
                    }
                    if let Some(input) = &culprit {
                        let tokens = self.plan.0.tokens.iter().chain(&self.settings.dictionary);
                        self.deaths.died(input, survivors, tokens);
                        if exit == Exit::Stopped {
                            report.suspects.push(Suspect::died(input.clone(), exit, follows_panic));
                        }
                    }
                    return Ok(Ending::Broken(culprit));
                }
            };
            report.suspects.append(&mut process.met);
            let work = process.account(total);
            report.executions += work.runs;
            report.bytes += work.bytes;
            self.idle_ends = 0;
            self.process = Some(process);
            return Ok(ending);
        }
    }

    fn note(&mut self, event: Event, report: &mut Report) -> Result<(), Error> {
        match event {
            Event::Found { input, exprs, further } => {
                self.deaths.found(&input);
                self.other_deaths.found(&input);
                if exprs.iter().any(|&expr| self.is_beyond_frontier(expr)) {
                    self.hints.outdo(&further);
                    report.proposals.push(input);
                } else {
                    self.hints.add(input, &exprs, &further);
                }
                self.sought_again.retain(|expr| !exprs.contains(expr));
                self.claimed.extend(exprs);
            }
            Event::Vanished { inputs, exprs } => self.vanished.push((inputs, exprs)),
            _ => return Err(self.failure("it answered out of turn".into())),
        }
        Ok(())
    }

    /// What is initialised lazily runs once in a process, so bisection cannot find the input that
    /// set it off. A new process that takes the batch one input at a time can.
    fn retry_vanished(&mut self, report: &mut Report) -> Result<(), Error> {
        for (inputs, exprs) in std::mem::take(&mut self.vanished) {
            let missing =
                |expr: &u32| self.is_beyond_frontier(*expr) && !self.retried.contains(expr);
            if exprs.iter().any(missing) {
                self.retried.extend(exprs);
                self.retries.extend(inputs);
                self.retire(report)?;
            }
        }
        Ok(())
    }

    /// Ends a process that is between two commands.
    fn retire(&mut self, report: &mut Report) -> Result<(), Error> {
        if self.process.is_some() {
            self.converse(&Command::Finish {}, Allowance::new(0), report)?;
        }
        let Some(mut process) = self.process.take() else { return Ok(()) };
        // A panic may have left anything behind for a destructor to meet.
        if !process.has_panicked {
            process.exit(self.settings.timeout)?;
        }
        self.reap(process, report).map(drop)
    }

    /// Ends a process, and accounts for its work, and for its death if it had died already.
    fn reap(&mut self, mut process: Process, report: &mut Report) -> Result<Ended, Error> {
        report.suspects.append(&mut process.met);
        let (follows_panic, is_armed) = (process.has_panicked, process.is_armed);
        let is_exiting = process.is_exiting;
        let clean_end = if is_exiting { Exit::Code(0) } else { Exit::Stopped };
        let mut ended = process.end()?;
        report.suspects.append(&mut ended.unheard);
        if ended.exit == Exit::MemoryLimit {
            self.find_spike(&mut ended, report)?;
        }
        if ended.exit != clean_end {
            // A thread of the target's can take it down between two inputs.
            let input = ended.last_input.clone().unwrap_or_default();
            report.suspects.push(
                Suspect::died(input, ended.exit, follows_panic).armed(is_armed).exiting(is_exiting),
            );
        }
        report.executions += ended.unaccounted.runs;
        report.bytes += ended.unaccounted.bytes;
        self.idle_ends = if ended.last_input.is_some() { 0 } else { self.idle_ends + 1 };
        if self.idle_ends >= MAX_IDLE_ENDS {
            return Err(
                self.failure(format!("it {} outside any input, time after time", ended.exit))
            );
        }
        Ok(ended)
    }

    /// A peak of memory is seen only after the fact, so any input of the last batch may be its
    /// cause. The one that passes the limit alone becomes the last input. After a leak none does.
    fn find_spike(&self, ended: &mut Ended, report: &mut Report) -> Result<(), Error> {
        let limits =
            DefaultSupervisor::new(SPIKE_SEARCH_TIME).with_memory(self.settings.memory_limit);
        let (subject, started) = (&self.plan.0.subject, Instant::now());
        let mut spikes = |input: &[u8]| {
            let run = subject.run(&limits, input)?;
            // A failure on the way is a suspect of its own. The deadline is not the user's.
            let fails = matches!(run.class(), Class::Failure | Class::Crash);
            report.suspects.extend(fails.then(|| Suspect::died(input.into(), run.exit(), false)));
            Ok::<_, Error>(run.exit() == Exit::MemoryLimit)
        };
        if ended.last_input.as_deref().map_or(Ok(true), &mut spikes)? {
            return Ok(());
        }
        for at in (0..ended.survivors.len()).take_while(|_| started.elapsed() < SPIKE_SEARCH_TIME) {
            if spikes(&ended.survivors[at])? {
                ended.last_input = ended.survivors.drain(at..).next();
                break;
            }
        }
        Ok(())
    }

    fn start_process(&mut self) -> Result<Process, Error> {
        // A new seed, or it would walk into the same crash. The low bits are left to the caller,
        // whose workers may well have consecutive seeds.
        let seed = self.settings.seed ^ self.starts.reverse_bits();
        self.starts += 1;
        let subject = &self.plan.0.subject;
        let program = if self.stints.is_plain() { subject.program() } else { &self.plan.0.program };
        let mut process = Process::start(
            subject,
            program,
            self.folder.path(),
            &self.settings,
            &self.deaths,
            seed,
        )?;
        let unconfirmed =
            self.sought_again.iter().map(|&expr| Unconfirmed { expr, misses: self.misses[&expr] });
        process.send(&Command::Unconfirmed { unconfirmed: unconfirmed.collect() });
        Ok(process)
    }

    fn is_beyond_frontier(&self, expr: u32) -> bool {
        self.plan.0.points[expr as usize].iter().any(|&point| !self.frontier.contains_index(point))
    }

    fn failure(&self, cause: String) -> Error {
        process::failure(self.plan.0.subject.origin(), cause)
    }
}

impl std::fmt::Debug for Scout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scout").field("settings", &self.settings).finish_non_exhaustive()
    }
}
